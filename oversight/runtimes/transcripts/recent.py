"""Finds the transcripts that changed lately, in the runtimes' own folders, and reads their ends."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import filter as matching
from functools import cache
from typing import Literal, Protocol, cast

from oversight.core.errors import OversightError
from oversight.runtimes import RUNTIMES, _module, runtime_named
from oversight.runtimes.transcripts.lines import open_transcript, size_of, whole_lines
from oversight.runtimes.transcripts.tally import DAMAGE, Record, time_of
from oversight.store.files import names_in, naming
from oversight.store.user_state.connections import user_files
from oversight.views.live.unguarded import LASTS, Exchanges, Recent, Transcript

# An input is one that a hook always comes before. Bookkeeping has no role.
Role = Literal["input", "answer"] | None
RoleOf = Callable[[Record], Role]

# A sweep takes no more than this share of a processor, however many transcripts there are.
_SHARE = 1 / 300
_TAILS = (64 * 1024, 512 * 1024, 4 * 1024 * 1024)
_ENOUGH_INPUTS = 2


class Reader(Protocol):
    """A runtime's `recent` module."""

    FILES: str  # a pattern, from its folder

    def usual_folder(self) -> str: ...

    def transcripts_in(self, path: str) -> Iterable[Transcript]:
        """Without those of sub-agents, whose hooks are their session's."""


class RecentTranscripts:
    """Safe to share between threads, so that one sweep serves every workspace on a desk."""

    runtimes: Sequence[str] = RUNTIMES

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._swept: dict[str, tuple[float, Recent]] = {}  # and when to sweep again
        self._read: dict[str, dict[tuple[str, float, int], list[Transcript]]] = {}

    def recent(self, runtime: str) -> Recent:
        with self._lock:
            if runtime not in self._swept or self._swept[runtime][0] <= time.monotonic():
                self._swept[runtime] = self._sweep(runtime)
            return self._swept[runtime][1]

    def _sweep(self, runtime: str) -> tuple[float, Recent]:
        reader = cast(Reader, _module(runtime, ".recent"))
        connection = (descriptor := runtime_named(runtime)).connection
        began, since = time.thread_time(), time.time() - LASTS
        # A session may have been started with other variables than this desk was.
        folders = [*map(os.path.dirname, (connection.user_file(), *user_files(runtime)))]
        folders.append(reader.usual_folder())
        problems: list[str] = []
        known, read = self._read.get(runtime, {}), {}
        for folder in {*map(os.path.realpath, folders)}:
            for path in _paths(folder, reader.FILES.split("/"), problems):
                try:
                    status = os.stat(path)
                    if status.st_mtime > since:
                        key = path, status.st_mtime, status.st_size
                        read[key] = known[key] if key in known else [*reader.transcripts_in(path)]
                except FileNotFoundError:
                    continue
                except (OSError, OversightError) as error:
                    problems.append(str(error))
        self._read[runtime] = read
        by_age = sorted(read, key=lambda key: key[1])  # of a session's files, the newest speaks
        found = [*{each.session: each for key in by_age for each in read[key]}.values()]
        recent = Recent(
            descriptor.title, descriptor.unguarded_causes, found, min(problems, default="")
        )
        return time.monotonic() + (time.thread_time() - began) / _SHARE, recent


def _paths(folder: str, patterns: list[str], problems: list[str]) -> Iterator[str]:
    """Unlike glob, this says what it could not read."""
    try:
        names = matching(names_in(folder), patterns[0]) if "*" in patterns[0] else patterns[:1]
    except OversightError as error:
        problems.append(str(error))
        return
    for path in (f"{folder}/{name}" for name in names):
        yield from _paths(path, patterns[1:], problems) if patterns[1:] else (path,)


def exchanges_in(records: Iterable[Record], role_of: RoleOf) -> Exchanges:
    asked, waiting, answered = [], None, 0.0
    for record in records:
        with suppress(*DAMAGE):
            if (role := role_of(record)) == "input":
                waiting = time_of(record)
            elif role == "answer":
                asked += [waiting] if waiting else []
                waiting, answered = None, max(answered, time_of(record))
    return Exchanges(asked[-_ENOUGH_INPUTS:], answered)


def reading_end(path: str, signs: tuple[bytes, ...], role_of: RoleOf) -> Callable[[], Exchanges]:
    """Reads once it is asked to. Only the lines that hold one of `signs` are parsed."""

    def records_from(start: int, size: int) -> Iterator[Record]:
        with naming(path, "read"), open_transcript(path) as file:
            for line, _ in whole_lines(file, start, size):
                if any(map(line.__contains__, signs)):
                    with suppress(*DAMAGE):  # as the first is, when it is cut
                        yield dict(json.loads(line))

    @cache
    def read() -> Exchanges:
        size, found = size_of(path) or 0, Exchanges((), 0)
        for tail in _TAILS if size else ():
            found = exchanges_in(records_from(max(0, size - tail), size), role_of)
            if tail >= size or len(found.asked) == _ENOUGH_INPUTS:
                break
        return found

    return read
