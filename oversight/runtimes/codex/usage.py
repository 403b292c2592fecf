"""Codex's tokens: one rollout file for each thread, the session's own and its sub-agents'."""

import os
import time
from typing import Any

from oversight.runtimes.transcript import Record, Response, Tally, counts_of, text_of, time_of
from oversight.runtimes.transcript_lines import first_records, read_on
from oversight.store.files import names_in
from oversight.workspace.signals import Signal, UsageReading

_SIGNS = (b'"token_usage_record"', b'"SubAgentActivity"', b'"spawn_agent"')
_DAY = 86_400


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    """The cursor has a mark for each thread, with its file: a payload names only one of them."""
    tally = Tally(cursor)
    if not signal.transcript:
        return tally.reading()
    if all(mark.get("path") != signal.transcript for mark in cursor.values()):
        header = next(first_records(signal.transcript, 1), None)
        thread = thread_in(header) if header else None
        tally.note(thread or signal.agent or signal.session, path=signal.transcript)
        tally.must_be_kept = bool(signal.agent)
    threads = sorted(cursor | tally.moved, key=lambda thread: thread != signal.session)
    for thread in threads:  # grows as threads tell of their sub-agents
        mark = tally.mark(thread)
        path = mark.get("path") or _find_rollout(thread, mark.get("born", 0), signal.transcript)
        if not path:
            continue
        tally.note(thread, path=path)
        rollout = Rollout(thread)
        agent = None if thread == signal.session else thread
        read_on(tally, thread, path, agent, _SIGNS, rollout.response_in)
        for child, born in rollout.children.items():
            if child not in threads and child != signal.session:
                tally.note(child, born=born)
                threads.append(child)
    return tally.reading()


def thread_in(header: Record) -> str | None:
    payload = header.get("payload")
    is_header = header.get("type") == "session_meta" and isinstance(payload, dict)
    return (text_of(header["payload"].get("id"))[:200] or None) if is_header else None


def _find_rollout(thread: str, born: float, known: str) -> str | None:
    """Files are sorted into folders by the local day on which they were begun."""
    beside = os.path.dirname(known)
    days = (time.strftime("%Y/%m/%d", time.gmtime(born + shift)) for shift in (0, -_DAY, _DAY))
    for folder in (beside, *(os.path.normpath(f"{beside}/../../../{day}") for day in days)):
        for name in names_in(folder):
            if name.endswith(f"-{thread}.jsonl"):
                return os.path.join(folder, name)
    return None


class Rollout:
    def __init__(self, thread: str) -> None:
        self.thread = thread
        self.children: dict[str, float] = {}  # and when each was started

    def response_in(self, record: Record) -> Response | None:
        if record.get("type") == "event_msg":
            self._notice_children(record)
        if record.get("type") != "token_usage_record":
            return None
        payload = record["payload"]
        kinds = ("input_tokens", "cache_write_input_tokens", "cached_input_tokens", "output_tokens")
        whole, written, cached, output, _ = counts_of(*map(payload["usage"].get, kinds))
        billed_to = text_of(payload.get("thread_id"))
        return Response(
            str(payload["response_id"]),
            time_of(record),
            text_of(payload.get("model")),
            counts_of(max(whole - written - cached, 0), written, cached, output),
            {},
            "" if billed_to == self.thread else billed_to,
        )

    def _notice_children(self, record: Record) -> None:
        item = record["payload"].get("item")
        if not isinstance(item, dict) or record["payload"].get("thread_id") != self.thread:
            return
        started = []
        if item.get("type") == "SubAgentActivity" and item.get("kind") == "started":
            started = [item.get("agent_thread_id")]
        elif item.get("tool") == "spawn_agent":
            started = item.get("receiver_thread_ids") or []
        for child in filter(None, map(text_of, started)):
            self.children.setdefault(child[:200], time_of(record))
