"""The dialog that shows more to agree to than the card did, and so guards Enter in the same way."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS, BUILT_IN, bindings
from oversight.ui.dialogs.base import Body, Dialog
from oversight.ui.dialogs.picker import Choice, choice_row
from oversight.ui.draw.frame import Frame
from oversight.ui.safety.field_input import Stakes
from oversight.ui.safety.keyboard import Press
from oversight.ui.safety.screen_state import NOT_ONE_PRESS
from oversight.ui.text.lines import BLANK, Line, line
from oversight.ui.widgets.canvas import Canvas

_CLOSED = msg("That reads as typing, so the dialog was closed and nothing was done.")


class Preview(Dialog[str]):
    """Its text must have been on screen, to its end, before one of the options can be taken."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "choose(1)", priority=True),
        Binding("up,k", "choose(-1)", priority=True),
        Binding("space", "read_on", priority=True),
        *bindings(BUILT_IN["halt"], BUILT_IN["halt_all"]),
    ]

    def __init__(self, title: str, text: Body, options: Sequence[str], verb: str) -> None:
        super().__init__(title, verb, None)
        self._text = text
        self._options = options
        self.index = 0
        self.is_read = False

    def body(self, width: int) -> Sequence[Line]:
        return self._text(width)

    def keys(self) -> Line:
        return line("↑ ↓ ", "bold accent") + line(msg("choose"), "muted")

    def decorate(self, frame: Frame, width: int) -> Frame:
        options = (
            choice_row(Choice(option, option), index, index == self.index, width)
            for index, option in enumerate(self._options)
        )
        hint = self.keys()
        if not self.is_read:
            hint = line(msg(" ↓ {0} shows more ", ACTIONS["read_on"].key), "chip warn")
        return frame._replace(below=(BLANK, *options), hint=hint)

    def stakes(self) -> Stakes:
        return "yes"

    def why_ignored(self, press: Press) -> str:
        return NOT_ONE_PRESS if press.pasted else ""

    def on_key(self, event: events.Key) -> None:
        """Only a key that this dialog has no use for gets here."""
        if event.key == "backspace" or (event.is_printable and not event.key.isdigit()):
            self._close_as_typing()

    def on_paste(self) -> None:
        self._close_as_typing()

    def _close_as_typing(self) -> None:
        if self.app.screen is self:
            self._board.safety.close_field(was_meant=False)
            self.app.pop_screen()
            self._board.say(_CLOSED, "warn")

    def action_read_on(self) -> None:
        if self.pane.length <= self.pane.page:
            self._close_as_typing()
        else:
            self.action_move(self.pane.page)

    def action_choose(self, step: int) -> None:
        self.index = max(0, min(self.index + step, len(self._options) - 1))
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("pick",):
            self.action_choose(int(event.target[1]) - self.index)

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
        return line(f"1–{len(self._options)} ", "bold accent") + line(msg("pick"), "muted")
