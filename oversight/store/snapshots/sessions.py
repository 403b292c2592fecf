"""The store that all sessions of a workspace share. Beside the packs of contents it has:

checkouts/NAME   the latest snapshot of each checkout, from which the next begins
open/SPAN/       for a span that has not ended: its first snapshot, and notes made since
records/DIGEST   for one that has: the marks, before and after, of what it changed
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store import files
from oversight.store.folders import place_of
from oversight.store.snapshots import trees
from oversight.store.snapshots.checkouts import (
    Edit,
    Keep,
    Snapshot,
    TooLarge,
    differences,
    entry_of,
    marks_at,
    read_mark,
    scan,
)
from oversight.store.snapshots.ignoring import Rules
from oversight.store.snapshots.repository import Store, stored_bytes
from oversight.store.snapshots.tree_index import Folder

_LARGEST = 256 * 1024 * 1024
_LEFT_FULL = 0.8  # of the room, so that the next turn need not make room again
_COSTLY, _RETRY_AFTER = 1, 1800  # seconds

Marks = tuple[str, str, str]  # a path, and its marks before and after


class SessionStore(Store):
    """Its `room` is all that it may hold, and not what is left."""

    @contextmanager
    def writing(self, deadline: float) -> Iterator[None]:
        self._check_layout()
        with (
            files.locked(self._at("lock"), deadline - time.monotonic()),
            files.naming(self.folder, msg("write to")),
        ):
            yield

    def begin(self, span: str, folder: str, owner: list[str], deadline: float) -> None:
        """Snapshot the folder. `owner` is the run and session, of which other spans are told."""
        own, latest = self._at(f"open/{span}"), self._latest(folder)
        with self.writing(deadline), self._unless_hopeless(folder):
            with self.adding() as keep:
                known = _load(latest)
                start = scan(folder, known, keep, deadline)
            is_new = self._save(folder, known, start)
            ignored = (trees.joined(f, n) for f, names in start.ignored.items() for n in names)
            files.make_folder(own)
            os.link(latest, f"{own}/start")
            _write(f"{own}/ignored", os.fsencode("\0".join(ignored)))
            if is_new and not self.shrink(self.room()):
                raise TooLarge(msg("It does not fit. Raise `[snapshots] cap` in config.toml."))
            _require_whole(start, folder)
            for other, (run, session, there) in self.open_spans().items():
                if there == folder and [run, session] != owner:
                    _append(f"{own}/others", [run, session])
                    _append(self._at(f"open/{other}/others"), owner)
            _append(f"{own}/owner", [*owner, folder])

    def open_spans(self) -> dict[str, list[str]]:
        """The run, session and folder of each."""
        spans = files.names_in(self._at("open"))
        return {s: owner for s in spans for owner in _lines(self._at(f"open/{s}/owner"))}

    def others_in(self, span: str) -> list[list[str]]:
        """The run and session of each span that was open in the same folder at the same time."""
        return _lines(self._at(f"open/{span}/others"))

    def keep_ignored(self, span: str, folder: str, path: str, deadline: float) -> None:
        """Before a file tool writes an ignored file."""
        written = self._at(f"open/{span}/written")
        if all(path != each for each, _ in _lines(written)):
            with self.writing(deadline):
                with self.adding() as keep:
                    mark = read_mark(f"{folder}/{path}", keep)
                _append(written, [path, mark or "o"])

    def so_far(self, span: str, folder: str, deadline: float) -> list[Marks]:
        """What an open span has changed. Nothing is written."""
        _, now, changed = self._compare(span, folder, len, deadline)
        _require_whole(now, folder)
        return changed

    def end(self, span: str, folder: str, deadline: float) -> list[Marks]:
        """Inside `writing`: the same, with the new contents kept."""
        with self.adding() as keep:
            start, now, changed = self._compare(span, folder, keep, deadline)
        self._save(folder, start, now)
        _require_whole(now, folder)
        return changed

    def _compare(
        self, span: str, folder: str, keep: Keep, deadline: float
    ) -> tuple[Snapshot, Snapshot, list[Marks]]:
        if not (start := _load(self._at(f"open/{span}/start"))):
            raise _dropped()
        now = scan(folder, start, keep, deadline, is_end=True)
        changed = [*differences(start, now)]
        for path, was in dict(reversed(_lines(self._at(f"open/{span}/written")))).items():
            above = path.rpartition("/")[0]
            if trees.is_left_out(path) or path in marks_at(start, above) | marks_at(now, above):
                continue
            if (mark := read_mark(f"{folder}/{path}", keep, known=was)) != was:
                changed.append((path, was, mark))
        return start, now, sorted(changed)

    def record(self, changed: list[tuple[str, str, str, str]]) -> str:
        """Inside `writing`: keep the marks, each with its doubt. Gives the record's digest."""
        digest = trees.blob_id(content := json.dumps(changed).encode())
        files.write_whole(self._at(f"records/{digest}"), content)
        return digest

    def edits(self, digest: str) -> list[Edit]:
        try:
            content = files.read_bytes(self._at(f"records/{os.path.basename(digest)}"), _LARGEST)
        except OSError:
            raise _dropped() from None
        if trees.blob_id(content) != digest:
            raise self._damaged(msg("object {0} does not match its id", digest))
        return [Edit(p, entry_of(a), entry_of(b), doubt) for p, a, b, doubt in json.loads(content)]

    def forget(self, span: str) -> None:
        own = self._at(f"open/{span}")
        with suppress(OSError):
            for name in os.listdir(own):
                os.unlink(f"{own}/{name}")
            os.rmdir(own)

    def size(self) -> int:
        return stored_bytes(self.folder) + sum(status.st_size for _, status in self._holders())

    def shrink(self, room: int) -> bool:
        """Inside `writing`: drop the oldest until the rest fits. False if an open span went."""
        if self.size() <= room:
            self.merge_small_packs()
            return True
        sizes, kept, total, is_intact = self.sizes_on_disk(), set[str](), 0, True
        spare = 2  # the latest turn and its checkout may fill the room
        for path, status in self._holders():
            ids = {*_ids_in(path)} - kept
            more = status.st_size + sum(sizes.get(each, 0) for each in ids)
            is_open = path.startswith(self._at("open/"))
            spare -= not is_open
            if total + more <= room * (1 if spare >= 0 else _LEFT_FULL):
                kept, total = kept | ids, total + more
            else:
                os.unlink(path)
                is_intact &= not is_open
        self.keep_only(kept & sizes.keys())
        return is_intact

    def _holders(self) -> list[tuple[str, os.stat_result]]:
        """The files that name contents: those of open spans, and then the newest first."""
        spans = files.names_in(self._at("open"))
        paths = [f"open/{span}/{name}" for span in spans for name in ("start", "written")]
        paths += (f"{f}/{n}" for f in ("checkouts", "records") for n in files.names_in(self._at(f)))
        found = []
        for path in paths:
            with suppress(OSError):
                found.append((self._at(path), os.lstat(self._at(path))))
        opened = self._at("open/")
        return sorted(found, key=lambda each: (not each[0].startswith(opened), -each[1].st_mtime))

    def _latest(self, folder: str) -> str:
        return self._at(f"checkouts/{place_of(folder)}")

    def _save(self, folder: str, known: Snapshot | None, now: Snapshot) -> bool:
        """Even a part is saved, so that the next attempt gets further. Says whether it is new."""
        if is_new := now != known or not os.path.exists(self._latest(folder)):
            _write(self._latest(folder), _encoded(now))
        return is_new

    @contextmanager
    def _unless_hopeless(self, folder: str) -> Iterator[None]:
        """Finding out again that a checkout is too large would delay every prompt."""
        refused, began = f"{self._latest(folder)}.refused", time.time()
        with suppress(OSError, ValueError):
            at, room, why = restore_messages(json.loads(files.read_short(refused))).values()
            if began - at < _RETRY_AFTER and self.room() <= room:
                raise TooLarge(msg("{0} It is tried again every half hour.", why))
        try:
            yield
        except TooLarge as error:
            if time.time() - began > _COSTLY:
                note = with_templates({"at": began, "room": self.room(), "why": str(error)})
                _write(refused, json.dumps(note).encode())
            raise


def _encoded(snapshot: Snapshot) -> bytes:
    """A line for the whole, with the folders' names, and then one for each folder."""
    known = {id(folder): line for folder, line in snapshot.lines}
    lines = (known.get(id(f)) or json.dumps(f).encode() for f in snapshot.folders.values())
    return b"\n".join([json.dumps([[*snapshot.folders], *snapshot[1:-1]]).encode(), *lines])


def _load(path: str) -> Snapshot | None:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        head, *lines = files.read_bytes(path, _LARGEST).split(b"\n")
        names, modes, ignored, rules, basis, is_whole = json.loads(head)
        folders = [Folder(*json.loads(line.decode())) for line in lines]
        index, read = dict(zip(names, folders, strict=True)), (*zip(folders, lines, strict=True),)
        return Snapshot(index, modes, ignored, Rules(*rules), basis, is_whole, read)
    return None


def _ids_in(path: str) -> Iterator[str]:
    for found in re.finditer(rb"(?:f[0-7]{4}|l)([0-9a-f]{64})", files.read_bytes(path, _LARGEST)):
        yield found[1].decode()


def _write(path: str, content: bytes) -> None:
    files.write_whole(path, content, durable=False)


def _append(path: str, value: object) -> None:
    with open(files.open_plain(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), "a") as file:
        file.write(f"{json.dumps(value)}\n")


def _lines(path: str) -> list[Any]:
    found = []
    with suppress(OSError):
        for line in files.read_bytes(path, _LARGEST).splitlines():
            with suppress(ValueError):
                found.append(json.loads(line))
    return found


def _require_whole(snapshot: Snapshot, folder: str) -> None:
    if not snapshot.is_whole:
        why = msg("Reading {0} took too long. The next snapshot goes on from there.", folder)
        raise OversightError(why)


def _dropped() -> OversightError:
    return OversightError(msg("Its snapshots were dropped to make room under the cap, or deleted."))
