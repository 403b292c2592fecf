"""Finds Gemini CLI's past sessions."""

import os

from oversight.core.errors import OversightError
from oversight.runtimes.gemini_cli.transcript import Reader
from oversight.runtimes.gemini_cli.usage import check_of, document_at
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.runtimes.transcripts.history import (
    PastSession,
    Problems,
    Thread,
    drop_unbilled,
    files_under,
    read_thread,
)


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    sessions: dict[str, list[Thread]] = {}
    labels: dict[str, str] = {}
    for path in files_under(folder, problems):
        above, name = os.path.split(path)
        stem, ending = os.path.splitext(name)
        is_nested = os.path.basename(os.path.dirname(above)) == "chats"
        thread, reader = Thread(name, None), Reader(path)
        if ending == ".jsonl":
            read_thread(thread, path, reader.items_in, problems)
        elif ending == ".json" and (is_nested or stem.startswith("session-")):
            _read_document(thread, reader, problems)
        session = reader.session or stem
        labels |= reader.labels
        if reader.header.get("kind", "subagent" if is_nested else "main") == "subagent":
            thread.agent = stem
            # Older versions keep it beside its parent's chat, under its parent's id.
            session = session if stem.startswith("session-") else os.path.basename(above)
        if thread.entries:
            sessions.setdefault(session, []).append(thread)
    for threads in sessions.values():
        for thread in threads:
            thread.label = labels.get(thread.agent or "", "")
    return [PastSession(*session) for session in sessions.items()]


def _read_document(thread: Thread, reader: Reader, problems: Problems) -> None:
    try:
        reader.open(document := document_at(reader.path))
    except (OversightError, *DAMAGE) as error:
        problems.unreadable(reader.path, error)
        return
    damaged, checks, thread.path = [], [0], reader.path
    for to, message in enumerate(document.pop("messages"), 1):
        checks.append(check_of(message))
        if not thread.take(message, reader.items_in, to, checks[to]):
            damaged.append(to)
    problems.damaged(reader.path, "message", damaged)
    drop_unbilled(thread, reader.path, problems)
    thread.end = {"to": len(checks) - 1, "check": checks[-1]}
    thread.continues = lambda mark: checks[mark.get("to", 0) :][:1] == [mark.get("check", 0)]
