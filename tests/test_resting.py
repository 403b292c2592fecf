"""Sessions that never ended."""

import subprocess
import sys
import threading
import time

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.engine.workspace import Workspace
from oversight.store.journals.checkpoints import save_parts
from oversight.views.live import file_events, run_index, saved_runs
from oversight.views.live.resting import DORMANT_AFTER
from tests.session import Session
from tests.support import FakeClock


@pytest.fixture
def killed(office, monkeypatch):
    def make(name="s1", then=lambda session: session.call("pytest")):
        with subprocess.Popen(["sleep", "60"]) as client, monkeypatch.context() as patch:
            patch.setenv("CLAUDE_PID", str(client.pid))
            then(session := Session(office, name))
            client.kill()
        return session

    return make


@pytest.fixture
def clock():
    return FakeClock(time.time())


@pytest.fixture
def desk(office, clock):
    return WorkspaceDesk(str(office.root), clock=clock)


def shown(view):
    return [(run.condition, [alarm.kind for alarm in run.alarms]) for run in view.runs]


def test_a_dead_session_stands_still_and_after_a_day_is_dormant(killed, desk, clock):
    killed()
    before = desk.view()
    clock.advance(3600)
    assert (desk._tick().runs is before.runs, shown(before)) == (True, [("dead", ["dead"])])
    assert not desk._monitor.run_index.tracked

    clock.advance(DORMANT_AFTER)
    (run,) = (view := desk._tick()).runs
    assert (shown(view), run.outcome, run.timed_at) == ([("dormant", [])], None, None)
    assert run.gauges == before.runs[0].gauges


def test_long_silence_is_dormant_only_if_no_process_is_seen(office, desk, clock):
    Session(office, "alive").call("make")
    run = office.workspace().run(Session(office, "unseen").run)
    attached = next(e["data"] for e in office.events(run.id) if e["kind"] == "attach")
    with run.changing():
        run.record(("attach", attached | {"process": "7:7:7"}))  # in a container
    clock.at += DORMANT_AFTER - 60
    assert "dormant" not in {run.condition for run in desk.view().runs}
    clock.at += 120
    assert [r.id for r in desk.view().runs if r.condition == "dormant"] == [run.id]


def test_one_that_asks_the_boss_neither_rests_nor_is_pruned(office, killed, desk, clock):
    killed(then=lambda session: session.call("git push origin main"))
    clock.at += 2 * DORMANT_AFTER
    assert len(desk.view().requests) == 1
    assert "dormant" not in {run.why_quiet for run in desk.view().runs}
    assert office.ok("prune", "--older-than", "0", "--json").json["runs"] == []


@pytest.mark.parametrize("is_all", [False, True])
def test_a_halt_binds_it(office, killed, desk, is_all):
    session = killed()
    desk.view()
    office.ok("halt", "--all" if is_all else session.run)
    assert desk._tick().runs[0].state == "halted"
    assert not desk._monitor.run_index.tracked
    session.send("SessionStart", source="resume")
    assert session.call("ls").action == "halt"


@pytest.mark.skipif(sys.platform != "linux", reason="inotify")
def test_resuming_wakes_it_with_no_poll_even_if_its_folder_is_unwatched(
    office, killed, monkeypatch
):
    monkeypatch.setattr(run_index, "_MOST_EXITED_WATCHED", 1)
    monkeypatch.setattr(file_events, "TICK", 3600)
    session, _ = killed("old"), killed("new")
    stop = threading.Event()
    patience = threading.Timer(30, stop.set)
    patience.start()
    views = WorkspaceDesk(str(office.root)).follow(stop)
    next(views), next(views)  # the second comes once the watch has begun
    session.send("SessionStart", source="resume")
    session.prompt("Go on")
    assert any("running" in {run.condition for run in view.runs} for view in views)
    patience.cancel()
    stop.set()
    assert len([*views]) <= 1


def test_prune_takes_it_and_a_halt_of_all_still_binds_it(office, killed):
    session = killed()
    (pruned,) = office.ok("prune", "--older-than", "0", "--yes", "--json").json["runs"]
    assert (pruned["outcome"], office.ok("status", "--json").json["runs"]) == ("dead", [])
    office.ok("halt", "--all")
    session.send("SessionStart", source="resume")
    assert session.call("ls").action == "halt"
    office.ok("reopen", "--all")
    assert session.call("ls").action == "pass"
    office.ok("check")


def test_status_opens_no_run_at_rest_and_yet_misses_no_change(office, killed, monkeypatch):
    monkeypatch.setattr(run_index, "WORTH_SAVING", 1)
    resumed, forged, halted, _ = map(killed, "abcd")
    first, opened, real = office.ok("status", "--json").json, [], Workspace.open
    monkeypatch.setattr(Workspace, "open", lambda *words: opened.append(words[1]) or real(*words))
    assert (office.ok("status", "--json").json, {*opened}) == (first, {"*"})

    resumed.send("SessionStart", source="resume")
    office.write(f".oversight/runs/{forged.run}/decisions/1.json", "{}")
    office.ok("halt", halted.run)
    assert office.alarms(resumed.run) == []
    assert "tampering" in office.alarms(forged.run)
    assert office.status(halted.run)["state"] == "halted"
    office.ok("halt", "--all")
    assert {run["state"] for run in office.ok("status", "--json").json["runs"]} == {"halted"}


def test_the_saved_runs_can_name_no_function(tmp_path):
    path, made = str(tmp_path / "resting"), tmp_path / "made"
    save_parts(path, f"{saved_runs._SHAPE} b", [f"cos\nmkdir\n(V{made}\ntR.".encode()])
    assert (saved_runs.load_runs(path, "b"), made.exists()) == ({}, False)
