"""What the end of a Codex rollout says of the turn. No hook fires when one fails."""

from collections.abc import Iterable

from oversight.engine.hook.signals import TurnMark
from oversight.runtimes.payloads import table
from oversight.runtimes.transcripts.tally import Record, time_of
from oversight.runtimes.transcripts.turns import cause_in


def last_mark(newest_first: Iterable[Record]) -> TurnMark | None:
    for record in newest_first:
        payload = table(record, "payload") if record.get("type") == "event_msg" else {}
        match payload.get("type"):
            case "task_complete" if payload.get("error"):
                return TurnMark("error", time_of(record), cause_in(payload))
            case "turn_aborted":
                return TurnMark("interrupted", time_of(record))
            case "task_complete":
                return TurnMark("finished", time_of(record))
            case "task_started":
                break
    return None
