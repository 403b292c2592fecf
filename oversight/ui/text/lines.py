"""Styled lines of text, measured in terminal cells.

Everything on screen is a `Line`, and `line` passes all text through `visible`. Nothing is parsed
as markup, so what an agent wrote can only ever be read.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from oversight.i18n.terminal import GLYPHS, escaped
from oversight.i18n.text import visible
from oversight.i18n.translation import tr

Target = tuple[str, ...]  # what a click does: an action's name, then its arguments


class Span(NamedTuple):
    text: str
    style: str = ""  # words that `theme.colours.rich_style` knows, such as "bold warn"
    target: Target = ()


Line = tuple[Span, ...]
BLANK: Line = ()
NARROW_BELOW = 56  # cells, as on a phone, where what matters least is left out

_DOT: Line = (Span(" · ", "border"),)
_WORDS = re.compile(r"[^ ]+ *| +")


_is_ascii = False


def set_ascii_only(is_ascii: bool) -> None:
    """From now on, spell out every other character but our own glyphs, which get stand-ins."""
    global _is_ascii
    _is_ascii = is_ascii
    _line.cache_clear()


def escape_if_ascii(text: str) -> str:
    """For what is being approved, in which an arrow must never be drawn as a shell's >."""
    return escaped(text) if _is_ascii else text


def line(text: str, style: str = "", target: Target = ()) -> Line:
    """A line of one style. Add lines together to make longer ones."""
    return _line(text if type(text) is str else tr(text), style, target)


@lru_cache(maxsize=1024)
def _line(text: str, style: str, target: Target) -> Line:
    text = visible(text)
    if _is_ascii and not text.isascii():
        text = "".join(each if each in GLYPHS else escaped(each) for each in text)
    return (Span(text, style, target),) if text else BLANK


@lru_cache(maxsize=256)
def gap(cells: int = 1) -> Line:
    return (Span(" " * cells),) if cells > 0 else BLANK


def cells(text: Line) -> int:
    return sum([_cells(span.text) for span in text])


@lru_cache(maxsize=1024)
def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def plain(text: Line) -> str:
    return "".join(span.text for span in text)


def styled(text: Line, style: str = "", target: Target = ()) -> Line:
    """Lay a style, or a click's target, over a whole line."""
    return tuple(Span(s.text, f"{s.style} {style}", target or s.target) for s in text)


def join(parts: Iterable[Line], separator: Line = _DOT) -> Line:
    """The parts that are not blank, with a separator between them."""
    joined = BLANK
    for part in parts:
        if part:
            joined += separator + part if joined else part
    return joined


def clip(text: Line, width: int) -> Line:
    """At most `width` cells, ending in an ellipsis if anything was cut."""
    if cells(text) <= width:
        return text
    if width <= 0:
        return BLANK
    kept = []
    room = width - 1
    for span in text:
        if _cells(span.text) > room:
            kept.append(span._replace(text=_start(span.text, room) + "…"))
            break
        kept.append(span)
        room -= _cells(span.text)
    return tuple(kept)


def _start(text: str, width: int) -> str:
    for index, character in enumerate(text):
        width -= _cells(character)
        if width < 0:
            return text[:index]
    return text


def fit(text: Line, width: int, *, right: bool = False) -> Line:
    """Exactly `width` cells."""
    text = clip(text, width)
    padding = gap(width - cells(text))
    return padding + text if right else text + padding


def spread(left: Line, right: Line, width: int) -> Line:
    """One line with `right` flush right. The left side gives way."""
    right = clip(right, width)
    return fit(clip(left, width - cells(right) - 1), width - cells(right)) + right


def first_fitting(choices: Sequence[Line], width: int) -> Line:
    """The first choice that fits, or else the last one, clipped."""
    return next((c for c in choices if cells(c) <= width), None) or clip(choices[-1], width)


def wrap(text: Line, width: int) -> list[Line]:
    """Break a line between words where possible. No character is dropped, not even a space."""
    width = max(width, 2)
    if cells(text) <= width:
        return [text]
    rows: list[list[Span]] = [[]]
    used = 0
    for span in text:
        for word in _WORDS.findall(span.text):
            # A word longer than a row starts where it is; Chinese has no spaces to break at.
            for piece in [word] if _cells(word) <= width else word:
                size = _cells(piece)
                if used + size > width:
                    rows.append([])
                    used = 0
                row = rows[-1]
                if row and row[-1][1:] == span[1:]:
                    piece = row.pop().text + piece
                row.append(Span(piece, span.style, span.target))
                used += size
    return [tuple(row) for row in rows]


def hanging_indent(lead: Line, text: Line, width: int) -> list[Line]:
    """Wrap `text` beside `lead`, with later rows indented to match."""
    indent = cells(lead)
    first, *rest = wrap(text, width - indent)
    return [lead + first, *(gap(indent) + row for row in rest)]


def paragraphs(text: str, width: int, style: str = "") -> list[Line]:
    """Wrap text whose own line breaks are kept."""
    parts = visible(tr(text), multiline=True).split("\n")
    return [row for part in parts for row in wrap(line(part, style), width)]


def flow(items: Iterable[Line], width: int, spacing: int = 2) -> list[Line]:
    """Set items side by side, starting a new row rather than splitting one."""
    rows: list[Line] = []
    for item in items:
        if rows and cells(rows[-1]) + spacing + cells(item) <= width:
            rows[-1] += gap(spacing) + item
        else:
            rows += wrap(item, width)
    return rows
