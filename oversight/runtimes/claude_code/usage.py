"""Claude Code's tokens: the session's file, its sub-agents' files, and its side requests."""

import os
from collections.abc import Iterator
from typing import Any

from oversight.runtimes.transcript import Record, Response, Tally, counts_of, text_of, time_of
from oversight.runtimes.transcript_lines import first_records, read_on
from oversight.workspace.signals import Signal, UsageReading

MAIN = "main"
SIDE_REQUESTS = "calls.jsonl.record"

_SIGNS = (b'"usage"',)


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    tally = Tally(cursor)
    if not signal.transcript:
        return tally.reading()
    if signal.is_fork and MAIN not in cursor:
        tally.note(MAIN, fork=True)
        tally.must_be_kept = True
    if tally.mark(MAIN).get("fork") and not tally.mark(MAIN).get("floor"):
        # A fork's first lines are its own, and the history after them keeps its older times.
        began = next(filter(None, map(time_of, first_records(signal.transcript, 20))), 0)
        tally.note(MAIN, floor=began)
    for key, path, agent in files_of(signal.transcript):
        if key == SIDE_REQUESTS:
            side = SideRequests(tally.mark(key).get("model", ""))
            read_on(tally, key, path, agent, (b'"model_call"',), side.response_in)
            tally.note(key, model=side.model)
        else:
            read_on(tally, key, path, agent, _SIGNS, response_in)
    return tally.reading()


def files_of(transcript: str) -> Iterator[tuple[str, str, str | None]]:
    """Each of a session's files: its key in the cursor, its path and its sub-agent."""
    yield MAIN, transcript, None
    found = []
    for folder, _, names in os.walk(os.path.join(transcript.removesuffix(".jsonl"), "subagents")):
        for name in names:
            if name == SIDE_REQUESTS:
                found.append((name, f"{folder}/{name}", ""))
            elif name.startswith("agent-") and name.endswith(".jsonl"):
                key = name.removesuffix(".jsonl")
                found.append((key, f"{folder}/{name}", key.removeprefix("agent-")))
    for key, path, agent in sorted(found):
        yield key, path, agent or None


def response_in(record: Record) -> Response | None:
    if record.get("type") != "assistant" or not (message := record["message"]).get("usage"):
        return None
    name = message.get("id") or record.get("requestId") or record["uuid"]
    response = _response(record, name, text_of(message.get("model")), message["usage"])
    billed_to = text_of(record.get("requestSessionId"))
    if response and billed_to and billed_to != record.get("sessionId"):
        return response._replace(copied_from=billed_to)
    return response


class SideRequests:
    """Compaction and its like. The model is named when a request is sent, and not in its answer."""

    def __init__(self, model: str = "") -> None:
        self.model = model

    def response_in(self, record: Record) -> Response | None:
        attachment = record.get("attachment") or {}
        self.model = text_of((attachment.get("sent") or {}).get("model"))[:200] or self.model
        came = attachment.get("came") or {}
        if not came.get("usage"):
            return None
        return _response(record, came.get("requestId") or record["uuid"], self.model, came["usage"])


def _response(record: Record, name: str, model: str, usage: Record) -> Response | None:
    counts = counts_of(
        usage.get("input_tokens"),
        usage.get("cache_creation_input_tokens"),
        usage.get("cache_read_input_tokens"),
        usage.get("output_tokens"),
        (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"),
    )
    terms = {"speed": "fast"} if usage.get("speed") == "fast" else {}
    # The client's own messages, such as errors, look like responses that cost nothing.
    return Response(str(name), time_of(record), model, counts, terms) if any(counts) else None
