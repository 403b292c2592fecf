"""Builds a journal's index, going on from a saved one as far as that is still true."""

import io
import os
import zlib
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import Any

from oversight.i18n.translation import tr
from oversight.store.files import naming
from oversight.store.journals import journal
from oversight.store.journals.journal import open_journal
from oversight.store.journals.ledger import Ledger, Memory
from oversight.views.model import TimelineRow
from oversight.views.replay.index import Chunk, Index, Mark, digest_of, pack, unpack
from oversight.views.replay.recording import Recording

CHUNK_LINES = 320
_CHUNK_BYTES = 512 * 1024
# However large the state grows, checkpoints take no more than one part in this many.
_CHECKPOINT_SHARE = 4
_WORTH_SAVING = 5  # chunks
_LINES_PER_YIELD = 40  # about a millisecond's work


def ledger_at(recording: Recording, chunk: Chunk | None) -> Ledger[Any]:
    """A ledger at the chunk's end, which leaves no checkpoint and moves no witness."""
    ledger = Ledger(recording.path, recording.fold, Memory(None, None))
    if chunk:
        ledger.state, ledger.cursor = unpack(chunk.checkpoint)
    return ledger


def searchable(text: str) -> bytes:
    return " ".join(text.casefold().split()).encode(errors="backslashreplace")


def build(
    recording: Recording, yield_thread: Callable[[], None]
) -> Generator[tuple[Index, float], None, None]:
    """Yields an index of what can be trusted so far, and the share of the journal that is read.

    What has been built is saved also if the caller stops early. `yield_thread` is called often,
    also inside a chunk, where stopping is not possible.
    """
    with naming(recording.path, "read"), open_journal(recording.path) as file:
        size = max(1, os.fstat(file.fileno()).st_size)
        # One chunk afresh, to have something to show while a saved index is being checked.
        index = Index()
        next(_chunks(recording, index, file, size, yield_thread), None)
        yield index, 0.0
        loaded, start = Index.load(recording.index_path, recording.basis), 0
        for chunk in loaded.chunks:
            if digest_of(journal.lines_forward(file, start, chunk.offset)) != chunk.digest:
                break
            start = chunk.offset
            yield_thread()
            yield index, start / size
        else:
            index = loaded if len(loaded.times) > len(index.times) else index
        saved = len(index.chunks)
        del loaded
        try:
            for chunk in _chunks(recording, index, file, size, yield_thread):
                yield index, chunk.offset / size
            yield index, 1.0
        except GeneratorExit:
            pass
        if len(index.chunks) >= saved + _WORTH_SAVING:
            index.save(recording.index_path, recording.basis)


def _chunks(
    recording: Recording,
    index: Index,
    file: io.BufferedReader,
    size: int,
    yield_thread: Callable[[], None],
) -> Iterator[Chunk]:
    ledger = ledger_at(recording, index.chunks[-1] if index.chunks else None)
    cursor = ledger.cursor
    at = index.times[-1] if index.times else _first_time(recording, file, size)
    lines = journal.lines_forward(file, cursor["offset"], size)
    while True:
        start, pieces, times, words = cursor["offset"], [], [], []
        marks: list[Mark] = []
        least = len(index.chunks[-1].checkpoint) * _CHECKPOINT_SHARE if index.chunks else 0
        for line, end in lines:
            event = journal.unseal(line)
            if event and event["prev"] == cursor["hash"]:
                marks += recording.between(index, ledger.state, cursor["lines"], at, event)
            counts = ledger.take(event, end)
            counted, row = event if counts else None, recording.row(event, counts)
            at = max(at, (counted and recording.time_of(counted)) or at)
            while marks and marks[-1].at > at:  # a line that does not count passes no time
                marks.pop()
            for kind, text in recording.after(index, ledger.state, counted, row, at):
                marks.append(Mark(cursor["lines"], at, kind, text))
            pieces.append((line, end))
            times.append(at)
            words.append(_words(index, row))
            if len(times) % _LINES_PER_YIELD == 0:
                yield_thread()
            is_full = len(times) >= CHUNK_LINES or end - start >= _CHUNK_BYTES
            if is_full and end - start >= least:
                break
        if not times:
            return
        ends = cursor["lines"], cursor["offset"], cursor["seq"], digest_of(pieces)
        chunk = Chunk(*ends, pack([ledger.state, cursor]), zlib.compress(b"\n".join(words), 1))
        # In this order, so that a reader finds a chunk for every time and mark that it sees.
        index.chunks.append(chunk)
        index.times.extend(times)
        index.marks += marks
        yield chunk


def _words(index: Index, row: TimelineRow) -> bytes:
    label = lane["label"] if (lane := index.lanes.get(row.who)) else ""
    return searchable(f"{tr(row.who)} {label} {tr(row.what)} {tr(row.text)}")


def _first_time(recording: Recording, file: io.BufferedReader, size: int) -> float:
    """Stands in for the times of any lines before it that have none."""
    ledger = ledger_at(recording, None)
    for line, end in islice(journal.lines_forward(file, 0, size), CHUNK_LINES):
        event = journal.unseal(line)
        if ledger.take(event, end) and event and (at := recording.time_of(event)):
            return at
    return os.fstat(file.fileno()).st_mtime
