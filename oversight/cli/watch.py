"""`watch`: follows a workspace with no screen, and tells of whatever needs the boss."""

import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from oversight.cli.context import desk_at, root_of
from oversight.cli.output import DONE, print_json, quoted, say
from oversight.cli.run_text import state_text
from oversight.core.clock import iso_time
from oversight.workspace.notices import Notices, show_on_desktop, terminal_sequence
from oversight.workspace.views import DeskView

Item = tuple[dict[str, Any], list[str]]


def watch(args: Namespace) -> int:
    desk = desk_at(root_of(args))
    notices = Notices()
    known: set[object] | None = None
    for view in desk.follow(threading.Event()):
        if known is None:
            first = {"event": "watching"}
            _print(args, view, (first, [f"Watching {view.root}. Guarded calls now wait for you."]))
        items = dict(_items(view))
        for key, item in items.items():
            if key not in (known or ()):
                _print(args, view, item)
        known = set(items)
        notice = notices.new_in(view)
        if notice and desk.settings.notify and not show_on_desktop(notice) and sys.stderr.isatty():
            print(terminal_sequence(notice), end="\a", file=sys.stderr, flush=True)
    return DONE


def _items(view: DeskView) -> Iterator[tuple[object, Item]]:
    for run in view.runs:
        state = {"run": run.id, "state": run.state, "outcome": run.outcome, "stage": run.stage}
        line = f"{run.id} is {state_text(run)}" + (f", at {run.stage}" if run.stage else "")
        yield (run.key, line), ({"event": "state", **state}, [line])
    for request in view.requests:
        asked = {"id": request.id, "reason": request.reason, "summary": request.summary}
        lines = [
            f"{request.run} needs you ({request.reason}): oversight approve|deny {request.id}",
            *quoted(request.summary),
            f"  {request.effect}",
        ]
        yield request.id, ({"event": "request", "run": request.run, **asked}, lines)
    for owner, alarms in ((None, view.alarms), *((run.id, run.alarms) for run in view.runs)):
        for alarm in alarms:
            if not alarm.snoozed:
                raised = {"run": owner, "kind": alarm.kind, "message": alarm.message}
                line = f"{owner or view.name} ! {alarm.kind}: {alarm.message}"
                yield alarm.key, ({"event": "alarm", **raised}, [line])


def _print(args: Namespace, view: DeskView, item: Item) -> None:
    as_json, (first, *rest) = item
    if args.json:
        print_json({"time": iso_time(view.now), "root": view.root, **as_json})
    else:
        say(f"{time.strftime('%T', time.localtime(view.now))}  {first}", *rest)
