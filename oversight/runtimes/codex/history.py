"""Finds Codex's past sessions."""

from oversight.runtimes.codex.rollout import parent_in, was_passed_over
from oversight.runtimes.codex.transcript import Reader
from oversight.runtimes.transcripts.counting import Record, text_of
from oversight.runtimes.transcripts.history import (
    PastSession,
    Problems,
    Thread,
    files_under,
    read_thread,
)


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    paths = [p for p in files_under(folder, problems) if p.endswith((".jsonl", ".jsonl.zst"))]
    found = [read for path in paths if (read := _read(path, problems))]
    headers = {thread.key: header for thread, header in found}
    sessions: dict[str, list[Thread]] = {}
    for thread, header in found:
        if (session := _session_of(thread.key, headers)) != thread.key:
            parent = parent_in(header)
            thread.agent, thread.parent = thread.key, parent if parent != session else None
            task = text_of(header.get("agent_path")).rpartition("/")[2]
            thread.label = task or text_of(header.get("agent_nickname"))
        if thread.entries:
            sessions.setdefault(session, []).append(thread)
    return [PastSession(*session) for session in sessions.items()]


def _read(path: str, problems: Problems) -> tuple[Thread, Record] | None:
    # Codex unpacks a rollout before it goes on with it.
    thread, reader = Thread("", None, end={"path": path.removesuffix(".zst")}), Reader(path)
    read_thread(thread, path, reader.items_in, problems)
    if not reader.rollout:
        return None
    thread.key, older = reader.rollout.thread, reader.older
    thread.end |= reader.rollout.memory(thread.end["to"])
    thread.passed_over = lambda mark: older if was_passed_over(mark) else set()
    kept = ("session_id", "parent_thread_id", "source", "agent_path", "agent_nickname")
    return thread, {key: reader.header.get(key) for key in kept}


def _session_of(thread: str, headers: dict[str, Record]) -> str:
    """An older sub-agent names only its parent."""
    for _ in headers:  # not for ever, should parents form a ring
        header = headers.get(thread, {})
        if (session := text_of(header.get("session_id"))) or not parent_in(header):
            return session or thread
        thread = parent_in(header)
    return thread
