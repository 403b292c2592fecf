"""A `Diff` as rows. Long lines wrap, and only the rows that show are drawn and highlighted."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from rich.cells import chop_cells

from oversight.api.model import Diff, FileChange
from oversight.i18n.message import msg, plural
from oversight.i18n.text import visible
from oversight.ui.text.lazy_rows import LazyRows
from oversight.ui.text.lines import (
    BLANK,
    Line,
    Span,
    cells,
    clip,
    escape_if_ascii,
    fit,
    gap,
    hanging_indent,
    join,
    line,
    styled,
    wrap,
)

_STATUS = {
    "added": ("A", "good"),
    "modified": ("M", "warn"),
    "deleted": ("D", "bad"),
    "renamed": ("R", "accent"),
}
_SIGNS = {"+": ("good", "added"), "-": ("bad", "removed"), " ": ("muted", "")}
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_BLOCK = range(30, 80)  # how many lines are highlighted at once
_LONGEST_COMPARED = 1000
_BOTH_NUMBERS_FROM = 70  # columns


def counts(added: int | None, removed: int | None) -> Line:
    if added is None or removed is None:
        return line(msg("not counted"), "italic muted")
    more = line(f"+{added}", "good" if added else "muted")
    return more + line(f" -{removed}", "bad" if removed else "muted")


def totals(diff: Diff) -> Line:
    files = line(plural("{0} file", "{0} files", len(diff.files)), "muted")
    counted = [change for change in diff.files if change.added is not None]
    sums = sum(c.added or 0 for c in counted), sum(c.removed or 0 for c in counted)
    return files + gap() + counts(*sums) if counted else files


def file_row(
    change: FileChange, width: int, style: str = "", *, has_counts: bool = True
) -> list[Line]:
    letter, colour = _STATUS[change.status]
    name = line(change.old_path, "muted") + line(" → ", "muted") if change.old_path else BLANK
    count = gap() + counts(change.added, change.removed) if has_counts else BLANK
    room = width - cells(count)
    lead = line(f"{letter} ", f"bold {colour}")
    first, *rest = hanging_indent(lead, name + line(change.path, style), room)
    return [fit(first, room) + count, *(fit(row, width) for row in rest)]


def remark_rows(remark: str, width: int) -> list[Line]:
    return hanging_indent(line("! ", "bold warn"), line(remark, "warn"), width) if remark else []


class _Code(NamedTuple):
    sign: str
    old: int
    new: int
    text: str  # inert already


class _Block:
    """Lines of one hunk that are highlighted together, when one of them first shows."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lines: list[_Code] = []
        self._styles: dict[int, list[str]] = {}

    def styles(self, index: int) -> list[str]:
        from oversight.ui.text.syntax import lexer_for, styles_of

        if index not in self._styles:
            other = "+" if self.lines[index].sign == "-" else "-"
            side = {n: code.text for n, code in enumerate(self.lines) if code.sign != other}
            found = styles_of(lexer_for(self.path), [*side.values()])
            self._styles = dict(zip(side, found, strict=True)) | self._styles
        return self._styles[index]

    def changed(self, index: int) -> range:
        """Where a line differs from the one that it replaces or gives way to, if they are alike."""
        signs, text = "".join(code.sign for code in self.lines), self.lines[index].text
        run = next((m for m in re.finditer(r"(-+)(\++)", signs) if index in range(*m.span())), None)
        if not run or len(text) > _LONGEST_COMPARED:
            return range(0)
        own, across = (1, 2) if signs[index] == "-" else (2, 1)
        if (pair := run.start(across) + index - run.start(own)) >= run.end(across):
            return range(0)
        other = self.lines[pair].text
        start = _shared(text, other)
        end = _shared(text[start:][::-1], other[start:][::-1])
        alike = len((text[:start] + text[len(text) - end :]).strip())
        is_alike = 2 * alike >= min(len(text.strip()), len(other.strip())) and alike >= 3
        return range(start, len(text) - end) if is_alike else range(0)


def _shared(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


_Item = tuple[_Block, int] | str  # a line of code, or one of the patch's own such as `@@`


def _parse(change: FileChange) -> Iterator[_Item]:
    block, old, new = _Block(change.path), 1, 1
    for raw in change.patch.removesuffix("\n").split("\n") if change.patch else ():
        if hunk := _HUNK.match(raw):
            block, old, new = _Block(change.path), int(hunk[1]), int(hunk[2])
        if hunk or raw.startswith("\\"):
            yield raw
            continue
        sign, text = (raw[0], raw[1:]) if raw[:1] in _SIGNS else (" ", raw)
        text = escape_if_ascii(visible(text.expandtabs(4)))
        # An unindented line after a blank one is seldom inside a string or a comment.
        is_break = len(block.lines) in _BLOCK and not block.lines[-1].text and text[:1].strip()
        if is_break or len(block.lines) == _BLOCK.stop:
            block = _Block(change.path)
        block.lines.append(_Code(sign, old, new, text))
        yield block, len(block.lines) - 1
        old, new = old + (sign != "+"), new + (sign != "-")


class DiffPage:
    """Slow to make, since it parses and loads lexers, and then quick to scroll."""

    def __init__(self, diff: Diff) -> None:
        from oversight.ui.text.syntax import lexer_for

        self.diff = diff
        self._items = [[*_parse(change)] for change in diff.files]
        for change in diff.files:
            if change.patch:
                lexer_for(change.path)
        code = (i[0].lines[i[1]] for items in self._items for i in items if isinstance(i, tuple))
        self._digits = len(str(max((max(each.old, each.new) for each in code), default=0)))
        self._rows: tuple[int, Sequence[Line]] = (0, ())
        self.starts: list[int] = []  # the row of each file's header, at the last width

    def rows(self, width: int) -> Sequence[Line]:
        if self._rows[0] != width:
            self._rows = width, self._lay_out(width)
        return self._rows[1]

    def step(self, top: int, step: int) -> int:
        """The row of the next file after the row `top`, or of the previous one."""
        if step > 0:
            return next((start for start in self.starts if start > top), top)
        return next((start for start in reversed(self.starts) if start < top), 0)

    def position(self, top: int, width: int) -> Line:
        """Names the file at the row `top`, whose header may have scrolled away."""
        if not (number := bisect_right(self.starts, top)):
            return BLANK
        path = self.diff.files[number - 1].path
        place = line(f"{number}/{len(self.starts)} ", "muted")
        fits = cells(place + line(path)) <= width
        return clip(place + line(path if fits else path.rpartition("/")[2]), width)

    def _lay_out(self, width: int) -> Sequence[Line]:
        files, has_patches = self.diff.files, any(self._items)
        head = [row for remark in self.diff.remarks for row in remark_rows(remark, width)]
        head += (row for text in self.diff.summary for row in wrap(line(text), width))
        head += [BLANK] if head and files else []
        if len(files) > 1 or not has_patches:
            for number, change in enumerate(files):
                head += (styled(row, "", ("file", str(number))) for row in file_row(change, width))
                head += [] if has_patches else remark_rows(change.remark, width)
            head += [BLANK] if has_patches else []
        room = max(2, width - cells(self._gutter(_Code(" ", 0, 0, ""), width, is_first=True)))
        parts: list[list[Line] | tuple[_Block, int, list[str]]] = [head]
        heights, headers = [len(head)], []
        for change, items in zip(files, self._items, strict=True) if has_patches else ():
            header = [styled(row, "raised") for row in file_row(change, width, "bold")]
            headers.append(len(parts))
            for item in (header + remark_rows(change.remark, width), *items, [BLANK]):
                if isinstance(item, tuple):
                    pieces = _pieces(item[0].lines[item[1]].text, room)
                    parts.append((*item, pieces))
                    heights.append(len(pieces))
                else:
                    parts.append(_own_line(item, width) if isinstance(item, str) else item)
                    heights.append(len(parts[-1]))
        starts = [0, *accumulate(heights)]
        self.starts = [starts[part] for part in headers]

        def draw(row: int) -> Line:
            number = bisect_right(starts, row) - 1
            part, within = parts[number], row - starts[number]
            return self._code_row(*part, within, width) if isinstance(part, tuple) else part[within]

        return LazyRows(starts[-1] - has_patches, draw)

    def _gutter(self, code: _Code, width: int, *, is_first: bool) -> Line:
        old, new = ("" if code.sign == "+" else code.old), ("" if code.sign == "-" else code.new)
        numbers = (old, new) if width >= _BOTH_NUMBERS_FROM else (new or old,)
        text = "".join(f"{number if is_first else '':>{self._digits}} " for number in numbers)
        colour, ground = _SIGNS[code.sign]
        return Span(text, f"muted {ground}"), Span(f"{code.sign} ", f"bold {colour} {ground}")

    def _code_row(self, block: _Block, index: int, pieces: list[str], row: int, width: int) -> Line:
        code, start = block.lines[index], sum(map(len, pieces[:row]))
        styles, changed, ground = block.styles(index), block.changed(index), _SIGNS[code.sign][1]

        def style(at: int) -> str:
            return f"{styles[at] if at < len(styles) else ''} {ground}" + (
                " changed" if at in changed else ""
            )

        drawn = self._gutter(code, width, is_first=row == 0)
        for words, run in groupby(range(start, start + len(pieces[row])), style):
            drawn += (Span("".join(code.text[at] for at in run), words),)
        return drawn + styled(gap(width - cells(drawn)), ground)


def _pieces(text: str, room: int) -> list[str]:
    if text.isascii():
        return [text[at : at + room] for at in range(0, len(text) or 1, room)]
    return chop_cells(text, room)


def _own_line(text: str, width: int) -> list[Line]:
    if hunk := _HUNK.match(text):
        lead = join([line(hunk[0], "muted"), line(text[hunk.end() :].strip(), "muted")], gap())
        return [clip(line("┄┄ ", "border") + lead, width)]
    return hanging_indent(BLANK, line(text, "italic muted"), width)
