"""Gemini CLI's tokens: the session's chat, and one chat for each sub-agent."""

import json
import os
from typing import Any

from oversight.engine.hook.signals import Signal, UsageReading
from oversight.i18n.message import msg
from oversight.runtimes.transcripts.counting import (
    DAMAGE,
    UNRECOGNISED,
    Record,
    Response,
    UsageCounter,
    counts_of,
    digest,
    text_of,
    time_of,
)
from oversight.runtimes.transcripts.lines import Parser, expect, read_appended, size_of
from oversight.store.files import names_in, naming, read_bytes

LARGEST_DOCUMENT = 256 * 1024 * 1024


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    counter, path = UsageCounter(cursor), signal.transcript or ""
    main = os.path.basename(path) or "main"
    if not path.endswith(".json") or size_of(path) is None:
        expect(counter, main, signal, ("sessionId", "type"))
    for key, file, agent in files_of(path, signal.session) if path else ():
        if not file.endswith(".json"):
            read_appended(counter, key, file, agent, Messages)
        elif size_of(file) and not _read_document(counter, key, file):
            counter.await_transcript(key, signal._replace(transcript=None), UNRECOGNISED)
    return counter.reading()


def files_of(transcript: str, session: str) -> list[tuple[str, str, str | None]]:
    """Each of a session's files: its key in the cursor, its path and its sub-agent."""
    folder = os.path.join(os.path.dirname(transcript), os.path.basename(session))
    names = sorted(name for name in names_in(folder) if name.endswith(".jsonl")) if session else []
    children = [(name, os.path.join(folder, name), name.removesuffix(".jsonl")) for name in names]
    return [(os.path.basename(transcript), transcript, None), *children]


def document_at(path: str) -> Record:
    """An older version's chat: one JSON document, written anew for each message."""
    with naming(path, "read"):
        document = json.loads(read_bytes(path, LARGEST_DOCUMENT))
    if not isinstance(document, dict) or not isinstance(document.get("messages"), list):
        raise ValueError(msg("it has no list of messages"))
    return document


def check_of(message: object) -> int:
    """In a document, a mark's `to` counts messages, and this is its `check`."""
    return digest(json.dumps(message))


def _read_document(counter: UsageCounter, key: str, path: str) -> bool:
    try:
        messages = document_at(path)["messages"]
    except DAMAGE:
        return False
    responses: list[Response] = []
    for message in messages:
        try:
            responses += Messages().responses_in(message)
        except DAMAGE:
            if not counter.mark(key).get("lost"):
                counter.note_loss(key)
    if messages:
        counter.take(key, None, responses, None)
        counter.note(key, to=len(messages), check=check_of(messages[-1]))
    return True


class Messages(Parser):
    markers = (b'"tokens"', b'"gemini"')

    def responses_in(self, record: Record) -> list[Response]:
        if record.get("type") != "gemini":
            return []
        tokens, model = record.get("tokens") or {}, text_of(record.get("model"))
        if not tokens and not model:
            return []  # the client's own message
        kinds = ("input", "tool", "cached", "output", "thoughts")
        prompt, tool, cached, output, thoughts = counts_of(*map(tokens.get, kinds))
        counts = counts_of(max(prompt - cached, 0) + tool, 0, cached, output + thoughts)
        return [Response(str(record["id"]), time_of(record), model, counts, {})]
