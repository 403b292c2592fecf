"""A pane's border, which carries its title, its hints and its scroll position."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from textual.geometry import Size

from oversight.ui.text.lines import BLANK, Line, cells, clip, fit, gap, line

MARGINS = 4  # a border and a space on each side


class Frame(NamedTuple):
    title: Line
    badge: Line = BLANK  # top right
    hint: Line = BLANK  # bottom left
    corner: Line = BLANK  # bottom right
    colour: str = ""  # of the border, when it has something to say
    above: tuple[Line, ...] = ()  # rows that stay put while the body scrolls
    below: tuple[Line, ...] = ()


def framed(frame: Frame, body: Sequence[Line], top: int, size: Size, *, active: bool) -> list[Line]:
    colour = "accent" if active else frame.colour or "border"
    page = max(0, size.height - 2 - len(frame.above) - len(frame.below))
    shown = [*body[top : top + page]]
    shown += [BLANK] * (page - len(shown))
    thumb = _thumb(top, page, len(body))
    return [
        _edge("╭╮", frame.title, frame.badge, size.width, colour),
        *(_row(row, size.width, colour, False) for row in frame.above),
        *(_row(row, size.width, colour, y in thumb) for y, row in enumerate(shown)),
        *(_row(row, size.width, colour, False) for row in frame.below),
        _edge("╰╯", frame.hint, frame.corner, size.width, colour),
    ]


def _thumb(top: int, page: int, length: int) -> range:
    if length <= page:
        return range(0)
    size = max(1, page * page // length)
    start = (page - size) * top // (length - page)
    return range(start, start + size)


@lru_cache(maxsize=512)
def _row(text: Line, width: int, colour: str, thumb: bool) -> Line:
    right = line(" ┃", "muted") if thumb else line(" │", colour)
    return line("│ ", colour) + fit(text, width - MARGINS) + right


@lru_cache(maxsize=64)
def _edge(corners: str, left: Line, right: Line, width: int, colour: str) -> Line:
    room = width - 4
    right = _padded(right, max(room // 2, room - cells(left) - 2))
    left = _padded(left, room - cells(right))
    rule = line("─" * (room - cells(left) - cells(right)), colour)
    return line(corners[0] + "─", colour) + left + rule + right + line("─" + corners[1], colour)


def _padded(text: Line, width: int) -> Line:
    return gap() + clip(text, width - 2) + gap() if text and width > 2 else BLANK
