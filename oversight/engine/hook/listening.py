"""Wakes an idle agent when the boss writes to it, where a hook can do that."""

import os
import time

from oversight.core.messages import is_worth_a_turn, role_of
from oversight.core.sessions import IN_A_TURN
from oversight.core.state import State
from oversight.engine.hook.signals import ReadTurn, Reply, Signal
from oversight.engine.messages import take_messages
from oversight.engine.run import Run
from oversight.engine.sessions.turns import turn_change
from oversight.engine.workspace import Workspace
from oversight.i18n.message import join
from oversight.store.processes import calling_process, has_ended, is_running, process_name

_POLL_SECONDS = 0.25
_ATTACH_SECONDS = 30.0  # the hook that attaches the session starts at the same moment


def wait_for_a_message(workspace: Workspace, key: str, signal: Signal, read: ReadTurn) -> Reply:
    """This process waits, unless another does so for the session. It ends with the session."""
    client, me = process_name(signal.pid or calling_process() or 0), process_name(os.getpid())
    deadline = time.monotonic() + _ATTACH_SECONDS
    while not (run := _run_of(workspace, key, client)):
        if time.monotonic() > deadline or has_ended(client):
            return Reply("pass")
        time.sleep(_POLL_SECONDS)
    _enlist(run, key, me)
    seen, state = None, run.ledger.state
    while not has_ended(client):
        status = os.stat(run.ledger.path)
        if (stamp := (status.st_size, status.st_mtime_ns)) != seen or state.get("unsaid"):
            seen, state = stamp, run.poll()
            session = state["sessions"][key]
            if not session["open"] or session.get("listener") != me:
                break
            is_due = is_worth_a_turn(state, role_of(state, key))
            if is_due and (told := _take_if_idle(run, key, read)):
                return Reply("go_on", join("\n\n", told))
        time.sleep(_POLL_SECONDS)
    return Reply("pass")


def _run_of(workspace: Workspace, key: str, client: str) -> Run | None:
    member = workspace.own.read()["members"].get(key)
    run = workspace.open(member["run"] if member else key)
    session = run.ledger.state["sessions"].get(key) if run.is_present() else None
    return run if session and session["open"] and session["process"] == client else None


def _enlist(run: Run, key: str, process: str) -> None:
    with run.changing() as state:
        if not is_running(state["sessions"][key].get("listener")):
            run.record(("listening", {"session": key, "process": process}))


def _is_idle(state: State, key: str) -> bool:
    return key in state["actors"] and state["actors"][key]["status"] not in IN_A_TURN


def _take_if_idle(run: Run, key: str, read: ReadTurn) -> list[str]:
    with run.changing() as state:
        if key in state["actors"] and not _is_idle(state, key):  # no hook may have told of its end
            change = turn_change(state, key, read, run.now)
            run.record_noticed([change] if change else [])
        is_due = is_worth_a_turn(state, role_of(state, key))
        return take_messages(run, key) if is_due and _is_idle(state, key) else []
