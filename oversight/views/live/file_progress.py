"""Looks for changed files in a run's scope, before its silence is called a stall.

Looking only then, instead of watching the whole tree, costs nothing while runs are busy and
works with no dashboard open.
"""

import heapq
import os
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from oversight.core.progress import Stall

MOST_ENTRIES = 50_000

_UNWALKED = frozenset({"node_modules", "__pycache__", "venv", "site-packages"})
# Files that change while nothing is being achieved.
_NOISE = re.compile(r"heartbeat|\.(?:log|lock|pid|tmp|swp)$|^nohup\.out$", re.IGNORECASE)
_NEWEST_KEPT = 50
# A file written this soon after the last progress belongs to it.
_LEEWAY = 0.5
# A walk is repeated after this many times its own cost, which bounds its share of the CPU.
_REST_FACTOR = 400


class Change(NamedTuple):
    at: float
    path: str


class _Walk(NamedTuple):
    at: float
    due: float
    changes: list[Change]
    named: dict[str, list[str]]  # the runs that each path names, as far as was asked


class FileProgress:
    def __init__(self, root: str) -> None:
        self.root = root
        self._walks: dict[tuple[str, ...], _Walk] = {}
        self._stalls: dict[str, int] = {}

    def newest(
        self, scope: list[str], run_id: str, stall: Stall, all_ids: Iterable[str], now: float
    ) -> Change | None:
        """The latest change within the silence whose path names no run but this one."""
        walk = self._walks.get(tuple(scope))
        is_new_stall = self._stalls.get(run_id) != stall.since_seq
        # An old walk may keep an alarm up a little longer, but must never raise one.
        if walk is None or (now != walk.at and (now >= walk.due or is_new_stall)):
            began = time.thread_time()
            found = (c for c in self._walk(scope) if c.at <= now + 1)
            changes = heapq.nlargest(_NEWEST_KEPT, found)
            due = now + (time.thread_time() - began) * _REST_FACTOR
            walk = self._walks[tuple(scope)] = _Walk(now, due, changes, {})
        self._stalls[run_id] = stall.since_seq
        for change in walk.changes:
            if max(0.0, now - change.at) > stall.quiet_for - _LEEWAY:
                break
            if (named := walk.named.get(change.path)) is None:
                named = walk.named[change.path] = [i for i in all_ids if names_run(change.path, i)]
            if not named or names_run(change.path, run_id):
                return change
        return None

    def _walk(self, scope: list[str]) -> Iterator[Change]:
        folders = deque(os.path.normpath(os.path.join(self.root, path)) for path in scope)
        budget = MOST_ENTRIES
        while folders:
            with suppress(OSError), os.scandir(folders.popleft()) as entries:
                for entry in entries:
                    if (budget := budget - 1) < 0:
                        return
                    if entry.name.startswith(".") or entry.name in _UNWALKED:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif not _NOISE.search(entry.name):
                        at = entry.stat(follow_symlinks=False).st_mtime
                        yield Change(at, entry.path[len(self.root) + 1 :])


def names_run(path: str, run_id: str) -> bool:
    """Whether the id stands in the path as a word. One such as "a" or "docs" is too common."""
    if run_id.isalpha() or run_id.lower() not in path.lower():
        return False
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(run_id)}(?![a-z0-9])", path, re.IGNORECASE))
