"""A run's events, newest first. Only the rows that show are read and drawn."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from oversight.api.desk import Desk
from oversight.api.model import RunView, TimelineRow
from oversight.i18n.message import msg
from oversight.i18n.translation import tr, translated
from oversight.ui.background import BackgroundValue, Jobs
from oversight.ui.draw.names import labels_of
from oversight.ui.draw.status import day_of, moment
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lazy_rows import in_window
from oversight.ui.text.lines import (
    NARROW_BELOW,
    Line,
    clip,
    fit,
    gap,
    hanging_indent,
    line,
    paragraphs,
)
from oversight.ui.widgets.canvas import Pane

_BATCH = 32  # rows are asked for in multiples of this
_TONES = {"plain": "", "good": "good", "ask": "warn", "bad": "bad", "boss": "accent"}


class Timeline(Tab):
    key, title, help = "1", msg("Timeline"), msg("Show the run's timeline")
    empty = msg("Nothing has happened yet.")
    counts_seconds = False

    def __init__(self, pane: Pane, desk: Desk, jobs: Jobs, redraw: Callable[[], None]) -> None:
        super().__init__(pane, desk, jobs, redraw)
        self._rows: BackgroundValue[list[TimelineRow]] = BackgroundValue(jobs, redraw)
        self._newest_row: TimelineRow | None = None
        self._heights: tuple[int, dict[TimelineRow, int]] = (0, {})

    def body(self, context: Context) -> list[Line]:
        run, now, width, height, wrapped, replay = context
        pane = self.pane
        # The End key goes to the end of what is loaded: a journal is never read whole.
        pane.top = min(pane.top, pane.length)
        limit = ((pane.top + height * 3 // 2) // _BATCH + 1) * _BATCH
        read = partial(self.desk.timeline, run, limit)
        rows = (
            replay.timeline(limit)
            if replay
            else self._rows.get(run.key, (run.position, limit), read)
        )
        if rows is None:
            return paragraphs(self._rows.error, width, "bad")
        drawn = partial(draw_rows, run=run, now=now, width=width, wrapped=wrapped)
        arrived = rows.index(self._newest_row) if pane.top and self._newest_row in rows else 0
        self._newest_row = rows[0] if rows else None
        # Each row takes a line at least, so those past these cannot show.
        within_reach = rows[: arrived + pane.top + height]
        heights = self._wrapped_heights(within_reach, drawn, width) if wrapped else []
        heights += [1] * (len(rows) - len(heights))
        # A reader who has scrolled down keeps their place as rows arrive above.
        pane.top += sum(heights[:arrived])
        return in_window(heights, pane.top, height, lambda part: drawn(rows[part]))

    def _wrapped_heights(
        self,
        rows: list[TimelineRow],
        drawn: Callable[[list[TimelineRow]], list[list[Line]]],
        width: int,
    ) -> list[int]:
        known = self._heights[1] if self._heights[0] == width else {}
        heights = [known.get(row) or len(drawn([row])[0]) for row in rows]
        self._heights = width, dict(zip(rows, heights, strict=True))
        return heights


TAB = Timeline


def draw_rows(
    rows: Sequence[TimelineRow], run: RunView, now: float, width: int, wrapped: bool
) -> list[list[Line]]:
    """The lines of each row: one, unless `wrapped`."""
    today, called = day_of(now), dict(labels_of(run))
    return [
        _timeline_row(translated(row), tr(called.get(row.who, row.who)), today, width, wrapped)
        for row in rows
    ]


@lru_cache(maxsize=256)  # a few screens
def _timeline_row(row: TimelineRow, name: str, today: str, width: int, wrapped: bool) -> list[Line]:
    when = fit(line(moment(row.at, today), "muted"), 10)
    who = fit(line(name, "accent" if row.tone == "boss" else ""), 13 if width < 80 else 16) + gap()
    lead = when + who + fit(line(row.what, f"bold {_TONES[row.tone]}"), 11) + gap()
    style = "muted" if row.tone == "plain" else ""
    if width < NARROW_BELOW:
        what = line(row.what, f"bold {_TONES[row.tone]}")
        if wrapped:
            lead = clip(when + what + gap() + line(name, "muted"), width)
            return [
                lead,
                *(hanging_indent(gap(2), line(row.text, style), width) if row.text else ()),
            ]
        lead = when + what + gap()
    if wrapped:
        return hanging_indent(lead, line(row.text, style), width)
    return [clip(lead + line(row.text[: width * 2], style), width)]
