"""The `usage` of a runtime that has none."""

from typing import Any

from oversight.engine.hook.signals import Signal, UsageReading
from oversight.runtimes.transcripts.counting import UNRECOGNISED, UsageCounter


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    counter = UsageCounter(cursor)
    counter.await_transcript("main", signal._replace(transcript=None), UNRECOGNISED)
    return counter.reading()
