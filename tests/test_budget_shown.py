"""What the boss is shown of a reached budget, and a runtime that no hook can stop."""

import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from oversight.api.boss import Intent
from oversight.api.hook import answer
from oversight.api.workspaces import desk_at, desk_for
from oversight.ui.draw import activity, bars, gauges, run, runs
from oversight.views.absence import absence, look_at
from tests.session import Session, heard
from tests.test_budget import requests, set_budget, work


def text(*rows):
    return "\n".join("".join(span[0] for span in row) for row in rows)


def view_of(office):
    return desk_at(str(office.root)).view()


@pytest.fixture
def session(home, office):
    set_budget(home, "tokens_per_day = 100")
    return Session(office)


def test_every_figure_is_the_current_one(office, session):
    before = look_at(view_of(office))
    work(session, 100)
    work(session, 20)
    view = view_of(office)
    (request,) = view.requests
    assert "120 of 100" in request.summary
    assert request.effect == (
        "Approving raises today's budget to 150, which leaves 30; "
        "denying keeps work paused until midnight."
    )
    assert sum(change.tokens or 0 for change in absence(before, view).changes) == 120
    assert "120/100" in text(bars.header(view, 80))
    receipt = desk_at(str(office.root)).decide(Intent.answer(request, "approve"))
    assert receipt.message == "Raised today's budget to 150"


def test_a_denial_says_paused_and_names_the_way_back(office, session):
    idle = Session(office, "s2")
    idle.send("Stop")
    work(session, 100)
    assert "paused until midnight" in office.ok("deny", requests(office)[0]["id"]).out
    work(session, 60)
    view, status = view_of(office), office.ok("status").out
    assert ("160 / 100" in status, "100 / 100" in status, "waiting" in status) == (1, 0, 0)
    assert "oversight reopen user-budget`." in " ".join(
        text(*bars.banners(view, "", "", 80)).split()
    )
    by_id = {each.id: each for each in view.runs}
    assert by_id[idle.run].condition == "idle"
    assert "PAUSED" in text(run.frame(by_id[session.run], 78).badge)
    assert activity._now(by_id[session.run], 78) == []
    assert by_id[session.run].alarms == ()


def test_the_users_budget_is_of_no_workspace(office, session):
    work(session, 100)
    other = type(office)(office.root.parent / "blog")
    shown = [*desk_for(None, [str(office.root), str(other.root)]).view().runs]
    frame = run.frame(shown[0], 78)
    rows = *runs.rows(shown, 0, range(2), 78), frame.title, frame.hint, *gauges.rows(shown[0], 78)
    assert "paused by the budget" in text(*rows)
    assert "user-budget" in text(*rows)
    assert not any(word in text(*rows) for word in ("/user-budget", "cooperative", "Time"))


def test_codex_is_refused_once_and_then_kept_waiting(office, session):
    def call(number):
        payload = {
            "session_id": "c1",
            "hook_event_name": "PreToolUse",
            "cwd": str(office.root),
            "tool_name": "Bash",
            "tool_input": {"command": "ls"},
            "tool_use_id": f"call{number}",
        }
        return heard(*answer("codex", str(office.root), json.dumps(payload).encode())).action

    work(session, 100)
    office.ok("deny", requests(office)[0]["id"])
    assert call(1) == "deny"
    assert "No hook can end a turn of codex" in office.ok("status").out
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(call, 2)
        is_answered = bool(wait([second], 0.5).done)
        office.ok("reopen", "user-budget")
        office.ok("approve", requests(office)[0]["id"])
        assert (is_answered, second.result(30)) == (False, "pass")


def test_another_workspaces_unpriced_model_makes_the_budget_a_floor(home, office):
    set_budget(home, "usd_per_day = 5")
    work(Session(office), 100_000)
    assert "Budget of all projects: $0.30 of $5.00" in office.ok("status").out
    work(Session(type(office)(office.root.parent / "blog"), "s2"), 100, model="unheard-of")
    assert "≥$0.30/$5" in text(bars.header(view_of(office), 80))
    assert "≥$0.30 of $5.00" in office.ok("status").out


def test_the_header_keeps_the_spend_with_no_budget(office):
    session = Session(office)
    work(session, 100_000)
    session.call("git push origin main")
    view = view_of(office)._replace(name="a-longer-name")
    assert all(part in text(bars.header(view, 60)) for part in ("1 needs you", "$0.30 today"))
