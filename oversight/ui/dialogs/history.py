"""The dialog that browses finished runs."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from oversight.api.model import RunView
from oversight.i18n.message import msg
from oversight.i18n.text import name_key
from oversight.ui.dialogs.picker import ListDialog
from oversight.ui.draw import history as draw
from oversight.ui.draw.frame import Frame
from oversight.ui.text.lazy_rows import LazyRows
from oversight.ui.text.lines import BLANK, Line, cells, gap, line, paragraphs
from oversight.ui.widgets.canvas import Canvas


class History(ListDialog[RunView]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "sort", priority=True)]
    WIDTH = 150

    def __init__(self, runs: Iterable[RunView], *, has_machines: bool = False) -> None:
        super().__init__(
            msg("History"), "replay", msg("Filter by id, title, pipeline, outcome or date")
        )
        self._entries = [draw.entry(run) for run in runs if run.state == "done"]
        self._order, self._has_machines = draw.ORDERS[0], has_machines
        self._found: list[draw.Entry] = []
        self._find()

    def add_archived(self, runs: Iterable[RunView]) -> None:
        chosen = self._found[self._index] if self._index else None
        self._entries += [draw.entry(run, is_archived=True) for run in runs]
        self._find()
        if self.is_attached:
            self.action_move(self._found.index(chosen) if chosen else 0)

    def _find(self) -> None:
        # Out of habit, people begin a filter with its key.
        words = [name_key(word) for word in self.input.value.lstrip("/").split()]
        found = [entry for entry in self._entries if all(word in entry.words for word in words)]
        self._found = sorted(found, key=lambda e: getattr(e, self._order) or 0, reverse=True)
        self._index = self.pane.top = 0
        self._totals = draw.totals(found)

    def body(self, width: int) -> Sequence[Line]:
        found, chosen = self._found, self._index
        if not found:
            words = msg("Nothing matches.") if self._entries else msg("No run has finished yet.")
            return [line(words, "italic muted")]
        return LazyRows(len(found), lambda n: draw.row(found[n], n, n == chosen, width))

    def decorate(self, frame: Frame, width: int) -> Frame:
        shown, total = len(self._found), len(self._entries)
        count = line(f" {total:,}" if shown == total else f" {shown:,}/{total:,}", "muted")
        sort = line("tab", "bold accent", ("sort",)) + line(" " + msg("sort"), "muted", ("sort",))
        lacking = msg("Runs that a machine archived before it was linked are only there.")
        note = paragraphs(lacking, width - 4, "muted") if self._has_machines else []
        return frame._replace(
            title=frame.title + count,
            badge=self._totals if cells(self._totals) < width - 20 else BLANK,
            corner=sort + gap(2) + frame.corner,
            above=(*frame.above, *note, draw.heading(self._order, width)),
        )

    def on_input_changed(self) -> None:
        self._find()
        self.redraw()

    def action_sort(self, order: str = "") -> None:
        orders = draw.ORDERS
        self._order = order or orders[(orders.index(self._order) + 1) % len(orders)]
        self.on_input_changed()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("sort",):
            self.action_sort(*event.target[1:])

    async def accept(self) -> None:
        if self._found:
            await self.finish(self._found[self._index].run)
