"""Gemini CLI's past sessions."""

import os
import re
from collections.abc import Iterator

from oversight.runtimes.gemini_cli.tools import call_of
from oversight.runtimes.gemini_cli.usage import response_in
from oversight.runtimes.transcript import Record, text_of, time_of
from oversight.runtimes.transcript_history import (
    Item,
    PastSession,
    Problem,
    Problems,
    Prompt,
    Thread,
    files_under,
    read_thread,
    table_of,
    tables_in,
    tool_call,
    words_in,
)

_CONTEXT = "<session_context>"
_FOLDER = re.compile(r"Workspace Directories:\*\*\s+- (.+)")


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    sessions: dict[str, list[Thread]] = {}
    labels: dict[str, str] = {}
    for path in files_under(folder, problems):
        above, name = os.path.split(path)
        if name.startswith("session-") and name.endswith(".json"):
            problems.append(Problem(path, "it is in an older version's format, which is not read"))
        if not name.endswith(".jsonl"):
            continue
        thread, file = Thread(name, None), _File(labels)
        read_thread(thread, path, file.items_in, problems)
        session = text_of(file.header.get("sessionId")) or name.removesuffix(".jsonl")
        is_nested = os.path.basename(os.path.dirname(above)) == "chats"
        if file.header.get("kind", "subagent" if is_nested else "main") == "subagent":
            session, thread.agent = os.path.basename(above), name.removesuffix(".jsonl")
        if thread.entries:
            sessions.setdefault(session, []).append(thread)
    for threads in sessions.values():
        for thread in threads:
            thread.label = labels.get(thread.agent or "", "")
    return [PastSession(*session) for session in sessions.items()]


class _File:
    def __init__(self, labels: dict[str, str]) -> None:
        self.header: Record = {}
        self._labels = labels
        self._cwd = ""

    def items_in(self, record: Record) -> Iterator[Item]:
        kind, name = record.get("type"), text_of(record.get("id"))
        if kind is None and "sessionId" in record and not self.header:
            self.header = record
            self._cwd = text_of(next(iter(record.get("directories") or ()), ""))
        elif kind == "user" and (words := words_in(record.get("content"))):
            if not words.startswith(_CONTEXT):
                yield Prompt(name, time_of(record), words)
            elif found := _FOLDER.search(words_in(record["content"], 4000)):
                self._cwd = found[1]
        elif kind == "gemini":
            if response := response_in(record):
                yield response
            for use in tables_in(record.get("toolCalls")):
                given = table_of(use.get("args"))
                if child := text_of(use.get("agentId")):
                    self._labels[child] = text_of(given.get("agent_name"))
                call = call_of(text_of(use.get("name")), given, self._cwd, {})
                yield tool_call(f"{name}/{use.get('id')}", time_of(use) or time_of(record), call)
