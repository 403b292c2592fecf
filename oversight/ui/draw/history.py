"""The table of finished runs."""

from collections.abc import Sequence
from typing import NamedTuple

from oversight.api.model import RunView, short_id, used
from oversight.i18n.formats import show_budget, show_clock, show_span
from oversight.i18n.message import capitalized, msg, term
from oversight.i18n.text import name_key
from oversight.i18n.translation import tr
from oversight.ui.draw.names import name_of
from oversight.ui.draw.status import day_of, status_of, time_of_day, unknown
from oversight.ui.text.lines import BLANK, NARROW_BELOW, Line, fit, gap, join, line, styled

ORDERS = ("ended", "duration", "tokens", "cost", "waited")

_OUTCOME_COLOURS = {"completed": "good", "partial": "warn", "failed": "bad"}
_BASIS_MARKS = {"self-reported": "*", "inferred": "~"}
_TITLES_FROM = 96


class Entry(NamedTuple):
    run: RunView
    is_archived: bool
    words: str  # what the filter looks in
    ended: float | None
    duration: float | None
    tokens: float | None
    cost: float | None
    waited: float | None


def entry(run: RunView, *, is_archived: bool = False) -> Entry:
    """Another tool's run ended, as far as we know, when one of its agents last acted."""
    ended = run.ended_at or max(filter(None, (a.last_at for a in run.agents)), default=None)
    is_timed = run.ended_at and run.started_at
    duration = (run.ended_at or 0) - (run.started_at or 0) if is_timed else used(run, "seconds")
    fields = run.workspace, run.id, run.title, run.pipeline, run.source
    terms = run.reach, run.outcome or "", "archived" if is_archived else ""
    when = day_of(ended), time_of_day(ended, "%b %d")
    words = name_key("|".join((*fields, *terms, *(tr(term(word)) for word in terms), *when)))
    # A budget's gauge repeats what the other runs spent.
    spent = (None, None) if run.pipeline == "budget" else (used(run, "tokens"), used(run, "usd"))
    return Entry(run, is_archived, words, ended, duration, *spent, run.waited)


def _columns(width: int) -> dict[str, int]:
    fixed = {"ended": 12, "outcome": 11, "duration": 9, "tokens": 8, "cost": 8, "waited": 8}
    if width < _TITLES_FROM:
        fixed |= {"ended": 6, "tokens": 7, "cost": 7, "waited": 7}
    if width < 70:
        del fixed["tokens"], fixed["duration"]
    if width < NARROW_BELOW:
        del fixed["waited"]
        fixed["outcome"] = 1  # its glyph
    room = width - 2 - sum(size + 1 for size in fixed.values())
    names = {"run": 20, "title": room - 21} if width >= _TITLES_FROM else {"run": room}
    return {"ended": fixed.pop("ended"), **names, **fixed}


def _aligned(texts: dict[str, Line], width: int) -> Line:
    sized = (fit(texts[n], size, right=n in ORDERS[1:]) for n, size in _columns(width).items())
    return join(sized, gap())


def heading(order: str, width: int) -> Line:
    texts = {}
    for name in _columns(width):
        label, target = capitalized(term(name, "column")), ("sort", name) if name in ORDERS else ()
        label = "" if name == "outcome" and width < NARROW_BELOW else label
        is_order = name == order
        texts[name] = line("↓" + label, "bold accent") if is_order else line(label, "muted", target)
    return gap(2) + _aligned(texts, width)


def row(item: Entry, index: int, is_chosen: bool, width: int) -> Line:
    run, status = item.run, status_of(item.run)
    basis = next((_BASIS_MARKS.get(g.basis, "") for g in run.gauges if g.name == "tokens"), "")
    name = line(name_of(run.id, run.workspace, 20), "bold" if is_chosen else "")
    mark = line(msg("archived "), "italic muted") if item.is_archived else BLANK
    title = mark + line(run.title)
    is_session = run.title and short_id(run.id) != run.id
    named = [title, styled(name, "muted")] if is_session else [name, styled(title, "muted")]
    texts = {
        "ended": line(
            time_of_day(item.ended, "%b %d %H:%M" if width >= _TITLES_FROM else "%b %d"), "muted"
        ),
        "run": name if width >= _TITLES_FROM else join(named, gap()),
        "title": title,
        "outcome": line(
            f"{status.glyph} " + term(run.outcome or status.word)
            if width >= NARROW_BELOW
            else status.glyph,
            _OUTCOME_COLOURS.get(run.outcome or "", "muted"),
        ),
        "duration": _figure("seconds", item.duration),
        "tokens": _figure("tokens", item.tokens, basis),
        "cost": _figure("usd", item.cost),
        "waited": _figure("seconds", item.waited),
    }
    text = line("▶ " if is_chosen else "  ", "accent") + _aligned(texts, width)
    return styled(fit(text, width), "raised" if is_chosen else "", ("pick", str(index)))


def _figure(unit: str, amount: float | None, mark: str = "") -> Line:
    if amount is None:
        return unknown()
    text = _duration(amount) if unit == "seconds" else show_budget(unit, amount)
    return line(text + mark, "" if amount else "muted")


def _duration(seconds: float) -> str:
    return show_clock(seconds) if seconds < 100 * 3600 else show_span(seconds)


def totals(entries: Sequence[Entry]) -> Line:
    """A sum that leaves out an unknown figure is a lower bound, and says so."""
    parts = []
    for name, unit, after in (
        ("tokens", "tokens", msg(" tokens")),
        ("cost", "usd", ""),
        ("waited", "seconds", msg(" waiting for you")),
    ):
        known = [amount for item in entries if (amount := getattr(item, name)) is not None]
        floor = line("≥ ", "muted") if len(known) < len(entries) else BLANK
        parts.append(floor + _figure(unit, sum(known)) + line(after, "muted") if known else BLANK)
    return join(parts)
