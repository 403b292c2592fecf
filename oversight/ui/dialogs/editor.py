"""The dialog for a text that may have several lines: a message, or a command to edit."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import TextArea

from oversight.api.model import RoleView, RunView
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.dialogs.base import Body, Dialog, key_label
from oversight.ui.draw.frame import Frame
from oversight.ui.safety.field_input import Stakes
from oversight.ui.safety.keyboard import Press
from oversight.ui.text.lines import Line, gap, line, paragraphs, wrap
from oversight.ui.widgets.canvas import Canvas


class Editor(Dialog[str]):
    DEFAULT_CSS = """
    Editor TextArea {
        position: absolute; layer: controls; padding: 0 1; background: $surface;
        scrollbar-size-vertical: 1;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", priority=True)
    ]

    def __init__(self, title: str, subject: Body, verb: str, text: str, placeholder: str) -> None:
        super().__init__(title, verb, placeholder)
        self._subject = subject
        self.entry = self.area = TextArea(
            text, compact=True, highlight_cursor_line=False, placeholder=tr(placeholder)
        )
        self.area.cursor_blink = False

    def on_mount(self) -> None:
        self.area.move_cursor(self.area.document.end)
        self.watch(self.area, "virtual_size", self.redraw, init=False)

    def stakes(self) -> Stakes:
        return "yes"

    def body(self, width: int) -> list[Line]:
        return [*self._subject(width)]

    def decorate(self, frame: Frame, width: int) -> Frame:
        key = line("ctrl+j", "bold accent") + line(msg(" new line"), "muted")
        return frame._replace(hint=key) if width >= 60 else frame

    def entry_rows(self) -> int:
        return max(2, min(self.area.wrapped_document.height, self.app.size.height // 3))

    def action_new_line(self) -> None:
        # By way of its queue, which may still hold the last characters typed.
        self.area.call_later(self.area.insert, "\n")

    def action_move(self, rows: int) -> None:
        if abs(rows) > 1 or not self.is_read:
            super().action_move(rows)
        else:
            area = self.area
            area.call_later(area.action_cursor_down if rows > 0 else area.action_cursor_up)

    async def entered(self, press: Press) -> None:
        if self.area.text.strip():
            await super().entered(press)

    async def accept(self) -> None:
        await self.finish(self.area.text)


class RoleMessage(Editor):
    """A message to one role of a team."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "address(1)", priority=True),
        Binding("shift+tab", "address(-1)", priority=True),
    ]

    def __init__(self, title: str, run: RunView, to: RoleView, text: str) -> None:
        super().__init__(title, self._about, "send", text, msg("Your words to the agent"))
        self._roles, self.to = run.roles, to

    def _about(self, width: int) -> list[Line]:
        row = line(msg("To "), "muted") + line(self.to.name, "bold accent")
        row += gap(2) + key_label("tab", msg("another role"), "address")
        when = msg("It will be heard {0}.", self.to.hears)
        return wrap(row, width) + paragraphs(when, width, "muted")

    def action_address(self, step: int) -> None:
        self.to = self._roles[(self._roles.index(self.to) + step) % len(self._roles)]
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target == ("address",):
            self.action_address(1)
