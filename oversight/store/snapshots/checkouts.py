"""What a session's checkout holds, less what git ignores, and what changed in it during a turn.

Only a file whose ctime has changed is read. Its mark is `f` with its mode and id, `l` with the id
of a link's target, or `o` with a size and time for one whose content is left out.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.snapshots import trees
from oversight.store.snapshots.ignoring import Ignoring, OutOfTime, Rules, rules_of
from oversight.store.snapshots.prechecking import prechecked
from oversight.store.snapshots.tree_index import Folder, Index, files_of, is_unchanged, settled
from oversight.store.snapshots.trees import Entry, joined
from oversight.store.worktrees import is_submodule

LARGEST_KEPT = 20 * 1024 * 1024
_SHUT = -1  # for the mode of a folder that could never be read
Keep = Callable[[bytes], object]


class TooLarge(OversightError):
    """No further attempt would get a snapshot of the checkout as it is."""


class Snapshot(NamedTuple):
    folders: Index
    modes: dict[str, int]  # of the folders
    ignored: dict[str, list[str]]  # the names passed over, by folder
    rules: Rules | None
    basis: str  # the rules under which every name was last judged
    is_whole: bool = True  # or time ran out, and it serves only to begin the next from
    lines: tuple[tuple[Folder, bytes], ...] = ()  # as it was read, so that few are encoded again


class Edit(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None
    doubt: str = ""  # why it may not be the session's: "late" or "shared"

    @property
    def is_kept(self) -> bool:
        return all(e.blob or e.kind == "folder" for e in (self.before, self.after) if e)


def entry_of(mark: str) -> Entry | None:
    match mark[:1]:
        case "f":
            return Entry("file", int(mark[1:5], 8), mark[5:])
        case "l":
            return Entry("link", trees.LINK_MODE, mark[1:])
        case "d":
            return Entry("folder", int(mark[1:], 8), "")
    return Entry("file", 0, "") if mark else None


def read_mark(path: str, keep: Keep, folder: int | None = None, known: str = "") -> str:
    """The mark of a file or a link, whose content is given to `keep` unless it is `known`."""
    try:
        status = os.lstat(path, dir_fd=folder)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    left_out = f"o{status.st_size}-{status.st_mtime_ns}"
    try:
        if stat.S_ISLNK(status.st_mode):
            kind, content = "l", os.readlink(os.fsencode(path), dir_fd=folder)
        elif not stat.S_ISREG(status.st_mode):
            return ""
        elif status.st_size > LARGEST_KEPT:
            return left_out
        else:
            kind = f"f{stat.S_IMODE(status.st_mode):04o}"
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            try:
                content = b"".join(trees.chunks_of(descriptor, status.st_size))
            finally:
                os.close(descriptor)
    except OSError as error:
        return "" if isinstance(error, FileNotFoundError) else left_out
    if not known.endswith(blob := trees.blob_id(content)):
        keep(content)
    return kind + blob


def scan(
    root: str, known: Snapshot | None, keep: Keep, deadline: float, *, is_end: bool = False
) -> Snapshot:
    """At a turn's end, each name that was there at its start is ignored or not as it was then.
    Otherwise an edit of .gitignore would pass for the making or deletion of the user's files."""
    known = known or Snapshot({}, {}, {}, None, "")
    rules = rules_of(root, known.rules)
    with Ignoring(root, rules, deadline) as ignoring:
        found = known._replace(rules=rules)
        if is_end or known.basis:
            with prechecked(root, known.folders) as is_checked:
                found = _Scan(root, found, ignoring, keep, deadline, is_checked).run()
            if is_end or not found.is_whole or found.basis == _basis(found):
                return found
        found = _Scan(root, found, ignoring, keep, deadline, judges_all=True).run()
    return found._replace(basis=_basis(found) if found.is_whole else "")


def _basis(snapshot: Snapshot) -> str:
    holders = (item for item in snapshot.folders.items() if ".gitignore" in item[1].files)
    marks = sorted((name, files_of(f).get(".gitignore", (0, ""))[1]) for name, f in holders)
    rules = snapshot.rules and snapshot.rules._replace(staged="")
    return trees.blob_id(ascii([marks, rules]).encode())


class _Scan(NamedTuple):
    root: str
    known: Snapshot
    ignoring: Ignoring
    keep: Keep
    deadline: float
    is_checked: Callable[[str], bool] = lambda _: False
    judges_all: bool = False

    def run(self) -> Snapshot:
        known, count = self.known, 0
        found = known._replace(folders={}, modes={}, ignored={}, is_whole=True)

        def visit(name: str) -> list[str]:
            nonlocal count
            try:
                self._read(name, found)
            except NotADirectoryError:
                return []
            if (count := count + len(found.folders[name].ctimes) + 1) > trees.MOST_ENTRIES:
                raise _too_many(self.root)
            return [joined(name, below) for below in found.folders[name].folders]

        os.stat(self.root)  # or a folder that has moved would pass for one that was emptied
        try:
            trees.walk(self.root, [""], visit, "read")
        except OutOfTime:
            index, modes = known.folders | found.folders, known.modes | found.modes
            ignored = known.ignored | found.ignored
            return found._replace(folders=index, modes=modes, ignored=ignored, is_whole=False)
        return found

    def _read(self, name: str, found: Snapshot) -> None:
        self._check_time()
        known, path = self.known.folders.get(name), f"{self.root}/{name}"
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except PermissionError:  # such as a container's data: nothing in it counts as changed
            found.modes[name] = self.known.modes.get(name, _SHUT)
            found.folders[name] = known or Folder([], "", [], "", [])
            return
        try:
            own = os.fstat(descriptor)
            found.modes[name] = own.st_mode & 0o7777
            stamp = [own.st_ino, own.st_ctime_ns]
            if not known or self.judges_all or known.stamp != stamp:
                known = None
            if known and (self.is_checked(name) or is_unchanged(known, stamp, descriptor)):
                found.folders[name] = known
                if name in self.known.ignored:
                    found.ignored[name] = self.known.ignored[name]
            else:
                self._list(name, descriptor, [own.st_ino, settled(own.st_ctime_ns)], found)
        finally:
            os.close(descriptor)

    def _list(self, folder: str, descriptor: int, stamp: list[int], found: Snapshot) -> None:
        known = files_of(self.known.folders.get(folder))
        names = self._names(folder, os.listdir(descriptor), found)
        files, ctimes, marks, folders = [], [], [], []
        listed: list[int] = []  # no stamp until all of it is, should time run out
        try:
            for name in names:
                self._check_time()
                try:
                    status = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                if stat.S_ISDIR(status.st_mode):
                    folders.append(name)
                    continue
                ctime, mark = known.get(name, (0, ""))
                if ctime != status.st_ctime_ns:
                    ctime = settled(status.st_ctime_ns)
                    mark = read_mark(name, self.keep, descriptor, mark)
                if mark:
                    files.append(name)
                    ctimes.append(ctime)
                    marks.append(mark)
            listed = stamp
        finally:
            found.folders[folder] = Folder(
                listed, "/".join(files), ctimes, " ".join(marks), folders
            )

    def _names(self, folder: str, names: list[str], found: Snapshot) -> list[str]:
        """Those that count. The others are noted as ignored."""
        if len(names) > trees.MOST_ENTRIES:
            raise _too_many(self.root)
        top = f"{self.root}/{folder}"
        is_a_worktree = ".git" in names and os.path.isfile(f"{top}/.git") and not is_submodule(top)
        if (folder and is_a_worktree) or folder.count("/") >= trees.DEEPEST - 1:
            return []
        paths = {joined(folder, name): name for name in names}
        paths = {path: name for path, name in paths.items() if not trees.is_left_out(path)}
        ignored, judged = set(), set()
        if (known := self.known.folders.get(folder)) and not self.judges_all:
            ignored = set(self.known.ignored.get(folder, ()))
            judged = {*ignored, *known.files.split("/"), *known.folders}
        new = [path for path, name in paths.items() if name not in judged]
        ignored.update(paths[path] for path in self.ignoring.among(new))
        if still_there := sorted(ignored.intersection(names)):
            found.ignored[folder] = still_there
        return sorted({*paths.values()} - ignored)

    def _check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime


def _too_many(root: str) -> TooLarge:
    most = f"{trees.MOST_ENTRIES:,}"
    return TooLarge(
        msg("{0} holds more than {1} files and folders that git does not ignore.", root, most)
    )


def marks_at(snapshot: Snapshot, folder: str) -> dict[str, str]:
    """Of what lies directly in the folder, by path."""
    held = snapshot.folders.get(folder)
    marks = {joined(folder, name): mark for name, (_, mark) in files_of(held).items()}
    below = (joined(folder, name) for name in (held.folders if held else ()))
    return marks | {p: f"d{snapshot.modes[p]:o}" for p in below if p in snapshot.modes}


def differences(start: Snapshot, end: Snapshot) -> Iterator[tuple[str, str, str]]:
    """Each path that differs, with its mark before and after."""
    folders = {
        f for f in start.folders | end.folders if start.folders.get(f) is not end.folders.get(f)
    }
    shut = {f for f, mode in (*start.modes.items(), *end.modes.items()) if mode == _SHUT}
    for folder in folders | {f.rpartition("/")[0] for f in folders}:
        before, after = marks_at(start, folder), marks_at(end, folder)
        for path in before | after:
            was, now = before.get(path, ""), after.get(path, "")
            if was != now and shut.isdisjoint((path, *trees.folders_above(path))):
                yield path, was, now
