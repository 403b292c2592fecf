"""Codex's tokens: one rollout file for each thread, the session's own and its sub-agents'."""

import os
import time
from functools import partial
from typing import Any

from oversight.engine.hook.signals import Signal, UsageReading
from oversight.runtimes.codex.rollout import Rollout, thread_in, was_passed_over
from oversight.runtimes.transcripts.counting import UsageCounter
from oversight.runtimes.transcripts.lines import expect, read_appended, records_in
from oversight.store.files import names_in

_DAY = 86_400


def read_new(signal: Signal, cursor: dict[str, Any]) -> UsageReading:
    """The cursor has a mark for each thread, with its file: a payload names only one of them."""
    counter = UsageCounter(cursor)
    expect(counter, (signal.transcript and signal.agent) or signal.session, signal, ("payload",))
    if not signal.transcript:
        return counter.reading()
    if all(mark.get("path") != signal.transcript for mark in cursor.values()):
        header = next(records_in(signal.transcript, 1), None)
        thread = thread_in(header) if header else None
        counter.note(thread or signal.agent or signal.session, path=signal.transcript)
        counter.must_be_kept |= bool(signal.agent)
    threads = sorted(cursor | counter.moved, key=lambda thread: thread != signal.session)
    for thread in threads:  # grows as threads tell of their sub-agents
        mark = counter.mark(thread)
        path = mark.get("path") or _find_rollout(thread, mark.get("born", 0), signal.transcript)
        if not path:
            continue
        counter.note(thread, path=path)
        if was_passed_over(mark):
            counter.note(thread, to=0, check=0)
        children: dict[str, float] = {}
        agent = None if thread == signal.session else thread
        read_appended(counter, thread, path, agent, partial(Rollout, thread, children))
        for child, born in children.items():
            if child not in threads and child != signal.session:
                counter.note(child, born=born)
                threads.append(child)
    return counter.reading()


def _find_rollout(thread: str, born: float, known: str) -> str | None:
    """Files are sorted into folders by the local day on which they were begun."""
    beside = os.path.dirname(known)
    days = (time.strftime("%Y/%m/%d", time.gmtime(born + shift)) for shift in (0, -_DAY, _DAY))
    for folder in (beside, *(os.path.normpath(f"{beside}/../../../{day}") for day in days)):
        for name in names_in(folder):
            if name.endswith(f"-{thread}.jsonl"):
                return os.path.join(folder, name)
    return None
