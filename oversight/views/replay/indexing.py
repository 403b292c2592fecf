"""Builds a journal's index, going on from a saved one as far as that is still true."""

import io
import os
import zlib
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import Any

from oversight.store.files import naming, reader
from oversight.store.journals import journal
from oversight.store.journals.ledger import Ledger, Memory
from oversight.views.model import TimelineRow
from oversight.views.replay.index import Chapter, Index, Mark, digest_of, pack, unpack
from oversight.views.replay.recording import Recording

CHAPTER_LINES = 320
_CHAPTER_BYTES = 512 * 1024
# However large the state grows, checkpoints take no more than one part in this many.
_CHECKPOINT_SHARE = 4
_WORTH_SAVING = 5  # chapters
_TURN_LINES = 40  # about a millisecond's work


def ledger_at(recording: Recording, chapter: Chapter | None) -> Ledger[Any]:
    """A ledger at the chapter's end, which leaves no checkpoint and moves no witness."""
    ledger = Ledger(recording.path, recording.fold, Memory(None, None))
    if chapter:
        ledger.state, ledger.cursor = unpack(chapter.checkpoint)
    return ledger


def searchable(text: str) -> bytes:
    return " ".join(text.casefold().split()).encode(errors="backslashreplace")


def build(
    recording: Recording, give_way: Callable[[], None]
) -> Generator[tuple[Index, float], None, None]:
    """Yields an index of what can be trusted so far, and the share of the journal that is read.

    What has been built is saved also if the caller stops early. `give_way` is called often, also
    inside a chapter, where stopping is not possible.
    """
    with naming(recording.path, "read"), reader(recording.path) as file:
        size = max(1, os.fstat(file.fileno()).st_size)
        # One chapter afresh, to have something to show while a saved index is being checked.
        index = Index()
        next(_chapters(recording, index, file, size, give_way), None)
        yield index, 0.0
        loaded, start = Index.load(recording.index_path, recording.basis), 0
        for chapter in loaded.chapters:
            if digest_of(journal.lines_forward(file, start, chapter.offset)) != chapter.digest:
                break
            start = chapter.offset
            give_way()
            yield index, start / size
        else:
            index = loaded if len(loaded.times) > len(index.times) else index
        saved = len(index.chapters)
        del loaded
        try:
            for chapter in _chapters(recording, index, file, size, give_way):
                yield index, chapter.offset / size
            yield index, 1.0
        except GeneratorExit:
            pass
        if len(index.chapters) >= saved + _WORTH_SAVING:
            index.save(recording.index_path, recording.basis)


def _chapters(
    recording: Recording,
    index: Index,
    file: io.BufferedReader,
    size: int,
    give_way: Callable[[], None],
) -> Iterator[Chapter]:
    ledger = ledger_at(recording, index.chapters[-1] if index.chapters else None)
    cursor = ledger.cursor
    at = index.times[-1] if index.times else _first_time(recording, file, size)
    lines = journal.lines_forward(file, cursor["offset"], size)
    while True:
        start, pieces, times, words = cursor["offset"], [], [], []
        marks: list[Mark] = []
        least = len(index.chapters[-1].checkpoint) * _CHECKPOINT_SHARE if index.chapters else 0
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
            if len(times) % _TURN_LINES == 0:
                give_way()
            is_full = len(times) >= CHAPTER_LINES or end - start >= _CHAPTER_BYTES
            if is_full and end - start >= least:
                break
        if not times:
            return
        ends = cursor["lines"], cursor["offset"], cursor["seq"], digest_of(pieces)
        chapter = Chapter(*ends, pack([ledger.state, cursor]), zlib.compress(b"\n".join(words), 1))
        # In this order, so that a reader finds a chapter for every time and mark that it sees.
        index.chapters.append(chapter)
        index.times.extend(times)
        index.marks += marks
        yield chapter


def _words(index: Index, row: TimelineRow) -> bytes:
    label = lane["label"] if (lane := index.lanes.get(row.who)) else ""
    return searchable(f"{row.who} {label} {row.what} {row.text}")


def _first_time(recording: Recording, file: io.BufferedReader, size: int) -> float:
    """Stands in for the times of any lines before it that have none."""
    ledger = ledger_at(recording, None)
    for line, end in islice(journal.lines_forward(file, 0, size), CHAPTER_LINES):
        event = journal.unseal(line)
        if ledger.take(event, end) and event and (at := recording.time_of(event)):
            return at
    return os.fstat(file.fileno()).st_mtime
