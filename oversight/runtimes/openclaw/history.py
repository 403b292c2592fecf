"""Finds OpenClaw's past sessions."""

import os
import sqlite3
from collections.abc import Iterator
from functools import partial

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes.openclaw.database import NAME, Database, archived_lines, databases, unpacked
from oversight.runtimes.openclaw.transcript import Reader
from oversight.runtimes.openclaw.usage import check_of
from oversight.runtimes.transcripts.counting import Mark
from oversight.runtimes.transcripts.history import Head, Thread, drop_unbilled, read_thread
from oversight.runtimes.transcripts.problems import Problems


def threads_in(path: str, problems: Problems) -> Iterator[Thread]:
    if path.endswith(".jsonl") and os.path.basename(os.path.dirname(path)) == "sessions":
        # From before the databases; its key is not in it.
        old = _Transcript(os.path.basename(path).removesuffix(".jsonl"))
        read_thread(old.thread, path, old.reader.items_in, problems)
        old.thread.folder = old.reader.folder
        yield old.thread
    elif os.path.basename(path) == NAME:
        try:
            with databases() as held:
                if database := held.at(path):
                    yield from _read_all(database, problems)
        except OversightError as error:
            problems.unreadable(path, error)


def _read_all(database: Database, problems: Problems) -> Iterator[Thread]:
    for key, windows in database.windows.items():
        for session, archives in windows.items():
            transcript = _Transcript(session)
            thread, window = transcript.thread, transcript.window
            thread.label = database.labels.get(key, "")
            window.children |= dict.fromkeys(database.children(key, session), "")
            try:
                transcript.read(database, archives, problems)
            except sqlite3.Error as error:
                problems.unreadable(msg("{0} (session {1})", database.path, session), error)
            else:
                thread.folder = transcript.reader.folder
                thread.about = {"key": key, "children": window.children}
                yield thread


def sessions_of(heads: list[Head]) -> Iterator[tuple[str, Head]]:
    transcripts: dict[str, list[Head]] = {}  # by session key
    for head in heads:
        if head.about:
            transcripts.setdefault(head.about["key"], []).append(head)
    placed = [*_families(transcripts)]
    yield from placed
    known = {head.key for _, head in placed}
    for head in heads:
        if not head.about and head.key not in known:
            known.add(head.key)
            yield f"#{head.key}", head


def _families(transcripts: dict[str, list[Head]]) -> Iterator[tuple[str, Head]]:
    """Each transcript that nobody spawned, with its descendants, as the hook gathers them."""
    spawned = {key for each in transcripts.values() for h in each for key in h.about["children"]}
    placed: set[str] = set()
    for root in sorted(transcripts, key=spawned.__contains__):
        if root in placed:
            continue
        placed.add(root)
        for first in transcripts[root]:
            family = [first]
            for member in family:
                for key, label in member.about["children"].items():
                    for child in transcripts.get(key, []) if key not in placed else []:
                        child.agent, child.parent = key, member.agent
                        child.label = child.label or label
                        family.append(child)
                    placed.add(key)
            yield from ((f"{root}#{first.key}", member) for member in family)


def _continues(checks: dict[int, int], archives: int, mark: Mark) -> bool:
    is_same = mark.get("archives", 0) == archives
    return "to" not in mark or (is_same and checks.get(mark["to"]) == mark["check"])


class _Transcript:
    def __init__(self, session: str) -> None:
        self.thread, self.reader = Thread(session, None), Reader(session)
        self.window = self.reader.window

    def read(self, database: Database, archives: int, problems: Problems) -> None:
        thread, checks, to = self.thread, {0: 0}, 0
        where, items_in = msg("{0} (session {1})", database.path, thread.key), self.reader.items_in
        for archive in database.archives(thread.key) if archives else ():
            try:
                lines = enumerate(archived_lines(*archive), 1)
                damaged = [
                    n for n, line in lines if line.strip() and not thread.take(line, items_in, 0, 0)
                ]
                problems.damaged(where, "archived line", damaged)
            except ValueError as error:
                problems.unreadable(where, error)
        damaged = []
        for seq, content in database.rows(thread.key, 0):
            to = seq + 1
            checks[to] = check_of(content)
            if not self._take_row(content, to, checks[to]):
                damaged.append(seq)
        problems.damaged(where, "row", damaged)
        drop_unbilled(thread, where, problems)
        thread.end = {"to": to, "check": checks[to], "archives": archives}
        thread.end["began"] = self.window.began
        thread.continues = partial(_continues, checks, archives)

    def _take_row(self, content: str | bytes, to: int, check: int) -> bool:
        try:
            return self.thread.take(unpacked(content), self.reader.items_in, to, check)
        except ValueError:
            return False
