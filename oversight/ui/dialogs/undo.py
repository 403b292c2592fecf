"""The dialog that previews an undo, or the taking back of one, and reads it in the background."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from oversight.api.model import RunView, UndoPlan, short_id
from oversight.i18n.message import msg
from oversight.ui.dialogs.preview import Preview
from oversight.ui.draw.diff import DiffPage, totals
from oversight.ui.draw.frame import Frame
from oversight.ui.safety.display_timer import DisplayTimer
from oversight.ui.safety.field_input import Stakes
from oversight.ui.text.lines import Line, gap, line, paragraphs

_READING = msg("Reading the changes…"), "muted"


class _Shown(NamedTuple):
    plan: UndoPlan
    page: DiffPage


class UndoPreview(Preview):
    """The warnings and every file's name must have been on screen. The diffs follow them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "file(1)", priority=True),
        Binding("left", "file(-1)", priority=True),
    ]
    WIDTH = 140

    def __init__(self, run: RunView, turn: int | None, refusal: str) -> None:
        """`refusal` says why the last preview, once signed, was not carried out."""
        options = [
            msg("Undo its last turn") if turn is None else msg("Undo from turn {0} on", turn)
        ]
        if run.undone or any(alarm.kind == "undo_unfinished" for alarm in run.alarms):
            options.append(msg("Take back the latest undo"))
        super().__init__(msg("Undo · {0}", run.task or short_id(run.id)), self._rows, options, "")
        self._run, self._turn, self._refusal = run, turn, refusal
        self._notice = _READING
        self._loads = 0
        self.shown: _Shown | None = None

    def on_mount(self) -> None:
        self._load()

    def action_choose(self, step: int) -> None:
        if step and 0 <= self.index + step < len(self._options):
            self.index += step
            self._load()
        elif len(self._options) == 1:
            self.action_move(step)

    def _load(self) -> None:
        def read(*, redo: bool) -> _Shown:
            plan = self._board.desk.undo_plan(self._run, self._turn, redo=redo)
            remarks = (*filter(None, [self._refusal]), *plan.diff.remarks)
            return _Shown(plan, DiffPage(plan.diff._replace(remarks=remarks)))

        self._loads += 1
        show = partial(self._show, self._loads)
        show(None, _READING)
        work = partial(read, redo=self.index == 1)
        self._board.jobs.start(work, show, lambda why: show(None, (why, "bad")))

    def _show(self, load: int, shown: _Shown | None, notice: tuple[str, str] = ("", "")) -> None:
        if load == self._loads and self.is_attached:
            self.shown, self._notice = shown, notice
            self._verb = msg("sign", context="key") if self.stakes() else ""
            if shown:
                self._options = [*self._options]
                self._options[self.index] = shown.plan.title
            self.pane.scroll_rows(-self.pane.top)
            self.is_read, self._timer, self._hint = False, DisplayTimer(), ""
            self.redraw()

    def _rows(self, width: int) -> Sequence[Line]:
        if self.shown:
            return self.shown.page.rows(width)
        return paragraphs(self._notice[0], width, self._notice[1])

    def redraw(self) -> None:
        super().redraw()
        starts = self.shown.page.starts if self.shown else []
        if not self.is_read and starts and self.pane.top + self.pane.page > starts[0] + 1:
            self.is_read = True
            super().redraw()

    def keys(self) -> Line:
        keys = super().keys() + gap(2) if len(self._options) > 1 else ()
        if self.pane.length > self.pane.page:
            keys += line("space ", "bold accent") + line(msg("more"), "muted")
        return keys

    def decorate(self, frame: Frame, width: int) -> Frame:
        frame = super().decorate(frame, width)
        if self.shown and self.shown.plan.conflicts:  # only another option may be offered
            others = (row for n, row in enumerate(frame.below[1:]) if n != self.index)
            return frame._replace(below=tuple(others))
        return frame._replace(badge=totals(self.shown.plan.diff)) if self.shown else frame

    def action_file(self, step: int) -> None:
        if self.shown:
            self.action_move(self.shown.page.step(self.pane.top, step) - self.pane.top)

    def stakes(self) -> Stakes:
        return "yes" if self.shown and not self.shown.plan.conflicts else ""

    async def accept(self) -> None:
        if self.stakes():
            await super().accept()
