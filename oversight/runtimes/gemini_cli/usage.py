"""Gemini CLI's tokens: the session's chat, and one chat for each sub-agent."""

import os
from typing import Any

from oversight.runtimes.transcript import Record, Response, Tally, counts_of, text_of, time_of
from oversight.runtimes.transcript_lines import read_on
from oversight.store.files import names_in
from oversight.workspace.signals import Signal, UsageReading


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    tally = Tally(cursor)
    if signal.transcript:
        for key, path, agent in files_of(signal.transcript, signal.session):
            read_on(tally, key, path, agent, (b'"tokens"',), response_in)
    return tally.reading()


def files_of(transcript: str, session: str) -> list[tuple[str, str, str | None]]:
    """Each of a session's files: its key in the cursor, its path and its sub-agent."""
    folder = os.path.join(os.path.dirname(transcript), os.path.basename(session))
    names = sorted(name for name in names_in(folder) if name.endswith(".jsonl")) if session else []
    children = [(name, os.path.join(folder, name), name.removesuffix(".jsonl")) for name in names]
    return [(os.path.basename(transcript), transcript, None), *children]


def response_in(record: Record) -> Response | None:
    if record.get("type") != "gemini" or not (tokens := record.get("tokens")):
        return None
    kinds = ("input", "tool", "cached", "output", "thoughts")
    prompt, tool, cached, output, thoughts = counts_of(*map(tokens.get, kinds))
    counts = counts_of(max(prompt - cached, 0) + tool, 0, cached, output + thoughts)
    return Response(str(record["id"]), time_of(record), text_of(record.get("model")), counts, {})
