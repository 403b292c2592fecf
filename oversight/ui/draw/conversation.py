"""The entries of a conversation: prompts, replies, and calls and notes that fold."""

import re
from functools import lru_cache
from itertools import pairwise

from oversight.api.model import Entry
from oversight.i18n.message import msg, plural
from oversight.ui.draw import markdown
from oversight.ui.draw.status import moment
from oversight.ui.text.lines import (
    BLANK,
    Line,
    Span,
    cells,
    fit,
    gap,
    line,
    paragraphs,
    plain,
    spread,
    styled,
)

_LONGEST_MARKDOWN = 16_000  # a longer reply would hold up the screen


@lru_cache(maxsize=128)  # a few screens
def rows(entry: Entry, width: int, is_unfolded: bool, today: str) -> list[Line]:
    if entry.kind == "prompt":
        when = line(moment(entry.at, today), "muted") if entry.at else BLANK
        if entry.is_steered:
            when = line(msg("from the desk"), "accent") + gap() + when
        first, *rest = paragraphs(entry.text, width - cells(when) - 3, "bold")
        drawn = [
            spread(line("› ", "bold accent") + first, when, width),
            *(gap(2) + r for r in rest),
        ]
        return [BLANK, *(styled(fit(row, width), "raised") for row in drawn)]
    if entry.kind == "reply":
        is_long = len(entry.text) > _LONGEST_MARKDOWN
        marked = [] if is_long else markdown.render(entry.text, width, keeps_breaks=True)
        return [BLANK, *(marked or paragraphs(entry.text, width))]
    can_fold = entry.kind == "call" or bool(entry.text)
    mark = line(("▾ " if is_unfolded else "▸ ") if can_fold else "· ", "muted")
    heading = styled(_heading(entry, mark, width), target=("fold", entry.id) if can_fold else ())
    if not (can_fold and is_unfolded):
        return [heading]
    inside = paragraphs(entry.text, width - 2, "muted") if entry.text else []
    if entry.instead_of:
        inside += paragraphs(msg("In place of: {0}", entry.instead_of), width - 2, "warn")
    if entry.result:
        inside += [line("┄" * min(12, width), "border"), *paragraphs(entry.result, width - 2)]
    return [heading, *(line("│ ", "border") + row for row in inside)]


def _heading(entry: Entry, mark: Line, width: int) -> Line:
    if entry.kind != "call":
        title = line(entry.title, "bold bad" if entry.kind == "fault" else "italic warn")
        opening = line(" ".join(entry.text[: width * 2].split()), "muted")
        return spread(mark + title + gap(2) + opening, BLANK, width)
    outcome = line(msg("no result"), "warn") if entry.is_cut_off else line("…", "muted")
    if entry.result is not None:
        count = entry.result.count("\n") + 1
        size = plural("{0} line", "{0} lines", count) if entry.result and width > 50 else ""
        glyph = line("✗", "bold bad") if entry.failed else line("✓", "good")
        outcome = line(size, "muted") + gap() + glyph
    tool = line(entry.title or msg("result of an earlier call"), "accent")
    if entry.is_steered:
        tool += gap() + line(msg("your wording:"), "bold warn")
    return spread(mark + tool + gap() + line(entry.about, "muted"), outcome, width)


def highlighted(row: Line, pattern: re.Pattern[str], style: str) -> Line:
    edges = [edge for found in pattern.finditer(plain(row)) for edge in found.span()]
    spans: list[Span] = []
    start = 0
    for span in row if edges else ():
        stop = start + len(span.text)
        cuts = [start, *(edge for edge in edges if start < edge < stop), stop]
        for left, right in pairwise(cuts):
            is_match = sum(edge <= left for edge in edges) % 2
            text = span.text[left - start : right - start]
            spans.append(Span(text, style if is_match else span.style, span.target))
        start = stop
    return tuple(spans) or row
