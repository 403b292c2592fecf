"""The list of runs."""

from functools import lru_cache

from oversight.core.units import show_span
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.gauges import LEVEL_COLOURS, bar
from oversight.ui.draw.status import Status, alarm_colour, key_hint, status_of
from oversight.ui.ink import BLANK, Line, cells, fit, gap, line, spread, styled
from oversight.workspace.views import RunView

_TITLES_FROM = 46
_BAR_FROM = 54
_BAR = 6


def frame(shown: int, total: int, filter_text: str) -> Frame:
    title = line("Runs ", "bold")
    if not filter_text:
        return Frame(title + line(str(total), "muted"))
    return Frame(
        title + line(f"{shown}/{total}", "muted"),
        badge=line(f"/{filter_text}", "accent"),
        hint=key_hint("back", "clear"),
    )


def rows(runs: list[RunView], selected: int, shown: range, width: int) -> list[Line]:
    """A row for each run. Only those in `shown` are drawn; the others are left blank."""
    if not runs:
        return [line("No run matches.", "muted")]
    id_width = min(18, max(len(run.id) for run in runs))
    drawn = [BLANK] * len(runs)
    for index in shown:
        if index < len(runs):
            run = runs[index]
            drawn[index] = _row(
                run.key,
                run.id,
                run.title,
                status_of(run),
                _remark(run),
                _fullest(run) if width >= _BAR_FROM else None,
                index == selected,
                id_width,
                width,
            )
    return drawn


@lru_cache(maxsize=256)
def _row(
    key: str,
    run_id: str,
    title: str,
    status: Status,
    remark: Line,
    fullest: Line | None,
    selected: bool,
    id_width: int,
    width: int,
) -> Line:
    lead = line("▶" if selected else " ", "accent") + line(f"{status.glyph} ", status.colour)
    name = line(run_id, "bold" if selected else "muted" if status.colour == "muted" else "")
    if width >= _TITLES_FROM:
        name = fit(name, id_width) + gap(2) + line(title, "muted")
    remark = fit(remark, min(cells(remark), 10))
    if fullest is not None:
        remark += gap() + fit(fullest, _BAR)
    return styled(spread(lead + name, remark, width), "raised" if selected else "", ("select", key))


def _remark(run: RunView) -> Line:
    """The one thing worth knowing about a run at a glance."""
    status = status_of(run)
    if run.state == "running" and run.quiet_for is not None:
        return line(f"quiet {show_span(run.quiet_for)}", "warn")
    mark = next((line("! ", alarm_colour(a)) for a in run.alarms if not a.snoozed), BLANK)
    if run.state == "waiting":
        count = len(run.requests)
        return mark + line(f"{count} asks" if count > 1 else "asks", "bold warn")
    if run.state != "running":
        return mark + line(status.word, status.colour)
    return mark + line(run.stage or run.source_state or status.word, "muted")


def _fullest(run: RunView) -> Line:
    """A small bar for the budget that is nearest its limit."""
    shares = [
        (gauge.used / gauge.limit, gauge.level)
        for gauge in run.gauges
        if gauge.used is not None and gauge.limit and gauge.name != "retries"
    ]
    if not shares or run.state == "done":
        return BLANK
    share, level = max(shares)
    return bar(share, _BAR, LEVEL_COLOURS[level])
