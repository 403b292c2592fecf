"""What a held call would do, in as many rows as its card has left."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from oversight.api.model import PREVIEW_MARKS, RequestView, closing_words
from oversight.i18n.message import msg
from oversight.ui.text.lines import (
    Line,
    cells,
    clip,
    escape_if_ascii,
    fit,
    gap,
    hanging_indent,
    line,
)

_STYLES = {
    "head": "bold",
    "loss": "bold bad",
    "note": "warn",
    "dropped": "bad",
    "added": "good",
    "removed": "bad",
    "more": "muted",
}
_WRAPPED = ("head", "loss", "note")
_MOST_ROWS_SAID = 3
_INDENTED_FROM = 60  # columns


def warnings(request: RequestView, width: int) -> list[Line]:
    """Like the call itself, these must have been on screen before an approval."""
    mark = line("! ", "bold bad")
    texts = (line(text, "bold bad") for kind, text in request.preview if kind == "warn")
    return [row for text in texts for row in hanging_indent(mark, text, width)]


@lru_cache(maxsize=8)
def rows(request: RequestView, width: int, room: int | None = None) -> tuple[list[Line], int]:
    """The most telling ones that fit, in their own order, and how many are left out."""
    items = [*_context(request, width, is_brief=False), *_ranked(request, width)]
    if room is not None and sum(len(lines) for _, lines in items) > room:
        items = [*_context(request, width, is_brief=True), *_ranked(request, width)]
    chosen: dict[int, list[Line]] = {}
    for n in sorted(range(len(items)), key=lambda n: items[n][0]):
        if room is not None and (room := room - len(items[n][1])) < 0:
            break
        chosen[n] = items[n][1]
    left_out = sum(len(lines) for n, (_, lines) in enumerate(items) if n not in chosen)
    return [row for n in sorted(chosen) for row in chosen[n]], left_out


def _context(request: RequestView, width: int, is_brief: bool) -> Iterator[tuple[int, list[Line]]]:
    labels = line(msg("Task"), "muted"), line(msg("Said"), "muted")
    indent = max(map(cells, labels)) + 1
    task, said = (fit(label, indent) for label in labels)
    if request.task and request.is_call:
        yield 3, [clip(task + line(request.task), width)]
    if request.last_words:
        most = 1 if is_brief else _MOST_ROWS_SAID
        for longest in range((width - indent) * most, 0, -2):  # some characters are wider
            words = line(f"“{closing_words(request.last_words, max(2, longest - 2))}”", "italic")
            if len(lines := hanging_indent(said, words, width)) <= most:
                break
        yield 2, lines[:most]


def _ranked(request: RequestView, width: int) -> Iterator[tuple[int, list[Line]]]:
    """A lower rank is kept for longer. A file's first lines each way rank with the file."""
    seen: Counter[str] = Counter()
    rank = of_file = 0
    for kind, text in request.preview:
        if kind in ("head", "loss"):
            rank = 2 if seen["head"] and kind == "head" else 0
            seen["head"] += 1
        elif kind == "note":
            rank = 4
        elif kind == "file":
            rank = of_file = max(2 * seen["head"] - 1, 1 + 4 * seen["file"])
            seen["added"] = seen["removed"] = 0
        elif kind in ("added", "removed"):
            rank = of_file + 4 * seen[kind]
        elif kind in ("commit", "dropped"):
            rank = 4 + 4 * seen[kind]
        elif kind == "more":
            rank = 1000  # the card's corner counts what is left out
        else:
            continue
        seen[kind] += kind != "head"
        yield rank, _drawn(kind, text, width)


def _drawn(kind: str, text: str, width: int) -> list[Line]:
    style, mark = _STYLES.get(kind, ""), PREVIEW_MARKS.get(kind, "")
    if kind in _WRAPPED:
        return hanging_indent((), line(text, style), width)
    lead = line(mark if width >= _INDENTED_FROM else mark[2:], style or "accent")
    if kind == "file":  # its name gives way, from the start, and its counts stay
        name, _, about = escape_if_ascii(text).rpartition("  ")
        end = gap(2) + line(about, "muted")
        while cells(lead + line(name) + end) > width and len(name) > 12:
            name = f"{name[:2]}…{name[4:]}"
        return [clip(lead + line(name) + end, width)]
    if kind == "commit" and (found := re.match(r"(\w+)( .*)", text)):
        return [clip(lead + line(found[1], "muted") + line(found[2]), width)]
    return [clip(lead + line(text if kind == "more" else escape_if_ascii(text), style), width)]
