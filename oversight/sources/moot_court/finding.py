"""Finds the records in a workspace. They may have any name, so this is a bounded search."""

import os
import time
from collections import deque
from contextlib import suppress
from itertools import islice

DEEPEST = 4
MOST_FOLDERS = 500
MOST_ENTRIES = 10_000
LOCK = ".clerk.lock"

_NEVER_HOLD_ONE = frozenset({"node_modules", "__pycache__", "site-packages", "venv", "target"})
# A large tree is searched again only after this many seconds for each folder in it.
_REST_PER_FOLDER = 0.02
_ALWAYS_SEARCHED = 50

_last_search: dict[str, tuple[float, int, list[str]]] = {}


def find_records(root: str) -> list[str]:
    """The folders that look like a record, relative to `root`, nearest first."""
    changed = 0
    with suppress(OSError):
        changed = os.stat(root).st_mtime_ns
    until, changed_then, folders = _last_search.get(root, (0.0, 0, []))
    if time.monotonic() >= until or changed != changed_then:
        folders, searched = _search(root)
        rest = searched * _REST_PER_FOLDER if searched > _ALWAYS_SEARCHED else 0
        _last_search[root] = time.monotonic() + rest, changed, folders
    return folders


def _search(root: str) -> tuple[list[str], int]:
    found, searched, entries_left = [], 0, MOST_ENTRIES
    queue = deque([(os.curdir, 0)])
    while queue and searched < MOST_FOLDERS and entries_left:
        folder, depth = queue.popleft()
        searched += 1
        # One huge folder must not use up the search.
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as listing:
            entries = list(islice(listing, min(entries_left, MOST_ENTRIES // 5)))
            entries_left -= len(entries)
            for name in sorted(e.name for e in entries if e.is_dir(follow_symlinks=False)):
                if name == "events" and _is_record(os.path.join(root, folder)):
                    found.append(folder)
                elif depth < DEEPEST and name[0] != "." and name not in _NEVER_HOLD_ONE:
                    queue.append((os.path.normpath(os.path.join(folder, name)), depth + 1))
    return found, searched


def _is_record(path: str) -> bool:
    """Its first event, or the clerk's lock beside later ones. The lock is never opened."""
    if os.path.lexists(f"{path}/events/000001.json"):
        return True
    return os.path.lexists(f"{path}/{LOCK}") and os.path.lexists(f"{path}/events/000002.json")
