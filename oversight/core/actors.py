"""Who has acted in a run, in which roles, and which decisions have reached them."""

from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Event
from oversight.core.holds import shown_state
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.pipeline import find_role
from oversight.core.state import Actor, Decision, State, role_term, roles_term
from oversight.i18n.message import msg, term
from oversight.i18n.text import name_key

MOST_ACTORS = 500

_NOTED = term("noted", "verb")

ACTING = {"actor": "name", "role": "name"}


def same_actor(one: str, other: str) -> bool:
    return name_key(one) == name_key(other)


def seat_of(state: State, actor: str) -> str | None:
    """The role that `oversight run` started this agent's session for."""
    return state["team"]["seats"].get(actor.partition("/")[0]) if "team" in state else None


def admit_as(state: State, event: Event, roles: list[str], what: str) -> None:
    """Refuse an action that belongs to other roles than the one that takes it."""
    admit_role(state, event)
    if (role := event["data"]["role"]) not in roles:
        why = wrong_role(state, what, roles, role)
        raise Refusal("wrong-role", why, WHAT_IS_DUE)


def wrong_role(state: State, what: str, owners: list[str], role: str) -> str:
    named = roles_term(state, owners)
    return msg("{0} belongs to {1}, not to {2}.", what, named, role_term(state, role))


def admit_role(state: State, event: Event, _: Dependencies | None = None) -> None:
    """Refuse an unknown role, or one that this actor may not add to those it has held."""
    actor, role = event["data"]["actor"], event["data"]["role"]
    if find_role(state["pipeline"], role) != role:
        raise Refusal("malformed", msg("{0} is not a role's id.", repr(role)), msg("Use the id."))
    if "team" in state:
        _require_own_seat(state, event)
    for group in state["pipeline"]["separate"]:
        if role not in group:
            continue
        require_attested(state, event)
        worn = (
            other
            for name, record in state["actors"].items()
            if same_actor(name, actor)
            for other in record["roles"]
        )
        if clash := next((other for other in worn if other != role and other in group), None):
            who, had, new = (role_term(state, name) for name in (actor, clash, role))
            why = msg(
                "{0} has acted as {1} in this run, and may not also act as {2}.", who, had, new
            )
            raise Refusal("separation", why, msg("Have another agent act as {0}.", new))


def _require_own_seat(state: State, event: Event) -> None:
    data = event["data"]
    if (seat := seat_of(state, data["actor"])) not in (None, data["role"]):
        own, other = role_term(state, seat), role_term(state, data["role"])
        why = msg("This session is {0}, and may not act as {1}.", own, other)
        raise Refusal("separation", why, msg("Leave that to its own session."))
    is_at_work = any(not launch["ending"] for launch in state["team"]["launches"])
    if is_at_work and state["team"]["process"] and data.get("attested") is not True:
        raise _not_attested(state, event)


def require_attested(state: State, event: Event) -> None:
    """Where hooks say who acts, a mere claim to be somebody else separates nothing."""
    sessions = [session for session in state["sessions"].values() if session["runtime"] != "exec"]
    if event["data"].get("attested") is True or not all(s["apart"] for s in sessions):
        return
    if any(actor["attested"] and actor["roles"] for actor in state["actors"].values()):
        raise _not_attested(state, event)


def _not_attested(state: State, event: Event) -> Refusal:
    who = role_term(state, event["data"]["actor"])
    return Refusal(
        "not-attested",
        msg("This run's agents are attested, and {0} is only declared.", who),
        msg("Have a connected agent run the command itself, spelled out and not from a script."),
    )


def actor_named(state: State, name: str, at: float) -> Actor:
    actors = state["actors"]
    known = actors.pop(name, None)
    actor = actors[name] = known or Actor(
        roles=[seat] if (seat := seat_of(state, name)) else [],
        role=seat,
        at=at,
        did="",
        tokens=None,
        opening=None,
        attested=False,
        session=None,
        label="",
        parent=None,
        status=None,
        calls={},
        working_calls=[],
        briefed=False,
        transcript=None,
        turn_began=at,
        turn_end=None,
        cause="",
        prompted_for=None,
    )
    if len(actors) > MOST_ACTORS:
        # The longest silent makes room, unless a separation of roles must remember it.
        separated = {role for group in state["pipeline"]["separate"] for role in group}
        oldest = next(n for n, a in actors.items() if a is actor or not separated & {*a["roles"]})
        if oldest != name:
            del actors[oldest]
    return actor


def record_act(state: State, event: Event, did: str) -> Actor:
    data = event["data"]
    actor = actor_named(state, data["actor"], event["at"])
    actor["at"], actor["did"] = event["at"], did
    actor["attested"] |= data.get("attested") is True
    if not isinstance(role := data.get("role"), str):
        return actor
    if role not in actor["roles"] and len(actor["roles"]) < MOST_ACTORS:
        actor["roles"].append(role)
    if role in state["pipeline"]["roles"]:
        is_first, actor["role"] = actor["role"] is None, role
        if is_first and actor["tokens"]:
            book_to_role(state, actor, actor["tokens"])
    return actor


def book_to_role(state: State, actor: Actor, tokens: float) -> None:
    if role := actor["role"]:
        state["tokens_by_role"][role] = state["tokens_by_role"].get(role, 0) + tokens


def unheard_decisions(state: State) -> list[Decision]:
    """The decisions that an agent obeys by learning the run's present state."""
    by_state = {"running": "go", "halted": "stop", "done": "stop", "failed_locked": "lock"}
    awaited = by_state.get(shown_state(state))
    return [d for d in state["decisions"] if d["status"] == "written" and d["awaits"] == awaited]


def mark_heard(state: State, actor: str) -> None:
    if state["is_unheard"]:
        for decision in unheard_decisions(state):
            decision["status"], decision["obeyed_by"] = "obeyed", actor
        state["is_unheard"] = any(d["status"] == "written" for d in state["decisions"])


def _apply_note(state: State, event: Event, _: Dependencies) -> None:
    record_act(state, event, _NOTED)


def _apply_heard(state: State, event: Event, _: Dependencies) -> None:
    mark_heard(state, event["data"]["actor"])


def _apply_refused(state: State, event: Event, _: Dependencies) -> None:
    if event["data"]["rule"] in ("halted", "done", "failed-locked"):
        mark_heard(state, event["data"]["actor"])


RULES = {
    "note": Rule({**ACTING, "text": "text"}, _apply_note, admit_role),
    "heard": Rule({"actor": "name"}, _apply_heard),
    "refused": Rule(
        {"actor": "name", "action": "name", "rule": "name", "why": "text"},
        _apply_refused,
        needs_start=False,
    ),
}
