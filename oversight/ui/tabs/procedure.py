"""The tables that a run's procedure keeps. A row that rests on a file opens it."""

from collections.abc import Sequence

from oversight.api.model import MARKS, Row, RunView, Sheet
from oversight.i18n.language import language
from oversight.i18n.message import msg
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lines import (
    BLANK,
    Line,
    cells,
    fit,
    gap,
    hanging_indent,
    join,
    line,
    paragraphs,
    styled,
)

_MARK_COLOURS = {"done": "good", "open": "muted", "bad": "bad", "": ""}
_SPACING = 2
_NARROWEST = 14  # cells; a table whose columns would wrap to fewer is set out row by row
_WIDEST_LABEL = 28


class Procedure(Tab):
    key, title, help = "5", msg("Procedure"), msg("Show its procedure's tables")
    empty = msg("This run keeps no tables.")
    _cached: tuple[object, list[Line]] = (None, [])

    def is_offered(self, run: RunView | None) -> bool:
        return bool(run and run.sheets)

    def body(self, context: Context) -> list[Line]:
        sheets, width = context.run.sheets, context.width
        if self._cached[0] != (wanted := (sheets, width, language())):
            self._cached = wanted, draw_sheets(sheets, width)
        return self._cached[1]


TAB = Procedure


def draw_sheets(sheets: Sequence[Sheet], width: int) -> list[Line]:
    drawn: list[Line] = []
    for sheet in sheets:
        drawn += [line(sheet["title"], "bold accent"), *_body(sheet, width), BLANK]
    return drawn[:-1]


def _body(sheet: Sheet, width: int) -> list[Line]:
    rows, headings = sheet["rows"], sheet["columns"]
    if not rows:
        return [gap(2) + line(msg("None yet."), "italic muted")]
    widths = _widths([headings, *(row["cells"] for row in rows)], width - 2, bool(headings))
    if widths is None:
        return [text for row in rows for text in _marked(row, _stacked(row, headings, width - 2))]
    drawn = [gap(2) + text for text in _side_by_side(headings, widths, "muted", "muted")]
    for row in rows:
        drawn += _marked(row, _side_by_side(row["cells"], widths, "" if headings else "muted", ""))
    return drawn


def _widths(table: list[list[str]], width: int, has_headings: bool) -> list[int] | None:
    """The widest columns give way first, and wrap."""
    count = max(map(len, table))
    wanted = [
        max(cells(line(row[index][:width])) for row in table if index < len(row))
        for index in range(count)
    ]
    if not has_headings and count > 1:
        wanted[0] = min(wanted[0], _WIDEST_LABEL)
    room, cap = width - _SPACING * (count - 1), width
    while cap >= _NARROWEST and sum(min(each, cap) for each in wanted) > room:
        cap -= 1
    return [max(1, min(each, cap)) for each in wanted] if cap >= _NARROWEST else None


def _side_by_side(texts: list[str], widths: list[int], first: str, rest: str) -> list[Line]:
    stacks = [
        paragraphs(text, width, rest if index else first)
        for index, (text, width) in enumerate(zip(texts, widths, strict=False))
    ]
    return [
        join(
            (
                fit(stack[level] if level < len(stack) else BLANK, width)
                for stack, width in zip(stacks, widths, strict=False)
            ),
            gap(_SPACING),
        )
        for level in range(max(map(len, stacks), default=0))
    ]


def _stacked(row: Row, headings: list[str], width: int) -> list[Line]:
    name, *others = row["cells"]
    labels = [*headings[1:], *[""] * len(row["cells"])]
    indent = min(max(cells(line(label)) for label in labels) + _SPACING, width // 3)
    drawn = paragraphs(name, width, "bold")
    for label, text in zip(labels, others, strict=False):
        if text:
            drawn += hanging_indent(fit(line(label, "muted"), indent), line(text), width)
    return drawn


def _marked(row: Row, texts: list[Line]) -> list[Line]:
    mark = fit(line(MARKS[row["mark"]], _MARK_COLOURS[row["mark"]]), 2)
    drawn = [(gap(2) if level else mark) + text for level, text in enumerate(texts)]
    return (
        [styled(text, target=("open_file", row["file"])) for text in drawn]
        if row["file"]
        else drawn
    )
