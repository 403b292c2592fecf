"""The `usage` of a runtime that has none."""

from typing import Any

from oversight.engine.hook.signals import Signal, UsageReading
from oversight.runtimes.transcripts.tally import UNRECOGNISED, Tally


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    tally = Tally(cursor)
    tally.await_transcript("main", signal._replace(transcript=None), UNRECOGNISED)
    return tally.reading()
