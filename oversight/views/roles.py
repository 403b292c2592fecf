"""A team by its roles, each of which may take many sessions."""

from collections.abc import Iterable, Iterator

from oversight.core.events import Data, Event
from oversight.core.panels import Checklist
from oversight.core.sessions import main_agents
from oversight.core.state import State, role_term
from oversight.views.model import AgentView, RoleView

# What a session of a team records as it comes and goes. Its launch has said as much.
_COMING_AND_GOING = ("attach", "left", "prompt")


def seats_in(state: State) -> dict[str, str]:
    """The role of each session that has one to itself. A lone session is no team."""
    if team := state.get("team"):
        return team["seats"]
    if len(state["sessions"]) < 2:
        return {}
    agents = main_agents(state).items()
    seats = {key: a["role"] for key, a in agents if a["role"] and len(a["roles"]) == 1}
    return seats if len(seats) > 1 else {}


def supervisors_in(state: State) -> dict[str, str]:
    """The role that each `exec` session of `oversight run` was started for."""
    team = state.get("team")
    return {each["supervisor"]: each["role"] for each in team["launches"]} if team else {}


def launched_in(state: State) -> dict[str, str]:
    """The role of every session that `oversight run` looks after, and so the boss need not."""
    team = state.get("team")
    return team["seats"] | supervisors_in(state) if team else {}


def by_role(state: State, events: Iterable[tuple[Event, bool]]) -> Iterator[tuple[Event, bool]]:
    """For a timeline: a role in the place of its sessions, and each launch told only once."""
    launched, seats = launched_in(state), seats_in(state)
    launches = {e["id"]: e["role"] for e in state["team"]["launches"]} if launched else {}

    def is_routine(kind: str, data: Data) -> bool:
        name = data.get("actor") or data.get("session")
        if not isinstance(name, str) or name not in launched:
            return False
        if kind == "agent" and name in seats:
            return not (data.get("message") or data.get("cause") or data["status"] == "prompting")
        return kind in _COMING_AND_GOING or name not in seats

    for event, counts in events:
        data = event["data"]
        if not counts:
            yield event, counts
        elif event["kind"] == "launch_end":
            yield event | {"data": data | {"role": launches.get(data["launch"], "")}}, counts
        elif not is_routine(event["kind"], data):
            role = launched.get(str(data.get("actor")))
            yield (event | {"data": data | {"actor": role}} if role else event), counts


def without_sessions(checklist: Checklist, seats: dict[str, str]) -> Checklist:
    """Beside a role's name, the id of its session says nothing more."""
    items = [
        item | {"detail": ""} if item["detail"] in seats else item for item in checklist["items"]
    ]
    return checklist | {"items": items}


def role_views(state: State, agents: tuple[AgentView, ...]) -> tuple[RoleView, ...]:
    """In the pipeline's order."""
    seats, team = seats_in(state), state.get("team")
    cast = team["roles"] if team else dict.fromkeys(seats.values())
    named = {agent.name: agent for agent in agents}
    return tuple(
        _role_view(
            state,
            role,
            [named[k] for k in state["sessions"] if seats.get(k) == role and k in named],
        )
        for role in dict.fromkeys((*state["pipeline"]["roles"], *cast))
        if role in cast
    )


def _role_view(state: State, role: str, sessions: list[AgentView]) -> RoleView:
    keys, team = {agent.name for agent in sessions}, state.get("team")
    spenders = [a for a in state["actors"].values() if a["session"] in keys and a["tokens"]]
    prices = [price for actor in spenders if (price := actor.get("usd")) is not None]
    launches = [each for each in team["launches"] if each["role"] == role] if team else []
    runtime = state["sessions"][sessions[-1].name]["runtime"] if sessions else ""
    model = state["actors"][sessions[-1].name].get("model", "") if sessions else ""
    status = (sessions[-1].status or "") if sessions else ""
    if team:
        cast = launches[-1] if launches else team["roles"][role]
        used = (state["actors"][each.name].get("model") for each in reversed(sessions))
        runtime, model = cast["runtime"], next(filter(None, used), cast["model"])
    if launches:
        status = _status_of(launches[-1]["ending"], status if launches[-1]["session"] else "")
    return RoleView(
        id=role,
        name=role_term(state, role),
        runtime=runtime,
        model=model,
        status=status,
        sessions=tuple(sessions),
        launches=max(len(launches), len(sessions)),
        tokens=sum(actor["tokens"] or 0 for actor in spenders) if spenders else None,
        usd=round(sum(prices), 9) if prices and len(prices) == len(spenders) else None,
    )


def _status_of(ending: str | None, own: str) -> str:
    """`own` is what its session's hooks said last."""
    if ending is None:
        return own if own in ("prompting", "stopped") else "working"
    return {"idle": "did nothing", "stopped": "stopped"}.get(ending, "ended")
