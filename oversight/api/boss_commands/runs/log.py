"""`log`: a run's events, oldest first."""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len

from oversight.api.boss_commands.records.lookup import found_at, looked_up
from oversight.api.boss_commands.runs.status import run_named
from oversight.api.workspaces import desk_at
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.core.events import Event
from oversight.core.state import State
from oversight.engine.context import Context
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import iso_time
from oversight.i18n.lines import printable
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.store.journals.ledger import Ledger
from oversight.views.model import TimelineRow
from oversight.views.timeline import timeline_row

Entry = tuple[TimelineRow, dict[str, Any]]


def log(context: Context, run: str) -> Result:
    with looked_up(context, run) as at:
        root = context.workspace.root
        entries = _recorded(found_at(at).ledger) if at.linked else _entries(root, at.id)
    if not context.json:
        for row, _ in entries:
            context.say(_line(row))
        return Result()
    # One JSON document, written piece by piece, since a journal may be larger than memory.
    write = context.console.write
    write('{"events": [')
    for number, (row, extra) in enumerate(entries):
        when = None if row.at is None else iso_time(row.at)
        entry = {"time": when, "who": row.who, "what": row.what, "text": row.text, **extra}
        write((",\n" if number else "\n") + json.dumps(entry), flush=False)
    write("\n]}\n")
    return Result()


def _entries(root: str, name: str) -> Iterator[Entry]:
    try:
        ledger = Workspace(root).run(name).ledger
    except OversightError:
        if name.lower() in map(str.lower, Workspace(root).archived_ids()):
            raise
        desk = desk_at(root, read_only=True)
        rows = desk.timeline(run_named(desk.view(), name), sys.maxsize)
        extra: dict[str, Any] = {"seq": None, "kind": "observed", "counts": True, "data": {}}
        return ((row, extra) for row in reversed(rows))
    return _recorded(ledger)


def _recorded(ledger: Ledger[State]) -> Iterator[Entry]:
    pipeline = ledger.state["pipeline"]["name"]
    return (_entry(event, counts, pipeline) for event, counts in ledger.events_forward())


def _entry(event: Event, counts: bool, pipeline: str) -> Entry:
    extra = {"seq": event["seq"], "kind": event["kind"], "counts": counts, "data": event["data"]}
    return timeline_row(event, counts, pipeline), extra


def _line(row: TimelineRow) -> str:
    when = msg("unknown") if row.at is None else time.strftime("%F %T", time.localtime(row.at))
    return f"{_padded(when, 19)}  {_padded(row.who, 14)} {_padded(row.what, 10)} {tr(row.text)}"


def _padded(text: str, width: int) -> str:
    text = printable(text)
    return text + " " * (width - cell_len(text))
