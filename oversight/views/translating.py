"""Views, sheets and timeline rows in the user's language.

Only prose of our own changes. Ids, states and kinds stay as they are, since code reads them, and
so does whatever an agent or the boss wrote. In English, each function returns what it was given.
"""

from functools import lru_cache

from oversight.core.panels import Check, Checklist, Row, Sheet
from oversight.i18n.language import is_english, language, tr, tr_field
from oversight.views.model import Alarm, DeskView, RequestView, RunView, TimelineRow

# The runs of the last view, by identity: each beside its translation.
_last: dict[tuple[int, str], tuple[RunView, RunView]] = {}


def translated_view(view: DeskView) -> DeskView:
    """A run that is the very one of the last call is not translated again."""
    global _last
    if is_english():
        return view
    keyed = {(id(run), language()): run for run in view.runs}
    _last = known = {k: _last.get(k) or (run, translated_run(run)) for k, run in keyed.items()}
    runs = tuple(shown for _, shown in known.values())
    return view._replace(runs=runs, alarms=tuple(map(translated_alarm, view.alarms)))


def translated_run(run: RunView) -> RunView:
    if is_english():
        return run
    pipeline = run.pipeline
    return run._replace(
        unavailable={verb: tr(why) for verb, why in run.unavailable.items()},
        hold_note=tr(run.hold_note, "halt" if run.state == "halted" else "lock", pipeline),
        stages=tuple(s._replace(label=tr(s.label, "stage", pipeline)) for s in run.stages),
        checklists=tuple(_checklist(each, pipeline) for each in run.checklists),
        sheets=tuple(translated_sheet(sheet, pipeline) for sheet in run.sheets),
        before_reopening=tuple(tr(step, "ours", pipeline) for step in run.before_reopening),
        facts=tuple((tr(k, "label"), tr_field(v, f"facts|{k}", pipeline)) for k, v in run.facts),
        requests=tuple(translated_request(request, pipeline) for request in run.requests),
        alarms=tuple(translated_alarm(alarm, pipeline) for alarm in run.alarms),
        activity=tr(run.activity, "ours", pipeline),
        agents=tuple(
            agent._replace(
                roles=tuple(tr(role, "role", pipeline) for role in agent.roles),
                last_did=tr(agent.last_did, "did", pipeline),
            )
            for agent in run.agents
        ),
        evidence=tuple(
            item._replace(
                label=tr(item.label, "stage", pipeline), who=tr(item.who, "role", pipeline)
            )
            for item in run.evidence
        ),
    )


def translated_alarm(alarm: Alarm, pipeline: str = "") -> Alarm:
    return alarm._replace(message=tr(alarm.message, "ours", pipeline))


def translated_request(request: RequestView, pipeline: str = "") -> RequestView:
    if is_english():
        return request
    summary = request.summary
    if request.is_composed:
        # What follows a blank line is a diff, of which only our remarks may be touched.
        head, blank, diff = summary.partition("\n\n")
        place = "choices" if request.options else "card"
        summary = _by_line(head, place, pipeline) + blank + _by_line(diff, "diff", pipeline)
    return request._replace(
        summary=summary,
        options=tuple(tr(option, "option") for option in request.options),
        effect=tr(request.effect, "ours", pipeline),
        who=tr(request.who, "role", pipeline),
        judge=tr(request.judge, "role", pipeline),
        unheard=tr(request.unheard),
    )


def _by_line(text: str, place: str, pipeline: str) -> str:
    return "\n".join(tr(line, place, pipeline) for line in text.split("\n"))


def _checklist(checklist: Checklist, pipeline: str) -> Checklist:
    title = checklist["title"]
    items: list[Check] = [
        {
            **item,
            "label": tr_field(item["label"], f"checklist|{title}|label", pipeline),
            "detail": tr_field(item["detail"], f"checklist|{title}|detail", pipeline),
        }
        for item in checklist["items"]
    ]
    return Checklist(title=tr(title, "label", pipeline), items=items)


def translated_sheet(sheet: Sheet, pipeline: str = "") -> Sheet:
    if is_english():
        return sheet
    title, columns = sheet["title"], sheet["columns"]

    def cells(row: Row) -> list[str]:
        if columns:
            named = zip(row["cells"], (*columns, *[""] * len(row["cells"])), strict=False)
            return [tr_field(cell, f"{title}|{column}", pipeline) for cell, column in named]
        label, *texts = row["cells"]
        texts = [
            t if t == row["file"] else tr_field(t, f"{title}|{label}", pipeline) for t in texts
        ]
        return [tr(label, "label", pipeline), *texts]

    return Sheet(
        title=tr(title, "label", pipeline),
        columns=[tr(column, "label", pipeline) for column in columns],
        rows=[Row(mark=row["mark"], cells=cells(row), file=row["file"]) for row in sheet["rows"]],
    )


def translated_row(row: TimelineRow, pipeline: str = "") -> TimelineRow:
    return row if is_english() else _row(row, pipeline, language())


@lru_cache(maxsize=4096)
def _row(row: TimelineRow, pipeline: str, _language: str) -> TimelineRow:
    return row._replace(
        who=tr(row.who, "role", pipeline),
        what=tr(row.what, "verb"),
        text=tr_field(row.text, f"timeline|{row.what}|{row.tone}", pipeline),
    )
