"""Puts a snapshot's files back. Every step leaves a state from which a new attempt can finish."""

import errno
import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress

from oversight.core.errors import OversightError, Refusal
from oversight.i18n.message import msg
from oversight.i18n.text import visible
from oversight.store.files import create_private, naming, replacing, sync
from oversight.store.snapshots import trees
from oversight.store.snapshots.repository import Store
from oversight.store.snapshots.trees import Change, Entry, Folders, folders_above, is_folder, shown

_LONGEST_TARGET = 4095


def restore(root: str, scope: Sequence[str], store: Store, changes: Sequence[Change]) -> None:
    """Apply the changes durably. All that can be checked is checked before anything is touched."""
    tops = trees.tops_of(scope)
    for change in changes:
        check_path(change.path, tops)
    changes = sorted(changes, key=lambda change: change.path)
    _check_fit(root, scope, tops, changes)
    contents = [(path, after) for path, _, after in changes if after and after.kind != "folder"]
    _check_contents(store, contents)
    with closing(Folders(root)) as folders:
        _check_obstacles(folders, tops, changes)
        writer = _Writer(folders, tops, {path: before for path, before, _ in changes})
        try:
            writer.sweep()
            for path, before, after in reversed(changes):
                if before and (after is None or is_folder(before) != is_folder(after)):
                    writer.remove(path, before)
            for path, _, after in changes:
                if after and after.kind == "folder":
                    writer.make_folder(path, after.mode)
            with store.reading([entry.blob for _, entry in contents]) as streams:
                for (path, entry), chunks in zip(contents, streams, strict=True):
                    writer.write(path, entry, chunks)
        except OversightError:
            with suppress(OversightError):
                writer.settle()
            raise
        writer.settle()


def _inside(path: str, tops: set[str]) -> bool:
    """The root itself is in no tree, so it is never inside."""
    return bool(path) and not tops.isdisjoint(("", path, *folders_above(path)))


def _forged(path: str, cause: str) -> Refusal:
    return Refusal(
        "snapshot-path",
        msg("Cannot restore '{0}': {1}.", visible(path), cause),
        msg("Nothing was changed. Do not trust this snapshot."),
    )


def check_path(path: str, tops: set[str]) -> None:
    if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise _forged(path, msg("it is not a plain path inside the workspace"))
    if trees.is_left_out(path):
        raise _forged(path, msg("it belongs to git or to oversight"))
    if not _inside(path, tops):
        raise _forged(path, msg("it is outside the scope"))
    if path.count("/") >= trees.DEEPEST:
        raise _forged(path, msg("it is nested too deeply"))


def _check_fit(root: str, scope: Sequence[str], tops: set[str], changes: list[Change]) -> None:
    """What would be replaced is what the caller saw, and each new entry has a folder to go in."""
    paths = {change.path for change in changes}
    concerned = paths | {folder for path in paths for folder in folders_above(path)}
    now = trees.scan(root, scope, lambda path: path not in concerned)
    final = now | {path: after for path, _, after in changes}
    for path, before, after in changes:
        if now.get(path) != before:
            raise Refusal(
                "scope-changed",
                msg("{0} has changed since the scope was scanned.", shown(root, path)),
                msg("Nothing was changed. Try again."),
            )
        parent = path.rpartition("/")[0]
        if after and _inside(parent, tops) and not is_folder(final.get(parent)):
            raise _forged(path, msg("it would not lie in a folder"))


def _check_contents(store: Store, contents: list[tuple[str, Entry]]) -> None:
    store.verify({entry.blob for _, entry in contents if entry.kind == "file"})
    links = {entry.blob: path for path, entry in contents if entry.kind == "link"}
    with store.reading(links) as streams:
        for path, chunks in zip(links.values(), streams, strict=True):
            target = b"".join(chunks)
            if not 0 < len(target) <= _LONGEST_TARGET or b"\0" in target:
                raise _forged(path, msg("no link can have its target"))


def _check_obstacles(folders: Folders, tops: set[str], changes: list[Change]) -> None:
    """Things that we must not remove may stand where something has to go."""

    def in_the_way(path: str, obstacle: str) -> Refusal:
        return Refusal(
            "restore-blocked",
            msg(
                "Cannot restore {0}: {1} is in the way, and no snapshot holds it.",
                shown(folders.root, path),
                shown(folders.root, obstacle),
            ),
            msg("Move it away and try again. Nothing was changed."),
        )

    removed = {path for path, _, after in changes if after is None}
    replaced = {c.path for c in changes if c.after and not is_folder(c.after)}
    for path, before, after in changes:
        with naming(shown(folders.root, path), "restore"):
            if after and path in tops:
                for folder in folders_above(path):
                    if (mode := folders.mode(folder)) and not stat.S_ISDIR(mode):
                        raise in_the_way(path, folder)
            if is_folder(before) and (
                wanted := replaced.intersection((path, *folders_above(path)))
            ):
                for name in os.listdir(folders.open(path)):
                    if f"{path}/{name}" not in removed and not _is_ours(name):
                        raise in_the_way(min(wanted), f"{path}/{name}")


def _is_ours(name: str) -> bool:
    return trees.is_draft(name, (trees.RESTORE_DRAFT,))


def _draft_of(name: str) -> str:
    """Always the same, so that it can be found in a folder that is not ours to sweep."""
    return trees.RESTORE_DRAFT + hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


class _Writer:
    def __init__(self, folders: Folders, tops: set[str], seen: dict[str, Entry | None]) -> None:
        self._folders = folders
        self._tops = tops
        self._seen = seen
        # Each folder that was touched, with the mode that it must be given at the end, if any.
        self._unsettled: dict[str, int | None] = {}

    def sweep(self) -> None:
        """Remove the drafts of a killed attempt, wherever in the scope it was at work."""
        for top in self._tops:
            folder, slash, name = top.rpartition("/")
            with self._naming(top):
                if top and self._folders.mode(beside := folder + slash + _draft_of(name)):
                    self._unlink(beside)
                is_tree = not top or stat.S_ISDIR(self._folders.mode(top))
            if is_tree:
                trees.walk(self._folders.root, [top], self._sweep_folder, "restore")

    def _sweep_folder(self, folder: str) -> list[str]:
        if trees.is_left_out(folder) or folder.count("/") >= trees.DEEPEST:
            return []
        try:
            with os.scandir(self._folders.open(folder)) as items:
                found = [(item.name, item.is_dir(follow_symlinks=False)) for item in items]
        except OSError:
            return []  # The scan skipped it, so we never wrote there.
        for name, is_dir in found:
            if not is_dir and _is_ours(name):
                self._unlink(os.path.join(folder, name))
        return [os.path.join(folder, name) for name, is_dir in found if is_dir]

    def remove(self, path: str, entry: Entry) -> None:
        with self._naming(path):
            if entry.kind != "folder":
                self._require_as_seen(path)
                self._unlink(path)
                return
            folder, name = self._writable(path)
            try:
                os.rmdir(name, dir_fd=folder)
                self._unsettled.pop(path, None)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise

    def make_folder(self, path: str, mode: int) -> None:
        with self._naming(path):
            self._make_way(path)
            if not stat.S_ISDIR(found := self._folders.mode(path)):
                folder, name = self._writable(path)
                if found and not stat.S_ISREG(found) and not stat.S_ISLNK(found):
                    os.unlink(name, dir_fd=folder)  # A pipe or the like, which holds no data.
                os.mkdir(name, 0o700, dir_fd=folder)
            self._unsettled[path] = mode

    def write(self, path: str, entry: Entry, chunks: Iterator[bytes]) -> None:
        """A new file even for a new mode, since the old one may have another name outside."""
        with self._naming(path):
            self._make_way(path)
            folder, name = self._writable(path)
            with replacing(name, _draft_of(name), folder) as draft:
                if entry.kind == "link":
                    os.symlink(b"".join(chunks), draft, dir_fd=folder)
                else:
                    with create_private(draft, folder) as file:
                        file.writelines(chunks)
                        file.flush()
                        os.fchmod(file.fileno(), entry.mode)
                        os.fsync(file.fileno())
                self._require_as_seen(path)

    def _require_as_seen(self, path: str) -> None:
        """At the last moment, since an editor may have saved it while others were written."""
        mode, root = self._folders.mode(path), self._folders.root
        is_content = stat.S_ISREG(mode) or stat.S_ISLNK(mode)
        if is_content and trees.scan(root, [path]).get(path) != self._seen[path]:
            why = msg("{0} was changed meanwhile, and is left as it is.", shown(root, path))
            raise Refusal("scope-changed", why, msg("Try again."))

    def settle(self) -> None:
        """Deepest first, because a folder's mode may shut us out of what is below it."""
        for path, mode in sorted(self._unsettled.items(), reverse=True):
            with self._naming(path):
                folder = self._folders.open(path)
                if mode is not None:
                    os.fchmod(folder, mode)
                sync(folder)  # on macOS, this takes its files out of the drive's cache too

    def _make_way(self, path: str) -> None:
        """The folders that lead to the scope are in no snapshot, and may have gone with it."""
        if path in self._tops:
            for above in reversed(list(folders_above(path))):
                if not self._folders.mode(above):
                    folder, name = self._writable(above)
                    os.mkdir(name, dir_fd=folder)

    def _unlink(self, path: str) -> None:
        folder, name = self._writable(path)
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)

    def _writable(self, path: str) -> tuple[int, str]:
        """The folder that holds the path, opened up for now if it is read-only and in the scope."""
        parent, _, name = path.rpartition("/")
        folder = self._folders.open(parent)
        planned = self._unsettled.setdefault(parent, None)
        mode = stat.S_IMODE(os.fstat(folder).st_mode)
        if not mode & stat.S_IWUSR and _inside(parent, self._tops):
            self._unsettled[parent] = mode if planned is None else planned
            os.fchmod(folder, mode | stat.S_IRWXU)
        return folder, name

    def _naming(self, path: str) -> AbstractContextManager[None]:
        return naming(shown(self._folders.root, path), "restore")
