"""Finds the records in a workspace. They may have any name, so this is a bounded search."""

import os
import time
from collections import deque
from contextlib import suppress
from functools import lru_cache
from itertools import islice

DEEPEST = 4
MOST_FOLDERS = 300
MOST_ENTRIES = 10_000
LOCK = ".clerk.lock"

_MOST_IN_A_FOLDER = 2000  # so that one huge folder does not use up the search
_NEVER_HOLD_ONE = frozenset({"node_modules", "__pycache__", "site-packages", "venv", "target"})
# Two changes this close together may leave a folder with the same time.
_COARSEST_CLOCK = 2


def find_records(root: str) -> list[str]:
    """The folders that look like a record, relative to `root`, nearest first."""
    found, searched, entries_seen, now = [], 0, 0, time.time()
    queue = deque([("", 0)])
    while queue and searched < MOST_FOLDERS and entries_seen < MOST_ENTRIES:
        folder, depth = queue.popleft()
        path, searched = f"{root}/{folder}", searched + 1
        with suppress(OSError):
            status = os.stat(path)
            is_fresh = abs(now - status.st_ctime) < _COARSEST_CLOCK
            listed = _subfolders.__wrapped__ if is_fresh else _subfolders
            names, entries = listed(path, (status.st_ino, status.st_ctime_ns))
            entries_seen += entries
            for name in names:
                if name == "events" and _is_record(path):
                    found.append(folder[:-1] or os.curdir)
                elif depth < DEEPEST:
                    queue.append((f"{folder}{name}/", depth + 1))
    return found


@lru_cache(maxsize=8 * MOST_FOLDERS)
def _subfolders(path: str, stamp: object) -> tuple[list[str], int]:
    """Those worth searching, and the number of entries.

    `stamp` only keys the cache: the search runs every second, in every workspace.
    """
    with os.scandir(path) as listing:
        entries = list(islice(listing, _MOST_IN_A_FOLDER))
    names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    return [name for name in names if name[0] != "." and name not in _NEVER_HOLD_ONE], len(entries)


def _is_record(path: str) -> bool:
    """Its first event, or the clerk's lock beside later ones. The lock is never opened."""
    if os.path.lexists(f"{path}/events/000001.json"):
        return True
    return os.path.lexists(f"{path}/{LOCK}") and os.path.lexists(f"{path}/events/000002.json")
