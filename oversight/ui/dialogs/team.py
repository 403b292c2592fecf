"""The dialogs that start a team: its form, and then what would be launched."""

import shlex
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.widgets import Input

from oversight.api.model import TeamPlan
from oversight.i18n.message import fill, msg
from oversight.i18n.translation import tr
from oversight.ui.dialogs.base import Dialog, key_label
from oversight.ui.dialogs.preview import Preview
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.safety.field_input import STRAY_TEXT
from oversight.ui.safety.keyboard import Press
from oversight.ui.state.team_form import Field, TeamForm
from oversight.ui.text.lines import (
    BLANK,
    Line,
    cells,
    clip,
    fit,
    gap,
    hanging_indent,
    join,
    line,
    paragraphs,
)
from oversight.ui.widgets.canvas import Canvas, place

_LABEL = 13  # cells, with the pointer
_HELP_ROWS = 3


class TeamDialog(Dialog[TeamPlan]):
    """One input, which lies over the row of whichever text is being typed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "move(1)", priority=True),
        Binding("shift+tab", "move(-1)", priority=True),
        Binding("right", "turn(1)", priority=True),
        Binding("left", "turn(-1)", priority=True),
    ]

    def __init__(self, form: TeamForm, problem: str = "") -> None:
        super().__init__(msg("Start a team"), msg("preview"), "")
        self._form, self._problem = form, problem
        self._index = 0
        self._checking: object = None

    def on_mount(self) -> None:
        self._focus(next(n for n, field in enumerate(self._form.fields()) if not field.options))

    @property
    def _current(self) -> Field:
        return self._form.fields()[self._index]

    def _keep(self) -> None:
        if not self._current.options:
            self._form.values[self._current.name] = self.input.value

    def _focus(self, index: int) -> None:
        self._index = max(0, min(index, len(self._form.fields()) - 1))
        field = self._current
        with self.prevent(Input.Changed):
            self.input.value = "" if field.options else self._form.value(field)
        self.input.placeholder, self.input.cursor_position = (
            tr(field.placeholder),
            len(self.input.value),
        )
        self.pane.reveal(self._index, max(1, self.pane.page or self._index + 1))
        self.redraw()

    def on_input_changed(self) -> None:
        """This may come after the Enter that followed the change, and must not undo that."""
        if not self._current.options and self.input.value != self._form.value(self._current):
            self._choose(self.input.value)

    def action_move(self, rows: int) -> None:
        self._in_turn(partial(self._move, rows))

    def action_turn(self, step: int) -> None:
        self._in_turn(partial(self._turn, step))

    def _in_turn(self, act: Callable[[], None]) -> None:
        """By way of the input's queue, which may still hold the last characters typed."""
        self.input.call_later(act)

    def _move(self, rows: int) -> None:
        self._keep()
        self._focus(self._index + rows)

    def _turn(self, step: int) -> None:
        field = self._current
        if values := [value for value, _ in field.options]:
            self._choose(values[(values.index(self._form.value(field)) + step) % len(values)])
        else:
            self.input.cursor_position += step

    def _choose(self, value: str) -> None:
        self._form.values[self._current.name] = value
        self._problem, self._checking = "", None
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("field",):
            self._move(int(event.target[1]) - self._index)
            if event.target[2:]:
                self._choose(event.target[2])

    def body(self, width: int) -> list[Line]:
        return [self._row(n, field, width) for n, field in enumerate(self._form.fields())]

    def _row(self, index: int, field: Field, width: int) -> Line:
        is_current, value = index == self._index, self._form.value(field)
        label = line("▶ " if is_current else "  ", "accent")
        label += line(field.label, "bold" if is_current else "muted")
        shown = gap() + (line(value) or line(field.placeholder, "italic muted"))
        if field.options:
            lit = "chip accent" if is_current else "bold raised"
            options = {
                each: line(
                    f" {tr(text)} ", lit if each == value else "muted", ("field", str(index), each)
                )
                for each, text in field.options
            }
            shown = join(options.values(), BLANK)
            if cells(shown) > width - _LABEL:
                shown = line("‹", "muted") + options[value] + line("›", "muted")
        target = ("field", str(index))
        row = fit(fit(label, _LABEL) + clip(shown, width - _LABEL), width)
        return tuple(span._replace(target=span.target or target) for span in row)

    def decorate(self, frame: Frame, width: int) -> Frame:
        if problem := self._problem or self._form.obstacle:
            rows = paragraphs(problem, width, "bad" if self._problem else "warn")
        else:
            rows = paragraphs(
                msg("Checking…") if self._checking else self._current.help, width, "muted"
            )
        rows += [BLANK] * (_HELP_ROWS - len(rows))
        keys = line("↑ ↓ ", "bold accent") + line(msg("field"), "muted")
        if self._current.options[1:]:
            keys += gap(2) + line("← → ", "bold accent") + line(msg("choose"), "muted")
        most = max(_HELP_ROWS, self.app.size.height // 3)
        return frame._replace(above=(), below=(BLANK, *rows[:most]), hint=keys)

    def place_entry(self, area: Region) -> None:
        row = self._index - self.pane.top
        region = Region(area.x + 3 + _LABEL, area.y + 1 + row, area.width - MARGINS - _LABEL - 1, 1)
        is_shown = not self._current.options and 0 <= row < self.pane.page
        # Out of sight rather than hidden, or it would lose the focus, and keys their order.
        place(self.input, region if is_shown else Region(0, self.app.size.height, 4, 1))

    async def entered(self, press: Press) -> None:
        if press.text and self._field.opener.is_typing:
            self._fail(STRAY_TEXT)
        else:
            await super().entered(press)

    async def accept(self) -> None:
        self._keep()
        form = self._form
        if form.obstacle:
            return
        work = self._checking = partial(self._board.desk.plan_team, form.workspace, form.words())
        self._problem = ""

        def done(found: TeamPlan | str) -> None:
            if self._checking is work and isinstance(found, str):
                self._fail(found)
            elif self._checking is work:
                self.app.call_later(self.finish, found)

        self._board.jobs.start(work, done, done)
        self.redraw()

    def _fail(self, why: str) -> None:
        self._problem, self._checking = why, None
        if self.is_attached:
            self.redraw()


class LaunchPreview(Preview):
    WIDTH = 100
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", priority=True),
        Binding("up,k", "move(-1)", priority=True),
        Binding("escape", "back", priority=True),
    ]

    def __init__(self, plan: TeamPlan, back: Callable[[], Awaitable[None]] | None) -> None:
        """`back` opens the form that it came from, if any."""
        title = fill(
            msg("Continue · {0}") if plan.continues else msg("Start a team · {0}"), plan.run
        )
        option = msg("Launch it. It goes on when you quit the dashboard.")
        super().__init__(title, partial(_described, plan), [option], msg("launch"))
        self._back = back

    def keys(self) -> Line:
        return BLANK

    def decorate(self, frame: Frame, width: int) -> Frame:
        frame = super().decorate(frame, width)
        keys = key_label("enter", self._verb, "enter") + gap(2) + key_label("esc", "back", "cancel")
        return frame._replace(corner=keys) if self._back else frame

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target == ("cancel",) and self._back:
            self.app.call_later(self._back)

    async def action_back(self) -> None:
        self.action_cancel()
        if self._back:
            await self._back()


def _described(plan: TeamPlan, width: int) -> list[Line]:
    rows = []
    for text in (part for each in plan.lines for part in tr(each).split("\n")):
        indent = len(text) - len(text.lstrip(" "))
        rows += hanging_indent(gap(min(indent, 8)), line(text[indent:]), width)
    for warning in plan.warnings:
        rows += hanging_indent(line("! ", "bold warn"), line(warning, "warn"), width)
    command = line(shlex.join(["oversight", "run", *plan.words]), "muted")
    return [*rows, BLANK, *hanging_indent(line("$ ", "muted"), command, width)]
