"""Reads the end of a transcript for what no hook tells: Esc, an error, a permitted call."""

import os
from contextlib import suppress
from functools import lru_cache

from oversight.engine.hook.signals import TurnMark
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.runtimes.transcripts.lines import last_records


def read_turn(runtime: str, transcript: str, has_exited: bool) -> TurnMark | None:
    with suppress(OSError, *DAMAGE):
        if runtime in RUNTIMES:
            status = os.stat(transcript)
            return _read(runtime, transcript, has_exited, status.st_size, status.st_mtime)
    return None


@lru_cache(maxsize=512)
def _read(runtime: str, path: str, has_exited: bool, size: int, changed: float) -> TurnMark | None:
    if not (part := runtime_named(runtime).transcript):
        return None
    reader = part.Reader(path)
    mark = reader.last_mark(last_records(path))
    if has_exited and not mark:
        mark = reader.mark_at_exit(changed)
    return mark and mark._replace(at=mark.at or changed)
