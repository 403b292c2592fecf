"""Which rows of a conversation show. Only the entries that do are ever laid out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from oversight.api.model import Entry, Page
from oversight.ui.text.lines import Line

RowsOf = Callable[[Entry], list[Line]]
_MARGIN = 40  # entries; nearer than this to a page's edge, the next page is asked for


class Spot(NamedTuple):
    id: str
    position: int
    row: int  # within that entry


class Viewport:
    def __init__(self) -> None:
        self.top: Spot | None = None  # None while it follows the end
        self.around: int | None = None  # where the page should be
        self.moved = 0  # rows scrolled since the last drawing
        self.shown: list[tuple[int, int]] = []  # each row's entry on the page, and its row there

    def go(self, top: Spot | None) -> None:
        self.top, self.around, self.moved = top, top and top.position, 0

    def lay_out(self, page: Page, rows_of: RowsOf, height: int) -> None:
        entries, top = page.entries, self.top
        last = _moved(entries, rows_of, (len(entries), 0), -height)
        index = next((n for n, e in enumerate(entries) if top and e.id == top.id), None)
        # The page that `go` wants may still be on its way, and this one then changes nothing.
        is_here = index is not None or bool(self.moved or (top and page.start <= top.position))
        if top and index is None:
            index = next((n for n, e in enumerate(entries) if e.position >= top.position), None)
        spot = (index, top.row) if top and index is not None else last
        spot = min(last, _moved(entries, rows_of, spot, self.moved))
        self.moved, self.shown = 0, []
        for n in range(spot[0], len(entries)):
            rows = range(spot[1] if n == spot[0] else 0, len(rows_of(entries[n])))
            self.shown += [(n, row) for row in rows[: height - len(self.shown)]]
            if len(self.shown) == height:
                break
        if spot == last and page.stop >= page.end and is_here:
            self.go(None)
        elif entries and is_here:
            self.top = Spot(entries[spot[0]].id, entries[spot[0]].position, spot[1])
            is_near_start = spot[0] < _MARGIN and page.start > page.first
            is_near_stop = len(entries) - spot[0] < _MARGIN + height and page.stop < page.end
            if self.around is None or is_near_start or is_near_stop:
                self.around = self.top.position


def _moved(
    entries: Sequence[Entry], rows_of: RowsOf, spot: tuple[int, int], rows: int
) -> tuple[int, int]:
    index, row = spot[0], spot[1] + rows
    while row < 0 and index > 0:
        index -= 1
        row += len(rows_of(entries[index]))
    while index < len(entries) and row >= len(rows_of(entries[index])):
        index, row = index + 1, row - len(rows_of(entries[index]))
    return index, max(0, row)
