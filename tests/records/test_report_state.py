"""A report says how a session really stands."""

from tests.session import Session


def state_in_report(session):
    lines = session.office.ok("report", session.run).out.splitlines()
    return next(line for line in lines if "**State:**" in line).removeprefix("- **State:** ")


def test_a_session_between_turns_is_idle_and_then_completed(office):
    session = Session(office)
    assert state_in_report(session) == "running"
    session.send("Stop")
    assert state_in_report(session) == "idle"
    session.send("SessionEnd")
    assert state_in_report(session) == "done (completed)"


def test_a_session_that_died_of_an_error_is_not_completed(office):
    session = Session(office)
    session.send("StopFailure", error="rate_limit")
    session.send("SessionEnd")
    assert state_in_report(session) == "done (failed)"
