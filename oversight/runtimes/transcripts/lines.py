"""Reads on in a JSON Lines transcript from its mark."""

import io
import json
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from zlib import crc32

from oversight.engine.hook.signals import Signal
from oversight.runtimes.transcripts.counting import (
    DAMAGE,
    UNRECOGNISED,
    Mark,
    Record,
    Response,
    UsageCounter,
    merged,
)
from oversight.store.files import naming, open_plain

LONGEST_LINE = 64 * 1024 * 1024
CHECKED = 256
_LINE_BREAK = ord("\n")
_WORTH_SKIPPING = 64 * 1024
_OPENING_LINES = 20


class Parser(ABC):
    """Finds the responses in one file. Only the lines that hold one of its `markers` are parsed."""

    @property
    @abstractmethod
    def markers(self) -> tuple[bytes, ...]: ...

    @abstractmethod
    def responses_in(self, record: Record) -> Iterable[Response]: ...

    def resume(self, mark: Mark) -> bool:
        """Recall what earlier lines said. False if the mark lacks it, and they must be read."""
        return True

    def memory(self, to: int) -> Mark:
        """The fields that `resume` needs, once the file has been read that far."""
        return {}


def open_transcript(path: str) -> io.BufferedReader:
    return io.BufferedReader(io.FileIO(open_plain(path)), 256 * 1024)


def size_of(path: str) -> int | None:
    """None until the runtime has made the file."""
    with naming(path, "read"), suppress(FileNotFoundError, NotADirectoryError):
        status = os.stat(path)
        return status.st_size if stat.S_ISREG(status.st_mode) else None
    return None


def check_at(file: io.BufferedReader, offset: int) -> int:
    size = min(CHECKED, offset)
    return crc32(os.pread(file.fileno(), size, offset - size))


def is_unchanged(file: io.BufferedReader, mark: Mark) -> bool:
    return bool(check_at(file, mark.get("to", 0)) == mark.get("check", 0))


def whole_lines(
    file: io.BufferedReader, start: int, end: int, markers: tuple[bytes, ...] = ()
) -> Iterator[tuple[bytes, int]]:
    """Each finished line between two offsets, with its end.

    An over-long one comes as b"", or as just the one of `markers` that it holds.
    """
    file.seek(start)
    position, remnant = start, None
    while piece := file.readline(LONGEST_LINE if end - position > LONGEST_LINE else end - position):
        position += len(piece)
        finished = piece[-1] == _LINE_BREAK
        if remnant is not None or not finished:
            remnant = remnant or next(filter(piece.__contains__, markers), b"")
        if finished:
            yield piece if remnant is None else remnant, position
            remnant = None


def parsed(lines: Iterable[bytes], markers: tuple[bytes, ...] = (b"{",)) -> Iterator[Record]:
    """The sound records, of the lines that hold one of `markers`."""
    for line in lines:
        if any(map(line.__contains__, markers)):
            with suppress(*DAMAGE):
                if isinstance(record := json.loads(line), dict):
                    yield record


def records_in(path: str, most: int | None = None) -> Iterator[Record]:
    """Those in the first `most` finished lines of a file, which may not exist yet."""
    if size := size_of(path):
        with naming(path, "read"), open_transcript(path) as file:
            yield from parsed(line for line, _ in islice(whole_lines(file, 0, size), most))


def last_records(
    path: str, size: int = 512 * 1024, markers: tuple[bytes, ...] = (b"{",)
) -> Iterator[Record]:
    """Those in the last `size` bytes, newest first. Raises OSError."""
    with open_transcript(path) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        lines = file.read(size).split(b"\n")
    yield from parsed(reversed(lines), markers)


def expect(counter: UsageCounter, key: str, signal: Signal, fields: tuple[str, ...]) -> None:
    """Check that the signal's transcript is there, and has records with one of these fields."""
    if not signal.transcript or size_of(signal.transcript) is None:
        counter.await_transcript(key, signal)
    elif not counter.mark(key).get("recent") and _is_unknown_format(signal.transcript, fields):
        counter.await_transcript(key, signal, UNRECOGNISED)


def _is_unknown_format(path: str, fields: tuple[str, ...]) -> bool:
    if any(field in record for record in records_in(path, _OPENING_LINES) for field in fields):
        return False
    with naming(path, "read"), open_transcript(path) as file:
        opening = file.read(_WORTH_SKIPPING).lstrip()
    is_being_begun = not opening or (opening.startswith(b"{") and b"\n" not in opening)
    return not is_being_begun


def _scan(
    file: io.BufferedReader, start: int, end: int, parser: Parser
) -> tuple[list[Response], int, bool]:
    """The responses, the offset reached, and whether a line that mattered was damaged."""
    responses: list[Response] = []
    reached, has_damage = start, False
    for line, reached in whole_lines(file, start, end, parser.markers):  # noqa: B007
        if any(map(line.__contains__, parser.markers)):
            try:
                responses += parser.responses_in(json.loads(line))
            except DAMAGE:
                has_damage = True
    return responses, reached, has_damage


def read_appended(
    counter: UsageCounter, key: str, path: str, agent: str | None, new_parser: Callable[[], Parser]
) -> None:
    """Add what is new in a file."""
    mark, size = counter.mark(key), size_of(path)
    if not size or size == mark.get("to"):
        return
    with naming(path, "read"), open_transcript(path) as file:
        is_same, parser = is_unchanged(file, mark), new_parser()
        start = mark.get("to", 0) if is_same else 0
        if start and not parser.resume(mark):
            _scan(file, 0, start, parser)
        responses, reached, has_damage = _scan(file, start, size, parser)
        if reached == start:
            return

        def earlier() -> dict[str, Response]:
            return merged(_scan(file, 0, start, new_parser())[0])

        counter.take(key, agent, responses, earlier if is_same else None)
        counter.note(key, to=reached, check=check_at(file, reached), **parser.memory(reached))
    if has_damage:
        counter.note_loss(key)
    counter.must_be_kept |= reached - start > _WORTH_SKIPPING
