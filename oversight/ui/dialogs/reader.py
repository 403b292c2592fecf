"""The dialog that shows a page to read."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from oversight.ui.actions import BUILT_IN, bindings
from oversight.ui.dialogs.base import Body, Dialog
from oversight.ui.text.lines import Line


class Reader(Dialog[None]):
    """A page of text. Nothing is typed here, so the keys that halt still work."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark", "cancel", priority=True),
        Binding("j", "move(1)", priority=True),
        Binding("k", "move(-1)", priority=True),
        Binding("space", "move(10)", priority=True),
        Binding("home", "move(-100000)", priority=True),
        Binding("end", "move(100000)", priority=True),
        *bindings(BUILT_IN["halt"], BUILT_IN["halt_all"]),
    ]
    WIDTH = 116

    def __init__(self, title: str, page: Body) -> None:
        super().__init__(title, "", None)
        self._page = page

    def body(self, width: int) -> Sequence[Line]:
        return self._page(width)

    async def accept(self) -> None:
        await self.finish(None)
