"""The rows that share a replay's time axis: its marks, the scrubber and the agents' lanes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from oversight.api.replay import Mark, MarkKind, lanes
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg
from oversight.ui.text.lines import BLANK, Line, Span, fit, gap, join, line

# In the order in which they win a cell that they share.
MARKS: dict[MarkKind, tuple[str, str]] = {
    "request": ("◆", "warn"),
    "alarm": ("!", "bold warn"),
    "decision": ("●", "accent"),
    "failure": ("✗", "bad"),
}
ACTIVITIES = {
    "working": (msg("at work"), "good"),
    "due": (msg("its turn"), "accent"),
    "waiting": (msg("waits for you"), "warn"),
    "prompting": (msg("asks its user"), "muted"),
}
_HOLDS = {"waiting": "warn", "halted": "bad", "failed_locked": "bad"}
_HEIGHTS = "▁▂▃▄▅▆"


class Axis(NamedTuple):
    start: float
    end: float
    width: int

    def column(self, at: float) -> int:
        share = (at - self.start) / (self.end - self.start)
        return max(0, min(int(share * self.width), self.width - 1))


def _merged(cells: Iterable[Span]) -> Line:
    runs = groupby(cells, key=lambda cell: cell[1:])
    return tuple(Span("".join(cell.text for cell in run), *look) for look, run in runs)


def first_marks(marks: Sequence[Mark], axis: Axis) -> dict[MarkKind, dict[int, int]]:
    """By kind and column, the number of the first mark there."""
    found: dict[MarkKind, dict[int, int]] = {kind: {} for kind in MARKS}
    for number, mark in enumerate(marks):
        found[mark.kind].setdefault(axis.column(mark.at), number)
    return found


def mark_row(firsts: dict[MarkKind, dict[int, int]], kinds: Sequence[MarkKind], width: int) -> Line:
    cells = [Span(" ")] * width
    for kind in reversed(kinds):
        for column, number in firsts[kind].items():
            cells[column] = Span(*MARKS[kind], ("mark", str(number)))
    return _merged(cells)


def holds(lane: lanes.Lane | None, axis: Axis) -> list[str]:
    """The colour of each cell in which the run was mostly held."""
    cells = lanes.cells_of(lane, *axis) if lane else [("", 0.0)] * axis.width
    return [_HOLDS.get(kind, "") for kind, _ in cells]


def track(colours: Sequence[str], head: int) -> Line:
    cells = [
        Span("━", colour or "accent") if column < head else Span("─", colour or "border")
        for column, colour in enumerate(colours)
    ]
    cells[head] = Span("█", "text")
    return _merged(cells)


def lane_cells(lane: lanes.Lane, axis: Axis) -> list[Span]:
    """A bar as high as the share of its cell that was spent. A dot is an act without duration."""
    step, acts, cells = (axis.end - axis.start) / axis.width, lane["acts"], []
    for column, (kind, share) in enumerate(lanes.cells_of(lane, *axis)):
        start = axis.start + column * step
        stop, is_last = start + step, column == axis.width - 1  # the last takes the very end too
        end = bisect_right(acts, stop + 1e-4) if is_last else bisect_left(acts, stop)
        if kind:
            height = min(int(share * len(_HEIGHTS)), len(_HEIGHTS) - 1)
            cells.append(Span(_HEIGHTS[height], ACTIVITIES[kind][1]))
        elif end > bisect_left(acts, start):
            cells.append(Span("▪", "muted"))
        else:
            cells.append(Span("·", "border"))
    return cells


def lane_row(cells: Sequence[Span], head: int) -> Line:
    return _merged([*cells[:head], Span("│", "text"), *cells[head + 1 :]])


def lane_totals(lane: lanes.Lane, until: float, width: int) -> Line:
    """Its time at work, and its time waiting for the boss."""
    spent = lanes.totals(lane, until)
    busy = "working" if spent.get("working") else "due"
    spans = (
        line(show_span(spent[kind]), ACTIVITIES[kind][1]) if spent.get(kind) else BLANK
        for kind in (busy, "waiting")
    )
    return fit(join((fit(span, 4, right=True) for span in spans), gap()), width, right=True)


def legend(kinds: Iterable[str]) -> Line:
    shown = (ACTIVITIES[kind] for kind in ACTIVITIES if kind in kinds)
    return join((line("■ ", colour) + line(word, "muted") for word, colour in shown), gap(2))
