"""Where to find a run's session: its process while it lives, or else how to resume it."""

from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.sessions import main_agents
from oversight.core.state import State
from oversight.i18n.message import msg
from oversight.store.processes import has_ended
from oversight.store.user_state.terminals import load_terminal


class Whereabouts(NamedTuple):
    runtime: str
    session: str  # the runtime's own id
    is_live: bool
    process: str
    folder: str
    socket: str  # of its tmux server, if that is known


def whereabouts(state: State, root: str, actor: str | None) -> Whereabouts:
    """Of `actor`'s session; or else of one that asks its user, one that lives, the last to act."""
    sessions, agents = state["sessions"], main_agents(state)
    if not sessions:
        raise OversightError(msg("No session has worked in {0}.", state["id"]))
    live = {k for k, s in sessions.items() if s["open"] and not has_ended(s["process"] or "")}
    asking = {a["session"] for a in state["actors"].values() if a["status"] == "prompting"} & live
    wanted = state["actors"][actor]["session"] if actor in state["actors"] else None
    key = max(reversed([*sessions, *agents]), key=lambda k: (k == wanted, k in asking, k in live))
    session = sessions[key]
    folder, socket = load_terminal(session["runtime"], session["id"])
    process = session["process"] or ""
    return Whereabouts(
        session["runtime"], session["id"], key in live, process, folder or root, socket
    )
