"""The dialogs: a note, the passphrase, a list to pick from, and a page to read."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.widgets import Input

from oversight.ui.actions import bindings
from oversight.ui.background import Jobs
from oversight.ui.board import Board
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.safety.display_timer import DisplayTimer
from oversight.ui.safety.field_input import CONFIRM_KEY, Stakes
from oversight.ui.safety.keyboard import Press
from oversight.ui.safety.screen_state import NOT_ONE_PRESS, TOO_SOON
from oversight.ui.text.lines import BLANK, Line, fit, gap, line, paragraphs, spread, styled
from oversight.ui.text.translation import tr_line, tr_text
from oversight.ui.widgets.canvas import Canvas, Pane, place

T = TypeVar("T")
Body = Callable[[int], list[Line]]  # from a width in cells
_WAITING = "One moment… Any key stops that."
_DROPPED = "Another key followed at once, so nothing was done."
_UNREAD = "Read it to its end first: ↓ shows more."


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
        self.input = Input(
            placeholder=tr_text(placeholder or ""), compact=True, select_on_focus=False
        )
        self.input.cursor_blink = False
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

    def compose(self) -> ComposeResult:
        yield self.pane
        if self._has_input:
            yield self.input

    def on_mount(self) -> None:
        if self._has_input:
            self.set_focus(self.input)
        self.redraw()

    def redraw(self) -> None:
        screen = self.app.size
        width = min(self.WIDTH, screen.width - 2)
        body = self.body(width - MARGINS)
        above = (BLANK, BLANK) if self._has_input else ()
        keys = _key("esc", "cancel" if self._verb else "close", "cancel")
        if self._verb:
            keys = _key("enter", self._verb, "enter") + gap(2) + keys
        frame = Frame(tr_line(self._heading, "bold"), corner=keys, above=above)
        frame = self.decorate(frame, width - MARGINS)
        if self._hint:
            hint = paragraphs(tr_text(self._hint), width - MARGINS, "warn")
            frame = frame._replace(below=(*frame.below, BLANK, *hint))
        rows = len(body) + len(frame.below) + len(frame.above) - len(above)
        top = 1 if rows > screen.height - 8 else min(4, screen.height // 6)
        height = min(rows + len(above) + 2, screen.height - 2 * top)
        area = Region((screen.width - width) // 2, top, width, max(height, 3))
        self.pane.place(area)
        self.pane.show(frame, body, self._board.colours)
        place(self.input, Region(area.x + 2, area.y + 1, width - MARGINS, 1))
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
        (self.input if self._has_input else self).call_later(self.app.call_later, entered)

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


def _key(key: str, label: str, target: str) -> Line:
    return styled(line(key, "bold accent") + tr_line(f" {label}", "muted"), target=(target,))


class Note(Dialog[str]):
    """Shows what is being decided, and takes a note to go with it."""

    def __init__(self, title: str, subject: Body, verb: str, stakes: Stakes) -> None:
        super().__init__(title, verb, "A note for the agents (optional)")
        self._subject = subject
        self._stakes = stakes

    def stakes(self) -> Stakes:
        return self._stakes

    def body(self, width: int) -> list[Line]:
        return self._subject(width)

    async def accept(self) -> None:
        await self.finish(self.input.value.strip())


class Reason(Note):
    """A note that cannot be left empty."""

    def on_mount(self) -> None:
        self.input.placeholder = tr_text("Your reason, which is signed with the decision")

    async def entered(self, press: Press) -> None:
        if self.input.value.strip():
            await super().entered(press)
        elif self._field.presses == [press]:
            # Nothing has been typed yet, so the text begins after this Enter.
            self._field.presses.clear()


class Passphrase(Dialog[bool]):
    """Stays open until the key unlocks, so a second try is never typed at the board.

    Its result says whether the decision that asked for the key still stands.
    """

    def __init__(self, doing: str, unlock: Callable[[str], None], jobs: Jobs) -> None:
        super().__init__("Your key is locked", "unlock", "Passphrase")
        self.input.password = True
        self._doing = doing
        self._unlock = unlock
        self._jobs = jobs
        self._status = ("The key stays in this dashboard's memory until you quit.", "muted")

    def body(self, width: int) -> list[Line]:
        text, style = self._status
        lead = paragraphs(tr_text(f"{self._doing} needs it."), width)
        return lead + paragraphs(tr_text(text), width, style)

    async def accept(self) -> None:
        passphrase, self.input.value = self.input.value, ""
        self._show("Checking…", "muted")
        self._jobs.start(
            lambda: self._unlock(passphrase),
            lambda _: self.app.call_later(self.finish, not self._field.was_left),
            lambda why: self._show(why, "bad"),
        )

    def _show(self, text: str, style: str) -> None:
        self._status = (text, style)
        if self.is_attached:
            self.redraw()


class Choice(NamedTuple):
    value: str
    label: str
    key: str = ""
    why_not: str = ""
    aside: str = ""


def choice_row(choice: Choice, index: int, is_chosen: bool, width: int) -> Line:
    text = line("▶ " if is_chosen else "  ", "accent")
    text += line(choice.label, "muted" if choice.why_not else "bold" if is_chosen else "")
    text += tr_line(f"  {choice.why_not}", "italic muted")
    right = line(choice.aside, "muted") + line(f"{choice.key} ", "bold accent")
    row = fit(spread(text, right, width), width)
    return styled(row, "raised" if is_chosen else "", ("pick", str(index)))


class Picker(Dialog[str]):
    def __init__(
        self, title: str, choices: Sequence[Choice], verb: str, stakes: Callable[[str], Stakes]
    ) -> None:
        super().__init__(title, verb, "Type to search")
        self._choices = choices
        self._stakes_of = stakes
        self._index = 0

    def _found(self) -> list[Choice]:
        words = self.input.value.casefold().split()
        return [
            choice
            for choice in self._choices
            if all(word in f"{choice.label} {choice.value}".casefold() for word in words)
        ]

    def body(self, width: int) -> list[Line]:
        rows = [choice_row(c, i, i == self._index, width) for i, c in enumerate(self._found())]
        return rows or [tr_line("Nothing matches.", "italic muted")]

    def on_input_changed(self) -> None:
        self._index = self.pane.top = 0
        self.redraw()

    def action_move(self, rows: int) -> None:
        self._index = max(0, min(self._index + rows, len(self._found()) - 1))
        self.pane.reveal(self._index, self.pane.page)
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("pick",):
            self._index = int(event.target[1])
            self.action_enter()

    def _chosen(self) -> str:
        found = self._found()
        return found[min(self._index, len(found) - 1)].value if found else ""

    def stakes(self) -> Stakes:
        return self._stakes_of(chosen) if (chosen := self._chosen()) else ""

    def is_spelled_out(self) -> bool:
        return self.input.value.casefold() == self._chosen().casefold().replace("_", " ")

    async def accept(self) -> None:
        if chosen := self._chosen():
            await self.finish(chosen)


class Reader(Dialog[None]):
    """A page of text. Nothing is typed here, so the keys that halt still work."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark", "cancel", priority=True),
        Binding("j", "move(1)", priority=True),
        Binding("k", "move(-1)", priority=True),
        Binding("space", "move(10)", priority=True),
        Binding("home", "move(-100000)", priority=True),
        Binding("end", "move(100000)", priority=True),
        *bindings("halt", "halt_all"),
    ]
    WIDTH = 116

    def __init__(self, title: str, page: Body) -> None:
        super().__init__(title, "", None)
        self._page = page

    def body(self, width: int) -> list[Line]:
        return self._page(width)

    async def accept(self) -> None:
        await self.finish(None)
