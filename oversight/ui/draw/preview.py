"""What a held call would do, in as many rows as its card has left."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from oversight.api.model import PREVIEW_MARKS, RequestView, closing_words, distance_from_code
from oversight.i18n.message import join, msg, plural
from oversight.ui.text.lines import (
    Line,
    cells,
    clip,
    escape_if_ascii,
    fit,
    flow,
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
    "unlisted": "warn",
}
_WRAPPED = ("head", "loss", "note")
_RESTS = ("more", "unlisted")
_COUNTS = r"\+([0-9]+) -([0-9]+)"
_MOST_ROWS_SAID = 3
_INDENTED_FROM = 60  # columns


def warnings(request: RequestView, width: int) -> list[Line]:
    """Like the call itself, these must have been on screen before an approval."""
    mark = line("! ", "bold bad")
    texts = (line(text, "bold bad") for kind, text in request.preview if kind == "warn")
    return [row for text in texts for row in hanging_indent(mark, text, width)]


class _Row(NamedTuple):
    kind: str
    text: str
    lines: list[Line]


@lru_cache(maxsize=8)
def rows(request: RequestView, width: int, room: int | None = None) -> tuple[list[Line], bool]:
    """The most telling ones that fit, in their own order, and whether any is left out."""
    own = [
        _Row(kind, text, _drawn(kind, text, width))
        for kind, text in request.preview
        if kind != "warn"
    ]
    for most_said in (_MOST_ROWS_SAID, 1):
        every = [*_context(request, width, most_said), *own]
        whole = [each for row in every for each in row.lines]
        if room is None or len(whole) <= room:
            return whole, False
    chosen: set[int] = set()
    drawn: list[Line] = []
    for _, step in sorted(_steps(every)):
        chosen |= {*step}
        if len(more := _abridged(every, chosen, width)) <= (room or 0):
            drawn = more
        elif every[step[0]].kind in ("note", "said"):  # a long one must not keep the names out
            chosen -= {*step}
        else:
            break
    return drawn or whole, bool(drawn)


def _context(request: RequestView, width: int, most_said: int) -> Iterator[_Row]:
    labels = line(msg("Prompt"), "muted"), line(msg("Said", context="card"), "muted")
    indent = max(map(cells, labels)) + 1
    prompt, said = (fit(label, indent) for label in labels)
    if request.task and request.is_call:
        yield _Row("prompt", "", [clip(prompt + line(request.task), width)])
    if whole := " ".join(request.last_words.split()):
        for longest in range((width - indent) * most_said, 0, -2):  # some characters are wider
            words = closing_words(request.last_words, max(2, longest - 2))
            before = "" if whole.startswith(words.rstrip("…")) else "…"
            after = "" if words.endswith("…") or whole.rstrip("*_").endswith(words) else "…"
            lines = hanging_indent(said, line(f"“{before}{words}{after}”", "italic"), width)
            if len(lines) <= most_said:
                break
        yield _Row("said", "", lines[:most_said])


def _lines_of(every: list[_Row], file: int) -> range:
    others = (n for n in range(file + 1, len(every)) if every[n].kind not in ("added", "removed"))
    return range(file + 1, next(others, len(every)))


def _steps(every: list[_Row]) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """The rows that come or go together, each with its rank. A lower rank is kept for longer."""
    files = commits = 0
    for n, (kind, text, _) in enumerate(every):
        if kind in ("head", "loss"):
            files = commits = 0
            yield (0,), [n]
        elif kind in ("commit", "dropped"):
            first = (4,) if kind == "dropped" else (6,)
            yield ((8, 0, commits, 2) if commits else first), [n]
            commits += 1
        elif kind in ("note", "said", "prompt"):
            yield (7 if kind == "prompt" else 3,), [n]
        elif kind == "file":
            yield (4 if files else 1,), [n]
            distance = distance_from_code(text.rpartition("  ")[0])
            for nth, pair in enumerate(_pairs(every, _lines_of(every, n))):
                only_adds = every[pair[0]].kind == "added"
                if nth or only_adds or distance:
                    yield (8, distance, nth, only_adds), pair
                else:  # what code now does tells more than a commit's subject
                    yield (5 if files else 2,), pair
            files += 1


def _pairs(every: list[_Row], lines: range) -> Iterator[list[int]]:
    """A removed line goes with the one that replaces it."""
    old: list[int] = []
    new: list[int] = []
    for n in lines:
        (old if every[n].kind == "removed" else new).append(n)
        if n == lines[-1] or (new and every[n + 1].kind == "removed"):
            yield from ([m for m in pair if m is not None] for pair in zip_longest(old, new))
            old, new = [], []


def _abridged(every: list[_Row], chosen: Collection[int], width: int) -> list[Line]:
    """Files of which no line shows share their rows. The last row says what is missing."""
    drawn: list[Line] = []
    names: list[Line] = []
    lead = gap(2 if width >= _INDENTED_FROM else 0)
    for n in sorted(chosen):
        row = every[n]
        if row.kind == "file" and not any(m in chosen for m in _lines_of(every, n)):
            names.append(_file(row.text, width - cells(lead), is_brief=True))
            continue
        drawn += [lead + each for each in flow(names, width - cells(lead), 3)] + row.lines
        names = []
    drawn += [lead + each for each in flow(names, width - cells(lead), 3)]
    return drawn + _not_shown(every, chosen, width)


def _not_shown(every: list[_Row], chosen: Collection[int], width: int) -> list[Line]:
    files = lines = commits = notes = 0
    for n, (kind, text, _) in enumerate(every):
        if kind == "file" and n in chosen:
            own, counts = _lines_of(every, n), re.match(_COUNTS, text.rpartition("  ")[2])
            changed = sum(map(int, counts.groups())) if counts else len(own)
            lines += changed - sum(m in chosen for m in own)
        elif n not in chosen:
            count = int("".join(re.findall("[0-9]", text)) or 0) if kind in _RESTS else 1
            files += count * (kind in ("file", "unlisted"))
            of_list = every[n - 1].kind if kind == "more" else kind
            commits += count * (of_list in ("commit", "dropped"))
            notes += kind in _WRAPPED
    parts = (
        (files, plural("{0} file", "{0} files", files)),
        (lines, plural("{0} line", "{0} lines", lines)),
        (commits, plural("{0} commit", "{0} commits", commits)),
        (notes, plural("{0} remark", "{0} remarks", notes)),
    )
    missing = join(", ", [words for count, words in parts if count > 0])
    return (
        hanging_indent((), line(msg("Not shown: {0}", missing), "warn"), width) if missing else []
    )


def _file(text: str, width: int, *, is_brief: bool = False) -> Line:
    """Its name gives way, from the start, and its counts stay."""
    name, _, about = escape_if_ascii(text).rpartition("  ")
    about = re.sub(r"^\+0 (?=-[1-9])| -0\b", "", about) if is_brief else about
    end = gap(1 if is_brief else 2) + line(about, "muted")
    while cells(line(name) + end) > width and len(name) > 12:
        name = f"{name[:2]}…{name[4:]}"
    return clip(line(name) + end, width)


def _drawn(kind: str, text: str, width: int) -> list[Line]:
    style, mark = _STYLES.get(kind, ""), PREVIEW_MARKS.get(kind, "")
    if kind in _WRAPPED:
        return hanging_indent((), line(text, style), width)
    lead = line(mark if width >= _INDENTED_FROM else mark[2:], style or "accent")
    if kind == "file":
        return [lead + _file(text, width - cells(lead))]
    if kind == "commit" and (found := re.match(r"(\w+)( .*)", text)):
        return [clip(lead + line(found[1], "muted") + line(found[2]), width)]
    return [clip(lead + line(text if kind in _RESTS else escape_if_ascii(text), style), width)]
