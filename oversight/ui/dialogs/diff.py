"""The dialog that shows a diff, which it reads in the background."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from oversight.api.model import Diff
from oversight.i18n.message import msg
from oversight.ui.dialogs.reader import Reader
from oversight.ui.draw.diff import DiffPage, totals
from oversight.ui.draw.frame import Frame
from oversight.ui.text.lines import Line, cells, gap, line, paragraphs
from oversight.ui.widgets.canvas import Canvas


class DiffViewer(Reader):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,n", "file(1)", priority=True),
        Binding("left,p", "file(-1)", priority=True),
        Binding("space,pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("home", "page(-1000000)", priority=True),
        Binding("end", "page(1000000)", priority=True),
    ]
    WIDTH = 200

    def __init__(self, title: str, load: Callable[[], Diff]) -> None:
        super().__init__(title, self._rows)
        self._load = load
        self._diff: DiffPage | None = None
        self._notice: tuple[str, str] = (msg("Reading the changes…"), "muted")

    def on_mount(self) -> None:
        self._board.jobs.start(lambda: DiffPage(self._load()), self._loaded, self._failed)

    def _loaded(self, page: DiffPage) -> None:
        self._diff, self._notice = page, (msg("No file differs."), "italic muted")
        self._say("")

    def _failed(self, why: str) -> None:
        self._notice = (why, "bad")
        self._say("")

    def _rows(self, width: int) -> Sequence[Line]:
        rows = self._diff.rows(width) if self._diff else ()
        return rows or paragraphs(self._notice[0], width, self._notice[1])

    def decorate(self, frame: Frame, width: int) -> Frame:
        if not self._diff or not self._diff.diff.files:
            return frame
        hint = line("← → ", "bold accent") + line(msg("file"), "muted") + gap()
        top = min(self.pane.top, len(self._diff.rows(width)) - self.pane.page)
        hint += self._diff.position(top, width - cells(hint + frame.corner) - 4)
        return frame._replace(badge=totals(self._diff.diff), hint=hint)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.pane.page - 1))

    def action_file(self, step: int) -> None:
        if self._diff:
            self.action_move(self._diff.step(self.pane.top, step) - self.pane.top)

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("file",) and self._diff and self._diff.starts:
            self.action_move(self._diff.starts[int(event.target[1])] - self.pane.top)
