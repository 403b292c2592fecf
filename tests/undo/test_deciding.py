"""Who may undo and when, who is told, and what happens when it goes wrong."""

import json
import shutil
import threading
import time
from unittest import mock

import pytest

from oversight.api.boss import Boss, Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.workspaces import desk_for
from oversight.core.errors import Refusal
from oversight.engine import undo as writing
from oversight.store.snapshots import restoring
from oversight.store.snapshots.checkouts import Edit
from oversight.views import undo as planning
from tests.hooked import git
from tests.runtimes.transcripts import EPOCH, append, claude_prompt
from tests.session import Session
from tests.support import Office
from tests.undo.support import POEM, edited


@pytest.fixture
def project(project):
    project.turn({"poem.txt": edited(POEM, l3="agent"), "a/b": "new"})
    return project


def before_writing(act):
    def restore(*arguments):
        act()
        restoring.restore(*arguments)

    return mock.patch.object(writing, "restore", restore)


def test_the_agent_is_told_once_and_the_records_show_it(project):
    project.undo("--yes")
    told = project.turn({}).message
    assert "undid your turn 2" in told
    assert "'a/b', 'poem.txt'" in told
    assert not project.turn({}).message
    (decision,) = project.session.status()["decisions"]
    assert (decision["verb"], decision["status"]) == ("undo", "heard")
    for command in ("log", "report"):
        assert "turn 2: 'a/b'" in project.office.ok(command, project.run).out
    assert "Undone since" in project.office.ok("diff", project.run).out
    project.office.ok("check")


def test_yes_shows_again_what_has_changed_since_the_preview(project):
    project.undo()
    project.write("poem.txt", edited(project.read(), l9="mine"))
    assert project.refused("--yes") == "undo-outdated"
    project.undo("--yes")
    assert project.read() == edited(POEM, l9="mine")


def test_a_signature_covers_what_was_shown_once(project):
    desk, boss = WorkspaceDesk(str(project.root)), Boss(str(project.root))
    plan = desk.undo_plan(desk.view().runs[0])
    signed = boss.sign(boss.prepare(Intent.undo_of(plan)))
    project.write("a/b", "mine")
    with pytest.raises(Refusal):
        boss.submit(signed)
    project.write("a/b", "new")
    with pytest.raises(Refusal, match="not signed"):
        boss.submit(signed._replace(signature=""))
    boss.submit(signed)
    project.undo("--redo", "--yes")
    with pytest.raises(Refusal, match="Another undo"):
        boss.submit(signed)
    assert project.read("a/b") == "new"


def test_only_a_live_boss_may_undo(project):
    assert project.session.call(f"oversight undo {project.run} --yes").action == "deny"
    project.session.send("Stop")
    assert project.office.refused("--read-only", "undo", project.run, "--yes") == "read-only"
    desk = WorkspaceDesk(str(project.root))
    desk.is_replaying = True
    with pytest.raises(Refusal, match="replay"):
        desk.decide(Intent.undo_of(desk.undo_plan(desk.view().runs[0])))


def test_it_works_on_a_desk_of_several(project, tmp_path):
    other = Office(tmp_path / "other")
    desk = desk_for(None, [str(project.root), str(other.root)])
    desk.decide(Intent.undo_of(desk.undo_plan(desk.view().runs[0])))
    assert project.read() == POEM


def test_it_is_refused_while_any_session_works_in_that_folder(project, tmp_path):
    project.session.prompt("More")
    assert project.refused() == project.refused("--yes") == "at-work"
    project.session.send("Stop")
    other = Session(project.office, "other")
    assert project.refused("--yes") == "at-work"
    other.send("Stop")
    git(project.root, "worktree", "add", tmp_path / "apart")
    other.send("UserPromptSubmit", prompt="Elsewhere", cwd=str(tmp_path / "apart"))
    project.undo("--yes")


def test_a_prompt_in_mid_undo_waits_for_its_end_and_hears_of_it(project):
    heard = []
    prompt = threading.Thread(
        target=lambda: heard.append((project.session.prompt("More").message, project.read()))
    )
    with before_writing(lambda: (prompt.start(), prompt.join(0.5))):
        project.undo("--yes")
    prompt.join()
    assert heard == [(mock.ANY, POEM)]
    assert "undid" in heard[0][0]
    project.session.send("Stop")
    assert project.refused() == "nothing-to-undo"  # the undo is no part of that turn


def test_a_prompt_is_refused_if_the_undo_is_stuck_and_no_alarm_sounds_meanwhile(project):
    def meanwhile():
        assert "undo" in project.session.prompt("More").message
        assert project.session.call("ls").action == "deny"
        assert project.office.alarms(project.run) == []

    with mock.patch("oversight.engine.hook.respond.LOCK_PATIENCE", 0), before_writing(meanwhile):
        project.undo("--yes")


def test_a_file_saved_while_others_are_written_is_not_overwritten(project):
    def remove(writer, path, entry, remove=restoring._Writer.remove):
        project.write("poem.txt", edited(POEM, l3="agent", l9="just saved"))
        remove(writer, path, entry)

    with mock.patch.object(restoring._Writer, "remove", remove):
        assert "cut short" in project.office.cli("undo", project.run, "--yes").err
    project.undo("--yes")
    assert project.read() == edited(POEM, l9="just saved")


def test_it_is_refused_if_what_it_overwrites_cannot_be_saved(project):
    project.office.write(f".oversight/runs/{project.run}/snapshots", "in the way")
    assert project.refused("--yes") == "undo-unsaved"


def test_a_kill_at_any_step_is_shown_and_then_finished_or_taken_back(project):
    project.write("swap", "file")
    project.write("gone/x", "x")
    before = project.files()

    def work():
        (project.root / "swap").unlink()
        shutil.rmtree(project.root / "gone")
        project.write("swap/in", "1")

    project.turn(work)
    after, steps = project.files(), -1
    while project.killed_undo(steps := steps + 1):
        assert project.office.alarms(project.run) == ["undo_unfinished"]
        if steps % 2:
            project.undo("--yes")
            assert project.files() == before
        project.undo("--redo", "--yes")
        assert (project.files(), project.office.alarms(project.run)) == (after, [])
    assert steps > 6


def test_an_edit_after_a_kill_stops_the_finishing_but_not_the_taking_back(project):
    assert project.killed_undo(2)
    project.write("poem.txt", "mine")
    assert project.refused("--yes") == "undo-conflict"
    assert "Left as it is: poem.txt" in project.undo("--redo", "--yes").out
    assert (project.read(), project.read("a/b")) == ("mine", "new")


def test_a_turn_that_was_halted_midway_can_be_undone(project):
    project.session.prompt("More")
    project.session.write("poem.txt", "cut off")
    project.office.ok("halt", project.run)
    assert "Undid turn 3" in project.undo("--yes").out
    assert project.read() == edited(POEM, l3="agent")


def test_a_turn_that_esc_ended_with_no_hook_can_be_undone(project):
    project.session.prompt("More")
    project.session.write("poem.txt", "cut off")
    marker = claude_prompt(time.time() + 1 - EPOCH, "[Request interrupted by user]")
    append(project.session.transcript, marker)
    assert "Undid turn 3" in project.undo("--yes").out
    assert project.read() == edited(POEM, l3="agent")


def test_a_copy_undoes_its_own_files(project, tmp_path):
    project.session.send("SessionEnd")
    copy = Office(shutil.copytree(project.root, tmp_path / "copy", symlinks=True), init=False)
    before = project.files()
    copy.ok("undo", project.run, "--yes")
    assert ((copy.root / "poem.txt").read_text(), project.files()) == (POEM, before)
    moved = Office(copy.root.rename(tmp_path / "moved"), init=False)
    moved.ok("undo", project.run, "--redo", "--yes")
    assert (moved.root / "poem.txt").read_text() == project.read()


def test_a_worktree_is_undone_in_place_but_not_from_a_copy(project, tmp_path):
    apart = tmp_path / "apart"
    git(project.root, "worktree", "add", apart)
    project.session.send("UserPromptSubmit", prompt="There", cwd=str(apart))
    (apart / "poem.txt").write_text("agent")
    project.session.send("Stop", cwd=str(apart))
    copy = Office(shutil.copytree(project.root, tmp_path / "copy", symlinks=True), init=False)
    assert copy.refused("undo", project.run, "--yes") == "snapshot-path"
    assert "Undo again" in project.undo("--turn", 2, "--yes").out
    assert ((apart / "poem.txt").read_text(), project.read("a/b")) == (POEM, "new")
    project.undo("--turn", 2, "--yes")
    assert project.read() == POEM


@pytest.mark.parametrize(
    ("folder", "path"),
    [
        (".", "../escaped"),
        (".", ".git/hooks/pre-commit"),
        (".", ".oversight/config.toml"),
        (".", "link/escaped"),
        ("..", "escaped"),
        ("link", "escaped"),
        (".git", "escaped"),
    ],
)
def test_forged_records_reach_nothing_outside(project, tmp_path, folder, path):
    project.write("link", tmp_path)
    workspace = project.office.workspace()
    span = planning.spans_of((run := workspace.run(project.run)).ledger)[-1]
    edit = next(edit for edit in planning.edits_of(workspace, run, span) if edit.path == "poem.txt")
    forged = mock.patch.multiple(
        planning,
        spans_of=lambda _: [span._replace(folder=folder)],
        edits_of=lambda *_: [Edit(*edit._replace(path=path, after=None))],
    )
    with forged:
        assert project.refused("--yes") in ("snapshot-path", "undo-conflict")
    assert not [*tmp_path.rglob("escaped")]


def test_an_undo_line_without_the_bosss_signature_counts_for_nothing(project):
    project.undo("--yes")
    (real,) = (e["data"] for e in project.office.events(project.run) if e["kind"] == "decision")
    document = json.loads(real["document"])
    document["undo"] |= {"number": 2, "redo": True}
    project.office.forge(project.run, "decision", real | {"document": json.dumps(document)})
    assert project.office.alarms(project.run) == ["tampering"]
    assert project.refused() == "nothing-to-undo"


def test_a_turn_whose_snapshot_is_gone_is_refused_by_name(project):
    shutil.rmtree(planning.session_store(project.office.workspace()).folder)
    result = project.office.cli("undo", project.run, "--yes")
    assert result.code
    assert "Turn 2 cannot be undone" in result.err


def test_the_preview_warns_where_two_sessions_worked_at_once(project):
    other = Session(project.office, "other")
    other.call("./its-script")
    project.turn({"shared.txt": "whose?"})
    other.finish_call()
    other.send("Stop")
    assert "may be another session's" in project.undo().out
