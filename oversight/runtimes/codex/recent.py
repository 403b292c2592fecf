"""Where a Codex session works, and when its model was last asked something."""

import os
from collections.abc import Iterator

from oversight.runtimes.transcripts.history import table_of, words_in
from oversight.runtimes.transcripts.lines import first_records
from oversight.runtimes.transcripts.recent import Role, reading_end
from oversight.runtimes.transcripts.tally import Record, text_of, time_of
from oversight.views.live.unguarded import Transcript

FILES = "sessions/*/*/*/rollout-*.jsonl"

_SIGNS = (b'"response_item"', b'"token_usage_record"', b'"UserMessage"', b'"user_message"')


def usual_folder() -> str:
    return os.path.expanduser("~/.codex")


def transcripts_in(path: str) -> Iterator[Transcript]:
    first = next(first_records(path, 1), {})
    header = table_of(first.get("payload"))
    thread, folder = text_of(header.get("id")), text_of(header.get("cwd"))
    is_helper = header.get("session_id", thread) != thread or any(
        kind in table_of(header.get("source")) for kind in ("subagent", "internal")
    )
    if thread and folder and not is_helper:
        read = reading_end(path, _SIGNS, _role_of)
        yield Transcript("codex", thread, folder, time_of(first), read)


def _role_of(record: Record) -> Role:
    """Only a prompt is an input: some tools fire no hook, and hooks last as long as the process."""
    payload = record["payload"]
    if record["type"] == "event_msg":
        item = table_of(payload.get("item"))
        is_prompt = item.get("type") == "UserMessage" or payload["type"] == "user_message"
        has_words = words_in(item.get("content") or payload.get("message"))
        return "input" if is_prompt and has_words else None
    if record["type"] == "response_item":
        is_call = payload["type"].endswith("_call")
        return "answer" if is_call or payload.get("role") == "assistant" else None
    return "answer" if record["type"] == "token_usage_record" else None
