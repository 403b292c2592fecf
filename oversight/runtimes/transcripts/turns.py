"""Reads the end of a transcript for what no hook tells: Esc, an error, last words."""

import os
from contextlib import suppress
from functools import lru_cache

from oversight.core.errors import OversightError
from oversight.engine.hook.signals import TurnMark
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.runtimes.transcripts.lines import last_records
from oversight.runtimes.transcripts.model import FinalAnswer, Prompt, Reply, TranscriptReader

_TAILS = (128 * 1024, 4 * 1024 * 1024)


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


def last_words(runtime: str, transcript: str, session: str) -> str:
    with suppress(OSError, OversightError, *DAMAGE):
        if runtime in RUNTIMES and (part := runtime_named(runtime).transcript):
            for size in _TAILS:
                if (said := _said_in(part.Reader(transcript), size, session)) is not None:
                    return said.strip()
    return ""


def _said_in(reader: TranscriptReader, size: int, session: str) -> str | None:
    """None if that much of the end holds neither a reply nor a prompt."""
    said, message, records = None, None, reader.tail(size, session)
    is_whole = os.stat(reader.path).st_size <= size
    for record in records:
        for _, item in reader.read([record]):
            if isinstance(item, Prompt) and (is_whole or record is not records[0]):
                said, message = "", None
            elif isinstance(item, Reply) and item.text.strip():
                # One runtime writes a message's parts one by one, and another all of it again.
                is_more = said and item.id == message and not item.text.startswith(said)
                said, message = f"{said}\n{item.text}" if is_more else item.text, item.id
            elif isinstance(item, FinalAnswer) and item.text:
                said = item.text
    return said
