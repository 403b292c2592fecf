"""The shapes in which anything can be shown, whoever made it: checklists and tables."""

from collections.abc import Sequence
from typing import NamedTuple

from oversight.api.model import Check, Checklist
from oversight.ui.text.lines import (
    BLANK,
    NARROW_BELOW,
    Line,
    cells,
    clip,
    fit,
    flow,
    gap,
    join,
    line,
)

_CHECK_GLYPHS = {True: line("✓ ", "good"), False: line("○ ", "muted"), None: line("? ", "muted")}
_SPACING = 2


def checklist(panel: Checklist, width: int) -> list[Line]:
    return titled(panel["title"], [_check(check) for check in panel["items"]], width)


def _check(check: Check) -> Line:
    words = join([line(check["label"]), line(check["detail"], "muted")], gap())
    return (line("✗ ", "bad") if check.get("failed") else _CHECK_GLYPHS[check["done"]]) + words


def titled(title: str, items: Sequence[Line], width: int) -> list[Line]:
    """Items side by side after a quiet title, on as many rows as they need."""
    lead = clip(line(title, "muted"), width // 3) + gap(_SPACING)
    first, *rest = flow(items, width - cells(lead)) or [BLANK]
    return [lead + first, *(gap(cells(lead)) + row for row in rest)]


class Column(NamedTuple):
    heading: str
    rows: Sequence[Line]
    right: bool = False
    least: int = 12  # the cells that it keeps when room is short


def table(columns: Sequence[Column], width: int) -> list[Line]:
    """Empty columns are left out. Where room is short, the one with most to spare gives way."""
    columns = [column for column in columns if any(column.rows)]
    stacks = [[line(column.heading, "muted"), *column.rows] for column in columns]
    widths = [min(max(map(cells, stack)), width) for stack in stacks]
    if width < NARROW_BELOW and sum(widths) + _SPACING * (len(widths) - 1) > width:
        return _records(columns, width)
    while sum(widths) + _SPACING * (len(widths) - 1) > width and max(widths) > 1:
        widths[max(range(len(widths)), key=lambda i: widths[i] - columns[i].least)] -= 1
    sized = [
        [fit(cell, size, right=column.right) for cell in stack]
        for stack, size, column in zip(stacks, widths, columns, strict=True)
    ]
    return [join(row, gap(_SPACING)) for row in zip(*sized, strict=True)]


def _records(columns: Sequence[Column], width: int) -> list[Line]:
    """A table too wide for a phone: each row's first cell, and the others under it."""
    rows = []
    for first, *others in zip(*(column.rows for column in columns), strict=True):
        named = (
            (line(column.heading, "muted") + gap() if column.right else BLANK) + cell
            for column, cell in zip(columns[1:], others, strict=True)
            if cell
        )
        items = flow((clip(item, width - 2) for item in named), width - 2)
        rows += [clip(first, width), *(gap(2) + row for row in items)]
    return rows
