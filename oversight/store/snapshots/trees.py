"""What a part of the workspace holds, and how two such states differ. No link is followed."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.i18n.text import visible
from oversight.store.files import naming

MOST_ENTRIES = 100_000
DEEPEST = 100
CHUNK = 1 << 20
ATTEMPTS = 3
LINK_MODE = 0o777  # A link's own mode grants nothing, and Linux cannot set it.
RESTORE_DRAFT = ".oversight-restore-"
_DRAFTS = (RESTORE_DRAFT, ".draft-")  # The second is that of `files.write_whole`.
_KINDS = (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR)
_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Entry(NamedTuple):
    kind: Literal["file", "link", "folder"]
    mode: int
    blob: str  # git's SHA-256 id of the content or the link's target; "" for a folder


Tree = dict[str, Entry]


class Change(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None


class FileChanged(OversightError):
    """A file changed while it was being read."""

    def __init__(self, root: str, path: str) -> None:
        super().__init__(msg("Cannot read {0}: it keeps changing", shown(root, path)))


class Folders:
    """Opens folders one name at a time, so that no link on the way is followed."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._last: tuple[str, int] | None = None

    def open(self, folder: str) -> int:
        """A descriptor that lasts until another folder is opened. The root is ""."""
        if self._last is None or self._last[0] != folder:
            self.close()
            descriptor = os.open(self.root, _FOLDER)
            for name in folder.split("/") if folder else ():
                parent = descriptor
                try:
                    descriptor = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=parent)
                finally:
                    os.close(parent)
            self._last = folder, descriptor
        return self._last[1]

    def holding(self, path: str) -> tuple[int, str]:
        folder, _, name = path.rpartition("/")
        return self.open(folder), name

    def mode(self, path: str) -> int:
        """The type and permissions of what is at the path, or 0 when nothing is."""
        with suppress(FileNotFoundError, NotADirectoryError):
            folder, name = self.holding(path)
            return os.lstat(name, dir_fd=folder).st_mode
        return 0

    def open_file(self, path: str) -> int:
        folder, name = self.holding(path)
        return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)

    def target(self, path: str) -> bytes:
        folder, name = self.holding(path)
        return os.readlink(os.fsencode(name), dir_fd=folder)

    def close(self) -> None:
        last, self._last = self._last, None
        if last:
            os.close(last[1])


def shown(root: str, path: str) -> str:
    return visible(os.path.join(root, path) if path else root)


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def is_draft(name: str, prefixes: tuple[str, ...] = _DRAFTS) -> bool:
    return name.startswith(prefixes) and bool(re.fullmatch(r"\.[a-z-]+-[0-9a-f]{12}", name))


def is_left_out(path: str) -> bool:
    """Letter case is ignored, as it is by the usual file system of macOS."""
    if not path.startswith(".") and "/." not in path:
        return False
    names = path.casefold().split("/")
    return names[0] == ".oversight" or ".git" in names or any(map(is_draft, path.split("/")))


def tops_of(scope: Sequence[str]) -> set[str]:
    """The scope's paths in their plain spelling, less those inside another. The root is ""."""
    for path in scope:
        if not path or path.startswith("/") or "\0" in path or ".." in path.split("/"):
            why = msg("The scope '{0}' is not a path inside the workspace", visible(path))
            raise OversightError(why)
    paths = {os.path.normpath(path) for path in scope}
    if "." in paths:
        return {""}
    return {path for path in paths if paths.isdisjoint(folders_above(path))}


def object_hash(size: int, kind: bytes = b"blob") -> "hashlib._Hash":
    """Gives git's id of an object once it has been fed the content."""
    return hashlib.sha256(b"%s %d\0" % (kind, size))


def blob_id(content: bytes) -> str:
    digest = object_hash(len(content))
    digest.update(content)
    return digest.hexdigest()


def chunks_of(descriptor: int, size: int) -> Iterator[bytes]:
    while size and (chunk := os.read(descriptor, min(size, CHUNK))):
        size -= len(chunk)
        yield chunk


def file_id(descriptor: int, size: int) -> str:
    digest = object_hash(size)
    for chunk in chunks_of(descriptor, size):
        digest.update(chunk)
    return digest.hexdigest()


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def walk(root: str, tops: Iterable[str], visit: Callable[[str], list[str]], doing: str) -> None:
    """Visit each top, and each folder that a visit returns. One that has gone is passed over."""
    waiting = list(tops)
    while waiting:
        folder = waiting.pop()
        try:
            waiting += visit(folder)
        except FileNotFoundError:
            continue
        except OSError:
            with naming(shown(root, folder), doing):
                raise


def scan(root: str, scope: Sequence[str], skip: Callable[[str], bool] | None = None) -> Tree:
    """Every file, link and folder in the scope. A folder that is skipped is not entered."""
    return scan_with_sizes(root, scope, skip)[0]


def scan_with_sizes(
    root: str, scope: Sequence[str], skip: Callable[[str], bool] | None = None
) -> tuple[Tree, dict[str, int]]:
    """The tree, and the size of each blob in it."""
    tree: Tree = {}
    sizes = {}
    with closing(Folders(root)) as folders:
        # All is listed before anything is read, so that a scope past the limits is refused at once.
        for path, kind in _listing(folders, scope, skip or (lambda _: False)):
            try:
                entry, size = _examine(folders, path, kind)
            except FileNotFoundError:
                continue
            except OSError:
                with naming(shown(root, path), "read"):
                    raise
            tree[path] = entry
            if entry.blob:
                sizes[entry.blob] = size
    return tree, sizes


def _listing(
    folders: Folders, scope: Sequence[str], skip: Callable[[str], bool]
) -> list[tuple[str, int]]:
    found: list[tuple[str, int]] = []

    def add(path: str, kind: int) -> bool:
        """Says whether it is a folder to enter."""
        if kind not in _KINDS or is_left_out(path) or skip(path):
            return False
        if len(found) == MOST_ENTRIES:
            why = msg(
                "The scope holds more than {0} files and folders (reached at {1}). Declare a "
                "narrower scope.",
                f"{MOST_ENTRIES:,}",
                shown(folders.root, path),
            )
            raise OversightError(why)
        if path.count("/") >= DEEPEST:
            why = msg("{0} is more than {1} levels deep", shown(folders.root, path), DEEPEST)
            raise OversightError(why)
        found.append((path, kind))
        return kind == stat.S_IFDIR

    def visit(folder: str) -> list[str]:
        with os.scandir(folders.open(folder)) as items:
            return [path for i in items if add(path := joined(folder, i.name), _kind_of(i))]

    with naming(visible(folders.root), "read"):
        folders.open("")
    tops = [
        top for top in sorted(tops_of(scope)) if not top or add(top, _kind_of_top(folders, top))
    ]
    walk(folders.root, tops, visit, "list")
    return found


def _kind_of_top(folders: Folders, top: str) -> int:
    with naming(shown(folders.root, top), "read"):
        for folder in reversed(list(folders_above(top))):
            if stat.S_ISLNK(folders.mode(folder)):
                why = msg(
                    "The scope '{0}' lies under the link {1}, and links are never followed",
                    visible(top),
                    shown(folders.root, folder),
                )
                raise OversightError(why)
        return stat.S_IFMT(folders.mode(top))


def _kind_of(item: os.DirEntry[str]) -> int:
    if item.is_file(follow_symlinks=False):
        return stat.S_IFREG
    if item.is_dir(follow_symlinks=False):
        return stat.S_IFDIR
    return stat.S_IFLNK if item.is_symlink() else 0


def _examine(folders: Folders, path: str, kind: int) -> tuple[Entry, int]:
    if kind == stat.S_IFLNK:
        target = folders.target(path)
        return Entry("link", LINK_MODE, blob_id(target)), len(target)
    if kind == stat.S_IFDIR:
        folder, name = folders.holding(path)
        mode = os.lstat(name, dir_fd=folder).st_mode
        if not stat.S_ISDIR(mode):
            raise FileChanged(folders.root, path)
        return Entry("folder", stat.S_IMODE(mode), ""), 0
    for _ in range(ATTEMPTS):
        descriptor = folders.open_file(path)
        try:
            before = os.fstat(descriptor)
            if not stat.S_ISREG(before.st_mode):
                break
            blob = file_id(descriptor, before.st_size)
            after = os.fstat(descriptor)
        finally:
            os.close(descriptor)
        if before.st_size == after.st_size and before.st_ctime_ns == after.st_ctime_ns:
            return Entry("file", stat.S_IMODE(after.st_mode), blob), after.st_size
    raise FileChanged(folders.root, path)


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder"


def changes(now: Tree, wanted: Tree, keep: Callable[[str], bool]) -> list[Change]:
    """What turns `now` into `wanted`, sorted by path, leaving alone the paths to keep."""
    holders = {folder for path in now if keep(path) for folder in folders_above(path)}
    found = []
    barred: set[str] = set()  # Kept, and no folder, so nothing can be put below them.
    for path in sorted(now.keys() | wanted.keys()):
        before, after = now.get(path), wanted.get(path)
        if before == after or (barred and not barred.isdisjoint(folders_above(path))):
            continue
        if keep(path):
            if not is_folder(before):
                barred.add(path)
        elif path not in holders or is_folder(after):
            found.append(Change(path, before, after))
    return found


def digest_of(changes: Sequence[Change]) -> str:
    """Pins a preview: any other path, content or mode, on either side, gives another digest."""
    digest = hashlib.sha256()
    for path, before, after in changes:
        digest.update(_record(path, before) + _record(path, after))
    return digest.hexdigest()


def _record(path: str, entry: Entry | None) -> bytes:
    return os.fsencode(f"{entry.kind} {entry.mode:04o} {entry.blob} {path}\0" if entry else "\0")


def to_manifest(tree: Tree) -> bytes:
    return b"".join(_record(path, tree[path]) for path in sorted(tree))


def from_manifest(manifest: bytes) -> Tree:
    """Raises ValueError for what `to_manifest` would not have written."""
    tree = {}
    for kind, mode, blob, path in re.findall(
        r"(?:^|(?<=\0))(file|link|folder) ([0-7]{4}) ([0-9a-f]{64}|) ([^\0]+)\0",
        os.fsdecode(manifest),
    ):
        if (kind == "folder") != bool(blob):
            tree[path] = Entry(kind, int(mode, 8), blob)
    if sum(len(_record(*item)) for item in tree.items()) != len(manifest):
        raise ValueError(msg("not a manifest"))
    return tree
