"""An index of the workspace's files, and how the files differ from it now. No link is followed.

A file counts as unchanged only if its ctime is, which no program can set back. The index is never
updated, so there is no cache to poison: a file that was merely touched is read again each time.
"""

import os
import stat
import time
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.snapshots import trees
from oversight.store.snapshots.trees import joined

LARGEST_READ = 1024 * 1024

# Two changes this close may share a ctime: one tick of the kernel, or of a coarse file system.
_TICK, _COARSE_TICK = 30_000_000, 2_100_000_000
_UNSETTLED = -1


class Folder(NamedTuple):
    stamp: list[int]  # its own inode and ctime, which any new, removed or renamed entry changes
    files: str  # joined by /, which no name holds
    ctimes: list[int]
    # For each file, its kind and git's id of it, joined by spaces. The kind is f, x if it is
    # executable, F and X if it is too large to read, l for a link, and o for anything else.
    marks: str
    folders: list[str]


Index = dict[str, Folder]


class Watch(Protocol):
    def enter(self, folder: str, names: list[str]) -> None: ...

    def wants(self, path: str, is_folder: bool) -> bool: ...


class Difference(NamedTuple):
    changes: dict[str, tuple[str, str]]  # the mark before and now, "" where there is no file
    touched: dict[str, int]  # the ctime of each file that has another now, whatever it holds


def files_of(folder: Folder | None) -> dict[str, tuple[int, str]]:
    if not folder or not folder.files:
        return {}
    details = zip(folder.ctimes, folder.marks.split(" "), strict=True)
    return dict(zip(folder.files.split("/"), details, strict=True))


def marks_in(index: Index) -> Iterator[tuple[str, str]]:
    for name, folder in index.items():
        yield from ((joined(name, file), mark) for file, (_, mark) in files_of(folder).items())


def indexed_mark(index: Index, path: str) -> str:
    folder, _, name = path.rpartition("/")
    return files_of(index.get(folder)).get(name, (0, ""))[1]


def mark_of(path: str, folder: int | None = None) -> str:
    """What is at the path now."""
    try:
        status = os.lstat(path, dir_fd=folder)
        if stat.S_ISLNK(status.st_mode):
            return "l" + trees.blob_id(os.readlink(os.fsencode(path), dir_fd=folder))
        if not stat.S_ISREG(status.st_mode):
            return "o"
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except PermissionError:
        return f"o{os.lstat(path, dir_fd=folder).st_ctime_ns}"
    try:
        blob = trees.file_id(descriptor, status.st_size)
    finally:
        os.close(descriptor)
    kind = "x" if status.st_mode & stat.S_IXUSR else "f"
    return (kind.upper() if status.st_size > LARGEST_READ else kind) + blob


def is_unchanged(known: Folder, stamp: list[int], descriptor: int) -> bool:
    files, lstat = known.files.split("/") if known.files else (), os.lstat
    try:
        return known.stamp == stamp and known.ctimes == [
            lstat(file, dir_fd=descriptor).st_ctime_ns for file in files
        ]
    except FileNotFoundError:
        return False


class _Walk:
    def __init__(self, root: str, watch: Watch, known: Index) -> None:
        self.root, self.watch, self.known = root, watch, known
        self.found: Index = {}
        self._count = 0

    def run(self, tops: list[str]) -> Index:
        """A folder in which nothing has changed is the very object that was known."""
        trees.walk(self.root, tops, self._visit, "read")
        return self.found

    def _visit(self, name: str) -> list[str]:
        try:
            folder = self.found[name] = self._read(name)
        except NotADirectoryError:
            return []
        self._count += len(folder.ctimes) + 1
        if self._count > trees.MOST_ENTRIES or name.count("/") >= trees.DEEPEST:
            why = msg(
                "More than {0} files and folders, or {1} levels, would be watched (reached at "
                "{2}). List what is generated under `ignore` in the contract.",
                f"{trees.MOST_ENTRIES:,}",
                trees.DEEPEST,
                trees.shown(self.root, name),
            )
            raise OversightError(why)
        return [joined(name, below) for below in folder.folders]

    def _read(self, name: str) -> Folder:
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        descriptor, known = os.open(f"{self.root}/{name}", flags), self.known.get(name)
        try:
            own = os.fstat(descriptor)
            stamp = [own.st_ino, own.st_ctime_ns]
            if known and is_unchanged(known, stamp, descriptor):
                return known
            return self._list(name, descriptor, stamp, files_of(known))
        finally:
            os.close(descriptor)

    def _list(
        self, folder: str, descriptor: int, stamp: list[int], known: dict[str, tuple[int, str]]
    ) -> Folder:
        files, ctimes, marks, folders = [], [], [], []
        stamp = [stamp[0], settled(stamp[1])]
        names = sorted(os.listdir(descriptor))
        self.watch.enter(folder, names)
        for name in names:
            try:
                status = os.lstat(name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(status.st_mode):
                if self.watch.wants(joined(folder, name), True):
                    folders.append(name)
                continue
            if name not in known and (
                stat.S_ISSOCK(status.st_mode) or not self.watch.wants(joined(folder, name), False)
            ):
                continue
            ctime, mark = known.get(name, (0, ""))
            if ctime != status.st_ctime_ns:
                # Only an index is trusted later, and so only there must a ctime have settled.
                ctime = status.st_ctime_ns if self.known else settled(status.st_ctime_ns)
                mark = mark_of(name, descriptor)
            if mark:
                files.append(name)
                ctimes.append(ctime)
                marks.append(mark)
        return Folder(stamp, "/".join(files), ctimes, " ".join(marks), folders)


def settled(ctime: int) -> int:
    tick = _TICK if ctime % 10_000_000 else _COARSE_TICK
    return ctime if ctime < time.time_ns() - tick else _UNSETTLED


def make_index(root: str, tops: list[str], watch: Watch) -> Index:
    return _Walk(root, watch, {}).run(tops)


def compare(root: str, tops: list[str], watch: Watch, index: Index) -> Difference:
    found, difference = _Walk(root, watch, index).run(tops), Difference({}, {})
    for folder in index.keys() | found.keys():
        if index.get(folder) is found.get(folder):
            continue
        before, now = files_of(index.get(folder)), files_of(found.get(folder))
        for name in before.keys() | now.keys():
            (was_at, was), (is_at, mark) = before.get(name, (0, "")), now.get(name, (0, ""))
            if was_at != is_at:
                difference.touched[joined(folder, name)] = is_at
            if was != mark:
                difference.changes[joined(folder, name)] = was, mark
    return difference
