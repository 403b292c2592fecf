"""The widgets that put lines on screen, repainting only the rows that changed."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from oversight.ui.draw.frame import Frame, framed
from oversight.ui.text.lines import BLANK, Line, Target, cells, fit
from oversight.ui.theme.colours import Colours, rich_style


def place(widget: Widget, region: Region | None) -> None:
    """Put an absolutely positioned widget somewhere, or hide it."""
    widget.display = region is not None
    if region is not None:
        widget.styles.offset = (region.x, region.y)
        widget.styles.width = region.width
        widget.styles.height = region.height


if TYPE_CHECKING:
    _Mixin = Widget
else:
    _Mixin = object  # Textual takes a widget's styles from the first of its bases that is one


class CachedLines(_Mixin):
    """Keeps a widget's rows until it is refreshed: Textual asks for them at every update."""

    _cached: tuple[Region, list[Strip]] | None = None

    def refresh(self, *regions: Region, **options: bool) -> Self:
        self._cached = None
        return super().refresh(*regions, **options)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._cached is None or self._cached[0] != crop:
            self._cached = crop, super().render_lines(crop)
        return self._cached[1]


class _Row(Strip):
    """Textual's own caches itself when left whole, a cycle that only a long collection frees."""

    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        within = [cut for cut in cuts if cut <= self.cell_length]
        return [self] if within == [self.cell_length] else super().divide(within)

    def crop_extend(self, start: int, end: int, style: Style | None) -> Strip:
        is_whole = (start, end) == (0, self.cell_length)
        return self if is_whole else super().crop_extend(start, end, style)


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
        self._strips: list[Strip] = []
        self._painted_as: tuple[Size, Colours] | None = None

    def place(self, area: Region | None) -> None:
        if area != self.area:
            self.area = area
            place(self, area)

    def paint(self, rows: Sequence[Line], colours: Colours) -> None:
        if self.area is None:
            return
        width, height = self.area.size
        before, self.rows = self.rows, [*rows[:height], *[BLANK] * (height - len(rows))]
        if self._painted_as != (self.area.size, colours):
            self._painted_as = (self.area.size, colours)
            self._strips = self._strips_of(self.rows, width, colours)
            self.refresh()
        elif changed := [y for y, row in enumerate(self.rows) if row != before[y]]:
            strips = self._strips_of([self.rows[y] for y in changed], width, colours)
            for y, strip in zip(changed, strips, strict=True):
                self._strips[y] = strip
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def _strips_of(self, rows: Sequence[Line], width: int, colours: Colours) -> list[Strip]:
        """Filters go on the bare segments, since each strip brings seven caches with it."""
        drawn = [
            [Segment(s.text, rich_style(colours, s.style)) for s in fit(r, width)] for r in rows
        ]
        background = Color.parse(colours.background)
        for line_filter in self.get_line_filters():  # NO_COLOR is one
            drawn = [line_filter.apply(segments, background) for segments in drawn]
        return [_Row(segments) for segments in drawn]

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted_as and crop == (0, 0, *self._painted_as[0]):
            return self._strips
        strips = self._strips[crop.y : crop.bottom]
        strips += [Strip.blank(crop.right)] * (crop.height - len(strips))
        return [strip.crop_extend(crop.x, crop.right, None) for strip in strips]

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
        self.length = 0  # how many it has
        self.active = False
        self._shown: object = None

    def scroll_rows(self, rows: int) -> None:
        self.top = max(0, self.top + rows)

    def reveal(self, row: int, page: int) -> None:
        self.top = max(min(self.top, row), row - page + 1)

    def show(self, frame: Frame, body: Sequence[Line], colours: Colours) -> None:
        if self.area is None:
            return
        self.page = max(0, self.area.height - 2 - len(frame.above) - len(frame.below))
        self.length = len(body)
        self.top = max(0, min(self.top, self.length - self.page))
        shown = (frame, body, self.top, self.area, self.active, colours)
        if shown != self._shown:
            self._shown = shown
            self.paint(framed(frame, body, self.top, self.area.size, active=self.active), colours)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(2)
        self.post_message(self.Scrolled())

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-2)
        self.post_message(self.Scrolled())
