"""Binds a session that `oversight run` has started to its role, from its first hook on."""

import os

from oversight.core.state import Launch, State
from oversight.engine.hook.signals import Signal
from oversight.engine.run import Run
from oversight.i18n.message import msg
from oversight.store.processes import is_running


def _launch_of(state: State, key: str, signal: Signal) -> Launch | None:
    """A client passes our environment on to its hooks, or else lets us name its session."""
    supervisor = os.environ.get("OVERSIGHT_SUPERVISOR")
    for launch in reversed(state["team"]["launches"]):
        is_named = launch["session"] == key or launch["id"] in signal.session
        if is_named or launch["supervisor"] == supervisor:
            return launch
    return None


def take_seat(run: Run, key: str, signal: Signal) -> str | None:
    """Gives the reason why it may not work, if nothing supervises it any longer."""
    launch = _launch_of(state := run.read(), key, signal)
    if launch and key not in state["team"]["seats"]:
        seat(run, launch, key)
    leader = state["team"]["process"]
    is_supervised = launch and not launch["ending"] and is_running(leader)
    if is_supervised or not (launch or key in state["team"]["seats"]):
        return None
    return msg("`oversight run` has ended this session of {0}. Stop all work.", run.id)


def seat(run: Run, launch: Launch, key: str) -> None:
    with run.changing() as state:
        if key not in state["team"]["seats"]:
            run.record(("seated", {"session": key, "launch": launch["id"], "role": launch["role"]}))
