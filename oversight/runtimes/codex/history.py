"""Finds Codex's past sessions."""

from collections.abc import Iterator
from functools import partial

from oversight.runtimes.codex.rollout import parent_in, was_passed_over
from oversight.runtimes.codex.transcript import Reader
from oversight.runtimes.transcripts.counting import Mark, Record, text_of
from oversight.runtimes.transcripts.history import Head, Thread, read_thread
from oversight.runtimes.transcripts.problems import Problems


def threads_in(path: str, problems: Problems) -> Iterator[Thread]:
    if not path.endswith((".jsonl", ".jsonl.zst")):
        return
    # Codex unpacks a rollout before it goes on with it.
    thread, reader = Thread("", None, end={"path": path.removesuffix(".zst")}), Reader(path)
    read_thread(thread, path, reader.items_in, problems)
    if reader.rollout:
        thread.key, thread.folder, header = reader.rollout.thread, reader.folder, reader.header
        thread.end |= reader.rollout.memory(thread.end["to"])
        thread.passed_over = partial(_passed_over, reader.older)
        task = text_of(header.get("agent_path")).rpartition("/")[2]
        thread.label = task or text_of(header.get("agent_nickname"))
        thread.about = {"session": text_of(header.get("session_id")), "parent": parent_in(header)}
        yield thread


def _passed_over(older: set[str], mark: Mark) -> set[str]:
    return older if was_passed_over(mark) else set()


def sessions_of(heads: list[Head]) -> Iterator[tuple[str, Head]]:
    known = {head.key: head.about for head in heads}
    for head in heads:
        if (session := _session_of(head.key, known)) != head.key:
            parent = head.about["parent"]
            head.agent, head.parent = head.key, parent if parent != session else None
        yield session, head


def _session_of(thread: str, known: dict[str, Record]) -> str:
    """An older sub-agent names only its parent."""
    for _ in known:  # not for ever, should parents form a ring
        about = known.get(thread, {})
        if about.get("session") or not about.get("parent"):
            return about.get("session") or thread
        thread = about["parent"]
    return thread
