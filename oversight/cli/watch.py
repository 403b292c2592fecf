"""`watch`: follows a workspace with no screen, and tells of whatever needs the boss."""

import shlex
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from oversight.cli.context import desk_for
from oversight.cli.output import DONE, Final, print_json, quoted, say
from oversight.cli.run_text import alarm_text, state_text
from oversight.i18n.formats import iso_time
from oversight.i18n.language import tr
from oversight.notify.notices import (
    Notices,
    show_on_desktop,
    terminal_sequence,
    title_sequence,
    window_title,
)
from oversight.views.live.merging import workspace_in
from oversight.views.model import DeskView, RunView
from oversight.views.translating import translated_alarm, translated_request

Item = tuple[dict[str, Any], list[str]]


def watch(args: Namespace) -> int:
    desk = desk_for(args)
    notices, title = Notices(), ""
    known: set[object] | None = None
    for view in desk.follow(threading.Event()):
        if sys.stderr.isatty() and window_title(view) != title:
            title = window_title(view)
            print(title_sequence(title), end="", file=sys.stderr, flush=True)
        items = dict(_items(view, args.json))
        for key, item in items.items():
            if key not in (known or ()):
                _print(args, view, item)
        known = set(items)
        notice = notices.new_in(view)
        if notice and desk.settings.notify and not show_on_desktop(notice) and sys.stderr.isatty():
            print(terminal_sequence(notice), end="\a", file=sys.stderr, flush=True)
    return DONE


def _items(view: DeskView, as_json: bool) -> Iterator[tuple[object, Item]]:
    roots = {part.name: part.root for part in view.parts}
    for root in roots.values() or filter(None, [view.root]):
        greeting = f"Watching {root}. Guarded calls now wait for you."
        yield root, ({"event": "watching", "root": root}, [greeting])

    def about(workspace: str, run_id: str | None) -> dict[str, str | None]:
        return {"root": roots.get(workspace, view.root) or None, "run": run_id}

    for run in view.runs:
        state = {"state": run.state, "outcome": run.outcome, "stage": run.stage}
        word = run.state if as_json and run.state == "running" else state_text(run)
        line = f"{_name(run)} is {word}" + (f", at {run.stage}" if run.stage else "")
        yield (run.key, line), ({"event": "state", **about(run.workspace, run.id), **state}, [line])
    for request in view.requests:
        asked = {"id": request.id, "reason": request.reason, "summary": request.summary}
        there = f" -C {shlex.quote(roots[request.workspace])}" if request.workspace else ""
        answer = f"oversight approve|deny {request.id}{there}"
        lines = [
            f"{request.run} needs you ({request.reason}): {answer}",
            *quoted(translated_request(request).summary),
            f"  {request.effect}",
        ]
        where = about(request.workspace, request.run)
        yield request.key, ({"event": "request", **where, **asked}, lines)
    for owner in (None, *view.runs):
        for alarm in (owner or view).alarms:
            if not alarm.snoozed:
                where = about(workspace_in(alarm.key), owner.id if owner else None)
                raised = {"event": "alarm", **where, "kind": alarm.kind, "message": alarm.message}
                name = _name(owner) if owner else view.name
                line = Final(f"{name} {alarm_text(translated_alarm(alarm))}")
                yield alarm.key, (raised, [line])


def _name(run: RunView) -> str:
    return f"{run.workspace}/{run.id}" if run.workspace else run.id


def _print(args: Namespace, view: DeskView, item: Item) -> None:
    as_json, (first, *rest) = item
    if args.json:
        print_json({"time": iso_time(view.now), **as_json})
    else:
        first = first if isinstance(first, Final) else tr(first, "watch")
        say(Final(f"{time.strftime('%T', time.localtime(view.now))}  {first}"), *rest)
