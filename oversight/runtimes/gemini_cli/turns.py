"""What the end of a Gemini CLI chat says of the turn. No hook tells of Esc or of an error."""

import json
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from glob import escape, glob

from oversight.engine.hook.signals import TurnMark
from oversight.runtimes.transcripts.tally import DAMAGE, Record, time_of
from oversight.runtimes.transcripts.turns import cause_in
from oversight.store.files import read_bytes

_LARGEST_REPORT = 64 * 1024 * 1024


def last_mark(newest_first: Iterable[Record]) -> TurnMark | None:
    is_rewound = False  # it takes a turn that was cut off out of its history
    for record in newest_first:
        kind = record.get("type")
        is_rewound |= "$rewindTo" in record
        if kind == "error":
            return TurnMark("error", time_of(record), cause_in(record["content"]))
        if kind == "info" and record["content"] == "Request cancelled.":
            return TurnMark("interrupted", time_of(record))
        if kind == "gemini" or (kind == "user" and not _answers_calls(record)):
            calls = record.get("toolCalls")
            is_cancelled = calls and all(call["status"] == "cancelled" for call in calls)
            return TurnMark("interrupted", 0) if is_rewound or is_cancelled else None
    return None


def _answers_calls(record: Record) -> bool:
    return any(isinstance(part, dict) and "functionResponse" in part for part in record["content"])


def mark_at_exit(last_written: float) -> TurnMark | None:
    """A headless session that fails leaves nothing in its chat, only a report among the
    temporary files."""
    for path in glob(f"{escape(tempfile.gettempdir())}/gemini-client-error-Turn.*.json"):
        with suppress(OSError, *DAMAGE):
            status = os.stat(path)
            if status.st_mtime >= last_written and status.st_uid == os.getuid():
                cause = cause_in(json.loads(read_bytes(path, _LARGEST_REPORT)))
                return TurnMark("error", status.st_mtime, cause)
    return None
