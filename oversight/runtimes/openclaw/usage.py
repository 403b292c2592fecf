"""OpenClaw's tokens: the rows and archives of a session, and of all that it has spawned."""

import json
from collections.abc import Iterable, Iterator
from typing import Any
from zlib import crc32

from oversight.engine.hook.signals import Signal, UsageReading
from oversight.i18n.message import msg
from oversight.runtimes.openclaw.database import Database, archived_lines, databases, unpacked
from oversight.runtimes.transcripts.counting import (
    DAMAGE,
    UNRECOGNISED,
    Record,
    Response,
    UsageCounter,
    counts_of,
    merged,
    text_of,
    time_of,
)

_MARKERS = (b'"usage"', b'"childSessionKey"', b'"session"', b'"assistant"')
_WORTH_SKIPPING = 20


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    """The cursor has a mark for each transcript, and names each sub-agent's key."""
    counter = UsageCounter(cursor)
    root, _, session = signal.session.rpartition("#")
    with databases() as held:
        if not signal.transcript or (home := held.at(signal.transcript)) is None:
            counter.await_transcript(session, signal)
            return counter.reading()
        if not home.is_known:
            counter.await_transcript(session, signal, UNRECOGNISED)
        elif session not in home.windows.get(root, ()):
            counter.await_transcript(session, signal)
        keys = [root, *(key for key, mark in cursor.items() if mark.get("spawned"))]
        for key in keys:  # grows as transcripts tell of their sub-agents
            database = home if key == root else held.holding(key, home)
            for window, archives in database.windows.get(key, {}).items() if database else ():
                if database and (key != root or window == session):
                    agent = None if key == root else key
                    told = _read_appended(counter, database, window, archives, agent)
                    for child in (*told, *database.children(key, window)):
                        if child not in keys:
                            keys.append(child)
                            counter.note(child, spawned=True)
                            counter.must_be_kept = True  # it may be deleted before the next look
    return counter.reading()


def check_of(content: str | bytes) -> int:
    return crc32(content.encode() if isinstance(content, str) else content)


def _read_appended(
    counter: UsageCounter, database: Database, session: str, archives: int, agent: str | None
) -> dict[str, str]:
    mark = counter.mark(session)
    start, window = mark.get("to", 0), Window(mark.get("began", 0))
    rows = database.rows(session, start - 1)
    is_same = mark.get("archives", 0) == archives
    if is_same and start:
        last = next(rows, None)
        is_same = last is not None and check_of(last[1]) == mark["check"]
    responses: list[Response] = []
    moved = {"archives": archives}
    if not is_same:
        rows, moved = database.rows(session, 0), moved | {"to": 0, "check": 0}
        for archive in database.archives(session):
            try:
                responses += window.responses_in(archived_lines(*archive))
            except ValueError:
                window.has_damage = True
    for seq, content in rows:
        moved |= {"to": seq + 1, "check": check_of(content)}
        responses += window.responses_in([content], are_rows=True)

    def earlier() -> dict[str, Response]:
        before = (content for seq, content in database.rows(session, 0) if seq < start)
        return merged(Window(window.began).responses_in(before, are_rows=True))

    if "to" in moved:
        counter.take(session, agent, responses, earlier if is_same or not mark else None)
        counter.note(session, began=window.began, **moved)
        counter.must_be_kept |= not is_same or moved["to"] - start > _WORTH_SKIPPING
    if window.has_damage:
        counter.note_loss(session)
    return window.children


class Window:
    """One transcript. A key has a new one after each reset."""

    def __init__(self, began: float = 0) -> None:
        self.began = began  # of a fork only, whose older rows are its parent's
        self.children: dict[str, str] = {}  # each one's label
        self.has_damage = False

    def responses_in(
        self, contents: Iterable[str | bytes], *, are_rows: bool = False
    ) -> Iterator[Response]:
        for content in contents:
            try:
                line = unpacked(content) if are_rows or isinstance(content, str) else content
                is_wanted = any(map(line.__contains__, _MARKERS))
                if is_wanted and (response := self.response_in(json.loads(line))):
                    yield response
            except DAMAGE:
                self.has_damage = True

    def response_in(self, record: Record) -> Response | None:
        if record.get("type") == "session" and record.get("parentSession"):
            self.began = time_of(record)
        if not isinstance(message := record.get("message"), dict):
            return None
        at = time_of(record)
        if at >= self.began and isinstance(message.get("details"), dict):
            self._notice_child(message)
        if message.get("role") != "assistant":
            return None
        kinds = ("input", "cacheWrite", "cacheRead", "output", "cacheWrite1h")
        counts = counts_of(*map((message.get("usage") or {}).get, kinds))
        is_failure = message.get("stopReason") in ("error", "aborted")
        if not any(counts) and (is_failure or message.get("provider") in (None, "openclaw")):
            return None  # no model's answer
        return Response(
            str(record["id"]),
            at,
            text_of(message.get("model")),
            counts,
            {"provider": text_of(message.get("provider"))},
            msg("its parent") if at < self.began else "",
        )

    def _notice_child(self, message: Record) -> None:
        """A deleted sub-agent's archive does not name its parent. Only this result does."""
        call = message["details"] if message.get("role") == "custom" else message
        if call.get("toolName") == "sessions_spawn":
            result = (call.get("result") or call).get("details") or {}
            if child := text_of(result.get("childSessionKey"))[:200]:
                self.children[child] = text_of((call.get("input") or {}).get("label"))
