"""The live account: who started, what they did, and what the run waits for."""

import time
from collections.abc import Callable, Iterator

from oversight.core.actors import seat_of
from oversight.core.events import Event
from oversight.core.excerpts import cut, excerpt
from oversight.core.holds import holds_of, open_requests
from oversight.core.state import Request, State, role_term
from oversight.engine.briefing import due_tasks, obstacle
from oversight.engine.budget import Pause
from oversight.engine.features import owner_of
from oversight.i18n.lines import quoted
from oversight.i18n.message import join, msg
from oversight.i18n.translation import tr
from oversight.views.timeline import is_news, timeline_row

_LONGEST_REQUEST = 4000
_TOLD = ("step", "reject", "fail", "note", "refused", "blocked", "decision", "all", "lost")
_OF_A_LAUNCH = {
    "idle": msg("ended without acting"),
    "stopped": msg("was stopped"),
}


class Account:
    def __init__(self, tell: Callable[..., None]) -> None:
        self._tell = tell
        self._waits: list[list[str]] = []

    def tell_of(self, event: Event, state: State) -> None:
        kind, data = event["kind"], event["data"]
        if kind == "launch":
            client = ":".join(filter(None, (data["runtime"], data["model"])))
            self._say(event["at"], role_term(state, data["role"]), msg("started on {0}", client))
        elif kind == "launch_end" and data["ending"] in _OF_A_LAUNCH:
            what = join(": ", filter(None, (_OF_A_LAUNCH[data["ending"]], data["said"])))
            self._say(event["at"], _role_of(state, data["launch"]), what)
        elif kind == "launch_retry" and data["said"]:
            what = msg("is trying again. {0}", data["said"])
            self._say(event["at"], _role_of(state, data["launch"]), what)
        elif kind in _TOLD or (kind in owner_of(kind).shapes and is_news(event)):
            if role := seat_of(state, str(data.get("actor"))):
                event = event | {"data": data | {"actor": role}}
            row = timeline_row(event, True, state["pipeline"]["name"])
            self._say(event["at"], row.who, join(" ", (row.what, excerpt(tr(row.text), 200))))

    def _say(self, at: float, who: str, what: str) -> None:
        self._tell(join("  ", (time.strftime("%H:%M:%S", time.localtime(at)), who, what)))

    def tell_what_waits(self, state: State, pause: Pause | None, *, is_at_work: bool) -> None:
        """Each thing once, for as long as it lasts."""
        waits = [*_waits(state, pause, is_at_work)]
        for lines in waits:
            if lines not in self._waits:
                self._tell(*lines)
        self._waits = waits


def _role_of(state: State, launch: str) -> str:
    roles = (each["role"] for each in state["team"]["launches"] if each["id"] == launch)
    return role_term(state, next(roles, ""))


def _waits(state: State, pause: Pause | None, is_at_work: bool) -> Iterator[list[str]]:
    held, run = obstacle(state), state["id"]
    yield from (_request_lines(state, request) for request in open_requests(state))
    if pause:
        yield [str(pause.refusal)]
    elif held and "halted" in holds_of(state):
        command = f"oversight reopen {run if state['halt'] else '--all'}"
        yield [held.why, msg("  To go on: {0}", command)]
    elif not (is_at_work or open_requests(state) or due_tasks(state)):
        if held:
            yield [held.why, msg("  To go on: {0}", f"oversight reopen {run}")]
        else:
            yield [msg("No role has anything to do yet. See why with: oversight status {0}", run)]


def _request_lines(state: State, request: Request) -> list[str]:
    actor = request["actor"]
    asker = actor and role_term(state, seat_of(state, actor) or actor)
    text = cut(tr(request["text"]).strip(), _LONGEST_REQUEST)
    first, _, rest = text.partition("\n")
    heading = join(": ", filter(None, (asker, excerpt(first, _LONGEST_REQUEST))))
    options = [f"{n}. {excerpt(tr(option))}" for n, option in enumerate(request["options"], 1)]
    last_lines = rest.split("\n")[-len(options) :]
    is_listed = len(last_lines) == len(options) and all(map(str.startswith, last_lines, options))
    approve = f"oversight approve {request['id']}" + (" --choose N" if request["options"] else "")
    return [
        msg("Waiting for you, {0}: {1}", request["id"], heading),
        *(quoted(rest) if rest else ()),
        *(f"  {option}" for option in options if not is_listed),
        msg("  To answer: {0}, or: {1}", approve, f"oversight deny {request['id']}"),
    ]
