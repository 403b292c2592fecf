"""The dialogs in which one row of a list is picked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.dialogs.base import Dialog, T
from oversight.ui.safety.field_input import Stakes
from oversight.ui.text.lines import Line, fit, line, spread, styled
from oversight.ui.widgets.canvas import Canvas


class Choice(NamedTuple):
    value: str
    label: str
    key: str = ""
    why_not: str = ""
    aside: str = ""


def choice_row(choice: Choice, index: int, is_chosen: bool, width: int) -> Line:
    text = line("▶ " if is_chosen else "  ", "accent")
    text += line(choice.label, "muted" if choice.why_not else "bold" if is_chosen else "")
    text += line("  " + choice.why_not, "italic muted")
    right = line(choice.aside, "muted") + line(f"{choice.key} ", "bold accent")
    row = fit(spread(text, right, width), width)
    return styled(row, "raised" if is_chosen else "", ("pick", str(index)))


class ListDialog(Dialog[T]):
    """Its body is a list, of which one row is chosen with the arrows or by a click."""

    _index = 0

    def action_move(self, rows: int) -> None:
        self._index = max(0, min(self._index + rows, len(self.body(self.WIDTH)) - 1))
        self.pane.reveal(self._index, self.pane.page)
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("pick",):
            self._index = int(event.target[1])
            self.action_enter()


class Picker(ListDialog[str]):
    def __init__(
        self, title: str, choices: Sequence[Choice], verb: str, stakes: Callable[[str], Stakes]
    ) -> None:
        super().__init__(title, verb, msg("Type to search"))
        self._choices = choices
        self._stakes_of = stakes

    def _found(self) -> list[Choice]:
        words = self.input.value.casefold().split()
        return [
            choice
            for choice in self._choices
            if all(word in f"{tr(choice.label)} {choice.value}".casefold() for word in words)
        ]

    def body(self, width: int) -> list[Line]:
        rows = [choice_row(c, i, i == self._index, width) for i, c in enumerate(self._found())]
        return rows or [line(msg("Nothing matches."), "italic muted")]

    def on_input_changed(self) -> None:
        self._index = self.pane.top = 0
        self.redraw()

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
