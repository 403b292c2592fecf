"""Works out what taking changes back would do to a folder as it is now. Writes nothing there."""

import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing

from oversight.i18n.message import msg
from oversight.store.files import naming
from oversight.store.git import run_git
from oversight.store.snapshots import trees
from oversight.store.snapshots.repository import Store
from oversight.store.snapshots.restoring import check_path
from oversight.store.snapshots.trees import Change, Entry, Folders, folders_above, is_folder

LARGEST_MERGE = 16 << 20
_UNFINISHED_FOLDER = 0o700  # the mode of a restored folder until all below it is written


class _ConflictError(Exception):
    pass


class Reversal:
    """`changes` is what to write, unless there are `conflicts`, which say why by path."""

    def __init__(
        self,
        root: str,
        store: Store,
        done: Sequence[Change],
        *,
        is_cut_short: bool = False,
        spares: bool = False,
    ) -> None:
        """`done` is what to take back, newest first. If cut short, only some of it happened.

        If it `spares`, a file that conflicts is left as it is, and stops nothing.
        """
        self._spares = spares
        self.root, self._store, self._is_cut_short = root, store, is_cut_short
        self._paths = {change.path for change in done}
        for path in self._paths:
            check_path(path, {""})
        self._above = {folder for path in self._paths for folder in folders_above(path)}
        concerned = self._paths | self._above
        self._now, self._sizes = trees.scan_with_sizes(root, ["."], lambda p: p not in concerned)
        self._on_disk = {entry.blob: path for path, entry in self._now.items() if entry.blob}
        self._merged: dict[str, bytes] = {}
        self._wanted = {p: entry for p, entry in self._now.items() if not is_folder(entry)}
        self._earlier_folders: dict[str, Change] = {}  # from the first change to the last
        self.conflicts: dict[str, str] = {}
        self.since: dict[str, Change] = {}  # the later work in each file that conflicts
        self.spared: dict[str, str] = {}
        for change in done:
            self._take_back(*change)
        self._add_folders()
        self.changes = [
            Change(path, self._now.get(path), self._wanted.get(path))
            for path in sorted(concerned)
            if self._now.get(path) != self._wanted.get(path)
        ]

    @property
    def scope(self) -> list[str]:
        """For `restore`. It has unchanged paths too, beside which a kill may have left drafts."""
        reachable = (p for p in self._paths if is_folder(self._now.get(p.rpartition("/")[0])))
        at_the_top = (path for path in self._paths if "/" not in path)
        return [*reachable, *at_the_top, *(change.path for change in self.changes)]

    def is_merged(self, entry: Entry | None) -> bool:
        return entry is not None and entry.blob in self._merged

    def contents(self, entries: Sequence[Entry]) -> Iterator[bytes]:
        """Of files and links on either side of the changes, one at a time."""
        at_hand = self._merged.keys() | self._on_disk.keys()
        with self._store.reading([e.blob for e in entries if e.blob not in at_hand]) as stored:
            for _, _, blob in entries:
                if blob not in at_hand:
                    yield b"".join(next(stored))
                else:
                    yield self._merged[blob] if blob in self._merged else self._read(blob)

    def _read(self, blob: str) -> bytes:
        path = self._on_disk[blob]
        with closing(Folders(self.root)) as folders, naming(trees.shown(self.root, path), "read"):
            if self._now[path].kind == "link":
                content = folders.target(path)
            else:
                with open(folders.open_file(path), "rb") as file:
                    content = file.read(self._sizes[blob])
        if trees.blob_id(content) != blob:
            raise trees.FileChanged(self.root, path)
        return content

    def _take_back(self, path: str, before: Entry | None, after: Entry | None) -> None:
        if is_folder(before) or is_folder(after):
            newer = self._earlier_folders.get(path) or Change(path, before, after)
            self._earlier_folders[path] = newer._replace(before=before)
        then, left = (None if is_folder(entry) else entry for entry in (before, after))
        if path in self.conflicts or then == left:
            return
        try:
            entry = self._entry(self._wanted.get(path), left, then)
        except _ConflictError as conflict:
            (self.spared if self._spares else self.conflicts)[path] = str(conflict)
            now = self._wanted.get(path)
            if not self._spares and self._sizes.get(now.blob if now else "", 0) <= LARGEST_MERGE:
                self.since[path] = Change(path, left, now)
            return
        self._wanted.pop(path, None)
        if entry:
            self._wanted[path] = entry

    def _entry(self, now: Entry | None, left: Entry | None, then: Entry | None) -> Entry | None:
        """A three-way merge: what `now` would be, had `then` never become `left`."""
        if now in (left, then):
            return then
        if now is None:
            raise _ConflictError(msg("it has been deleted or moved since"))
        if left is None:
            if then and (now.kind, now.blob) == (then.kind, then.blob):
                return now
            raise _ConflictError(msg("another file has taken its place since"))
        if then is None or not now.kind == left.kind == then.kind == "file":
            if (now.kind, now.blob) == (left.kind, left.blob):
                return then
            raise _ConflictError(msg("it has been changed since, and would be lost"))
        bits = left.mode ^ then.mode
        mode = now.mode & ~bits | then.mode & bits
        if now.blob in (left.blob, then.blob):
            return Entry("file", mode, then.blob)
        if left.blob == then.blob:
            return Entry("file", mode, now.blob)
        if self._sizes.get(now.blob, 0) > LARGEST_MERGE:
            raise _ConflictError(msg("it has been changed since, and is too large to merge"))
        merged = _merge(*self.contents((now, left, then)))
        self._merged[blob := trees.blob_id(merged)] = merged
        return Entry("file", mode, blob)

    def _add_folders(self) -> None:
        """Make those that are needed, and remove those that were new and are left empty."""
        wanted, earlier = self._wanted, self._earlier_folders
        lacking = [p for p, c in earlier.items() if is_folder(c.before) and not is_folder(c.after)]
        needed = {*lacking, *(f for path in (*wanted, *lacking) for f in folders_above(path))}
        with closing(Folders(self.root)) as folders, naming(self.root, "read"):
            usual = Entry("folder", stat.S_IMODE(os.fstat(folders.open("")).st_mode), "")
            for path in sorted(self._paths | self._above, reverse=True):
                here = self._now[path] if is_folder(self._now.get(path)) else None
                _, then, left = earlier.get(path) or Change(path, here, here)
                then = then if is_folder(then) else None
                stays = path in needed or (here and (then or self._holds_more(folders, path)))
                if stays and path in wanted:
                    self.conflicts.setdefault(path, msg("later work is in its way"))
                elif stays:
                    is_unfinished = self._is_cut_short and here and here.mode == _UNFINISHED_FOLDER
                    first, second = (then, here) if here == left or is_unfinished else (here, then)
                    wanted[path] = first or second or usual

    def _holds_more(self, folders: Folders, folder: str) -> bool:
        """Than what is to be removed. That may be what no snapshot has, such as ignored files."""
        names = (name for name in os.listdir(folders.open(folder)) if not trees.is_draft(name))
        paths = (f"{folder}/{name}" for name in names)
        return any(path in self._wanted or path not in self._now for path in paths)


def _merge(now: bytes, left: bytes, then: bytes) -> bytes:
    """By git, in an empty folder and with no settings, so that no merge driver can run."""
    if any(b"\0" in content for content in (now, left, then)):
        raise _ConflictError(msg("it has been changed since, and is not text"))
    with naming(tempfile.gettempdir(), msg("write to")), tempfile.TemporaryDirectory() as home:
        for name, content in {"now": now, "left": left, "then": then}.items():
            with open(f"{home}/{name}", "wb") as file:
                file.write(content)
        path = os.environ.get("PATH", os.defpath)
        env = {"PATH": path, "HOME": home, "GIT_DIR": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        if run_git(home, "merge-file", "-q", "now", "left", "then", env=env, timeout=30) is None:
            raise _ConflictError(msg("the same or adjoining lines have been changed since"))
        with open(f"{home}/now", "rb") as merged:
            return merged.read()
