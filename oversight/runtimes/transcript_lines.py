"""Reads on in a JSON Lines transcript from its mark."""

import io
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from zlib import crc32

from oversight.runtimes.transcript import DAMAGE, Mark, Record, Response, Tally, merged
from oversight.store.files import naming, open_plain

LONGEST_LINE = 64 * 1024 * 1024
CHECKED = 256
_WORTH_SKIPPING = 64 * 1024

Parse = Callable[[Record], Response | None]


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


def whole_lines(file: io.BufferedReader, start: int, end: int) -> Iterator[tuple[bytes, int]]:
    """Each finished line between two offsets, with its end. An over-long one comes as b""."""
    file.seek(start)
    position, overlong = start, False
    while piece := file.readline(min(LONGEST_LINE, end - position)):
        position += len(piece)
        if finished := piece.endswith(b"\n"):
            yield b"" if overlong else piece, position
        overlong = not finished


def first_records(path: str, most: int) -> Iterator[Record]:
    if size := size_of(path):
        with naming(path, "read"), open_transcript(path) as file:
            for _, (line, _) in zip(range(most), whole_lines(file, 0, size), strict=False):
                with suppress(*DAMAGE):
                    yield dict(json.loads(line))


def _scan(
    file: io.BufferedReader, start: int, end: int, signs: tuple[bytes, ...], parse: Parse
) -> tuple[list[Response], int]:
    responses, reached = [], start
    for line, reached in whole_lines(file, start, end):  # noqa: B007
        if any(map(line.__contains__, signs)):
            with suppress(*DAMAGE):
                if response := parse(json.loads(line)):
                    responses.append(response)
    return responses, reached


def read_on(
    tally: Tally, key: str, path: str, agent: str | None, signs: tuple[bytes, ...], parse: Parse
) -> None:
    """Add what is new in a file. Only the lines that hold one of `signs` are parsed."""
    mark, size = tally.mark(key), size_of(path)
    if not size or size == mark.get("to"):
        return
    with naming(path, "read"), open_transcript(path) as file:
        is_same = is_unchanged(file, mark)
        start = mark.get("to", 0) if is_same else 0
        responses, reached = _scan(file, start, size, signs, parse)
        if reached == start:
            return

        def earlier() -> dict[str, Response]:
            return merged(_scan(file, 0, start, signs, parse)[0])

        tally.take(key, agent, responses, earlier if is_same else None)
        tally.note(key, to=reached, check=check_at(file, reached))
    tally.must_be_kept |= reached - start > _WORTH_SKIPPING
