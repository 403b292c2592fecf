"""The dialog in which a held call is granted: as which class, and for how long."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from oversight.api.boss import Intent
from oversight.api.model import RequestView
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg
from oversight.ui.dialogs.preview import Preview
from oversight.ui.draw import grants
from oversight.ui.draw.names import name_of
from oversight.ui.text.lines import Line, gap, line
from oversight.ui.widgets.canvas import Canvas

_ALWAYS = msg("Always, in this project")


class GrantPreview(Preview):
    """It starts on the least: the narrowest class, for the shortest time."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,tab", "widen(1)", priority=True),
        Binding("left,shift+tab", "widen(-1)", priority=True),
    ]

    def __init__(self, request: RequestView, seconds: float) -> None:
        self._request = request
        self._chosen = 0
        self._spans = {
            msg("For {0}", show_span(seconds)): seconds,
            msg("For as long as this run lasts"): None,
            _ALWAYS: None,
        }
        title = msg("Grant · {0}", name_of(request.run, request.workspace))
        super().__init__(title, self._terms, [*self._spans], "grant")

    def _terms(self, width: int) -> list[Line]:
        is_always = self._options[self.index] == _ALWAYS
        return grants.preview(self._request, self._chosen, is_always, width)

    def keys(self) -> Line:
        widen = line("← → ", "bold accent") + line(msg("class", context="grant"), "muted")
        return super().keys() + gap(2) + widen if self._request.classes[1:] else super().keys()

    def action_widen(self, step: int) -> None:
        self._chosen = max(0, min(self._chosen + step, len(self._request.classes) - 1))
        self.redraw()

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        if event.target[:1] == ("class",):
            self.action_widen(int(event.target[1]) - self._chosen)

    def intent(self, span: str) -> Intent:
        covers = self._request.classes[self._chosen]
        return Intent.grant(self._request, self._spans[span], "", covers, always=span == _ALWAYS)
