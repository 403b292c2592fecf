"""The snapshots around a session's turns, and `diff`."""

import os
import random
import shutil
import time

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.changes import listing
from oversight.engine.sessions import snapshots
from oversight.engine.snapshot_stores import session_store, store_of
from oversight.store.snapshots import checkouts, repository, trees
from oversight.store.snapshots.ignoring import OutOfTime
from oversight.views.changes import edits_of, spans_of
from tests import hooked
from tests.hooked import Hooked, git
from tests.session import Session


@pytest.fixture
def project(office):
    office.write("app.py", "one\ntwo\n")
    office.write("lib/util.py", "util\n")
    office.write(".gitignore", ".env\nbuild/\n*.log\n")
    office.write("kept.log", "tracked\n")
    git(office.root, "init")
    git(office.root, "add", "-f", "app.py", "lib", ".gitignore", "kept.log")
    git(office.root, "commit", "-m", "Begin")
    office.write(".env", "KEY=1\n")
    office.write("build/out.txt", "built\n")
    return office


def script(session, files):
    """A command whose effects no hook can see."""
    assert session.call("make").action == "pass"
    for path, text in files.items():
        if text is None:
            (session.office.root / path).unlink()
        else:
            session.office.write(path, text)
    session.finish_call()


def diff(session, *words):
    return session.office.ok("diff", session.run, *words, "--json").json


def changed(session, *words):
    files = diff(session, *words)["files"]
    return {file["path"]: (file["status"], file["added"], file["removed"]) for file in files}


def edits(session, turn):
    workspace = session.office.workspace()
    run = workspace.run(session.run)
    spans = [span for span in spans_of(run.ledger) if span.turn == turn]
    return {edit.path: edit for span in spans for edit in edits_of(workspace, run, span)}


def pause():
    time.sleep(0.03)  # longer than a tick of the clock that dates files


def test_a_session_is_the_sum_of_its_turns_without_the_users_edits(project):
    session = Session(project)
    script(session, {"app.py": "one\n2\n", "new/a.txt": "a\n", "lib/util.py": None, "tmp": "t"})
    session.send("Stop")
    project.write("app.py", "zero\none\n2\n")
    project.write("mine.txt", "mine\n")
    session.prompt("More")
    script(session, {"app.py": "zero\none\n2\n3\n", "new/a.txt": "b\nc\n", "tmp": None})
    session.send("Stop")
    assert changed(session) == {
        "app.py": ("modified", 2, 1),
        "lib/util.py": ("deleted", 0, 1),
        "new/a.txt": ("added", 2, 0),
    }
    assert changed(session, "--turn", "2")["app.py"] == ("modified", 1, 0)
    assert "+zero" not in project.ok("diff", session.run).out
    assert "no turn 3" in project.cli("diff", session.run, "--turn", "3").err


def test_the_desk_shows_a_turn_in_progress_and_the_past(project):
    session = Session(project)
    script(session, {"a": "a\n"})
    session.send("Stop")
    desk = WorkspaceDesk(str(project.root), read_only=True)
    (then,) = desk.view().runs
    session.prompt("More")
    script(session, {"b": "b\n"})
    assert [file.patch for file in desk.changes(then, 2).files] == ["@@ -0,0 +1 @@\n+b"]
    assert [file.path for file in desk.changes(then, upto=then.position[0]).files] == ["a"]
    turns = desk.turns(then)
    assert [(t.prompt, bool(t.ended_at)) for t in turns] == [("Fix the login", 1), ("More", 0)]
    assert [(file.path, file.status) for file in listing(turns).files] == [("a", "added")]


def test_ignored_files_count_only_if_tracked_or_written_by_a_file_tool(project):
    session = Session(project)
    script(session, {"kept.log": "again\n", "new.log": "x\n", "build/out.txt": "x\n"})
    assert session.write(".env", "KEY=2\n").action == "deny"
    project.ok("approve", session.request()["id"])
    assert session.write(".env", "KEY=2\n").action == "allow"
    session.write("build/notes.txt", "n\n")
    session.send("Stop")
    assert changed(session) == {
        ".env": ("modified", 1, 1),
        "build/notes.txt": ("added", 1, 0),
        "kept.log": ("modified", 1, 1),
    }


def test_an_edit_of_the_ignore_rules_makes_and_deletes_nothing(project):
    project.write("draft/mine.txt", "mine\n")
    session = Session(project)
    script(session, {".gitignore": "draft/\n"})
    session.send("Stop")
    assert [*changed(session)] == [".gitignore"]
    session.prompt("More")
    script(session, {".env": "KEY=3\n", "draft/mine.txt": "x"})
    session.send("Stop")
    assert changed(session, "--turn", "2") == {".env": ("modified", 1, 1)}


def test_bytes_modes_and_names_are_kept_and_git_is_left_alone(project):
    root, odd = project.root, os.fsdecode(b':(a) \xff\n\x1b[31m*"')
    project.write(".gitattributes", "* text eol=lf filter=spy diff=spy\n")
    for key in ("filter.spy.clean", "diff.spy.textconv", "diff.external", "core.fsmonitor"):
        git(root, "config", key, f"touch {root}/ran")
    (root / odd).write_bytes(b"a\r\nb")
    (root / odd).chmod(0o600)

    def gits():
        return {p: p.read_bytes() for p in (root / ".git").rglob("*") if p.is_file()}

    before, session = gits(), Session(project)
    (root / odd).write_bytes(b"a\nb\x1b[2J")
    (root / "app.py").chmod(0o755)
    (root / "link").symlink_to("/nowhere")
    (root / "lib/util.py").rename(root / "moved.py")
    (root / "image").write_bytes(b"\0\1")
    os.mkfifo(root / "pipe")
    session.send("Stop")
    assert changed(session) == {
        odd: ("modified", 2, 2),
        "app.py": ("modified", 0, 0),
        "image": ("added", None, None),
        "link": ("added", 1, 0),
        "moved.py": ("renamed", 0, 0),
    }
    was = edits(session, 1)[odd].before
    assert (was.mode, session_store(project.workspace()).content(was)) == (0o600, b"a\r\nb")
    assert "\x1b" not in project.ok("diff", session.run).out
    assert gits() == before
    assert not (root / "ran").exists()


def test_a_folder_that_is_no_repository(office):
    office.write(".gitignore", "*.tmp\n")
    session = Session(office)
    script(session, {"a.txt": "a\n", "a.tmp": "", "node_modules/x/index.js": ""})
    session.send("Stop")
    assert [*changed(session)] == ["a.txt"]


def test_the_home_folder_is_left_alone(office, monkeypatch):
    monkeypatch.setenv("HOME", str(office.root))
    session = Session(office)
    assert "no project's folder" in diff(session)["remarks"][0]
    assert session_store(office.workspace()).size() == 0
    assert not session.status()["alarms"]


def test_a_turn_follows_its_session_into_a_worktree(project):
    session, there = Session(project), project.root / "trees/one"
    git(project.root, "worktree", "add", there)
    session.send("PreToolUse", **session.fields("make"), cwd=str(there))
    (there / "app.py").write_text("one\n")
    session.send("Stop", cwd=str(there))
    assert changed(session, "--turn", "1") == {"app.py": ("modified", 0, 1)}


def test_a_second_session_stores_nothing_again(project):
    Session(project).send("Stop")
    packs = sorted((project.root / ".oversight/snapshots/objects/pack").iterdir())
    Session(project, "s2").send("Stop")
    assert sorted((project.root / ".oversight/snapshots/objects/pack").iterdir()) == packs


@pytest.mark.parametrize("event", ["UserPromptSubmit", "SessionEnd"])
def test_what_changed_after_an_unheard_end_is_uncertain(project, event):
    session = Session(project)
    script(session, {"app.py": "agent\n"})
    pause()
    project.write("mine.txt", "mine\n")
    session.send(event, prompt="Again")
    assert {p: e.doubt for p, e in edits(session, 1).items()} == {"app.py": "", "mine.txt": "late"}
    assert "uncertain" in diff(session, "--turn", "1")["remarks"][0]


def test_a_queued_prompt_begins_a_turn_and_casts_no_doubt(project):
    session = Session(project)
    script(session, {"a": "a\n"})
    session.prompt("And this")
    script(session, {"b": "b\n"})
    session.send("Stop")
    assert [[*changed(session, "--turn", n)] for n in "12"] == [["a"], ["b"]]
    assert diff(session)["remarks"] == []


def test_a_turn_goes_on_after_a_blocked_stop(project):
    session = Session(project)
    script(session, {"a": "a\n"})
    session.send("Stop")
    project.write("mine.txt", "mine\n")
    script(session, {"b": "b\n"})
    session.send("Stop")
    assert [*changed(session, "--turn", "1")] == ["a", "b"]


def test_a_halt_ends_the_turn(project):
    session = Session(project)
    script(session, {"a": "a\n"})
    project.ok("halt", session.run)
    assert session.call("make").action == "halt"
    project.write("mine.txt", "mine\n")
    assert [*changed(session)] == ["a"]


def test_two_sessions_in_one_folder_are_told_apart_only_by_their_calls(project):
    one, two = Session(project), Session(project, "s2")
    one.write("ones.txt")
    two.write("twos.txt")
    one.send("Stop")
    doubts = {path: edit.doubt for path, edit in edits(one, 1).items()}
    assert doubts == {"ones.txt": "", "twos.txt": "shared"}
    assert two.run in diff(one)["remarks"][0]


def test_a_turn_that_esc_ended_is_not_charged_with_the_next_sessions_work(project):
    one = Session(project)
    one.write("ones.txt")
    one.transcribe(type="user", message={"content": "[Request interrupted by user]"})
    two = Session(project, "s2")
    script(two, {"twos.txt": ""})
    two.send("Stop")
    assert ([*changed(one)], [*changed(two)], diff(two)["remarks"]) == (
        ["ones.txt"],
        ["twos.txt"],
        [],
    )


def test_a_large_file_is_named_as_left_out(project, monkeypatch):
    monkeypatch.setattr(checkouts, "LARGEST_KEPT", 100)
    project.write("large", "x" * 200)
    session = Session(project)
    script(session, {"large": "x"})
    session.send("Stop")
    (file,) = diff(session)["files"]
    assert (file["status"], file["added"], file["remark"][:8]) == ("modified", None, "left out")
    assert not edits(session, 1)["large"].is_kept


def test_a_failed_snapshot_blocks_nothing_and_is_shown(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "PATIENCE", 0)
        session = Session(project)
    assert session.write("a").action == "pass"
    assert session.send("Stop").action == "pass"
    assert [alarm["kind"] for alarm in session.status()["alarms"]] == ["snapshot_failed"]
    assert "took too long" in diff(session)["remarks"][0]
    session.prompt("More")
    session.write("b")
    assert [*changed(session)] == ["b"]
    assert not session.status()["alarms"]


def test_a_store_that_was_deleted_is_begun_again(project):
    session = Session(project)
    shutil.rmtree(project.root / ".oversight/snapshots")
    session.send("Stop")
    session.prompt("More")
    script(session, {"app.py": "one\n"})
    session.send("Stop")
    assert changed(session) == {"app.py": ("modified", 0, 1)}
    assert "deleted" in diff(session)["remarks"][0]


def test_old_turns_make_room_for_new_ones_and_for_a_procedure(project):
    project.write(".oversight/config.toml", '[snapshots]\ncap = "200KB"\n')
    chance, session = random.Random(0), Session(project)
    for _ in range(8):
        (project.root / "data").write_bytes(chance.randbytes(40_000))
        session.send("Stop")
        session.prompt("More")
    workspace = project.workspace()
    store = session_store(workspace)
    assert store.size() <= store.room()
    assert "dropped" in diff(session, "--turn", "1")["remarks"][0]
    assert len(store.content(edits(session, 8)["data"].before)) == 40_000
    (project.root / "build/large").write_bytes(chance.randbytes(170_000))
    rollback = store_of(workspace, workspace.run(session.run))
    snapshot, tree = rollback.take(str(project.root), ["build"])
    session.prompt("More")
    assert "cap" in session.status()["alarms"][0]["message"]
    assert rollback.tree(snapshot) == tree
    assert store.size() <= store.room()


def test_packs_are_merged_without_loss(project, monkeypatch):
    monkeypatch.setattr(repository, "_MOST_SMALL_PACKS", 2)
    session = Session(project)
    for number in range(4):
        script(session, {f"file{number}": f"{number}\n", "app.py": f"app {number}\n"})
        session.send("Stop")
        session.prompt("More")
    assert len(os.listdir(project.root / ".oversight/snapshots/objects/pack")) <= 4
    assert changed(session)["app.py"] == ("modified", 1, 2)


def test_snapshots_can_be_switched_off(project):
    project.write(".oversight/config.toml", "[snapshots]\nsessions = false\n")
    session = Session(project)
    session.write("a")
    session.send("Stop")
    assert "switched off" in diff(session)["remarks"][0]
    assert not (project.root / ".oversight/snapshots").exists()


def test_a_desk_ends_the_turn_that_esc_ended(project):
    session = Session(project)
    script(session, {"app.py": "agent\n"})
    session.transcribe(type="user", message={"content": "[Request interrupted by user]"})
    assert session.status()["turn_end"] == "interrupted"
    project.write("mine.txt", "mine\n")
    assert [*changed(session)] == ["app.py"]
    assert diff(session)["remarks"] == []


def test_a_snapshot_that_runs_out_of_time_is_continued(project, monkeypatch):
    for number in range(30):
        project.write(f"many/{number % 3}/{number}", str(number))
    pause()
    reads, read_mark = [], checkouts.read_mark

    def check_time(_):
        if len(reads) >= 12:
            raise OutOfTime

    monkeypatch.setattr(checkouts, "read_mark", lambda *a: reads.append(a) or read_mark(*a))
    monkeypatch.setattr(checkouts._Scan, "_check_time", check_time)
    session = Session(project)
    for _ in range(2):
        assert "took too long" in session.status()["alarms"][0]["message"]
        reads.clear()
        session.prompt("More")
    reads.clear()
    script(session, {"many/2/29": None})
    session.send("Stop")
    assert changed(session) == {"many/2/29": ("deleted", 0, 1)}


@pytest.mark.parametrize("seed", range(3))
def test_a_turns_edits_are_exactly_what_differs(project, seed):
    chance, root, session = random.Random(seed), project.root, Session(project)

    def scramble():
        for _ in range(chance.randint(0, 6)):
            path = root.joinpath("x", *chance.choices("ab", k=chance.randint(1, 3)))
            for above in reversed(path.relative_to(root).parents):
                if (root / above).is_symlink() or not (root / above).is_dir():
                    (root / above).unlink(missing_ok=True)
                    (root / above).mkdir()
            kind = chance.choice(["write", "write", "link", "remove", "mode"])
            if kind == "mode" and path.exists() and not path.is_symlink():
                path.chmod(chance.choice([0o700, 0o755]))
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            elif path.is_symlink() or kind != "write":
                path.unlink(missing_ok=True)
            if kind == "write":
                path.write_bytes(chance.randbytes(2))
            elif kind == "link":
                path.symlink_to("..")

    for turn in range(1, 7):
        before = trees.scan(str(root), ["x"])
        scramble()
        session.send("Stop")
        expected = trees.changes(before, trees.scan(str(root), ["x"]), lambda _: False)
        assert [edit[:3] for edit in edits(session, turn).values()] == expected
        session_store(project.workspace()).verify(
            {entry.blob for _, *sides in expected for entry in sides if entry and entry.blob}
        )
        scramble()
        session.prompt("More")


def test_the_users_hook_keeps_a_worktrees_changes_out_of_git_status(tmp_path):
    main, there = hooked.repository(tmp_path / "main"), tmp_path / "there"
    git(main, "worktree", "add", there)
    session = Hooked(there / "src")
    session.send("UserPromptSubmit", prompt="Go")
    (there / "new.txt").write_text("new\n")
    session.send("Stop")
    said = hooked.office_at(main).ok("diff", session.run, "--json").json
    assert said["files"] == [{"path": "new.txt", "status": "added", "added": 1, "removed": 0}]
    assert (git(main, "status", "-s"), git(there, "status", "-s")) == ("", "?? new.txt\n")


def test_a_turn_whose_prompts_hook_was_killed_begins_at_its_first_change(project, monkeypatch):
    def prompted(start):
        with monkeypatch.context() as patch:
            patch.setattr(snapshots, "begin_turn", lambda *_: None)
            return start()

    session = prompted(lambda: Session(project))
    script(session, {"a": "a\n"})
    session.send("Stop")
    prompted(lambda: session.prompt("More"))
    script(session, {"b": "b\n"})
    session.send("Stop")
    assert [[*changed(session, "--turn", n)] for n in "12"] == [["a"], ["b"]]
