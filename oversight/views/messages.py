"""When a run's agent would hear a message from the boss."""

from oversight.core.holds import holds_of
from oversight.core.messages import hooked_sessions
from oversight.core.requests import open_stop
from oversight.core.sessions import IN_A_TURN, is_imported
from oversight.core.state import State
from oversight.i18n.message import msg
from oversight.store.processes import has_ended, is_running


def when_heard(state: State) -> str:
    """Ends the sentence "It will be heard …". Empty if it would not be."""
    if is_imported(state) or (state["outcome"] and not state["exited"]):
        return ""
    if "halted" in holds_of(state):
        return msg("after you reopen the run")
    sessions = {key: state["sessions"][key] for key in hooked_sessions(state)}
    if not sessions:
        return msg("with the agent's next `oversight` command")
    live = [key for key, s in sessions.items() if s["open"] and not has_ended(s["process"] or "")]
    if not live:
        return msg("when the session is resumed")
    if open_stop(state):
        return msg("after you raise the passed limit")
    idle = [key for key in live if state["actors"][key]["status"] not in IN_A_TURN]
    if any(is_running(sessions[key].get("listener")) for key in idle):
        return msg("at once")
    return msg("at the agent's next prompt") if idle == live else msg("at the agent's next step")
