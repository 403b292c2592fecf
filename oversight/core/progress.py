"""A run's own time, and stalls: how much of that time has passed without real progress."""

from typing import NamedTuple

from oversight.core.clock import Stamp, awake_between
from oversight.core.events import Event
from oversight.core.holds import shown_state
from oversight.core.mechanism import Rule
from oversight.core.state import State, role_term, roles_term
from oversight.i18n.message import msg


class Stall(NamedTuple):
    who: str
    quiet_for: float
    since_seq: int  # tells one stall from the next


def agents_at_work(state: State) -> list[str]:
    return [name for name, actor in state["actors"].items() if actor["status"] == "working"]


def waits_for_its_user(state: State) -> bool:
    """Between two turns, or at the runtime's own prompt. A pipeline's stages are still due."""
    for actor in reversed(state["actors"].values()):  # the latest to act comes first
        if actor["status"] == "working":
            return False
    if team := state.get("team"):
        # Its `run` has stopped, or has died and left a launch open with nobody at work.
        return not (team["process"] and all(launch["ending"] for launch in team["launches"]))
    if not any(session["open"] for session in state["sessions"].values()):
        return False
    is_prompting = any(actor["status"] == "prompting" for actor in state["actors"].values())
    return is_prompting or not state["pipeline"]["stages"]


def is_counting(state: State) -> bool:
    return (
        state["started_at"] is not None
        and shown_state(state) == "running"
        and not waits_for_its_user(state)
    )


def active_at(state: State, now: tuple[float, float]) -> float:
    """The awake seconds in which the run was free to work."""
    if not is_counting(state):
        return state["active"]
    return state["active"] + awake_between((state["at"], state["awake"]), now)


def quiet_for(state: State, now: Stamp) -> float:
    return active_at(state, now) - state["progress"]


def mark_progress(state: State, event: Event, ago: float = 0.0) -> None:
    if (moment := state["active"] - ago) > state["progress"]:
        state["progress"] = moment
    state["progress_seq"] = event["seq"]


def awaited_roles(state: State) -> list[str]:
    """The roles that have yet to sign the current stage."""
    stages = state["pipeline"]["stages"]
    if state["stage"] >= len(stages):
        return []
    stage = stages[state["stage"]]
    return [role for role in stage["by"] if role not in state["signed"].get(stage["id"], {})]


def stall_of(state: State, now: Stamp, default_after: float) -> Stall | None:
    if not is_counting(state):
        return None
    stages = state["pipeline"]["stages"]
    stage_allows = stages[state["stage"]]["quiet"] if stages else None
    quiet = quiet_for(state, now)
    if quiet <= (state["stall_after"] or stage_allows or default_after):
        return None
    who = roles_term(state, awaited_roles(state) or agents_at_work(state)[-3:])
    who = who or role_term(state, state["progress_by"] or msg("the agent"))
    return Stall(who, quiet, state["progress_seq"])


RULES = {
    "changed": Rule(
        {"path": "text", "ago": "amount"},
        lambda state, event, _: mark_progress(state, event, event["data"]["ago"]),
    )
}
