"""Reads the end of a transcript for what no hook tells: Esc, an error, a permitted call."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

from oversight.engine.hook.signals import TurnMark
from oversight.runtimes import RUNTIMES
from oversight.runtimes.transcripts.tally import DAMAGE, Record
from oversight.store.files import reader

_TAIL = 512 * 1024


def read_turn(runtime: str, transcript: str, has_exited: bool) -> TurnMark | None:
    with suppress(OSError, ModuleNotFoundError, *DAMAGE):  # OpenClaw's hooks tell everything
        if runtime in RUNTIMES:
            status = os.stat(transcript)
            return _read(runtime, transcript, has_exited, status.st_size, status.st_mtime)
    return None


@lru_cache(maxsize=512)
def _read(runtime: str, path: str, has_exited: bool, size: int, changed: float) -> TurnMark | None:
    turns = import_module(f"oversight.runtimes.{runtime.replace('-', '_')}.turns")
    mark: TurnMark | None = turns.last_mark(records_backward(path))
    if has_exited and not mark and hasattr(turns, "mark_at_exit"):
        mark = turns.mark_at_exit(changed)
    return mark and mark._replace(at=mark.at or changed)


def records_backward(path: str) -> Iterator[Record]:
    with reader(path) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        lines = file.read(_TAIL).split(b"\n")
    for line in reversed(lines):
        with suppress(*DAMAGE):
            yield dict(json.loads(line))


def cause_in(error: object) -> str:
    """An error's own message, out of the JSON that clients wrap it in."""
    for _ in range(5):
        if isinstance(error, dict):
            error = error.get("error") or error.get("message") or ""
        elif isinstance(error, str) and "{" in error:
            with suppress(*DAMAGE):
                error = json.JSONDecoder().raw_decode(error, error.index("{"))[0]
    return str(error)
