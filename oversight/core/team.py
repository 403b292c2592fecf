"""A team that `oversight run` starts: each session, the role that it is bound to, and its end."""

import shlex
from collections.abc import Callable

from oversight.core.actors import actor_named, book_to_role, seat_of
from oversight.core.errors import Refusal
from oversight.core.events import Event, check_shape
from oversight.core.holds import require_not_done
from oversight.core.progress import mark_progress
from oversight.core.requests import open_request
from oversight.core.state import Launch, Request, State, Team
from oversight.i18n.message import msg

# How a session ended. `held`: it met a hold, or its turn passed. `stopped`: it was ended for no
# fault of its own.
ENDINGS = ("acted", "idle", "held", "stopped")

_MOST_LAUNCHES = 200


def at_work(state: State) -> list[Launch]:
    team = state.get("team")
    return [launch for launch in team["launches"] if not launch["ending"]] if team else []


def question_about(state: State, role: str) -> Request | None:
    """The request about a stuck role, until its answer has been acted on."""
    asked = state["team"]["asked"].get(role)
    return next((request for request in state["requests"] if request["id"] == asked), None)


def absence(state: State, is_running: Callable[[str], bool]) -> str | None:
    """Why nobody will start the next role of an unfinished run, and how to go on."""
    team = state.get("team")
    if not team or state["outcome"] or (team["process"] and is_running(team["process"])):
        return None
    why = team["stopped"] or msg("`oversight run` has died.")
    command = shlex.join(["oversight", "run", state["pipeline"]["name"], "--id", state["id"]])
    return msg("{0} No role will be started until you go on with: {1}", why, command)


def admit(state: State, event: Event) -> None:
    kind, data = event["kind"], event["data"]
    if kind == "team":
        for role in data["roles"]:
            check_shape(kind, data["roles"], {role: "table"})
            check_shape(kind, data["roles"][role], {"runtime": "name", "model": "text"})
        return
    open_ones = {launch["id"]: launch["role"] for launch in at_work(state)}
    if "team" not in state:
        is_fit = False
    elif kind in ("launch", "stuck"):
        require_not_done(state)
        is_fit = data["role"] in {*state["team"]["roles"]} - {*open_ones.values()}
    elif kind == "seated":
        is_new = data["session"] not in state["team"]["seats"]
        launches = state["team"]["launches"]
        is_fit = is_new and (data["launch"], data["role"]) in (
            (launch["id"], launch["role"]) for launch in launches
        )
    elif kind == "launch_retry":
        is_fit = data["launch"] in open_ones
    else:
        is_fit = kind == "team_stop" or (data["launch"] in open_ones and data["ending"] in ENDINGS)
    if not is_fit:
        why = msg("This {0} does not fit the team's sessions.", kind)
        raise Refusal("malformed", why, msg("Correct it."))


def apply(state: State, event: Event) -> None:
    if event["kind"] == "team" and "team" not in state:
        state["team"] = Team(
            process=None,
            stopped="",
            words=[],
            roles={},
            launches=[],
            seats={},
            idle={},
            rounds={},
            furthest=0,
            asked={},
        )
    _APPLY[event["kind"]](state, state["team"], event)


def _lead(state: State, team: Team, event: Event) -> None:
    data = event["data"]
    team["process"], team["stopped"] = data["process"], ""
    team["words"], team["roles"] = data["words"], data["roles"]
    mark_progress(state, event)


def _stop(state: State, team: Team, event: Event) -> None:
    team["process"], team["stopped"] = None, event["data"]["why"]
    for role in [*team["asked"]]:
        if (request := question_about(state, role)) and request["status"] == "denied":
            _obey(state, request)
            del team["asked"][role]


def _obey(state: State, request: Request) -> None:
    for decision in state["decisions"]:
        if decision["number"] == request["decision"] and decision["status"] == "written":
            decision["status"], decision["obeyed_by"] = "obeyed", "oversight"


def _launch(state: State, team: Team, event: Event) -> None:
    data = event["data"]
    launch = Launch(
        id=data["launch"],
        role=data["role"],
        runtime=data["runtime"],
        model=data["model"],
        supervisor=data["supervisor"],
        due=data["due"],
        session=None,
        ending=None,
        said="",
    )
    team["launches"].append(launch)
    if len(team["launches"]) > _MOST_LAUNCHES:
        team["launches"].remove(next(filter(lambda old: old["ending"], team["launches"]), launch))
    if request := question_about(state, data["role"]):
        _obey(state, request)
    mark_progress(state, event)


def _launch_named(team: Team, name: str) -> Launch:
    return next(launch for launch in reversed(team["launches"]) if launch["id"] == name)


def _seat(state: State, team: Team, event: Event) -> None:
    """A new session takes over the role's past, so that it escapes no rule and loses no answer."""
    key, role = event["data"]["session"], event["data"]["role"]
    launch = _launch_named(team, event["data"]["launch"])
    launch["session"] = launch["session"] or key
    earlier = [actor for name, actor in state["actors"].items() if seat_of(state, name) == role]
    for request in state["requests"]:
        if request["actor"] and seat_of(state, request["actor"]) == role:
            request["actor"] = key
            if request["call"] and request["status"] in ("open", "approved"):
                request["call"]["told"] = False
    team["seats"][key] = role
    actor = actor_named(state, key, event["at"])
    worn = (each for other in (actor, *earlier) for each in other["roles"])
    actor["roles"], is_first = [*dict.fromkeys((role, *worn))], actor["role"] is None
    actor["role"], actor["attested"], actor["briefed"] = role, True, True
    if is_first and actor["tokens"]:
        book_to_role(state, actor, actor["tokens"])
    if key in state["sessions"]:
        state["sessions"][key]["apart"] = True


def _retry(state: State, team: Team, event: Event) -> None:
    """With nothing said, the client has got through."""
    _launch_named(team, event["data"]["launch"])["said"] = event["data"]["said"]


def _end(state: State, team: Team, event: Event) -> None:
    data = event["data"]
    launch = _launch_named(team, data["launch"])
    role, ending = launch["role"], data["ending"]
    launch["ending"], launch["said"] = ending, data["said"]
    if ending in ("acted", "idle"):
        team["idle"][role] = team["idle"].get(role, 0) + 1 if ending == "idle" else 0
        team["asked"].pop(role, None)
    if state["stage"] > team["furthest"]:
        team["furthest"], team["rounds"] = state["stage"], {}
    elif ending != "stopped":
        team["rounds"][role] = team["rounds"].get(role, 0) + 1


def _ask(state: State, team: Team, event: Event) -> None:
    role = event["data"]["role"]
    request = open_request(state, event, "uncertain", event["data"]["text"])
    request["role"], request["takes_effect"] = role, True
    team["asked"][role], team["idle"][role], team["rounds"] = request["id"], 0, {}


_APPLY = {
    "team": _lead,
    "team_stop": _stop,
    "launch": _launch,
    "seated": _seat,
    "launch_retry": _retry,
    "launch_end": _end,
    "stuck": _ask,
}
