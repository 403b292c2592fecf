"""The widgets that put lines on screen, repainting only the rows that changed."""

from collections.abc import Sequence
from functools import lru_cache

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from oversight.ui.draw.frame import Frame, framed
from oversight.ui.ink import BLANK, Line, Target, cells, fit
from oversight.ui.themes import Colours, rich_style


def place(widget: Widget, region: Region | None) -> None:
    """Put an absolutely positioned widget somewhere, or hide it."""
    widget.display = region is not None
    if region is not None:
        widget.styles.offset = (region.x, region.y)
        widget.styles.width = region.width
        widget.styles.height = region.height


@lru_cache(maxsize=512)
def _strip(text: Line, width: int, colours: Colours) -> Strip:
    return Strip([Segment(s.text, rich_style(colours, s.style)) for s in fit(text, width)], width)


class Canvas(Widget):
    """Rows of text, any part of which may be a click's target."""

    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, canvas: "Canvas", target: Target) -> None:
            super().__init__()
            self.canvas = canvas
            self.target = target

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.set_reactive(Widget.auto_links, False)
        self.area: Region | None = Region()
        self.rows: Sequence[Line] = ()
        self._colours: Colours | None = None

    def place(self, area: Region | None) -> None:
        if area != self.area:
            self.area = area
            place(self, area)

    def paint(self, rows: Sequence[Line], colours: Colours) -> None:
        before, self.rows = self.rows, rows
        if colours != self._colours or len(rows) != len(before):
            self._colours = colours
            self.refresh()
        elif changed := [y for y, row in enumerate(rows) if row != before[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        if self._colours is None:
            return Strip.blank(self.size.width, self.rich_style)
        return _strip(self.rows[y] if y < len(self.rows) else BLANK, self.size.width, self._colours)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        target: Target = ()
        for span in self.rows[event.y] if 0 <= event.y < len(self.rows) else BLANK:
            x -= cells((span,))
            if x < 0:
                target = span.target
                break
        self.post_message(self.Clicked(self, target))


class Pane(Canvas):
    """A canvas with a border, whose body scrolls."""

    class Scrolled(Message):
        """The wheel moved a pane's body, which wants drawing again."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.top = 0
        self.page = 1  # how many rows of the body show
        self.active = False

    def scroll_rows(self, rows: int) -> None:
        self.top = max(0, self.top + rows)

    def reveal(self, row: int, page: int) -> None:
        self.top = max(min(self.top, row), row - page + 1)

    def show(self, frame: Frame, body: Sequence[Line], colours: Colours) -> None:
        if self.area is None:
            return
        self.page = max(0, self.area.height - 2 - len(frame.above) - len(frame.below))
        self.top = max(0, min(self.top, len(body) - self.page))
        self.paint(framed(frame, body, self.top, self.area.size, active=self.active), colours)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(2)
        self.post_message(self.Scrolled())

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-2)
        self.post_message(self.Scrolled())
