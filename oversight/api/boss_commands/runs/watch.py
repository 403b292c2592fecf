"""`watch`: the lines that tell of whatever needs the boss."""

import shlex
import time
from collections.abc import Iterator
from typing import Any

from oversight.core.budgets import USERS_BUDGET
from oversight.core.commands import Result
from oversight.engine.context import Context
from oversight.i18n.formats import iso_time, show_span
from oversight.i18n.lines import printable, quoted
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
from oversight.store.masking import mask
from oversight.views.addresses import addresses, on_machine
from oversight.views.live.merging import workspace_in
from oversight.views.live.news import NewsCheck
from oversight.views.model import DeskView, RunView
from oversight.views.run_text import alarm_text, state_text
from oversight.views.turns import closing_words

Item = tuple[dict[str, Any], list[str]]


class Watcher:
    """Prints each thing once, in the first view that has it."""

    def __init__(self, context: Context, *, is_logged: bool = False) -> None:
        """Others may read a log, and it is kept, so its lines have secrets masked."""
        self._context, self._is_logged = context, is_logged
        self._known: set[object] = set()
        self._check = NewsCheck()

    def show_news(self, view: DeskView) -> None:
        if not self._check.has_news(view):
            return
        items = dict(_items(view, self._context.json))
        for key, (as_json, (first, *rest)) in items.items():
            if key not in self._known:
                if self._is_logged:
                    first, *rest = mask("\n".join(map(printable, (first, *rest)))).split("\n")
                first = f"{time.strftime('%T', time.localtime(view.now))}  {tr(first)}"
                self._context.show(Result({"time": iso_time(view.now), **as_json}, [first, *rest]))
        self._known = set(items)


def _items(view: DeskView, as_json: bool) -> Iterator[tuple[object, Item]]:
    roots = {part.name: part.root for part in view.parts}
    machines = {part.name: part.machine for part in view.parts if part.machine}
    stale = {machine.name for machine in view.stale_machines}
    for name, root in (roots or {"": view.root}).items():
        if root and (machine := machines.get(name, "")) not in stale:
            place = on_machine(machine, root)
            greeting = msg("Watching {0}. Guarded calls now wait for you.", place)
            on = {"machine": machine} if machine else {}
            yield place, ({"event": "watching", "root": root, **on}, [greeting])

    def about(workspace: str, run_id: str | None) -> dict[str, str | None]:
        on = {"machine": machines[workspace]} if workspace in machines else {}
        return {"root": roots.get(workspace, view.root) or None, "run": run_id, **on}

    # What a machine said last time is no news, and it is about to say what holds now.
    known = (run for run in view.runs if not (run.stale and run.stale.status == "connecting"))
    view = view._replace(runs=tuple(known))
    for run in view.runs:
        state: dict[str, object] = {"state": run.state, "outcome": run.outcome, "stage": run.stage}
        if run.workspace in machines:
            state["stale"] = run.stale is not None
        word = (
            run.state if as_json and run.state == "running" and not run.stale else state_text(run)
        )
        line = msg("{0} is {1}", _name(run), word)
        if run.stage:
            stage = term(run.stage, "stage", run.pipeline)
            line = msg("{0} is {1}, at {2}", _name(run), word, stage)
        yield (run.key, line), ({"event": "state", **about(run.workspace, run.id), **state}, [line])
    prefixes: dict[str, str] = {}
    for request in view.requests:
        asked = {"id": request.id, "reason": request.reason, "summary": request.summary}
        there = f" -C {shlex.quote(roots[request.workspace])}" if request.workspace else ""
        answer = f"oversight approve|deny {request.id}{there}"
        if request.workspace in machines:
            prefixes = prefixes or addresses(view.parts)
            asked["id"] = f"{prefixes[request.workspace]}/{request.id}"
            answer = f"oversight approve|deny {shlex.quote(asked['id'])}"
        lines = [
            msg("{0} needs you ({1}): {2}", request.run, term(request.reason), answer),
            *quoted(request.summary),
            "  " + request.effect,
        ]
        where = about(request.workspace, request.run)
        yield request.key, ({"event": "request", **where, **asked}, lines)
    for run in view.unread:
        for turn in (turn for turn in run.turns if turn.is_unread):
            line = msg("{0} has finished a turn of {1}", _name(run), show_span(turn.took))
            ended = {"event": "turn", **about(run.workspace, run.id)}
            ended["last_message"] = turn.message or None
            said = quoted(closing_words(turn.message)) if turn.message else []
            yield (run.key, turn.mark), (ended, [line, *said])
    for owner in (None, *view.runs):
        for alarm in (owner or view).alarms:
            if not alarm.snoozed:
                where = about(workspace_in(alarm.key), owner.id if owner else None)
                raised = {"event": "alarm", **where, "kind": alarm.kind, "message": alarm.message}
                # With several workspaces, the message says whose it is.
                name = f"{_name(owner)} " if owner else "" if view.parts else f"{view.name} "
                yield alarm.key, (raised, [name + alarm_text(alarm)])


def _name(run: RunView) -> str:
    is_shared = run.id == USERS_BUDGET and ":" not in run.workspace
    return f"{run.workspace}/{run.id}" if run.workspace and not is_shared else run.id
