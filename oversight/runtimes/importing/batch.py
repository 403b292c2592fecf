"""An import that has files to read.

Each is read into a spool on disk, and only its threads' heads and a digest of each id stay in
memory. Sessions that share an id, as a fork and its original do, are then written as one group.
"""

import os
import pickle
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import fields
from functools import cached_property
from itertools import pairwise
from typing import IO, TYPE_CHECKING, NamedTuple

from oversight.engine.spending import Summaries
from oversight.engine.workspace import Workspace
from oversight.runtimes.importing.cache import Cache, Seen
from oversight.runtimes.importing.events import packed_ids
from oversight.runtimes.importing.outcome import Imported, Outcome, Progress
from oversight.runtimes.importing.workers import each_done
from oversight.runtimes.importing.writer import Writer
from oversight.runtimes.transcripts.history import Head, PastSession, RecordedCall, Thread
from oversight.runtimes.transcripts.problems import Problem, Problems
from oversight.store.files import naming

if TYPE_CHECKING:
    from oversight.runtimes.parts import History

_WORTH_SHARING = 2 * 1024 * 1024  # bytes of transcripts
_IDS_AT_ONCE, _MOST_RANGES = 10_000, 32
_HEAD = [field.name for field in fields(Head)]


class _Session(NamedTuple):
    id: str
    heads: list[Head]


class _Group(NamedTuple):
    sessions: list[_Session]
    runs: list[str]  # those that already have some of their responses


class Batch:
    def __init__(
        self, workspace: Workspace, runtime: str, history: "History", spool: IO[bytes]
    ) -> None:
        self._workspace, self._runtime, self._history = workspace, runtime, history
        self._spool = spool
        self._spooled: dict[str, list[tuple[int, int]]] = {}  # each thread's size and offset
        self._size = 0  # of the files that were read

    def run(self, cache: Cache, stamps: dict[str, list[int]], progress: Progress) -> Outcome:
        self._stamps, self._names = stamps, cache.names()
        self._files = {p: cache.files[p] for p in stamps if p in self._names}
        kept = {path for path, seen in self._files.items() if seen.stamp == stamps[path] != []}
        self._read([path for path in stamps if path not in kept], progress)
        while True:
            sessions = self._sessions()
            groups = self._groups_due(sessions)
            needed = {head.path for group in groups for s in group.sessions for head in s.heads}
            if not (unread := sorted(needed - {*self._spooled})):
                break
            self._read(unread, lambda *_: progress(1, 2))
        results: dict[str, Imported | Problem | None] = {}
        summaries = Summaries()
        try:
            written = each_done(self._write, groups, _entries_in, share=self._is_large)
            with closing(written):
                for number, (_, (result, made)) in enumerate(written, 1):
                    results |= result
                    summaries.update(made)
                    progress(len(groups) + number, 2 * len(groups))
        finally:
            if groups:
                self._writer.record_creations([s.id for group in groups for s in group.sessions])
        files = {path: self._files[path] for path in stamps}
        problems = [Problem(*problem) for seen in files.values() for problem in seen.problems]
        imported, unchanged = [], 0
        for session in sessions:
            if isinstance(outcome := results.get(session.id), Problem):
                problems.append(outcome)
                files |= {h.path: files[h.path]._replace(stamp=[]) for h in session.heads}
            elif outcome:
                imported.append(outcome)
            else:
                unchanged += 1
        summaries.save(self._workspace)
        cache.save(files, self._names, len(sessions))
        return Outcome(imported, unchanged, problems)

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._workspace, self._runtime)

    @property
    def _is_large(self) -> bool:
        return self._size > _WORTH_SHARING

    def _read(self, paths: list[str], progress: Progress) -> None:
        sizes = {path: os.path.getsize(path) if os.path.isfile(path) else 0 for path in paths}
        self._size += sum(sizes.values())
        read = each_done(self._read_file, paths, sizes.__getitem__, share=self._is_large)
        with closing(read):
            for number, (path, (seen, names, threads)) in enumerate(read, 1):
                self._files[path], self._names[path], self._spooled[path] = seen, [*names], []
                with naming(self._workspace.folder, "write to"):
                    for thread in threads:
                        self._spooled[path].append((len(thread), self._spool.tell()))
                        self._spool.write(thread)
                    self._spool.flush()
                progress(number, 2 * len(paths))

    def _read_file(self, path: str) -> tuple[Seen, list[bytes], list[bytes]]:
        problems, heads, names, threads = Problems(), [], [], []
        for place, thread in enumerate(self._history.threads_in(path, problems)):
            thread.path, thread.place = path, place
            thread.length, thread.size = len(thread.entries), thread.end.get("to", 0)
            heads.append({name: getattr(thread, name) for name in _HEAD})
            names.append(packed_ids(entry.item.id for entry in thread.entries))
            threads.append(pickle.dumps(thread))
        stamp = [] if problems.may_pass else self._stamps[path]
        return Seen(stamp, heads, [*problems]), names, threads

    def _sessions(self) -> list[_Session]:
        """Of two that begin alike, the shorter is taken for the original."""
        heads = [Head(**head) for path in self._stamps for head in self._files[path].heads]
        found = _one_of_each(self._history.sessions_of(heads))
        return sorted(found, key=lambda session: (session.heads[0].began, session.heads[0].length))

    def _groups_due(self, sessions: list[_Session]) -> list[_Group]:
        """The groups that have a file which was read."""
        due = [n for n, s in enumerate(sessions) if any(h.path in self._spooled for h in s.heads)]
        if not due:
            return []
        sessions_names = [[self._names[h.path][h.place] for h in s.heads] for s in sessions]
        runs = self._writer.imported_responses
        leaders = _linked([*sessions_names, *zip(runs.values())])
        groups = {leaders[n]: _Group([], []) for n in due}
        for leader, member in zip(leaders, [*sessions, *runs], strict=True):
            if leader in groups and isinstance(member, str):
                groups[leader].runs.append(member)
            elif leader in groups and isinstance(member, _Session):
                groups[leader].sessions.append(member)
        return [*groups.values()]

    def _write(self, group: _Group) -> tuple[dict[str, Imported | Problem | None], Summaries]:
        sessions, summaries = [*map(self._unspooled, group.sessions)], Summaries()
        return self._writer.write(sessions, group.runs, summaries), summaries

    def _unspooled(self, session: _Session) -> PastSession:
        threads: list[Thread] = []
        for head in session.heads:
            spooled = os.pread(self._spool.fileno(), *self._spooled[head.path][head.place])
            threads.append(thread := pickle.loads(spooled))
            vars(thread).update(vars(head))
        if spawned := [thread for thread in threads if thread.spawned_by]:
            items = ((entry.item, thread) for thread in threads for entry in thread.entries)
            callers = {item.id: by.agent for item, by in items if isinstance(item, RecordedCall)}
            for thread in spawned:
                parent = callers.get(thread.spawned_by)
                thread.parent = None if parent == thread.agent else parent
        return PastSession(session.id, threads)


def _entries_in(group: _Group) -> int:
    return sum(head.length for session in group.sessions for head in session.heads)


def _one_of_each(found: Iterator[tuple[str, Head]]) -> Iterator[_Session]:
    """A session's main agent comes first. Of two files for one mark, the longer gets the mark."""
    sessions: dict[str, list[Head]] = {}
    for name, head in found:
        if head.length:
            sessions.setdefault(name, []).append(head)
    for name, heads in sessions.items():
        heads.sort(key=lambda head: (head.agent is not None, head.began, -head.size))
        keys: dict[str, int] = {}
        for head in heads:
            keys[head.key] = number = keys.get(head.key, 0) + 1
            head.key += f"~{number}" if number > 1 else ""
        yield _Session(name, heads)


def _linked(members: Sequence[Sequence[bytes | memoryview]]) -> list[int]:
    """For each member's packed ids, a number that is the same for all who share any."""
    leaders = [*range(len(members))]

    def leader_of(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    lists = [(n, memoryview(ids).cast("Q")) for n, member in enumerate(members) for ids in member]
    # The ids are digests, so equal ranges hold about as many each. One at a time is in memory.
    ranges = min(sum(len(ids) for _, ids in lists) // _IDS_AT_ONCE + 1, _MOST_RANGES)
    for low, high in pairwise(2**64 * n // ranges for n in range(ranges + 1)):
        holders: dict[int, int] = {}
        for number, ids in lists:
            own = dict.fromkeys(ids[bisect_left(ids, low) : bisect_left(ids, high)], number)
            for shared in holders.keys() & own.keys():
                leaders[leader_of(number)] = leader_of(holders[shared])
            holders |= own
    return [*map(leader_of, range(len(members)))]
