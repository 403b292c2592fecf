"""The list of runs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from oversight.api.model import RunView
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.gauges import LEVEL_COLOURS, bar
from oversight.ui.draw.names import name_of, stage_name
from oversight.ui.draw.status import Status, alarm_colour, key_hint, status_of
from oversight.ui.text.lazy_rows import LazyRows
from oversight.ui.text.lines import BLANK, Line, cells, clip, fit, gap, line, spread, styled

_TITLES_FROM = 46
_BAR_FROM = 54
_BAR = 6


def frame(shown: int, total: int, filter_text: str) -> Frame:
    title = line(msg("Runs "), "bold")
    if not filter_text:
        return Frame(title + line(str(total), "muted"))
    return Frame(
        title + line(f"{shown}/{total}", "muted"),
        badge=line(f"/{filter_text}", "accent"),
        hint=key_hint("back", msg("clear")),
    )


def _rows_each(count: int, page: int, width: int) -> int:
    """A short list in a tall pane gives each run a second row, and then a blank one."""
    return max(1, min(3, page // max(count, 1))) if page >= 20 and width >= 28 else 1


def rows(runs: list[RunView], selected: int, shown: range, width: int) -> Sequence[Line]:
    """The rows of every run. Those outside `shown` cost nothing."""
    if not runs:
        return [line(msg("No run matches."), "muted")]
    each = _rows_each(len(runs), len(shown), width)
    near = runs[shown.start : shown.stop]
    id_width = min(width * 2 // 5, max(len(name_of(run.id, run.workspace)) for run in near or runs))

    def row(number: int) -> Line:
        index, part = divmod(number, each)
        run = runs[index]
        status = status_of(run)
        fullest = _fullest(run) if each > 1 or width >= _BAR_FROM else BLANK
        name = name_of(run.id, run.workspace, id_width if width >= _TITLES_FROM else width - 9)
        entry = _Entry(run.key, name, run.title, status, _remark(run, status), fullest)
        return _rows(entry, index == selected, each, id_width, width)[part]

    return LazyRows(len(runs) * each - (each == 3), row)


class _Entry(NamedTuple):
    """All that a run's rows depend on, so that they can be cached while its clock ticks."""

    key: str
    id: str
    title: str
    status: Status
    remark: Line
    fullest: Line


@lru_cache(maxsize=256)
def _rows(entry: _Entry, selected: bool, each: int, id_width: int, width: int) -> list[Line]:
    status, title = entry.status, line(entry.title, "muted")
    lead = fit(line("▶" if selected else "", "accent"), 2 if width >= 28 else 1)
    lead += line(f"{status.glyph} ", status.colour)
    name = line(entry.id, "bold" if selected else "muted" if status.colour == "muted" else "")
    # Ids often differ only at the end, so the remark gives way: the glyph says most of it.
    spare = width - cells(lead + name) - 1
    most = spare - 1 if each > 1 else max(12, width // 4)
    remark = clip(entry.remark, min(most, spare)) if spare >= 4 else BLANK
    if each > 1:
        drawn = [spread(lead + name, remark, width), spread(gap(4) + title, entry.fullest, width)]
    else:
        if width >= _TITLES_FROM:
            name = fit(name, id_width) + gap(2) + title
        if width >= _BAR_FROM:
            remark += gap() + fit(entry.fullest, _BAR)
        drawn = [spread(lead + name, remark, width)]
    ground = "raised" if selected else ""
    return [*(styled(row, ground, ("select", entry.key)) for row in drawn), BLANK][:each]


def _remark(run: RunView, status: Status) -> Line:
    """The one thing worth knowing about a run at a glance."""
    if status.word == "stalled":
        why = {"call": "call", "silent": "silent"}.get(run.why_quiet or "", "quiet")
        return line(f"{tr(term(why))} {show_span(run.quiet_for or 0)}", "warn")
    if run.state in ("running", "done") and status.colour in ("warn", "bad"):
        return line(term(status.word), status.colour)
    mark = next((line("! ", alarm_colour(a)) for a in run.alarms if not a.snoozed), BLANK)
    if run.state == "waiting":
        count = len(run.requests)
        return mark + line(msg("{0} asks", count) if count > 1 else msg("asks"), "bold warn")
    if status.word not in ("running", "halted"):
        return mark + line(term(status.word), status.colour)
    busy = [agent for agent in run.agents if agent.inside]
    if status.word == "halted":
        return mark + (
            line(msg("{0} in call", len(busy)), "warn") if busy else line(msg("halted"), "bad")
        )
    if busy and not run.stage:
        return mark + line(max(busy, key=lambda agent: agent.last_at or 0).inside[-1], "muted")
    doing = "working" if run.reach == "enforced" else status.word
    return mark + line(stage_name(run, run.stage) or run.source_state or term(doing), "muted")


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
