"""`[budget]`: one limit on all sessions and runs, with one request."""

import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from oversight.api.boss import Boss, Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.workspaces import desk_at, desk_for
from oversight.core.budgets import USERS_BUDGET
from oversight.engine.tally import Tally
from oversight.engine.workspace import Workspace
from oversight.notify import notices
from oversight.store.journals import spending_log
from oversight.store.journals.ledger import Ledger
from oversight.store.user_state.presence import watching
from tests.session import MODEL, Session, until
from tests.support import FakeClock, Office
from tests.test_notifications import an_inbox, following

HOUR = 3600


@pytest.fixture
def clock(monkeypatch):
    """Noon on a Wednesday in New York."""
    fake = FakeClock(local("2027-02-10 12:00"))
    for kind in (Workspace, WorkspaceDesk, Boss):
        monkeypatch.setitem(kind.__init__.__kwdefaults__, "clock", fake)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield fake
    time.tzset()


@pytest.fixture
def office(clock, office):
    return office


@pytest.fixture
def other(office):
    return Office(office.root.parent / "blog")


@pytest.fixture
def shown(monkeypatch):
    told = []
    monkeypatch.setattr(notices, "show_on_desktop", told.append)
    return told


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("America/New_York")).timestamp()


def set_budget(where, line):
    """In an office's settings, or under a home in the user's."""
    is_office = isinstance(where, Office)
    path = where.root / ".oversight" if is_office else where / "config" / "oversight"
    (path / "config.toml").write_text(f"[budget]\n{line}\n")


def work(session, tokens=0, **response):
    if tokens:
        session.respond(tokens, **response)
    return session.call("ls").action


def requests(office):
    return [r for run in office.ok("status", "--json").json["runs"] for r in run["requests"]]


def alarms(office):
    return {a["kind"]: a["message"] for a in office.ok("status", "--json").json["alarms"]}


def spend(office):
    return desk_at(str(office.root)).view().spend


@pytest.mark.parametrize(
    ("day", "hours"), [("2027-02-10", 24), ("2027-03-14", 23), ("2027-11-07", 25)]
)
def test_eight_sessions_in_two_workspaces_stop_at_one_limit(home, office, other, clock, day, hours):
    def work_until_stopped(session):
        return next(n for n in range(1, 50) if work(session, 100) != "pass") * 100

    def a_days_work():
        with ThreadPoolExecutor(8) as pool:
            return sum(pool.map(work_until_stopped, sessions))

    clock.at = local(f"{day} 00:00") - 60
    set_budget(home, "tokens_per_day = 2000")
    sessions = [Session(each, f"{each.root.name}{n}") for each in (office, other) for n in range(4)]
    asked = set()
    for _ in range(3):  # the evening before, the day itself, and the morning after
        billed = a_days_work()
        assert 2000 <= billed <= 2000 + 700  # at most one response each is under way
        assert spend(office).budgets[0].used == billed
        (request,) = requests(office)
        assert [r["id"] for r in requests(other)] == [request["id"]]
        asked.add(request["id"])
        clock.advance(hours * HOUR - 2 if len(asked) == 2 else 1)
        assert {work(session) for session in sessions} == {"halt"}
        clock.advance(60 if len(asked) == 1 else 2)
    journal = home / "state/oversight/budget/.oversight/runs/user-budget/journal.jsonl"
    assert len(asked) == journal.read_text().count('"kind":"over_budget"') == 3


def test_hooks_in_processes_of_their_own_count_once(home, tmp_path):
    offices = [Office(tmp_path / name) for name in "ab"]
    sessions = [Session(each, f"{each.root.name}{n}") for each in offices for n in range(4)]
    set_budget(home, "tokens_per_day = 800")
    for session in sessions:
        session.respond(100)
    answers = [session.call_in_a_process("ls") for session in sessions]
    assert "halt" in [answer().action for answer in answers]
    assert spend(offices[0]).budgets[0].used == 800
    assert len({r["id"] for each in offices for r in requests(each)}) == 1


@pytest.mark.parametrize("scope", ["user", "workspace"])
def test_a_raise_is_signed_and_lasts_for_its_period(home, office, other, clock, scope):
    set_budget(home if scope == "user" else office, "tokens_per_day = '1k'")
    first, second = Session(office), Session(office, "s2")
    assert (work(first, 600), work(second, 400), work(first)) == ("pass", "halt", "halt")
    (request,) = requests(office)
    assert request["id"] in first.call("ls").message
    assert first.status()["state"] == "waiting"
    assert first.prompt("Go on").action == "halt"
    assert (
        (other if scope == "user" else office).ok("approve", request["id"], "--json").json["signed"]
    )
    assert (work(first, 499), requests(office)) == ("pass", [])
    assert work(second, 1) == "halt"
    office.ok("check")
    clock.advance(24 * HOUR)
    assert (work(first, 999), requests(office), work(first, 1)) == ("pass", [], "halt")


def test_a_denial_holds_until_the_period_ends_or_the_setting_is_raised(office, clock):
    set_budget(office, "tokens_per_day = 100")
    session = Session(office)
    work(session, 100)
    office.ok("deny", requests(office)[0]["id"])
    assert "denied" in session.call("ls").message
    assert (requests(office), "budget" in alarms(office)) == ([], True)
    set_budget(office, "tokens_per_day = 200")
    assert (work(session), work(session, 100)) == ("pass", "halt")
    office.ok("deny", requests(office)[0]["id"])
    office.ok("reopen", "workspace-budget")  # the boss thinks again
    assert work(session) == "halt"
    office.ok("deny", requests(office)[0]["id"])
    clock.advance(12 * HOUR)
    assert (work(session), alarms(office)) == ("pass", {})


def test_removing_the_budget_withdraws_its_request(home, office):
    set_budget(home, "tokens_per_day = 100")
    session = Session(office)
    work(session, 100)
    set_budget(home, "tokens_per_day = 0")
    assert (work(session), requests(office)) == ("pass", [])


@pytest.mark.parametrize("own", [0, 100, 5000])
def test_a_project_cannot_loosen_the_users_and_both_ask_once(home, office, own):
    set_budget(home, "tokens_per_day = 100")
    set_budget(office, f"tokens_per_day = {own}")
    session = Session(office)
    assert work(session, 100) == "halt"
    (request,) = requests(office)
    office.ok("approve", request["id"])
    assert work(session) == ("halt" if own == 100 else "pass")


def test_dollars_by_the_week_leave_out_no_day_and_begin_on_monday(office, clock):
    set_budget(office, "usd_per_week = '$0.50'")
    session = Session(office)
    assert work(session, 100_000) == "pass"
    clock.at = local("2027-02-14 23:59")
    assert work(session, 100_000) == "halt"
    assert spend(office).week_usd == pytest.approx(2 * spend(office).usd)
    clock.advance(60)
    assert work(session) == "pass"


def test_it_warns_once_and_then_tells_of_the_request(office, shown):
    set_budget(office, "tokens_per_day = 1000")
    sessions = Session(office), Session(office, "s2")
    work(sessions[0], 799, cache_read=50_000)
    assert (alarms(office), shown) == ({}, [])
    assert [work(session, 1) for session in sessions * 2] == ["pass"] * 4
    assert "803 of 1k" in alarms(office)["budget"]
    assert [notice.is_request for notice in shown] == [False]
    assert [work(session, 200) for session in sessions] == ["halt"] * 2
    assert [notice.is_request for notice in shown] == [False, True]


def test_a_call_waits_for_any_workspaces_desk(home, office, other):
    set_budget(home, "tokens_per_day = 100")
    session = Session(office)
    with watching(USERS_BUDGET), ThreadPoolExecutor(1) as pool:
        answer = pool.submit(work, session, 100)
        desk = desk_at(str(other.root))
        (request,) = until(lambda: desk.view().requests)
        assert desk.timeline(desk.view().runs[0], 5)
        desk.decide(Intent.answer(request, "approve"))
        assert answer.result(30) == "pass"


def test_the_merged_desk_shows_it_once(home, office, other):
    set_budget(home, "tokens_per_day = 100")
    sessions = Session(office), Session(other, "s2")
    desk = desk_for(None, [str(office.root), str(other.root)])
    assert [work(session, 40) for session in sessions] == ["pass"] * 2
    view = desk.view()
    assert (view.spend.tokens, len(view.spend.budgets), len(view.alarms)) == (80, 1, 1)
    work(sessions[0], 40)
    (request,) = desk.view().requests
    desk.decide(Intent.answer(request, "approve"))
    assert (desk.view().requests, desk.view().spend.budgets[0].limit) == ([], 150)


def test_a_followed_desk_sees_another_workspace_reach_it(home, office, other):
    set_budget(home, "tokens_per_day = 100")
    views = desk_at(str(other.root)).follow(stop := threading.Event())
    next(views)
    office.start(pipeline="session")
    office.ok("spend", "R1", "--tokens", "100")
    assert until(lambda: next(views).requests)[0].run == USERS_BUDGET
    stop.set()
    views.close()


def test_cooperative_runs_count_and_pause(office):
    set_budget(office, "tokens_per_day = 100\nusd_per_day = 5")
    office.start("R1")
    office.start("R2", pipeline="session")
    asked = office.ask("R2", role="agent")
    office.ok("approve", asked)
    assert office.ok("spend", "R2", "--tokens", "100", "--json").json["state"] == "waiting"
    assert office.refused("step", "R1", "intake", "--as", "state-affairs") == "waiting"
    assert not office.ok("brief", "R1", "--json").json["may_work"]
    assert office.cli("exec", "R1", "--", "true").code == 125
    assert office.cli("wait", asked, "--wait", "0", "--json").json["status"] == "waiting"
    assert "self-reported" in alarms(office)["unknown_price"]
    office.ok("note", "R1", "--as", "works", "Paused")
    office.ok("approve", requests(office)[0]["id"])
    office.ok("step", "R1", "intake", "--as", "state-affairs")
    office.ok("wait", asked)


def test_it_binds_where_the_users_folders_cannot_be_written(home, office, monkeypatch):
    def refusing(real):
        def guarded(path, *rest, **options):
            is_write = real is not opening or rest[0] & (os.O_WRONLY | os.O_RDWR)
            if str(path).startswith(str(home)) and is_write:
                raise OSError(30, "Read-only file system")
            return real(path, *rest, **options)

        return guarded

    opening = os.open
    set_budget(home, "tokens_per_day = 100")
    office.start("R1")
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing(os.open))
        patch.setattr(os, "mkdir", refusing(os.mkdir))
        office.ok("spend", "R1", "--tokens", "60")
        office.ok("step", "R1", "intake", "--as", "state-affairs")
        office.ok("spend", "R1", "--tokens", "60")
        assert office.refused("step", "R1", "draft", "--as", "secretariat") == "waiting"
        assert "Read-only" in alarms(office)["budget"]
    assert len(requests(office)) == 1


def test_a_budget_set_at_noon_counts_the_morning_and_archived_runs(office, clock):
    early = Session(office)
    work(early, 70)
    early.send("SessionEnd")
    clock.advance(HOUR)
    office.ok("prune", "--older-than", "0", "--yes")
    assert not office.journal(early.run).exists()
    set_budget(office, "tokens_per_day = 100")
    late = Session(office, "s2")
    assert (work(late, 29), work(late, 1), spend(office).tokens) == ("pass", "halt", 100)


@pytest.mark.parametrize("lost", ["tally", "log", "both"])
@pytest.mark.parametrize("junk", [None, b"", b"\xff junk\n../x 5\n"])
def test_what_is_lost_or_damaged_is_rebuilt(home, office, lost, junk):
    set_budget(office, "tokens_per_day = 100")
    first, second = Session(office), Session(office, "s2")
    work(first, 60)
    tally, log = (
        next(home.glob("state/oversight/places/*/tally")),
        office.root / ".oversight/spending/log",
    )
    for path in {"tally": [tally], "log": [log], "both": [tally, log]}[lost]:
        path.unlink() if junk is None else path.write_bytes(junk)
    assert (work(second, 39), work(second, 1)) == ("pass", "halt")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("is_written", [False, True])
def test_a_kill_around_the_journals_line_loses_and_doubles_nothing(office, monkeypatch, is_written):
    def append(ledger, action, stamp):
        if action[0] != "usage":
            return real(ledger, action, stamp)
        Tally(str(office.root)).refresh(stamp.at)  # another's reading, between the log and the line
        if is_written:
            real(ledger, action, stamp)
        raise Killed

    real = Ledger.append
    set_budget(office, "tokens_per_day = 100")
    first, second = Session(office), Session(office, "s2")
    work(first, 1)
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "append", append)
        with pytest.raises(Killed):
            work(first, 99)
    assert work(second) == ("halt" if is_written else "pass")
    assert (work(first), spend(office).tokens) == ("halt", 100)


def test_the_log_starts_afresh_when_it_is_full(office, monkeypatch):
    monkeypatch.setattr(spending_log, "_LARGEST", 60)
    set_budget(office, "tokens_per_day = 100")
    sessions = [Session(office, f"s{n}") for n in range(2)]
    assert [work(session, 10) for session in sessions * 5] == ["pass"] * 9 + ["halt"]


def test_a_repeated_line_and_a_forged_request_change_nothing(office):
    set_budget(office, "tokens_per_day = 100")
    session = Session(office)
    work(session, 100)
    lines = office.journal(session.run).read_bytes().splitlines(keepends=True)
    with office.journal(session.run).open("ab") as file:
        file.writelines(line for line in lines if b'"kind":"usage"' in line)
    asked = office.events("workspace-budget")[-1]["data"]
    office.forge("workspace-budget", "over_budget", asked | {"setting": 9000})
    office.forge("workspace-budget", "within_budget", {})
    assert (work(session), spend(office).tokens, len(requests(office))) == ("halt", 100, 1)


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_copys_past_counts_once(home, office, is_moved):
    set_budget(home, "tokens_per_day = 100")
    work(Session(office), 60)
    copy = Office(shutil.copytree(office.root, office.root.parent / "copy"), init=False)
    if is_moved:
        shutil.rmtree(office.root)
    session = Session(copy, "s2")
    assert (work(session, 39), work(session, 1)) == ("pass", "halt")


def test_a_clock_set_back_buys_no_fresh_day(office, clock):
    set_budget(office, "tokens_per_day = 100")
    session = Session(office)
    work(session, 100)
    for days in (1, 30):
        clock.at -= days * 24 * HOUR
        assert (work(session), len(requests(office))) == ("halt", 1)


def old_transcript(path, root, session, at):
    usage = {"input_tokens": 5000, "output_tokens": 1}
    message = {"id": f"m{at}", "model": MODEL, "role": "assistant", "usage": usage}
    when = datetime.fromtimestamp(at, UTC).isoformat()
    line = {"type": "assistant", "sessionId": session, "cwd": str(root), "message": message}
    with path.open("a") as file:
        print(json.dumps(line | {"timestamp": when}, separators=(",", ":")), file=file)


@pytest.mark.parametrize("how", ["imported", "resumed", "imported into its hooked run"])
def test_old_history_is_booked_to_its_own_day(office, clock, tmp_path, how):
    set_budget(office, "tokens_per_day = 100")
    if how.endswith("hooked run"):
        Session(office, "old")
    old_transcript(tmp_path / "old.jsonl", office.root, "old", clock.at - 24 * HOUR)
    if how == "resumed":
        Session(office, "old")
    else:
        office.ok("import", "claude-code", tmp_path)
    assert (work(Session(office), 10), spend(office).tokens) == ("pass", 10)
    assert spend(office).week_usd > 0.015


def test_what_it_cannot_count_is_named(office, clock):
    set_budget(office, "usd_per_day = 5")
    session = Session(office)
    work(session, 10, model="mystery-9")
    uncounted = {"session": session.run, "entries": [], "cursor": {}, "uncounted": "No transcript."}
    office.workspace(clock).run(session.run).submit(("usage", uncounted))
    assert "mystery-9" in alarms(office)["unknown_price"]
    assert session.run in alarms(office)["uncounted"]


def test_the_desk_has_todays_spend_with_no_budget(office, clock):
    desk, session = desk_at(str(office.root)), Session(office)
    work(session, 1000)
    assert (desk.view().spend.tokens, desk.view().spend.budgets) == (1000, ())
    clock.advance(12 * HOUR)
    assert (desk.view().spend.usd, desk.view().spend.week_usd > 0) == (0, True)


@pytest.mark.parametrize(
    "line",
    ["usd_per_day = 'lots'", "usd_per_day = -1", "tokens_per_day = 1.5", "usd_per_month = 9"],
)
def test_a_mistaken_value_is_bad_settings(office, line):
    session = Session(office)
    set_budget(office, line)
    assert work(session) == "deny"
    assert f"budget.{line.split()[0]}" in alarms(office)["bad_settings"]


def test_a_sessions_checkpoint_is_used(office):
    session = Session(office)
    work(session, 10)
    assert office.workspace().run(session.run).ledger.folded == 0


@pytest.mark.parametrize("is_hooked", [False, True])
def test_another_projects_import_counts_once_and_only_for_the_user(
    home, office, other, clock, tmp_path, is_hooked
):
    set_budget(home, "tokens_per_day = 9000")
    set_budget(office, "tokens_per_day = 100")
    session = Session(other, "old") if is_hooked else None
    old_transcript(tmp_path / "old.jsonl", other.root, "old", clock.at - HOUR)
    if session:
        work(session)
    office.ok("import", "claude-code", tmp_path)
    used = {b["scope"]: b["used"] for b in office.ok("status", "--json").json["budget"]}
    assert used == {"user": 5001, "workspace": 0}
    assert office.ok("usage", "--json").json["total"]["tokens"] == 5001


def test_a_service_is_told_once_whichever_desks_are_open(home, office, other):
    session = Session(office)
    with an_inbox(home, "[budget]\ntokens_per_day = 100") as inbox:
        inbox.up()
        with following(desk_at(str(office.root))), following(desk_at(str(other.root))):
            work(session, 80)
            until(lambda: inbox.has("80 of 100"))
            office.start(pipeline="session")
            office.ok("spend", "R1", "--tokens", "20")
            until(lambda: inbox.has("used up"))
    assert len(inbox.messages) == 2


def test_a_supervised_command_is_suspended_until_the_raise(tmp_path):
    office = Office(tmp_path / "shop")
    set_budget(office, "tokens_per_day = 100")
    office.start("R1", pipeline="session")
    office.start("R2", pipeline="session")
    script = "touch began; until [ -e go ]; do sleep 0.05; done"
    with office.spawn("exec", "R1", "--", "sh", "-c", script, cwd=office.root) as process:
        try:
            until((office.root / "began").exists)
            office.ok("spend", "R2", "--tokens", "100")
            assert "paused" in process.stderr.readline()
        finally:
            office.write("go", "")
            office.ok("approve", requests(office)[0]["id"])
        assert "goes on" in process.stderr.readline()
    assert process.returncode == 0


def test_the_dashboard_says_paused_and_the_users_run_has_a_report(home, office):
    set_budget(home, "tokens_per_day = 100")
    work(Session(office), 100)
    asking, paused = desk_at(str(office.root)).view().runs
    assert (asking.id, paused.state, paused.requests) == (USERS_BUDGET, "waiting", ())
    assert "used up" in paused.hold_note
    assert office.ok("report", USERS_BUDGET, "--json").json["run"]["state"] == "waiting"


@pytest.mark.parametrize("reopens", [False, True])
def test_one_approval_lifts_the_pause_however_much_was_spent_since(office, reopens):
    set_budget(office, "tokens_per_day = 100")
    session = Session(office)
    work(session, 100)
    if reopens:
        office.ok("deny", requests(office)[0]["id"])
    work(session, 90)
    if reopens:
        office.ok("reopen", "workspace-budget")
    (request,) = desk_at(str(office.root)).view().requests
    assert "budget is used up: 190 of 100" in request.summary
    office.ok("approve", request.id)
    assert (work(session), requests(office)) == ("pass", [])
