"""The dialog that shows more to agree to than the card did, and so guards Enter in the same way."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from oversight.ui.actions import ACTIONS, bindings
from oversight.ui.arming import Arming
from oversight.ui.canvas import Canvas
from oversight.ui.dialogs import Body, Choice, Dialog, choice_row
from oversight.ui.draw.frame import Frame
from oversight.ui.ink import BLANK, Line, line
from oversight.ui.sight import TOO_SOON
from oversight.ui.words import said


class Preview(Dialog[str]):
    """Its text must have been on screen, to its end, before one of the options can be taken."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "choose(1)", priority=True),
        Binding("up,k", "choose(-1)", priority=True),
        Binding("space", "read_on", priority=True),
        *bindings("halt", "halt_all"),
    ]

    def __init__(self, title: str, text: Body, options: Sequence[str], verb: str) -> None:
        super().__init__(title, verb, None)
        self._text = text
        self._options = options
        self.index = 0
        self._arming = Arming()
        self._is_read = False
        self._complaint = ""

    def body(self, width: int) -> list[Line]:
        return self._text(width)

    def keys(self) -> Line:
        return line("↑ ↓ ", "bold accent") + said("choose", "muted")

    def dressed(self, frame: Frame, width: int) -> Frame:
        options = (
            choice_row(Choice(option, option), index, index == self.index, width)
            for index, option in enumerate(self._options)
        )
        hint = self.keys()
        if not self._is_read:
            hint = said(f" ↓ {ACTIONS['read_on'].key} shows more ", "chip warn")
        elif self._complaint:
            hint = said(self._complaint, "warn")
        return frame._replace(below=(BLANK, *options), hint=hint)

    def redraw(self) -> None:
        super().redraw()
        pane = self.pane
        if not self._is_read and pane.page > 0 and pane.top + pane.page >= pane.length:
            self._is_read = True
            super().redraw()
            self._arming.aim(self._heading)
            self.call_after_refresh(self._painted)

    def _painted(self) -> None:
        self._arming.painted(self._heading, self._board.safety.clock())

    def action_read_on(self) -> None:
        self.action_move(self.pane.page)

    def action_move(self, rows: int) -> None:
        super().action_move(min(rows, self.pane.page))  # no row may be skipped

    def action_choose(self, step: int) -> None:
        self.index = max(0, min(self.index + step, len(self._options) - 1))
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("pick",):
            self.action_choose(int(event.target[1]) - self.index)

    def action_enter(self) -> None:
        press = self._board.safety.keyboard.press
        if press.at < self._arming.armed_at or press.repeated:
            self._complaint = TOO_SOON
            self.redraw()
        else:
            super().action_enter()

    async def accept(self) -> None:
        await self.finish(self._options[self.index])


class NumberedPreview(Preview):
    """Its options begin with their numbers, and the key of a number takes that one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(str(number), f"take({number})", priority=True) for number in range(1, 10)
    ]

    def action_take(self, number: int) -> None:
        if number <= len(self._options):
            self.action_choose(number - 1 - self.index)
            self.action_enter()

    def keys(self) -> Line:
        return line(f"1–{len(self._options)} ", "bold accent") + said("pick", "muted")
