"""What a session was last asked, and what it said as its turn ended."""

import re
from functools import lru_cache

from oversight.api.model import RunView, TurnView
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg, plural, term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr
from oversight.ui.draw.names import called
from oversight.ui.draw.status import key_hint
from oversight.ui.text.lines import BLANK, Line, cells, clip, gap, hanging_indent, join, line, wrap

# A Markdown parser would slow the first paint, and these two are most of what agents write.
_MARKED = re.compile(r"(`[^`]+`|(?<![\w*])\*\*[^\s*][^*]*\*\*(?![\w*]))")
_ROOMY_FROM = 100  # cells


def latest_turns(run: RunView) -> list[TurnView]:
    """Those after which their sessions have done nothing."""
    return [turn for turn in run.turns if turn.is_latest]


def prompt(run: RunView, width: int) -> list[Line]:
    if not run.latest_prompt:
        return []
    rows = hanging_indent(line("› ", "bold accent"), line(run.latest_prompt, "muted"), width)
    last = min(len(rows), 3 if width >= _ROOMY_FROM else 1) - 1
    rest = join((row[1:] for row in rows[last + 1 :]), BLANK)
    return [*rows[:last], clip(rows[last] + rest, width)]


def messages(run: RunView, now: float, width: int) -> list[Line]:
    rows: list[Line] = []
    for turn in sorted(latest_turns(run), key=lambda turn: turn.is_unread):
        rows += _quoted(turn.message, "accent" if turn.is_unread else "muted", width)
        who = line(called(turn.who, run)) if run.turns[1:] else BLANK
        ago = line(msg("finished {0} ago", _span(now - turn.at)), "muted")
        took = line(msg("took {0}", _span(turn.took)), "muted") if turn.took >= 1 else BLANK
        about = gap(2) + join([who, ago, took])
        read = gap(2) + key_hint("next_unread", msg("mark read")) if turn.is_unread else BLANK
        rows.append(about + read if cells(about + read) <= width else about)
    return rows


def _span(seconds: float) -> str:
    span = show_span(seconds)
    return span[:-1] + tr(term(span[-1], "unit"))


def ending(rows: list[Line], most: int) -> list[Line]:
    """The last rows, since an agent asks its question last."""
    if len(rows) <= most:
        return rows
    kept = [row for row in rows if len(row) > 1][1 - most :]
    more = plural("↑ {0} more line", "↑ {0} more lines", len(rows) - len(kept))
    return [line(more, "accent", ("zoom",)) + gap(2) + key_hint("zoom"), *kept]


@lru_cache(maxsize=16)
def _quoted(message: str, colour: str, width: int) -> list[Line]:
    """A rule beside the agent's words keeps them from passing for ours."""
    if not message:
        return [line(msg("Its turn ended with no message that could be read."), "italic muted")]
    return quoted(message, colour, width)


def quoted(message: str, colour: str, width: int) -> list[Line]:
    rows, is_code = [], False
    for text in visible(message, multiline=True).split("\n"):
        if re.fullmatch(r"\s*```+[\w+-]{0,12}\s*", text):
            is_code = not is_code
        else:
            rows += wrap(line(text, "accent") if is_code else _marked(text), width - 2)
    return [line("▎ ", colour) + row for row in rows]


def _marked(text: str) -> Line:
    marked, heading = BLANK, re.match("#{1,6} ", text)
    for number, part in enumerate(_MARKED.split(text[heading.end() :] if heading else text)):
        if number % 2 == 0:
            marked += line(part, "bold" if heading else "")
        else:
            marked += line(part[1:-1], "accent") if part[0] == "`" else line(part[2:-2], "bold")
    return marked
