"""A run in plain text."""

from collections.abc import Iterator

from oversight.cli.output import columns, quoted
from oversight.core.panels import MARKS, Sheet
from oversight.core.units import show_amount, show_budget, show_span
from oversight.workspace.views import Alarm, Gauge, RunView

_STAGE_MARKS = {"done": "✓", "current": "●", "pending": "·"}
_CHECK_MARKS = {True: "✓", False: "·", None: "?"}


def state_text(run: RunView) -> str:
    return f"done ({run.outcome})" if run.state == "done" and run.outcome else run.state


def amount_text(gauge: Gauge) -> str:
    used = "unknown" if gauge.used is None else show_budget(gauge.name, gauge.used)
    return used if gauge.limit is None else f"{used} / {show_budget(gauge.name, gauge.limit)}"


def gauge_text(gauge: Gauge) -> str:
    name = {"seconds": "time", "usd": "cost"}.get(gauge.name, gauge.name)
    remarks = [
        *([gauge.level] if gauge.level != "ok" else []),
        *([gauge.basis] if gauge.basis != "measured" and gauge.used is not None else []),
        *([f"full in ~{show_span(gauge.full_in)}"] if gauge.full_in is not None else []),
    ]
    return f"{name} {amount_text(gauge)}" + (f" ({', '.join(remarks)})" if remarks else "")


def alarm_text(alarm: Alarm) -> str:
    return f"! {alarm.kind}{' (snoozed)' if alarm.snoozed else ''}: {alarm.message}"


def needs_lines(run: RunView) -> Iterator[str]:
    """Whatever in this run calls for the boss."""
    for request in run.requests:
        yield f"? {request.id} ({request.reason}) from {request.who or 'a limit'}"
        yield from quoted(request.summary)
        yield f"  {request.effect}"
        if request.unheard:
            yield f"  {request.unheard}"
    for alarm in run.alarms:
        yield f"{alarm_text(alarm)} [{run.id}]"


def sheet_lines(sheet: Sheet) -> list[str]:
    rows = [["", *sheet["columns"], ""]] * bool(sheet["columns"])
    for row in sheet["rows"]:
        file = row["file"] if row["file"] not in row["cells"] else None
        rows.append([MARKS[row["mark"]] or " ", *row["cells"], f"({file})" if file else ""])
    return ["", sheet["title"], *columns(rows)]


def full_lines(run: RunView) -> Iterator[str]:
    yield f"{run.id} · {run.title}" if run.title else run.id
    about = (state_text(run), run.hold_note, run.source_state, run.pipeline, run.reach)
    yield " · ".join(filter(None, (*about, "inferred" if run.inferred else "")))
    if run.stages:
        yield " ".join(_STAGE_MARKS[stage.status] + stage.label for stage in run.stages)
    for checklist in run.checklists:
        items = (
            f"{_CHECK_MARKS[i['done']]} {i['label']} {i['detail']}" for i in checklist["items"]
        )
        yield f"{checklist['title']}: {'  '.join(item.rstrip() for item in items)}"
    yield from filter(None, [run.activity])
    yield from map(gauge_text, run.gauges)
    for model in run.usage:
        counted = show_amount(model.input + model.cache_write + model.output)
        yield f"  {model.model}: {counted} tokens, and {show_amount(model.cache_read)} cache reads"
    yield from (f"{label}: {value}" for label, value in run.facts)
    for sheet in run.sheets:
        yield from sheet_lines(sheet)
    if run.sheets:
        yield ""
    if run.before_reopening:
        yield f"Before it can be reopened: {'; '.join(run.before_reopening)}"
    for decision in run.decisions[-5:]:
        signer = decision.signer or "unsigned"
        yield f"{decision.verb} ({signer}): {decision.status} · {decision.subject}"
    yield from needs_lines(run)
