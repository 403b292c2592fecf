import os
import threading

import pytest
import watchfiles

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.clock import Stamp, awake_between
from oversight.engine.pipelines import load_pipeline
from oversight.views.live import file_events
from oversight.views.live.file_progress import FileProgress
from tests.support import FakeClock


class Night:
    """One run on a desk, under a clock that the test turns."""

    def __init__(self, office, pipeline="ministries"):
        self.clock, self.office = FakeClock(), office
        self.workspace = office.workspace(self.clock)
        self.workspace.start("R1", load_pipeline(pipeline))
        self.desk = WorkspaceDesk(str(office.root), clock=self.clock)

    def act(self, kind, role="works", **data):
        self.workspace.run("R1").submit((kind, {"actor": role, "role": role, **data}))

    def after(self, seconds):
        self.clock.advance(seconds)
        return next(run for run in self.desk.view().runs if run.id == "R1")

    def touch(self, path):
        path = self.office.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
        os.utime(path, (self.clock.at, self.clock.at))


@pytest.fixture
def night(office):
    return Night(office)


@pytest.mark.parametrize(
    ("tokens", "level", "state"),
    [
        (23_999, "ok", "running"),
        (24_000, "warning", "running"),
        (30_000, "warning", "running"),
        (30_001, "over", "waiting"),
    ],
)
def test_a_gauge_warns_from_80_percent_and_stops_only_past_its_limit(office, tokens, level, state):
    office.start()
    office.ok("spend", "R1", "--tokens", tokens)
    assert (office.status()["gauges"]["tokens"]["level"], office.status()["state"]) == (
        level,
        state,
    )


@pytest.mark.parametrize(("spent", "by", "to"), [("31k", "15k", 45_000), ("10万", "90k", 120_000)])
def test_approving_raises_the_limit_by_the_amount_on_the_card(office, spent, by, to):
    office.start()
    office.ok("spend", "R1", "--tokens", spent)
    office.ok("spend", "R1", "--tokens", "1")
    (request,) = office.status()["requests"]
    assert f"by {by}," in request["effect"]
    office.ok("approve", request["id"])
    run = office.status()
    assert (run["state"], run["budgets"]["tokens"]["limit"]) == ("running", to)


def test_denying_more_budget_halts_and_a_reopening_asks_again(office):
    office.start("R1", "--limit", "tokens=100", pipeline="session")
    office.ok("spend", "R1", "--tokens", "101")
    office.ok("deny", office.status()["requests"][0]["id"])
    assert office.status()["holds"] == ["halted"]
    office.ok("reopen", "R1")
    assert [r["reason"] for r in office.status()["requests"]] == ["budget"]


def test_the_third_retry_asks(office):
    office.start(at="draft")
    states = []
    for _ in range(3):
        office.ok("step", "R1", "draft", "--as", "secretariat")
        office.ok("reject", "R1", "--as", "chancellery", "--note", "no")
        states.append(office.status()["state"])
    assert states == ["running", "running", "waiting"]


def test_time_trips_with_no_agent_acting_and_waiting_costs_none(night):
    assert night.after(2400).state == "running"
    (request,) = night.after(1).requests
    assert night.after(86_400).gauges[1].used == 2401
    night.desk.decide(Intent.answer(request, "approve"))
    run = night.after(10)
    assert (run.state, run.gauges[1].used, run.gauges[1].limit) == ("running", 2411, 3600)


def test_a_closed_laptop_trips_nothing(night):
    night.clock.sleep_machine(8 * 3600)
    run = night.after(5)
    assert (run.state, run.alarms, run.gauges[1].used) == ("running", (), 5)


@pytest.mark.parametrize(
    ("later", "seconds"),
    [(Stamp(1060, 560), 60), (Stamp(9000, 30), 30), (Stamp(400, 560), 0), (Stamp(1005, 9000), 5)],
    ids=["ordinary", "rebooted", "clock set back", "another machine"],
)
def test_awake_time(later, seconds):
    assert awake_between(Stamp(1000, 500), later) == seconds


def test_burn_and_time_until_full(night):
    for _ in range(10):
        night.clock.advance(10)
        night.act("spend", tokens=1000)
    tokens = night.after(0).gauges[0]
    assert (sum(tokens.burn), tokens.full_in) == (10_000, 200)
    assert night.after(400).gauges[0].full_in is None


def test_one_alarm_a_stall_naming_who_and_it_clears_by_itself(night):
    assert night.after(300).alarms == ()
    (first,), (later,) = night.after(60).alarms, night.after(60).alarms
    assert (first.message, first.key) == ("No progress from state-affairs for 6m.", later.key)
    night.act("step", "state-affairs", stage="intake", evidence=[], note="")
    assert night.after(0).alarms == ()
    (next_stall,) = night.after(301).alarms
    assert (next_stall.key != first.key, "secretariat" in next_stall.message) == (True, True)


def test_comments_and_usage_reports_are_no_progress(night):
    night.after(290)
    night.act("note", text="still here")
    night.act("spend", tokens=5)
    assert night.after(20).quiet_for == 310


def test_waiting_for_the_boss_is_no_stall(night):
    night.after(290)
    night.act("ask", reason="external", text="x", folder=".")
    run = night.after(9000)
    assert run.alarms == ()
    night.desk.decide(Intent.answer(run.requests[0], "approve"))
    assert night.after(200).alarms == ()


@pytest.mark.parametrize(
    ("path", "is_progress"),
    [
        ("org/notes/plan.md", True),
        ("org/R1-plan.md", True),
        ("org/R2-plan.md", False),
        ("org/heartbeat.json", False),
        ("org/node_modules/x.js", False),
        ("org/.git/index", False),
        ("elsewhere.md", False),
    ],
)
def test_a_changed_file_in_the_runs_scope_is_progress(night, path, is_progress):
    night.workspace.start("R2", load_pipeline("session"))
    assert night.after(400).quiet_for == 400
    night.touch(path)
    assert (night.after(30).quiet_for is None) == is_progress


def test_runs_that_fall_quiet_together_share_one_walk_of_the_files(night, monkeypatch):
    for number in range(2, 8):
        night.workspace.start(f"R{number}", load_pipeline("ministries"))
    walks = []
    monkeypatch.setattr(FileProgress, "_walk", lambda _, scope: walks.append(scope) or [])
    assert night.after(400).quiet_for == 400
    assert len(walks) == 1


def test_a_snooze_ends(night):
    night.desk.snooze(night.after(400))
    assert [alarm.snoozed for alarm in night.after(899).alarms] == [True]
    assert [alarm.snoozed for alarm in night.after(2).alarms] == [False]


def test_runs_are_sorted_by_need(office):
    for name in ("done", "running", "halted", "locked", "asks"):
        office.start(name)
    office.ok("close", "done")
    office.ok("halt", "halted")
    office.ok("fail", "locked", "--as", "works", "--note", "x")
    office.ask("asks")
    ids = [run["id"] for run in office.ok("status", "--json").json["runs"]]
    assert ids == ["asks", "locked", "halted", "running", "done"]


def spent_watch_limit(*_, **__):
    raise OSError("OS file watch limit reached.")


def no_events(*_, stop_event, **__):
    while not stop_event.is_set():
        yield set()


@pytest.mark.parametrize("watch", [None, watchfiles.watch, spent_watch_limit, no_events])
def test_the_desk_follows_a_new_run_with_or_without_file_events(office, monkeypatch, watch):
    if watch:
        monkeypatch.setattr(file_events, "HAS_INOTIFY", False)
        monkeypatch.setattr(watchfiles, "watch", watch)
    stop = threading.Event()
    views = WorkspaceDesk(str(office.root)).follow(stop)
    assert next(views).runs == ()
    office.start()
    assert any(view.runs for _, view in zip(range(5), views, strict=False))
    office.ask()
    assert any(view.requests for _, view in zip(range(5), views, strict=False))
    stop.set()


def test_the_table_of_runs_marks_a_figure_that_was_not_measured(office):
    office.start("R9", "--limit", "tokens=900", pipeline="session")
    assert "*" not in office.ok("status").out
    office.ok("spend", "R9", "--tokens", 500)
    table = office.ok("status").out
    assert " 500* / 900 " in table
    assert table.splitlines()[-1] == "* self-reported"
