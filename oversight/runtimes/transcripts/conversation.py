"""Reads one page of a conversation from its transcript, and searches the whole of it."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import runtime_named
from oversight.runtimes.transcripts.counting import DAMAGE, Record, time_of
from oversight.runtimes.transcripts.entries import (
    entry_of,
    merged,
    pattern_of,
    shortened,
    with_cut_off_calls,
)
from oversight.runtimes.transcripts.locating import Claim, NotWritten, locate
from oversight.runtimes.transcripts.model import Shown
from oversight.runtimes.transcripts.records import Records, Span, stamp_of
from oversight.runtimes.transcripts.steering import steered
from oversight.store.files import naming
from oversight.views.conversation import Entry, Page, Place

# A page reaches this far to each side of its place. A screen shows no more entries than rows.
_ENTRIES = 120
_CHARACTERS = 2_000_000
_BYTES, _FEWEST = 4 * 1024 * 1024, 30  # past so many bytes, so few entries will do
_OPENING = 20
_SAME_MOMENT = 0.001  # the journal rounds its times


class Transcript:
    """One agent's records, as of a moment."""

    def __init__(self, claim: Claim, path: str, records: Records, until: float | None) -> None:
        self.claim, self.records, self.reader = claim, records, claim.reader(path)
        self.first, self.until = self._open(), math.inf if until is None else until + _SAME_MOMENT
        self.end = records.end if until is None else self._position_after(self.until)

    def sound(self, spans: Iterable[Span]) -> Iterator[tuple[Span, Record]]:
        for span in spans:
            with suppress(*DAMAGE):
                yield span, self.records.record(span)

    def _open(self) -> int:
        """Let the reader see how it begins. Gives where the agent's own part does."""
        records, reader = self.records, self.reader
        opening = chain(islice(records.since(0), _OPENING), islice(records.before(records.end), 9))
        is_begun = self.claim.is_growing and next(records.since(1), None) is None
        if records.end and not is_begun and not any(r for _, r in self.sound(opening)):
            title = runtime_named(self.claim.runtime).title
            raise OversightError(msg("{0} is not a transcript of {1}.", reader.path, title))
        for span, record in self.sound(records.since(0)):
            list(reader.read([record]))
            if not reader.is_in_parents_history:
                return span[0] if reader.is_subagent and reader.inherits else 0
        return records.end

    def _position_after(self, until: float) -> int:
        low, high = self.first, self.records.end
        while low < high:
            middle = (low + high) // 2
            span, at = self._next_dated(middle)
            low, high = (low, middle) if at > until else (span[1], high)
        return self._next_dated(low)[0][0]

    def _next_dated(self, position: int) -> tuple[Span, float]:
        dated = ((span, time_of(r)) for span, r in self.sound(self.records.since(position)))
        return next((each for each in dated if each[1]), ((self.records.end,) * 2, math.inf))

    def spans(self, position: int, step: int) -> Iterator[Span]:
        for span in self.records.since(position) if step > 0 else self.records.before(position):
            if not self.first <= span[0] < self.end:
                return
            yield span

    def items_at(self, span: Span, *, whole: bool = False) -> tuple[float, list[Shown]]:
        record = self.records.record(span, whole=whole)
        return time_of(record), [*self.reader.shown_in(record)]

    def _entries_at(self, span: Span, query: str) -> list[Entry]:
        try:
            whole = bool(query) and self.records.holds(span, _needles(query), any_case=True)
            at, items = self.items_at(span, whole=whole)
            entries = filter(None, (entry_of(item, span[0], at) for item in items))
            return [shortened(entry, query) for entry in entries]
        except DAMAGE:
            is_last = span[1] == self.records.end
            if is_last and self.claim.is_growing:
                return []  # it is being written
            why = msg("The last record is cut short") if is_last else msg("Damaged records")
            return [Entry(f"{span[0]}/damage", span[0], 0, "fault", why)]

    def _side(self, position: int, step: int, query: str) -> tuple[list[Entry], int]:
        """The entries on one side of a position, oldest first, and how far they reach."""
        groups: list[list[Entry]] = []
        names: set[str] = set()
        characters, reached = 0, position
        for span in self.spans(position, step):
            entries, reached = self._entries_at(span, query), span[step > 0]
            if not entries or (entries[0].kind == "fault" and _is_alike(groups[-1:], entries)):
                continue
            groups.append(entries)
            names.update(entry.id for entry in entries)
            characters += sum(len(entry.text) + len(entry.result or "") for entry in entries)
            is_far = abs(reached - position) > _BYTES or characters > _CHARACTERS
            if max(len(names), len(groups) // 4) >= (_FEWEST if is_far else _ENTRIES):
                break
        return [entry for group in groups[::step] for entry in group], reached

    def page(self, around: int | None, query: str) -> Page:
        around = self.end if around is None else max(self.first, min(around, self.end))
        around = next(self.records.since(around), (self.end,))[0]  # the file may be another now
        (earlier, start), (later, stop) = (self._side(around, step, query) for step in (-1, 1))
        found = merged(earlier + later)
        if self.claim.steers:
            began = self._next_dated(start)[1] if start > self.first else -math.inf
            ended = self._next_dated(stop)[1] if stop < self.end else self.until
            steers = tuple(steer for steer in self.claim.steers if steer.at < self.until)
            found = steered(found, steers, (began, ended), stop)
        is_at_work = self.claim.is_growing or stop < self.records.end
        entries = tuple(with_cut_off_calls(found, is_at_work=is_at_work))
        return Page(entries, start, stop, self.first, self.end, tuple(self._remarks(entries)))

    def _remarks(self, entries: tuple[Entry, ...]) -> Iterator[str]:
        claim, path = self.claim, self.reader.path
        if claim.named and path.removesuffix(".zst") != claim.named.removesuffix(".zst"):
            yield msg("The transcript has moved to {0}.", path)
        if self.records.fault:
            yield msg("{0}: {1}.", path, self.records.fault)
        elif self.records.end < claim.counted:
            yield msg("The transcript is shorter than it was, so some of it is missing.")
        if not entries and self.end == self.records.end and not claim.is_new:
            title = runtime_named(claim.runtime).title
            yield msg("{0} holds no conversation of {1} so far.", path, title)

    def search(self, place: Place, after: str, step: int) -> Page:
        """The page of the next match from the entry `after`, going round the ends."""
        pattern, needles = pattern_of(place.query), _needles(place.query)
        page = here = self.page(place.around, place.query)
        names = [entry.id for entry in page.entries[::step]]
        passed = set(names[: names.index(after) + 1] if after in names else ())
        passed &= {entry.id for entry in page.entries if pattern.search(entry.words)}
        steers = (s for s in self.claim.steers if pattern.search(s.text) and s.at < self.until)
        marks = sorted(self._position_after(steer.at) for steer in steers)[::step]
        for is_second_round in (False, True):
            while True:
                for entry in page.entries[::step]:
                    if entry.id not in passed and pattern.search(entry.words):
                        return page._replace(found=entry.id)
                hits = (
                    span[0]
                    for span in self.spans(page.stop if step > 0 else page.start, step)
                    if self.records.holds(span, needles, any_case=True)
                    and any(pattern.search(e.words) for e in self._entries_at(span, place.query))
                )
                edge, last = (page.stop, self.end) if step > 0 else (page.start, self.first)
                beyond = (mark for mark in marks if edge != last and (mark - edge) * step >= 0)
                nearest = sorted([*islice(hits, 1), *islice(beyond, 1)])[::step]
                if not nearest:
                    break
                passed |= {entry.id for entry in page.entries if pattern.search(entry.words)}
                page = self.page(nearest[0], place.query)
            if not is_second_round:
                page, passed = self.page(self.first if step > 0 else None, place.query), set()
        return here


def _is_alike(groups: list[list[Entry]], entries: list[Entry]) -> bool:
    return any(group[-1][3:] == entries[0][3:] for group in groups)


@lru_cache(maxsize=4)
def _needles(query: str) -> tuple[bytes, ...]:
    """A record that matches holds one of these, in small letters, however JSON escaped it."""
    if words := re.findall(r"[a-z0-9_.-]+", query.lower()):
        return (max(words, key=len)[:100].encode(),)
    letter = next((each for each in query if "\x7f" < each < "\ud800"), "")
    cases = {letter, letter.lower(), letter.upper()}
    escapes = (f"\\u{ord(each):04x}" for each in cases if len(each) == 1)
    return tuple(each.encode() for each in (*cases, *escapes))


@contextmanager
def opened(claim: Claim, path: str, until: float | None) -> Iterator[Transcript]:
    with naming(path, "read"), claim.reader(path).records(claim.whose) as records:
        yield Transcript(claim, path, records, until)


def stamps_of(path: str) -> object:
    """New rows of a database change only the log beside it."""
    with naming(path, "read"):
        return stamp_of(path), os.path.exists(f"{path}-wal") and stamp_of(f"{path}-wal")


def read_page(claim: Claim, place: Place) -> Page:
    try:
        path = locate(claim)
    except NotWritten:
        if claim.is_new:
            return Page((), 0, 0, 0, 0)
        raise
    return _page(claim, path, stamps_of(path), place)


@lru_cache(maxsize=2)
def _page(claim: Claim, path: str, stamps: object, place: Place) -> Page:
    with opened(claim, path, place.until) as transcript:
        return transcript.page(place.around, place.query)


def search(claim: Claim, place: Place, after: str, step: int) -> Page:
    with opened(claim, locate(claim), place.until) as transcript:
        return transcript.search(place, after, step)
