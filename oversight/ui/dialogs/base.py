"""What all dialogs share: their frame, their keys, and the checks on Enter."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
from oversight.ui.board import Board
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.safety.display_timer import DisplayTimer
from oversight.ui.safety.field_input import CONFIRM_KEY, Stakes
from oversight.ui.safety.keyboard import Press
from oversight.ui.safety.screen_state import NOT_ONE_PRESS, TOO_SOON
from oversight.ui.text.lines import BLANK, NARROW_BELOW, Line, gap, line, paragraphs, styled
from oversight.ui.widgets.canvas import Canvas, Pane, place

T = TypeVar("T")
Body = Callable[[int], Sequence[Line]]  # from a width in cells
_WAITING = msg("One moment… Any key stops that.")
_DROPPED = msg("Another key followed at once, so nothing was done.")
_UNREAD = msg("Read it to its end first: ↓ shows more.")


class Dialog(ModalScreen[T], inherit_bindings=False):
    """A pane over the board, with one line of input unless `placeholder` is None."""

    DEFAULT_CSS = """
    Dialog { background: $background 70%; layers: base controls; overflow: hidden; }
    Dialog Input { position: absolute; layer: controls; padding: 0 1; background: $surface; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "cancel", priority=True),
        Binding(f"enter,{CONFIRM_KEY}", "enter", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("pagedown", "move(10)", priority=True),
        Binding("pageup", "move(-10)", priority=True),
    ]
    WIDTH: ClassVar[int] = 76

    def __init__(self, title: str, verb: str, placeholder: str | None) -> None:
        super().__init__()
        self.pane = Pane("dialog")
        self.pane.active = True
        self.input = Input(placeholder=tr(placeholder or ""), compact=True, select_on_focus=False)
        self.input.cursor_blink = False
        self.entry: Widget = self.input  # what is typed into
        self.is_new = False  # it shows something that the board had not, or not for long enough
        self.is_read = True  # until False is set, its text need not be scrolled to the end
        self._timer = DisplayTimer()
        self._hint = ""
        self._heading = title
        self._verb = verb
        self._has_input = placeholder is not None
        self._then: Callable[[T], Awaitable[None]] | None = None

    async def open(self, board: Board, then: Callable[[T], Awaitable[None]] | None = None) -> None:
        """Returns once the dialog takes keys, so that what is typed next cannot miss it."""
        self._board, self._then = board, then
        self._field = board.safety.open_field()
        await board.app.push_screen(self)

    async def finish(self, result: T) -> None:
        if self.app.screen is self:
            self.action_cancel()
            if self._then:
                await self._then(result)

    def body(self, width: int) -> Sequence[Line]:
        raise NotImplementedError

    async def accept(self) -> None:
        raise NotImplementedError

    def stakes(self) -> Stakes:
        return ""

    def is_spelled_out(self) -> bool:
        return False

    def decorate(self, frame: Frame, width: int) -> Frame:
        """The frame, with whatever stays put around the body."""
        return frame

    def entry_rows(self) -> int:
        return 1

    def place_entry(self, area: Region) -> None:
        place(self.entry, Region(area.x + 2, area.y + 1, area.width - MARGINS, self.entry_rows()))

    def compose(self) -> ComposeResult:
        yield self.pane
        if self._has_input:
            yield self.entry

    def on_mount(self) -> None:
        if self._has_input:
            self.set_focus(self.entry)
        self.redraw()

    def redraw(self) -> None:
        screen = self.app.size
        width = min(self.WIDTH, screen.width - (0 if screen.width < NARROW_BELOW else 2))
        body = self.body(width - MARGINS)
        above = (BLANK,) * (self.entry_rows() + 1) if self._has_input else ()
        keys = key_label("esc", "cancel" if self._verb else "close", "cancel")
        if self._verb:
            keys = key_label("enter", self._verb, "enter") + gap(2) + keys
        frame = Frame(line(self._heading, "bold"), corner=keys, above=above)
        frame = self.decorate(frame, width - MARGINS)
        if self._hint:
            hint = paragraphs(self._hint, width - MARGINS, "warn")
            frame = frame._replace(below=(*frame.below, BLANK, *hint))
        rows = len(body) + len(frame.below) + len(frame.above) - len(above)
        top = 1 if rows + 2 > screen.height - 8 else min(4, screen.height // 6)
        height = min(rows + len(above) + 2, screen.height - 2 * top)
        area = Region((screen.width - width) // 2, top, width, max(height, 3))
        self.pane.place(area)
        self.pane.show(frame, body, self._board.colours)
        self.place_entry(area)
        pane = self.pane
        if not self.is_read and pane.page > 0 and pane.top + pane.page >= pane.length:
            self.is_read, self._hint = True, ""
            self.redraw()
        elif self.is_read and self._timer.subject is None:
            self._timer.track(self._heading)
            self.call_after_refresh(self._painted)

    def _painted(self) -> None:
        self._timer.painted(self._heading, self._board.safety.clock())

    def _say(self, hint: str) -> None:
        self._hint = hint
        if self.is_attached:
            self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    on_pane_scrolled = on_resize

    def action_cancel(self) -> None:
        if self.app.screen is self:
            self._board.safety.close_field()
            self.app.pop_screen()

    async def action_do(self, name: str) -> None:
        """For a dialog in which nothing is typed, so that it can bind the keys that halt."""
        self.action_cancel()
        await self._board.action_do(name)

    def action_move(self, rows: int) -> None:
        self.pane.scroll_rows(rows if self.is_read else min(rows, self.pane.page))
        self.redraw()

    def action_enter(self) -> None:
        entered = partial(self.entered, self._board.safety.keyboard.press)
        # By way of the input's queue, which may still hold the last characters typed.
        (self.entry if self._has_input else self).call_later(self.app.call_later, entered)

    async def entered(self, press: Press) -> None:
        if self.app.screen is not self:
            return
        if not self.stakes():
            # An Enter still held from the dialog before must not run through this one.
            if not press.repeated:
                await self.accept()
        elif why := self._too_soon(press) or self.why_ignored(press):
            self._say(why)
        else:
            self._say(_WAITING)
            await self._board.safety.debouncer.then(
                press, self.accept, partial(self._say, _DROPPED)
            )

    def _too_soon(self, press: Press) -> str:
        if not self.is_read:
            return _UNREAD
        if (self.is_new or self.stakes() == "yes") and press.at < self._timer.ready_at:
            return TOO_SOON
        return NOT_ONE_PRESS if press.repeated else ""

    def why_ignored(self, press: Press) -> str:
        is_yes = self.stakes() == "yes"
        return self._field.why_ignored(press, is_yes=is_yes, is_spelled_out=self.is_spelled_out())

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        event.stop()
        match event.target:
            case ("cancel",):
                self.action_cancel()
            case ("enter",):
                self.action_enter()


def key_label(key: str, label: str, target: str) -> Line:
    return styled(line(key, "bold accent") + line(" " + term(label), "muted"), target=(target,))
