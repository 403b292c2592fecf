"""Seeks in one journal, as it was when the replay began."""

import threading
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

from oversight.core.decisions import read_document
from oversight.core.errors import OversightError
from oversight.core.events import Event
from oversight.engine.evidence import read_evidence
from oversight.i18n.message import join, msg
from oversight.store.files import naming
from oversight.store.journals import journal
from oversight.store.journals.journal import open_journal
from oversight.store.journals.ledger import Ledger
from oversight.views.model import EvidenceView, RunView, TimelineRow
from oversight.views.replay.index import Index, Mark, Position, digest_of, pack, unpack
from oversight.views.replay.indexing import build, ledger_at, searchable
from oversight.views.replay.recording import Recording
from oversight.views.roles import by_role


class Scene(NamedTuple):
    position: Position
    run: RunView
    row: TimelineRow  # the last line folded
    timeline: list[TimelineRow]  # newest first


class Sighting(NamedTuple):
    """Where the boss was looking when they decided."""

    position: Position
    request: str | None
    is_exact: bool  # false where the decision names no position of this journal


class Seeker:
    """Safe to share between threads. It can be sought in while `read` is still under way."""

    def __init__(self, recording: Recording, origin: str = "", *, is_trusted: bool = True) -> None:
        self.origin = origin  # for a run from elsewhere: its file, and who vouches for it
        self.is_trusted = is_trusted
        self.recording = recording
        self.index = Index()
        self._lock = threading.RLock()
        self._ledger = ledger_at(recording, None)
        self._row = recording.row(None, False)
        self._opened: tuple[int, list[tuple[bytes, int]]] = (-1, [])

    def read(self, yield_thread: Callable[[], None] = lambda: None) -> Generator[float, None, None]:
        """Index the journal, yielding the share that is done."""
        with closing(build(self.recording, yield_thread)) as steps:
            for index, share in steps:
                if index is not self.index:
                    with self._lock:
                        self.index, self._opened = index, (-1, [])
                yield share
        if not self.index.times:
            raise OversightError(msg("{0} holds no event to replay.", self.recording.path))

    def position_at(self, line: int) -> Position:
        times = self.index.times
        line = max(1, min(line, len(times)))
        return Position(line, times[line - 1])

    def position_when(self, at: float) -> Position:
        times = self.index.times
        at = max(times[0], min(at, times[-1]))
        return Position(bisect_right(times, at), at)

    def state(self, line: int) -> Any:
        """A copy of what the first `line` lines fold to."""
        with self._lock:
            return unpack(pack(self._seek(line).state))

    def scene(self, position: Position, rows: int) -> Scene:
        """The run at a position, with at most so many rows of its timeline."""
        with self._lock:
            recording, ledger = self.recording, self._seek(position.line)
            events = ledger.events_backward()
            if "team" in ledger.state:
                events = by_role(ledger.state, events)
            news = (recording.row(e, ok) for e, ok in events if not ok or recording.is_news(e))
            since = position.at - self.index.times[position.line - 1]
            following = self._event(position.line + 1) if since else None
            view = recording.view(ledger, since, following)
            return Scene(position, view, self._row, list(islice(news, rows)))

    def evidence(self, item: EvidenceView) -> tuple[str, str]:
        text, remark = read_evidence(self.recording.root, item.path, item.digest)
        return text, remark if item.digest else join(
            "; ", filter(None, (msg("as it is now"), remark))
        )

    def search(self, text: str, line: int, step: int) -> Position | None:
        """The nearest line after `line`, or before it, that holds the text. It wraps around."""
        wanted, chunks = searchable(text), self.index.chunks[:]
        here, count = self._chunk_of(line), len(chunks)
        for turn in range(count + 1) if wanted else ():
            number = (here + turn * step) % count
            if wanted in (words := zlib.decompress(chunks[number].words)):
                rows = enumerate(words.split(b"\n"), self._lines_before(number) + 1)
                found = [n for n, row in rows if wanted in row and (turn or (n - line) * step > 0)]
                if found:
                    return self.position_at(found[0 if step > 0 else -1])
        return None

    def decision(self, number: int) -> Mark | None:
        marks = (mark for mark in self.index.marks if mark.kind == "decision")
        return next((mark for mark in marks if mark.text.startswith(f"#{number} ")), None)

    def sighting(self, decision: Mark) -> Sighting:
        with self._lock:
            event, before = self._event(decision.line), self.position_at(decision.line - 1).line
            line, request, is_exact = before, None, False
            if event and event["kind"] == "decision":
                document = read_document(event["data"]["document"])
                request, seen = document["answers"], self._line_of(dict(document["seen"]), before)
                line, is_exact = seen or before, seen is not None
                # A passed limit shows before it is recorded, which the answer then does first.
                asked = [
                    r["id"] for r in self._seek(before).state["requests"] if r["id"] == request
                ]
                while asked and line < before and not self._has_request(line, asked[0]):
                    line += 1
            # As late as the screen can have looked like this.
            return Sighting(Position(line, self.position_at(line + 1).at), request, is_exact)

    def _has_request(self, line: int, wanted: str) -> bool:
        return any(request["id"] == wanted for request in self._seek(line).state["requests"])

    def _line_of(self, seen: dict[str, object], last: int) -> int | None:
        """The line up to `last` with this sequence number and hash."""
        if not isinstance(seq := seen.get("seq"), int):
            return None
        number = bisect_left(self.index.chunks, seq, key=lambda chunk: chunk.seq)
        lines = self._lines(number) if number < len(self.index.chunks) else []
        for line, (text, _) in enumerate(lines, self._lines_before(number) + 1):
            if (
                line <= last
                and (event := journal.unseal(text))
                and event["hash"] == seen.get("hash")
            ):
                return line
        return None

    def _seek(self, line: int) -> Ledger[Any]:
        number = self._chunk_of(line)
        lines, first = self._lines(number), self._lines_before(number)
        if not first <= self._ledger.cursor["lines"] <= line:
            before = self.index.chunks[number - 1] if number else None
            self._ledger = ledger_at(self.recording, before)
        ledger = self._ledger
        for text, end in lines[ledger.cursor["lines"] - first : line - first]:
            event = journal.unseal(text)
            counts = ledger.take(event, end)
            if ledger.cursor["lines"] == line:
                self._row = self.recording.row(event, counts)
        return ledger

    def _event(self, line: int) -> Event | None:
        if not 0 < line <= len(self.index.times):
            return None
        number = self._chunk_of(line)
        return journal.unseal(self._lines(number)[line - self._lines_before(number) - 1][0])

    def _chunk_of(self, line: int) -> int:
        return bisect_left(self.index.chunks, line, key=lambda chunk: chunk.lines)

    def _lines_before(self, number: int) -> int:
        return self.index.chunks[number - 1].lines if number else 0

    def _lines(self, number: int) -> list[tuple[bytes, int]]:
        if self._opened[0] != number:
            chunks, path = self.index.chunks, self.recording.path
            start = chunks[number - 1].offset if number else 0
            with naming(path, "read"), open_journal(path) as file:
                lines = list(journal.lines_forward(file, start, chunks[number].offset))
            if digest_of(lines) != chunks[number].digest:
                raise OversightError(msg("{0} has been changed since this replay began.", path))
            self._opened = number, lines
        return self._opened[1]
