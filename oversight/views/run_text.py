"""A run in plain text."""

from collections.abc import Iterator

from oversight.core.panels import MARKS, Sheet
from oversight.i18n.formats import show_amount, show_budget, show_span
from oversight.i18n.lines import columns, quoted
from oversight.i18n.message import join, msg, term
from oversight.i18n.translation import tr, translated
from oversight.views.model import Alarm, Gauge, RunView

_STAGE_MARKS = {"done": "✓", "current": "●", "pending": "·"}
_CHECK_MARKS = {True: "✓", False: "·", None: "?"}


def state_text(run: RunView) -> str:
    if run.state != "done":
        return tr(term(run.condition))
    return tr(msg("done ({0})", term(run.condition)) if run.outcome else run.state)


def amount_text(gauge: Gauge, mark: str = "") -> str:
    used = tr(msg("unknown")) if gauge.used is None else show_budget(gauge.name, gauge.used) + mark
    return used if gauge.limit is None else f"{used} / {show_budget(gauge.name, gauge.limit)}"


def gauge_text(gauge: Gauge) -> str:
    name = {"seconds": "time", "usd": "cost"}.get(gauge.name, gauge.name)
    remarks = [
        *([gauge.level] if gauge.level != "ok" else []),
        *([gauge.basis] if gauge.basis != "measured" and gauge.used is not None else []),
        *([msg("full in ~{0}", show_span(gauge.full_in))] if gauge.full_in is not None else []),
    ]
    aside = f" ({', '.join(map(tr, remarks))})" if remarks else ""
    return f"{tr(name)} {amount_text(gauge)}{aside}"


def alarm_text(alarm: Alarm) -> str:
    """Of an alarm that is translated already."""
    kind = tr(term(alarm.kind)) + f" ({tr('snoozed')})" * alarm.snoozed
    return msg("! {0}: {1}", kind, alarm.message)


def needs_lines(run: RunView) -> Iterator[str]:
    """Whatever in this run calls for the boss."""
    run = translated(run)
    for request in run.requests:
        yield msg(
            "? {0} ({1}) from {2}", request.id, term(request.reason), request.who or msg("a limit")
        )
        yield from quoted(request.summary)
        yield (msg("  {0}", request.effect))
        if request.where:
            yield (msg("  {0} {1}", tr(msg("Folder")), request.where))
        if request.unheard:
            yield (msg("  {0}", request.unheard))
    for alarm in run.alarms:
        yield (msg("{0} [{1}]", alarm_text(alarm), run.id))


def sheet_lines(sheet: Sheet, pipeline: str = "") -> list[str]:
    sheet = translated(sheet)
    rows = [["", *sheet["columns"], ""]] * bool(sheet["columns"])
    for row in sheet["rows"]:
        file = row["file"] if row["file"] not in row["cells"] else None
        rows.append([MARKS[row["mark"]] or " ", *row["cells"], f"({file})" if file else ""])
    return ["", (sheet["title"]), *columns(rows)]


def _head_lines(run: RunView) -> Iterator[str]:
    yield msg("{0} · {1}", run.id, run.title) if run.title else run.id
    about = (state_text(run), run.hold_note, run.source_state, run.pipeline, tr(term(run.reach)))
    yield join(" · ", filter(None, (*about, tr(msg("inferred")) * run.inferred)))
    if run.stages:
        yield join(" ", (_STAGE_MARKS[stage.status] + stage.label for stage in run.stages))
    for checklist in run.checklists:
        items = (
            msg(
                "{0} {1} {2}",
                "✗" if i.get("failed") else _CHECK_MARKS[i["done"]],
                i["label"],
                i["detail"],
            )
            for i in checklist["items"]
        )
        yield msg("{0}: {1}", checklist["title"], "  ".join(item.rstrip() for item in items))
    yield from filter(None, [run.activity])
    yield from map(gauge_text, run.gauges)
    for model in run.usage:
        counted = show_amount(model.input + model.cache_write + model.output)
        reads = show_amount(model.cache_read)
        yield tr(msg("  {0}: {1} tokens, and {2} cache reads", model.model, counted, reads))
    yield from (f"{label}: {value}" for label, value in run.facts)


def full_lines(run: RunView) -> Iterator[str]:
    yield from (_head_lines(translated(run)))
    for sheet in run.sheets:
        yield from sheet_lines(sheet, run.pipeline)
    if run.sheets:
        yield ""
    if run.before_reopening:
        yield msg("Before it can be reopened: {0}", join("; ", run.before_reopening))
    for decision in run.decisions[-5:]:
        signer = decision.signer or tr(msg("unsigned"))
        subject = tr(decision.subject)
        yield (
            msg(
                "{0} ({1}): {2} · {3}",
                tr(term(decision.verb)),
                signer,
                tr(term(decision.status)),
                subject,
            )
        )
    yield from needs_lines(run)
