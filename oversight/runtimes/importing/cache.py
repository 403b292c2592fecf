"""What the last import of a folder found in each file. Losing it costs only time."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from oversight.core.hashing import sha256
from oversight.engine.workspace import Workspace
from oversight.store.journals.checkpoints import (
    load_checkpoint,
    load_parts,
    save_checkpoint,
    save_parts,
)
from oversight.store.journals.journal import SEAL_LENGTH, open_journal
from oversight.store.journals.ledger import identity_of

_LAYOUT = "imports-2"
# A file that was written this lately may be written again within one tick of its clock.
_SETTLING = 1.0


class Seen(NamedTuple):
    """One file."""

    stamp: list[int]  # empty if it must be read again
    heads: list[dict[str, Any]]  # the fields of each thread's `Head`
    problems: list[tuple[str, str]]


Names = dict[str, list[bytes | memoryview]]  # for each file's threads, `events.packed_ids`


def stamps_of(paths: Iterable[str]) -> dict[str, list[int]]:
    stamps: dict[str, list[int]] = {path: [] for path in paths}
    settled = time.time() - _SETTLING
    for path in stamps:
        log = f"{path}-wal"  # where a database's latest rows are
        with suppress(OSError):
            found = [os.stat(each) for each in (path, log) if each in stamps]
            if all(status.st_ctime < settled for status in found):
                stamps[path] = [number for status in found for number in identity_of(status)]
    return stamps


class Cache:
    def __init__(self, workspace: Workspace, runtime: str, folder: str) -> None:
        self._workspace = workspace
        name = sha256(os.fsencode(folder)).hexdigest()[:16]
        self._path = f"{workspace.memory_folder}/imports/{runtime}-{name}"
        self.files: dict[str, Seen] = {}
        self.sessions = 0
        self._edition = ""
        saved = load_checkpoint(self._path, _LAYOUT)
        # What was imported is still there if each journal still has the line that ended it.
        with suppress(KeyError, TypeError, ValueError):
            if all(self._tail(run, size) == [size, end] for run, size, end in saved["runs"]):
                files = {path: Seen(*rest) for path, *rest in saved["files"]}
                self.sessions, self._edition, self.files = saved["count"], saved["edition"], files

    def _tail(self, run_id: str, size: int = 0) -> list[Any]:
        with (
            suppress(OSError),
            open_journal(self._workspace.run_folders.paths_of(run_id)[0]) as file,
        ):
            size = size or os.fstat(file.fileno()).st_size
            return [size, os.pread(file.fileno(), SEAL_LENGTH, max(0, size - SEAL_LENGTH)).hex()]
        return [0, ""]

    def names(self) -> Names:
        """Kept apart, since only an import with something new needs them."""
        parts = load_parts(f"{self._path}.names", self._edition)
        if not parts or len(parts) != sum(len(seen.heads) for seen in self.files.values()):
            return {}
        each = iter(parts)
        return {path: [next(each) for _ in seen.heads] for path, seen in self.files.items()}

    def save(self, files: dict[str, Seen], names: Names, sessions: int) -> None:
        self.sessions, edition = sessions, os.urandom(8).hex()
        if not sessions:
            return
        save_parts(f"{self._path}.names", edition, [part for path in files for part in names[path]])
        content = {
            "edition": edition,
            "count": sessions,
            "runs": [[run, *self._tail(run)] for run in self._workspace.all_ids()],
            "files": [[path, *seen] for path, seen in files.items()],
        }
        save_checkpoint(self._path, _LAYOUT, content)
