"""Where a Claude Code session works, and when its model was last asked something."""

import os
from collections.abc import Iterator

from oversight.runtimes.transcripts.history import tables_in, text_in
from oversight.runtimes.transcripts.lines import first_records
from oversight.runtimes.transcripts.recent import Role, reading_end
from oversight.runtimes.transcripts.tally import Record, text_of, time_of
from oversight.views.live.unguarded import Transcript

FILES = "projects/*/*.jsonl"

# The client writes these in its user's name, and may ask no hook first.
_THE_CLIENTS = ("<local-command-", "<command-name>", "<bash-", "<task-", "[Request interrupted")


def usual_folder() -> str:
    return os.path.expanduser("~/.claude")


def transcripts_in(path: str) -> Iterator[Transcript]:
    first = next((each for each in first_records(path, 100) if text_of(each.get("cwd"))), None)
    if first and not first.get("isSidechain"):
        session = os.path.basename(path).removesuffix(".jsonl")
        read = reading_end(path, (b'"user"', b'"assistant"'), _role_of)
        yield Transcript("claude-code", session, first["cwd"], time_of(first), read)


def _role_of(record: Record) -> Role:
    if any(map(record.get, ("isSidechain", "isMeta", "isCompactSummary"))):
        return None
    if record["type"] == "assistant":  # the client's own messages, such as errors, look like one
        return None if record["message"].get("model") == "<synthetic>" else "answer"
    content = record["message"]["content"] if record["type"] == "user" else ""
    is_result = any(part.get("type") == "tool_result" for part in tables_in(content))
    words = text_in(content)
    return "input" if is_result or (words and not words.startswith(_THE_CLIENTS)) else None
