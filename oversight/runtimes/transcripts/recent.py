"""Finds the transcripts that changed lately, in the runtimes' own folders, and reads their ends."""

import math
import os
import threading
import time
from collections.abc import Iterator, Sequence
from fnmatch import filter as matching
from functools import partial

from oversight.core.errors import OversightError
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.runtimes.transcripts.model import TranscriptReader
from oversight.store.files import names_in
from oversight.store.user_state.connections import user_files
from oversight.views.live.unguarded import LASTS, Exchanges, Recent, Transcript

# A sweep takes no more than this share of a processor, however many transcripts there are.
_SHARE = 1 / 300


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
        descriptor = runtime_named(runtime)
        if not ((part := descriptor.transcript) and (reader := part.Reader).files):
            return math.inf, Recent(descriptor.title, "", [])
        began, since = time.thread_time(), time.time() - LASTS
        problems: list[str] = []
        known, read = self._read.get(runtime, {}), {}
        for folder in folders_of(runtime):
            for path in _paths(folder, reader.files.split("/"), problems):
                try:
                    status = os.stat(path)
                    if status.st_mtime > since:
                        key = path, status.st_mtime, status.st_size
                        read[key] = (
                            known[key] if key in known else _sessions_at(runtime, reader, path)
                        )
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


def folders_of(runtime: str) -> list[str]:
    """Several, since a session may have been started with other variables than this desk was."""
    descriptor = runtime_named(runtime)
    folders = [*map(os.path.dirname, (descriptor.connection.user_file(), *user_files(runtime)))]
    folders.append(os.path.expanduser(f"~/{descriptor.facts.folder}"))
    folders += part.Reader.other_folders() if (part := descriptor.transcript) else []
    return [*dict.fromkeys(map(os.path.realpath, folders))]


def _paths(folder: str, patterns: list[str], problems: list[str]) -> Iterator[str]:
    """Unlike glob, this says what it could not read."""
    try:
        names = matching(names_in(folder), patterns[0]) if "*" in patterns[0] else patterns[:1]
    except OversightError as error:
        problems.append(str(error))
        return
    for path in (f"{folder}/{name}" for name in names):
        yield from _paths(path, patterns[1:], problems) if patterns[1:] else (path,)


def _sessions_at(runtime: str, reader: type[TranscriptReader], path: str) -> list[Transcript]:
    """Without sub-agents, whose hooks are their session's."""
    return [
        Transcript(runtime, each.session, each.folder, each.began, partial(_exchanges, each))
        for each in reader.opened_at(path)
        if each.session and each.folder and not each.is_subagent
    ]


def _exchanges(reader: TranscriptReader) -> Exchanges:
    return Exchanges(*reader.last_exchanges)
