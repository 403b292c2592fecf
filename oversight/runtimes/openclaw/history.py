"""Finds OpenClaw's past sessions."""

import os
import sqlite3
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes.openclaw.database import NAME, Database, archived_lines, databases, unpacked
from oversight.runtimes.openclaw.transcript import Reader
from oversight.runtimes.openclaw.usage import check_of
from oversight.runtimes.transcripts.counting import Mark
from oversight.runtimes.transcripts.history import (
    PastSession,
    Problems,
    Thread,
    drop_unbilled,
    files_under,
    read_thread,
)


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    transcripts: dict[str, list[_Transcript]] = {}  # by session key
    loose = []
    for path in files_under(folder, problems):
        if path.endswith(".jsonl") and os.path.basename(os.path.dirname(path)) == "sessions":
            loose.append(path)
        elif os.path.basename(path) == NAME:
            try:
                with databases() as held:
                    if database := held.at(path):
                        _read_all(database, transcripts, problems)
            except OversightError as error:
                problems.unreadable(path, error)
    sessions = list(_families(transcripts))
    for path in loose:  # from before the databases; its key is not in it
        old = _Transcript(os.path.basename(path).removesuffix(".jsonl"))
        read_thread(old.thread, path, old.reader.items_in, problems)
        if not any(thread.key == old.thread.key for _, threads in sessions for thread in threads):
            sessions.append(PastSession(f"#{old.thread.key}", [old.thread]))
    return sessions


def _read_all(
    database: Database, transcripts: dict[str, list["_Transcript"]], problems: Problems
) -> None:
    for key, windows in database.windows.items():
        for session, archives in windows.items():
            transcript = _Transcript(session)
            transcript.thread.label = database.labels.get(key, "")
            transcript.window.children |= dict.fromkeys(database.children(key, session), "")
            try:
                transcript.read(database, archives, problems)
            except sqlite3.Error as error:
                problems.unreadable(msg("{0} (session {1})", database.path, session), error)
            else:
                transcripts.setdefault(key, []).append(transcript)


def _families(transcripts: dict[str, list["_Transcript"]]) -> Iterator[PastSession]:
    """Each transcript that nobody spawned, with its descendants, as the hook gathers them."""
    spawned = {child for each in transcripts.values() for t in each for child in t.window.children}
    placed: set[str] = set()
    for root in sorted(transcripts, key=spawned.__contains__):
        if root in placed:
            continue
        placed.add(root)
        for first in transcripts[root]:
            family = [first]
            for member in family:
                for key, label in member.window.children.items():
                    for child in transcripts.get(key, []) if key not in placed else []:
                        child.thread.agent, child.thread.parent = key, member.thread.agent
                        child.thread.label = child.thread.label or label
                        family.append(child)
                    placed.add(key)
            yield PastSession(f"{root}#{first.thread.key}", [member.thread for member in family])


class _Transcript:
    def __init__(self, session: str) -> None:
        self.thread, self.reader = Thread(session, None), Reader(session)
        self.window = self.reader.window

    def read(self, database: Database, archives: int, problems: Problems) -> None:
        thread, checks, to = self.thread, {0: 0}, 0
        thread.path = database.path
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

        def continues(mark: Mark) -> bool:
            is_same = mark.get("archives", 0) == archives
            return "to" not in mark or (is_same and checks.get(mark["to"]) == mark["check"])

        thread.continues = continues

    def _take_row(self, content: str | bytes, to: int, check: int) -> bool:
        try:
            return self.thread.take(unpacked(content), self.reader.items_in, to, check)
        except ValueError:
            return False
