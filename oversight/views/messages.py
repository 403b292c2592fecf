"""When a run's agent would hear a message from the boss."""

from oversight.core.excerpts import one_line
from oversight.core.holds import holds_of
from oversight.core.messages import hooked_sessions, is_worth_a_turn, role_of
from oversight.core.requests import open_stop
from oversight.core.sessions import IN_A_TURN, is_imported
from oversight.core.state import State, role_term
from oversight.core.team import at_work
from oversight.i18n.message import msg
from oversight.store.processes import has_ended, is_running

_NEXT_PROMPT, _RESUMED = msg("at the agent's next prompt"), msg("when the session is resumed")
_NEXT_STEP, _NEXT_ROLE = msg("at the agent's next step"), msg("when the next role is started")
_SAME_STEP = 1.0  # seconds


def needs_a_prompt(hears: str) -> bool:
    """Whether a message would lie unheard until somebody goes to the session."""
    return hears in (_NEXT_PROMPT, _RESUMED)


def is_stranded(state: State, hears: str) -> bool:
    return needs_a_prompt(hears) and is_worth_a_turn(state, addressee(state))


def addressee(state: State) -> str | None:
    """The role that the latest waiting message is for."""
    return state["unsaid"][-1].get("to") if state.get("unsaid") else None


def lately_heard(state: State) -> str:
    """The boss's last message, until a turn begins that is about something else."""
    said = next((each for each in reversed(state["decisions"]) if each["verb"] == "say"), None)
    if not said or "heard_at" not in said:
        return ""
    actor = state["actors"].get(said["obeyed_by"] or "")
    is_past = actor and actor["turn_began"] > said["heard_at"] + _SAME_STEP
    has_woken = state.get("latest_prompt", "")[:80] == one_line(said["note"])[:80]
    return "" if is_past and not has_woken else said["note"]


def when_heard(state: State, to: str | None = None) -> str:
    """Ends the sentence "It will be heard …". Empty if it would not be."""
    if is_imported(state) or (state["outcome"] and not state["exited"]):
        return ""
    if "halted" in holds_of(state):
        return msg("after you reopen the run")
    if "team" in state and not any(to in (None, each["role"]) for each in at_work(state)):
        return msg("when {0} is next started", role_term(state, to)) if to else _NEXT_ROLE
    if "team" in state:
        return msg("after you raise the passed limit") if open_stop(state) else _NEXT_STEP
    sessions = {key: state["sessions"][key] for key in hooked_sessions(state)}
    if not sessions:
        return msg("with the agent's next `oversight` command")
    live = [key for key, s in sessions.items() if s["open"] and not has_ended(s["process"] or "")]
    if to and not (live := [key for key in live if role_of(state, key) == to]):
        return msg("when a session next works as {0}", role_term(state, to))
    if not live:
        return _RESUMED
    if open_stop(state):
        return msg("after you raise the passed limit")
    idle = [key for key in live if state["actors"][key]["status"] not in IN_A_TURN]
    if any(is_running(sessions[key].get("listener")) for key in idle):
        return msg("at once")
    return _NEXT_PROMPT if idle == live else _NEXT_STEP
