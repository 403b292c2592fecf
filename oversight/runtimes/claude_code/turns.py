"""What the end of a Claude Code transcript says of the turn."""

from collections.abc import Iterable

from oversight.engine.hook.signals import TurnMark
from oversight.runtimes.transcripts.tally import Record, text_of, time_of

_INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_SKILL_FAILED = "<local-command-stderr>Shell command"  # an inline one, and no model is then asked


def last_mark(newest_first: Iterable[Record]) -> TurnMark | None:
    started: list[str] = []
    for record in newest_first:
        kind = record.get("type")
        if kind == "call-started":
            started.append(text_of(record.get("toolUseId")))
        elif record.get("subtype") == "scheduled_task_fire":
            return TurnMark("scheduled", time_of(record))
        elif text_of(record.get("content")).startswith(_SKILL_FAILED):
            return TurnMark("interrupted", time_of(record))
        elif kind == "assistant" and record.get("isApiErrorMessage"):
            cause = cause_of(text_of(record.get("error")), " ".join(_texts(record)))
            return TurnMark("error", time_of(record), cause)
        elif kind == "user" and any(text in _INTERRUPTED for text in _texts(record)):
            return TurnMark("interrupted", time_of(record))
        elif kind in ("user", "assistant"):
            break
    return TurnMark("calls_started", 0, calls=tuple(started)) if started else None


def cause_of(kind: str, said: str) -> str:
    return ": ".join(filter(None, (kind.removeprefix("unknown"), said)))


def _texts(record: Record) -> list[str]:
    content = record["message"]["content"]
    return [content] if isinstance(content, str) else [text_of(b.get("text")) for b in content]
