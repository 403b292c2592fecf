"""Gemini CLI's past sessions."""

import os
import re
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.runtimes.gemini_cli.tools import call_of
from oversight.runtimes.gemini_cli.usage import Messages, check_of, document_at
from oversight.runtimes.transcripts.history import (
    Entry,
    Item,
    PastSession,
    Problems,
    Prompt,
    Thread,
    TurnEnd,
    drop_unbilled,
    files_under,
    read_thread,
    table_of,
    tables_in,
    text_in,
    tool_call,
    words_in,
)
from oversight.runtimes.transcripts.tally import DAMAGE, Record, text_of, time_of
from oversight.runtimes.transcripts.turns import cause_in

_CONTEXT = "<session_context>"
_FOLDER = re.compile(r"Workspace Directories:\*\*\s+- (.+)")


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    sessions: dict[str, list[Thread]] = {}
    labels: dict[str, str] = {}
    for path in files_under(folder, problems):
        above, name = os.path.split(path)
        stem, ending = os.path.splitext(name)
        is_nested = os.path.basename(os.path.dirname(above)) == "chats"
        thread, file = Thread(name, None), _File(labels)
        if ending == ".jsonl":
            read_thread(thread, path, file.items_in, problems)
        elif ending == ".json" and (is_nested or stem.startswith("session-")):
            _read_document(thread, path, file, problems)
        session = text_of(file.header.get("sessionId")) or stem
        if file.header.get("kind", "subagent" if is_nested else "main") == "subagent":
            thread.agent = stem
            # Older versions keep it beside its parent's chat, under its parent's id.
            session = session if stem.startswith("session-") else os.path.basename(above)
        if thread.entries:
            sessions.setdefault(session, []).append(thread)
    for threads in sessions.values():
        for thread in threads:
            thread.label = labels.get(thread.agent or "", "")
    return [PastSession(*session) for session in sessions.items()]


def _read_document(thread: Thread, path: str, file: "_File", problems: Problems) -> None:
    try:
        file.open(document := document_at(path))
    except (OversightError, *DAMAGE) as error:
        problems.unreadable(path, error)
        return
    damaged, checks = [], [0]
    for to, message in enumerate(document.pop("messages"), 1):
        checks.append(check_of(message))
        try:
            thread.began = thread.began or time_of(message)
            thread.entries += (Entry(item, to, checks[to]) for item in file.items_in(message))
        except DAMAGE:
            damaged.append(to)
    problems.damaged(path, "message", damaged)
    drop_unbilled(thread, path, problems)
    thread.end = {"to": len(checks) - 1, "check": checks[-1]}
    thread.continues = lambda mark: checks[mark.get("to", 0) :][:1] == [mark.get("check", 0)]


class _File:
    def __init__(self, labels: dict[str, str]) -> None:
        self.header: Record = {}
        self._labels = labels
        self._cwd = ""

    def open(self, header: Record) -> None:
        self.header = header
        self._cwd = text_of(next(iter(header.get("directories") or ()), ""))

    def items_in(self, record: Record) -> Iterator[Item]:
        kind, name = record.get("type"), text_of(record.get("id"))
        text = text_in(record.get("content"))
        if kind is None and "sessionId" in record and not self.header:
            self.open(record)
        elif kind == "user" and text:
            if not text.startswith(_CONTEXT):
                yield Prompt(name, time_of(record), words_in(record.get("displayContent") or text))
            elif found := _FOLDER.search(text[:4000]):
                self._cwd = found[1]
        elif kind == "error" and text.startswith("[API Error"):
            yield TurnEnd(name, time_of(record), "error", cause_in(text))
        elif kind == "info" and text == "Request cancelled.":
            yield TurnEnd(name, time_of(record), "interrupted")
        elif kind == "gemini":
            yield from Messages().responses_in(record)
            for use in tables_in(record.get("toolCalls")):
                given = table_of(use.get("args"))
                if child := text_of(use.get("agentId")):
                    self._labels[child] = text_of(given.get("agent_name"))
                call = call_of(text_of(use.get("name")), given, self._cwd, {})
                yield tool_call(f"{name}/{use.get('id')}", time_of(use) or time_of(record), call)
