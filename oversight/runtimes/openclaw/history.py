"""OpenClaw's past sessions."""

import json
import os
import sqlite3
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.runtimes.openclaw import hooks
from oversight.runtimes.openclaw.usage import Window, check_of
from oversight.runtimes.openclaw.usage_database import (
    NAME,
    Database,
    archived_lines,
    databases,
    unpacked,
)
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
    tool_call,
    words_in,
)
from oversight.runtimes.transcripts.tally import DAMAGE, Mark, Record, text_of, time_of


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
        read_thread(old.thread, path, old.items_in, problems)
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
                problems.unreadable(f"{database.path} (session {session})", error)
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
        self.thread = Thread(session, None)
        self.window = Window()
        self._cwd = "/"

    def read(self, database: Database, archives: int, problems: Problems) -> None:
        thread, checks, to = self.thread, {0: 0}, 0
        where = f"{database.path} (session {thread.key})"
        for archive in database.archives(thread.key) if archives else ():
            try:
                lines = enumerate(archived_lines(*archive), 1)
                damaged = [n for n, line in lines if line.strip() and not self._take(line, 0, 0)]
                problems.damaged(where, "archived line", damaged)
            except ValueError as error:
                problems.unreadable(where, error)
        damaged = []
        for seq, content in database.rows(thread.key, 0):
            to = seq + 1
            checks[to] = check_of(content)
            if not self._take(content, to, checks[to], is_row=True):
                damaged.append(seq)
        problems.damaged(where, "row", damaged)
        drop_unbilled(thread, where, problems)
        thread.end = {"to": to, "check": checks[to], "archives": archives}
        thread.end["began"] = self.window.began

        def continues(mark: Mark) -> bool:
            is_same = mark.get("archives", 0) == archives
            return "to" not in mark or (is_same and checks.get(mark["to"]) == mark["check"])

        thread.continues = continues

    def _take(self, content: str | bytes, to: int, check: int, *, is_row: bool = False) -> bool:
        try:
            record = json.loads(unpacked(content) if is_row else content)
            self.thread.began = self.thread.began or time_of(record)
            self.thread.entries += (Entry(item, to, check) for item in self.items_in(record))
        except DAMAGE:
            return False
        return True

    def items_in(self, record: Record) -> Iterator[Item]:
        if response := self.window.response_in(record):
            yield response
        if record.get("type") == "session":
            self._cwd = text_of(record.get("cwd")) or self._cwd
        message, at = table_of(record.get("message")), time_of(record)
        name, details = text_of(record.get("id")), table_of(message.get("details"))
        if at < self.window.began:
            return
        if message.get("role") == "user":
            origin = table_of(message.get("provenance")).get("kind", "external_user")
            is_typed = origin == "external_user"
            yield Prompt(name, at, words_in(message.get("content")) if is_typed else "")
        elif message.get("customType") == "openclaw.nested-tool.v1":
            yield from self._call(name, at, details.get("toolName"), details.get("input"))
        elif message.get("role") == "assistant":
            for part in tables_in(message.get("content")):
                if part.get("type") == "toolCall":
                    use = f"{name}/{part.get('id')}"
                    yield from self._call(use, at, part.get("name"), part.get("arguments"))
            if message.get("stopReason") == "error":
                yield TurnEnd(name, at, "error", text_of(message.get("errorMessage")))
            elif message.get("stopReason") in ("stop", "aborted"):
                yield TurnEnd(
                    name, at, "finished" if message["stopReason"] == "stop" else "interrupted"
                )

    def _call(self, name: str, at: float, tool: object, given: object) -> Iterator[Item]:
        """Nothing for `tool_call`, an envelope whose content gets a row of its own."""
        event = {"toolName": text_of(tool) or "unknown", "params": table_of(given)}
        where = {"session": self.thread.key, "cwd": self._cwd}
        if call := hooks.read({"hook": "before_tool_call", "event": event, "where": where}).call:
            yield tool_call(name, at, call)
