"""What an undo does to files, and what it leaves."""

import shutil
from pathlib import Path

import pytest

from tests.hooked import git
from tests.test_snapshots_support import lay, state_of
from tests.undo.support import POEM, edited

MINE = edited(POEM, l1="mine, never committed")


def test_a_preview_changes_nothing_and_yes_brings_back_an_overwritten_edit(project):
    project.write("poem.txt", MINE)
    before = project.files()
    project.turn({"poem.txt": "the agent's\n", "new/deep/file.py": "x = 1\n"})
    project.turn({})  # which is passed over
    after, events = project.files(), project.office.events(project.run)
    shown = project.undo().out
    assert "Undo turn 2" in shown
    assert "+mine, never committed" in shown
    assert (project.files(), project.office.events(project.run)) == (after, events)
    assert f"oversight undo {project.run} --redo" in project.undo("--yes").out
    assert project.files() == before
    assert project.refused() == "nothing-to-undo"
    project.undo("--redo", "--yes")
    assert project.files() == after
    assert project.refused("--redo") == "nothing-to-undo"
    project.undo("--yes")
    assert project.files() == before


def test_each_undo_goes_one_turn_further_back_and_each_redo_one_on(project):
    states = [project.files()]
    for word in ("one", "two", "three"):
        project.turn({"poem.txt": word})
        states.append(project.files())
    for words, expected in [((), 2), ((), 1), (("--redo",), 2), (("--turn", 2), 0)]:
        project.undo("--yes", *words)
        assert project.files() == states[expected]
    assert "no turn 9" in project.office.cli("undo", project.run, "--turn", 9).err


def test_work_between_and_after_the_turns_stays(project):
    project.turn({"poem.txt": edited(POEM, l3="agent")})
    project.write("poem.txt", edited(project.read(), l8="between"))
    project.turn({"poem.txt": edited(project.read(), l13="agent again"), "made/a": "a"})
    lay(project.root, {"poem.txt": edited(project.read(), l18="after"), "made/mine": "b"})
    assert "later changes to it are kept" in project.undo("--turn", 2, "--yes").out
    assert project.read() == edited(POEM, l8="between", l18="after")
    assert [path.name for path in (project.root / "made").iterdir()] == ["mine"]
    project.write("poem.txt", edited(project.read(), l20="later still"))
    project.undo("--redo", "--yes")
    mine = edited(POEM, l8="between", l18="after", l20="later still")
    assert project.read() == edited(mine, l3="agent", l13="agent again")


@pytest.mark.parametrize(
    ("before", "agents", "later"),
    [
        (POEM, edited(POEM, l3="agent"), edited(POEM, l3="agent, and me")),
        (None, "made\n", "made\nand mine\n"),
        ("old", None, "mine"),
        ("old", "new", None),
        (b"\0old", b"\0new", b"\0mine"),
        (Path("a"), Path("b"), Path("c")),
    ],
)
def test_a_conflict_is_named_and_nothing_changes(project, before, agents, later):
    def put(content):
        (project.root / "file").unlink(missing_ok=True)
        if content is not None:
            project.write("file", content)

    put(before)
    project.turn(lambda: (put(agents), project.write("other", "harmless")))
    put(later)
    assert project.refused() == project.refused("--yes") == "undo-conflict"
    assert "file: " in project.office.cli("undo", project.run).err


def test_links_modes_bytes_and_swaps_come_back_exactly(project, tmp_path):
    root = project.root
    lay(tmp_path, {"outside/kept": "mine"})
    mine = {"link": Path("poem.txt"), "key": "k", "run.sh": "ls", "empty": None, "swap": "file"}
    lay(root, mine | {"dir/in": "1", "blob": b"\0\xff", "\udcff\x1b[2J\n": "odd", "gone/a": "a"})
    (root / "key").chmod(0o600)
    (root / "gone").chmod(0o750)
    before = project.files()

    def work():
        for name in ("link", "key", "swap"):
            (root / name).unlink()
        for name in ("dir", "gone", "empty"):
            shutil.rmtree(root / name)
        (root / "run.sh").chmod(0o755)
        lay(root, {"link": "text", "swap/in": "2", "dir": tmp_path / "outside", "blob": b"\0"})
        project.write("\udcff\x1b[2J\n", "\x1b]0;title\a")

    project.turn(work)
    after = project.files()
    assert "\x1b" not in project.undo().out + project.undo("--yes").out
    assert project.files() == before
    project.undo("--redo", "--yes")
    assert project.files() == after
    assert [*state_of(tmp_path / "outside")] == ["kept"]


def test_a_merge_keeps_crlf_and_runs_nothing_that_the_repository_names(project, tmp_path):
    def crlf(text):
        return text.replace("\n", "\r\n").removesuffix("\r\n").encode()

    lay(project.root, {"poem.txt": crlf(POEM), ".gitattributes": "* text merge=x filter=x diff=x"})
    for key in ("merge.x.driver", "filter.x.clean", "filter.x.smudge", "diff.x.command"):
        git(project.root, "config", key, f"touch {tmp_path}/ran")
    project.turn({"poem.txt": crlf(edited(POEM, l3="agent"))})
    project.write("poem.txt", crlf(edited(POEM, l3="agent", l9="mine")))
    project.undo("--yes")
    assert (project.root / "poem.txt").read_bytes() == crlf(edited(POEM, l9="mine"))
    assert not (tmp_path / "ran").exists()


def test_what_no_snapshot_holds_is_never_removed(project):
    lay(project.root, {".env": "TOKEN=mine", "swap": "file"})
    project.turn({".gitignore": "*.pyc\n", "pkg/a.py": "a", "pkg/a.pyc": "cache"})
    project.undo("--yes")
    assert (project.read(".env"), project.read("pkg/a.pyc")) == ("TOKEN=mine", "cache")
    assert not (project.root / "pkg/a.py").exists()
    project.turn(lambda: ((project.root / "swap").unlink(), project.write("swap/a.pyc", "cache")))
    assert project.refused("--yes") == "undo-conflict"


def test_a_file_that_was_too_large_to_keep_is_named_and_left(project):
    with (project.root / "huge").open("wb") as file:
        file.truncate(1 << 30)
    project.turn({"huge": "small now", "poem.txt": "agent"})
    assert "huge: no snapshot holds it" in project.undo("--yes").out
    assert (project.read("huge"), project.read()) == ("small now", POEM)


def test_commits_the_index_and_the_stash_stay_and_the_preview_says_so(project):
    project.write("poem.txt", MINE)
    git(project.root, "stash")
    project.turn({"a": "a"})
    assert "commits" not in project.undo().out
    project.turn(lambda: (project.write("poem.txt", "new"), git(project.root, "commit", "-am.")))
    repository = state_of(project.root / ".git")
    assert "Turn 3 made commits" in project.undo("--turn", 3, "--yes").out
    assert (project.read(), state_of(project.root / ".git")) == (POEM, repository)
