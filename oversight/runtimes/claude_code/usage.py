"""Claude Code's tokens: the session's file, its sub-agents' files, and its side requests."""

import os
from collections.abc import Iterator
from typing import Any

from oversight.engine.hook.signals import Signal, UsageReading
from oversight.runtimes.transcripts.counting import (
    Mark,
    Record,
    Response,
    UsageCounter,
    counts_of,
    text_of,
    time_of,
)
from oversight.runtimes.transcripts.lines import Parser, expect, read_appended, records_in
from oversight.store.processes import arguments_of

MAIN = "main"
SIDE_REQUESTS = "calls.jsonl.record"

OWN_MESSAGES = "<synthetic>"  # the model of what the client says itself, such as errors
_ATTEMPTS = ("message", "fallback_message")


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    counter = UsageCounter(cursor)
    if signal.pid and "--no-session-persistence" in arguments_of(signal.pid):
        # A resumed session's old file is there, and never grows.
        counter.await_transcript(MAIN, signal._replace(transcript=None))
    else:
        expect(counter, MAIN, signal, ("type",))
    if not signal.transcript:
        return counter.reading()
    if signal.is_fork and MAIN not in cursor:
        counter.note(MAIN, fork=True)
        counter.must_be_kept = True
    if counter.mark(MAIN).get("fork") and not counter.mark(MAIN).get("floor"):
        # A fork's first lines are its own, and the history after them keeps its older times.
        began = next(filter(None, map(time_of, records_in(signal.transcript, 20))), 0)
        counter.note(MAIN, floor=began)
    for key, path, agent in files_of(signal.transcript):
        read_appended(counter, key, path, agent, SideRequests if key == SIDE_REQUESTS else Messages)
    return counter.reading()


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


class Messages(Parser):
    markers = (b'"usage"', b'"assistant"')
    _said: object = None  # each block of a response has its own line, and most repeat the last
    _parsed: list[Response]

    def responses_in(self, record: Record) -> list[Response]:
        if record.get("type") != "assistant":
            return []
        message = record["message"]
        model, usage = text_of(message.get("model")), message.get("usage")
        if not usage and not message.get("id"):
            return []
        name = message.get("id") or record.get("requestId") or record["uuid"]
        if (said := (name, model, usage)) != self._said:
            self._parsed, self._said = _responses(record, name, model, usage or {}), said
        responses = self._parsed
        if model == OWN_MESSAGES or record.get("isApiErrorMessage"):
            responses = [response for response in responses if any(response.counts)]
        billed_to = text_of(record.get("requestSessionId"))
        if billed_to and billed_to != record.get("sessionId"):
            return [response._replace(copied_from=billed_to) for response in responses]
        return responses


class SideRequests(Parser):
    """Compaction and its like. The model is named when a request is sent, and not in its answer."""

    markers = (b'"model_call"',)
    model = ""

    def resume(self, mark: Mark) -> bool:
        self.model = mark.get("model", "")
        return True

    def memory(self, to: int) -> Mark:
        return {"model": self.model}

    def responses_in(self, record: Record) -> list[Response]:
        attachment = record.get("attachment") or {}
        self.model = text_of((attachment.get("sent") or {}).get("model"))[:200] or self.model
        came = attachment.get("came") or {}
        if not came.get("usage"):
            return []
        name = came.get("requestId") or record["uuid"]
        return [r for r in _responses(record, name, self.model, came["usage"]) if any(r.counts)]


def _responses(record: Record, name: str, model: str, usage: Record) -> list[Response]:
    """The response itself, then what its own counts leave out: an advisor's work, a compaction
    by the server, and the attempt of a model that declined half-way."""
    steps = usage.get("iterations") or ()
    if not steps and usage.get("speed") != "fast":
        return [Response(str(name), time_of(record), model, _counts(usage), {})]
    fallback = next((s.get("model") for s in steps if s.get("type") == "fallback_message"), None)
    served = text_of(fallback) or model
    parts: dict[tuple[str, str], list[tuple[int, ...]]] = {(name, served): []}
    for step in steps:
        kind, by = step.get("type") or "message", text_of(step.get("model")) or served
        if kind in _ATTEMPTS and (not fallback or by == served):
            parts[name, served].append(_counts(step))
        elif kind not in _ATTEMPTS or step.get("output_tokens"):  # declining at once is free
            parts.setdefault((f"{name}/{kind}/{by}", by), []).append(_counts(step))
    responses = []
    for (part, by), each in parts.items():
        counts = tuple(map(sum, zip(counts_of(), *each, strict=True)))
        if part == name:  # its own counts may have the input of the first step only
            counts = tuple(map(max, counts, _counts(usage)))
        terms: dict[str, Any] = {}
        if usage.get("speed") == "fast" and by == served:
            terms["speed"] = "fast"
        if each[1:]:
            terms["context"] = max(sum(step[:3]) for step in each)
        responses.append(Response(str(part), time_of(record), by, counts, terms))
    return responses


def _counts(usage: Record) -> tuple[int, ...]:
    return counts_of(
        usage.get("input_tokens"),
        usage.get("cache_creation_input_tokens"),
        usage.get("cache_read_input_tokens"),
        usage.get("output_tokens"),
        (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"),
    )
