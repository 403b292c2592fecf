"""A run in plain text."""

from collections.abc import Iterator

from oversight.core.panels import MARKS, Sheet
from oversight.i18n.formats import show_amount, show_budget, show_span
from oversight.i18n.language import tr
from oversight.i18n.lines import Final, columns, quoted
from oversight.views.model import Alarm, Gauge, RunView
from oversight.views.translating import translated_run, translated_sheet

_STAGE_MARKS = {"done": "✓", "current": "●", "pending": "·"}
_CHECK_MARKS = {True: "✓", False: "·", None: "?"}


def state_text(run: RunView) -> str:
    if run.state != "done":
        return tr(run.condition)
    return tr(f"done ({run.condition})" if run.outcome else run.state)


def amount_text(gauge: Gauge, mark: str = "") -> str:
    used = tr("unknown") if gauge.used is None else show_budget(gauge.name, gauge.used) + mark
    return used if gauge.limit is None else f"{used} / {show_budget(gauge.name, gauge.limit)}"


def gauge_text(gauge: Gauge) -> str:
    name = {"seconds": "time", "usd": "cost"}.get(gauge.name, gauge.name)
    remarks = [
        *([gauge.level] if gauge.level != "ok" else []),
        *([gauge.basis] if gauge.basis != "measured" and gauge.used is not None else []),
        *([f"full in ~{show_span(gauge.full_in)}"] if gauge.full_in is not None else []),
    ]
    aside = f" ({', '.join(map(tr, remarks))})" if remarks else ""
    return Final(f"{tr(name)} {amount_text(gauge)}{aside}")


def alarm_text(alarm: Alarm) -> str:
    """Of an alarm that is translated already."""
    kind = tr(alarm.kind, "alarm") + f" ({tr('snoozed')})" * alarm.snoozed
    return Final(f"! {kind}: {alarm.message}")


def needs_lines(run: RunView) -> Iterator[str]:
    """Whatever in this run calls for the boss."""
    run = translated_run(run)
    for request in run.requests:
        yield f"? {request.id} ({request.reason}) from {request.who or 'a limit'}"
        yield from quoted(request.summary)
        yield Final(f"  {request.effect}")
        if request.where:
            yield Final(f"  {tr('Folder')} {request.where}")
        if request.unheard:
            yield Final(f"  {request.unheard}")
    for alarm in run.alarms:
        yield Final(f"{alarm_text(alarm)} [{run.id}]")


def sheet_lines(sheet: Sheet, pipeline: str = "") -> list[str]:
    sheet = translated_sheet(sheet, pipeline)
    rows = [["", *sheet["columns"], ""]] * bool(sheet["columns"])
    for row in sheet["rows"]:
        file = row["file"] if row["file"] not in row["cells"] else None
        rows.append([MARKS[row["mark"]] or " ", *row["cells"], f"({file})" if file else ""])
    return ["", Final(sheet["title"]), *columns(rows)]


def _head_lines(run: RunView) -> Iterator[str]:
    yield f"{run.id} · {run.title}" if run.title else run.id
    about = (state_text(run), run.hold_note, run.source_state, run.pipeline, tr(run.reach))
    yield " · ".join(filter(None, (*about, tr("inferred") * run.inferred)))
    if run.stages:
        yield " ".join(_STAGE_MARKS[stage.status] + stage.label for stage in run.stages)
    for checklist in run.checklists:
        items = (
            f"{'✗' if i.get('failed') else _CHECK_MARKS[i['done']]} {i['label']} {i['detail']}"
            for i in checklist["items"]
        )
        yield f"{checklist['title']}: {'  '.join(item.rstrip() for item in items)}"
    yield from filter(None, [run.activity])
    yield from map(gauge_text, run.gauges)
    for model in run.usage:
        counted = show_amount(model.input + model.cache_write + model.output)
        reads = show_amount(model.cache_read)
        yield tr(f"  {model.model}: {counted} tokens, and {reads} cache reads")
    yield from (f"{label}: {value}" for label, value in run.facts)


def full_lines(run: RunView) -> Iterator[str]:
    yield from map(Final, _head_lines(translated_run(run)))
    for sheet in run.sheets:
        yield from sheet_lines(sheet, run.pipeline)
    if run.sheets:
        yield ""
    if run.before_reopening:
        yield f"Before it can be reopened: {'; '.join(run.before_reopening)}"
    for decision in run.decisions[-5:]:
        signer = decision.signer or tr("unsigned")
        subject = tr(decision.subject, "subject", run.pipeline)
        yield Final(f"{tr(decision.verb)} ({signer}): {tr(decision.status)} · {subject}")
    yield from needs_lines(run)
