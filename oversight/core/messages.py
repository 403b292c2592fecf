"""Words for a run's main agent, each told once: the boss's own, and notices of ours."""

from oversight.core.errors import Refusal
from oversight.core.events import LONGEST_WORDS, Event, check_present
from oversight.core.holds import holds_of, require_not_done
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.requests import open_stop
from oversight.core.sessions import is_imported, require_session
from oversight.core.state import ALL, RECENT, Decision, State, Unsaid, remember, role_term
from oversight.i18n.message import msg

# All that waits is told in one answer, and a runtime cuts a longer one short.
_MOST_WAITING = 2 * LONGEST_WORDS


def queue_message(
    state: State, event: Event, text: str, decision: Decision | None = None, *, wakes: bool = False
) -> None:
    """The `decision` is obeyed once this is told. Unless it `wakes`, it prolongs no turn."""
    number = decision and decision["number"]
    message = Unsaid(seq=event["seq"], text=text, decision=number, wakes=wakes)
    remember(state.setdefault("unsaid", []), message)
    if decision:
        decision["awaits"] = "answer"


def role_of(state: State, actor: str) -> str | None:
    return state["actors"][actor]["role"] if actor in state["actors"] else None


def due_messages(state: State, role: str | None) -> list[Unsaid]:
    """For an agent in this role, or in none. A halted agent is told only to stop."""
    unsaid = state.get("unsaid")
    if not unsaid or "halted" in holds_of(state):
        return []
    return [message for message in unsaid if message.get("to") in (None, role)]


def is_worth_a_turn(state: State, role: str | None) -> bool:
    """Whether the boss has written, and the agent would be let to act on it."""
    is_due = any(message["wakes"] for message in due_messages(state, role))
    return is_due and not state["outcome"] and not open_stop(state)


def hooked_sessions(state: State) -> list[str]:
    """Those whose hooks pass messages on. Without any, our commands do."""
    return [
        key
        for key, session in state["sessions"].items()
        if session["runtime"] != "exec" and key in state["actors"]
        if session["open"] or key == state["id"]
    ]


def said_before(state: State) -> list[str]:
    """The ids of the latest messages, after a mark of the run's start."""
    return state.get("said") or [f"start {state['started_at']}"]


def require_listener(state: State) -> None:
    if state["id"] == ALL or state["started_at"] is None:
        raise Refusal("no-agent", msg("No agent works here."), msg("Name a run."))
    if is_imported(state):
        why = msg("{0} was imported from a transcript, so no hook can reach it.", state["id"])
        raise Refusal("imported", why, msg("Connect its runtime, and resume the session."))
    if not state["exited"]:
        require_not_done(state)


def admit_say(state: State, message_id: str, follows: str, text: str, to: str | None) -> None:
    """A message names one that came before it. While that is remembered, so is this one."""
    require_listener(state)
    roles = (state.get("team") or state["pipeline"])["roles"]  # without any, all names are roles
    if to is not None and roles and to not in roles:
        why = msg("{0} has no role {1}.", state["pipeline"]["name"], repr(to))
        raise Refusal("unknown-role", why, msg("Send it without naming a role."))
    if message_id in said_before(state) or follows not in said_before(state):
        why = msg("This message is recorded already, or {0} others have overtaken it.", RECENT)
        raise Refusal("outdated", why, msg("Make a new one."))
    if not text.strip() or len(text) > LONGEST_WORDS:
        why = msg("A message has 1 to {0} characters.", f"{LONGEST_WORDS:,}")
        raise Refusal("malformed", why, msg("Put more in a file, and name that."))
    waiting = [message["text"] for message in state.get("unsaid", ())]
    if len(waiting) >= RECENT or len(text) + sum(map(len, waiting)) > _MOST_WAITING:
        why = msg("Too much already waits for the agent of {0}.", state["id"])
        raise Refusal("too-many", why, msg("Send this once it has heard the rest."))


def apply_say(
    state: State, event: Event, message_id: str, decision: Decision, to: str | None
) -> None:
    state["said"] = [*said_before(state), message_id][-RECENT:]
    for request in state["requests"]:  # as after a prompt: the boss may have changed their mind
        if request["call"] and request["call"]["told"] and request["status"] == "denied":
            request["call"]["stands"] = False
    decision["subject"] = msg("a message to the agent")
    text = msg("A message from the boss, who oversees this work:\n{0}", decision["note"])
    queue_message(state, event, text, decision, wakes=True)
    if to:
        state["unsaid"][-1]["to"] = decision["to"] = to
        decision["subject"] = msg("a message to {0}", role_term(state, to))


def _admit_delivered(state: State, event: Event, _: Dependencies) -> None:
    check_present("delivered", event["data"], {"role": "name"})
    due = due_messages(state, event["data"].get("role"))
    if event["data"]["through"] not in (message["seq"] for message in due):
        raise Refusal("outdated", msg("No such message waits."), msg("Look again."))


def _apply_delivered(state: State, event: Event, _: Dependencies) -> None:
    due = due_messages(state, event["data"].get("role"))
    heard = [message for message in due if message["seq"] <= event["data"]["through"]]
    told = {message["decision"] for message in heard}
    state["unsaid"] = [message for message in state["unsaid"] if message not in heard]
    for decision in state["decisions"]:
        if decision["number"] in told - {None}:
            decision["status"], decision["obeyed_by"] = "obeyed", event["data"]["actor"]
            decision["heard_at"] = event["at"]


def _apply_listening(state: State, event: Event, _: Dependencies) -> None:
    state["sessions"][event["data"]["session"]]["listener"] = event["data"]["process"]


RULES = {
    "delivered": Rule({"actor": "name", "through": "amount"}, _apply_delivered, _admit_delivered),
    "listening": Rule({"session": "name", "process": "name?"}, _apply_listening, require_session),
}
