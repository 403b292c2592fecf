"""Snapshots, as commits in a private bare git repository.

Agents can write to the store, so git never runs in it. It runs in a throwaway repository that
borrows the store's packs and nothing else, and all that it returns is checked against its id.
"""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO

from oversight.core.errors import OversightError, Refusal
from oversight.i18n.message import msg, term
from oversight.i18n.text import visible
from oversight.store import files
from oversight.store.git import run_git, start_git
from oversight.store.snapshots import trees
from oversight.store.snapshots.trees import Entry, Tree

_LOCK_TIMEOUT = 120
_SMALL_PACK, _MOST_SMALL_PACKS = 4 * 1024 * 1024, 50
_FOLDERS = (".", "objects", "objects/pack", "refs", "refs/snapshots", "incoming")
_SKELETON = {
    "HEAD": b"ref: refs/heads/main\n",
    "config": b"[core]\nrepositoryformatversion=1\nbare=true\n[extensions]\nobjectformat=sha256\n",
}
# Always one pack, quickly compressed; large files streamed; no name refused for another system.
_TUNING = (
    b"[fastimport]\nunpackLimit=0\n[core]\ncompression=1\nbigFileThreshold=4m\n"
    b"multiPackIndex=false\nprotectNTFS=false\nprotectHFS=false\n"
)


def stored_bytes(folder: str) -> int:
    """What counts against the cap: the store's objects, as they lie on the disk."""
    total = 0
    for parent, _, names in os.walk(os.path.join(folder, "objects")):
        for name in names:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


class Store:
    def __init__(
        self, folder: str, room: Callable[[], int], make_room: Callable[[int], None] | None = None
    ) -> None:
        """`make_room` is told how many bytes are needed, when `room` says that fewer are left."""
        self.folder = os.path.abspath(folder)
        self.room, self._make_room = room, make_room
        self._packs = self._at("objects/pack")

    def take(
        self, root: str, scope: Sequence[str], skip: Callable[[str], bool] | None = None
    ) -> tuple[str, Tree]:
        """Store the scope durably. Equal trees get the same id. Raises Refusal at the cap."""
        self._check_layout()
        with (
            files.locked(self._at("lock"), _LOCK_TIMEOUT),
            files.naming(self.folder, msg("write to")),
        ):
            for _ in range(trees.ATTEMPTS - 1):
                with suppress(trees.FileChanged):
                    return self._take(root, *trees.scan_with_sizes(root, scope, skip))
            return self._take(root, *trees.scan_with_sizes(root, scope, skip))

    def tree(self, snapshot_id: str) -> Tree:
        commit = self._whole(snapshot_id)
        with suppress(ValueError):
            if pinned := re.search(rb"\nManifest: ([0-9a-f]{64})\n\Z", commit):
                return trees.from_manifest(self._whole(pinned[1].decode()))
        raise self._damaged(msg("{0} is not a snapshot", snapshot_id))

    def content(self, entry: Entry) -> bytes:
        """A file's bytes, or a link's target. A folder has none."""
        return b"" if entry.kind == "folder" else self._whole(entry.blob)

    def verify(self, ids: Collection[str], incoming: str | None = None) -> None:
        """Raise unless every one of the objects is there and intact."""
        with self.reading(ids, incoming) as contents:
            for chunks in contents:
                for _ in chunks:
                    pass

    @contextmanager
    def reading(
        self, ids: Collection[str], incoming: str | None = None
    ) -> Iterator[Iterator[Iterator[bytes]]]:
        """Each object's chunks, in order. Read each to its end, where a damaged one raises."""
        if not ids:
            yield iter(())
            return
        with self._cat_file("--batch", ids, incoming) as output:
            yield (self._chunks(output, wanted) for wanted in ids)

    def _whole(self, wanted: str) -> bytes:
        with self.reading([wanted]) as contents:
            return b"".join(next(contents))

    def _chunks(self, output: IO[bytes], wanted: str) -> Iterator[bytes]:
        header = output.readline().split()
        if len(header) != 3:
            raise self._damaged(msg("object {0} is missing or unreadable", wanted))
        left = int(header[2])
        digest = trees.object_hash(left, header[1])
        while left and (chunk := output.read(min(left, trees.CHUNK))):
            left -= len(chunk)
            digest.update(chunk)
            yield chunk
        if output.read(1) != b"\n" or digest.hexdigest() != wanted:
            raise self._damaged(msg("object {0} does not match its id", wanted))

    def _take(self, root: str, tree: Tree, sizes: dict[str, int]) -> tuple[str, Tree]:
        new = self._missing(sizes)
        with self._incoming() as incoming:
            self._require_room(sum(sizes[blob] for blob in new))
            manifest = trees.to_manifest(tree)
            with self._git(["fast-import", "--quiet", "--done", "--depth=0"], incoming) as pipes:
                feed, output = pipes
                with suppress(BrokenPipeError), feed:
                    feed.writelines(_blobs(root, tree, new, sizes))
                    feed.writelines(_commit(tree, manifest))
                snapshot_id = output.read().decode().strip()
            # Git sees neither without the other. The index goes first, so a kill wastes little.
            names = sorted(os.listdir(incoming))
            self._require_room(sum(os.path.getsize(f"{incoming}/{name}") for name in names))
            # Files may be overwritten on the strength of this snapshot, so it is read back first.
            self.verify([snapshot_id, trees.blob_id(manifest), *sizes], incoming)
            self._publish(snapshot_id, incoming, names)
        return snapshot_id, tree

    def _require_room(self, needed: int) -> None:
        if needed > self.room():
            if self._make_room:
                self._make_room(needed)
            _check_room(needed, max(0, self.room()))

    @contextmanager
    def adding(self) -> Iterator[Callable[[bytes], None]]:
        """Under the lock: gives a function that stores a content, unless it is there already."""
        feed: IO[bytes] | None = None
        incoming = ""
        with ExitStack() as outer:
            with ExitStack() as inner:

                def add(content: bytes) -> None:
                    nonlocal feed, incoming
                    if not feed:
                        incoming = outer.enter_context(self._incoming())
                        git = self._git(["fast-import", "--quiet", "--depth=0"], incoming)
                        feed = inner.enter_context(git)[0]
                    with suppress(BrokenPipeError):  # its exit status tells
                        feed.write(b"blob\ndata %d\n%s\n" % (len(content), content))

                yield add
                with suppress(BrokenPipeError):
                    if feed:
                        feed.close()
            if incoming:
                self._move_in(incoming, sorted(os.listdir(incoming)))

    def sizes_on_disk(self) -> dict[str, int]:
        """Of every object, with its entry in a pack's index."""
        check = "--batch-check=%(objectname) %(objectsize:disk)"
        with self._git(["cat-file", check, "--batch-all-objects"], None, b"") as (_, output):
            return {line[:64].decode(): int(line[65:]) + 40 for line in output}

    def keep_only(self, ids: Collection[str], packs: list[str] | None = None) -> None:
        """Under the lock: put one pack of these objects in the place of all packs, or of some."""
        old, new = files.names_in(self._packs) if packs is None else packs, []
        with self._incoming() as incoming:
            if ids:
                words = ["pack-objects", "--quiet", "--window=0", f"{incoming}/pack"]
                with self._git(words, incoming, "\n".join([*ids, ""]).encode()) as (_, output):
                    output.read()
                self._move_in(incoming, new := sorted(os.listdir(incoming)))
        for name in sorted({*old} - {*new}):
            files.remove_file(f"{self._packs}/{name}")

    def merge_small_packs(self) -> None:
        """Each snapshot adds one, and git opens them all."""
        names, ids = files.names_in(self._packs), list[str]()
        stems = {name.removesuffix(".idx") for name in names if name.endswith(".idx")}
        stems = {stem for stem in stems if f"{stem}.pack" in names}
        stems = {s for s in stems if os.path.getsize(f"{self._packs}/{s}.pack") < _SMALL_PACK}
        if len(stems) > _MOST_SMALL_PACKS:
            for stem in stems:  # as in gitformat-pack(5): the count ends the fan-out table
                index = files.read_bytes(f"{self._packs}/{stem}.idx", 8 * _SMALL_PACK)
                ends = range(1064, 1033 + 32 * int.from_bytes(index[1028:1032]), 32)
                ids += (index[end - 32 : end].hex() for end in ends)
            self.keep_only(ids, [name for name in names if name.partition(".")[0] in stems])

    def _missing(self, blobs: Collection[str]) -> set[str]:
        if not files.names_in(self._packs):
            return set(blobs)
        with self._cat_file("--batch-check", blobs) as output:
            return {line[:64].decode() for line in output if line.endswith(b" missing\n")}

    @contextmanager
    def _incoming(self) -> Iterator[str]:
        """Where a pack waits until it is known to be whole and to fit. Old leftovers go too."""
        import shutil

        shutil.rmtree(self._at("incoming"), ignore_errors=True)
        incoming = self._at(f"incoming/{os.urandom(6).hex()}")
        try:
            files.make_folder(incoming)
            files.make_folder(self._packs)
            yield incoming
        finally:
            shutil.rmtree(self._at("incoming"), ignore_errors=True)

    def _move_in(self, incoming: str, names: list[str]) -> None:
        for name in names:
            with files.reader(f"{incoming}/{name}") as file:
                files.sync(file.fileno())
            os.replace(f"{incoming}/{name}", f"{self._packs}/{name}")
        files.sync_folder(self._packs)

    def _publish(self, snapshot_id: str, incoming: str, names: list[str]) -> None:
        self._move_in(incoming, names)
        # These are for a person with stock git; we never read them.
        for name, content in _SKELETON.items():
            if not os.path.lexists(self._at(name)):
                files.write_whole(self._at(name), content)
        files.write_whole(self._at(f"refs/snapshots/{snapshot_id}"), f"{snapshot_id}\n".encode())
        for name in ("objects", "refs", ".", ".."):
            files.sync_folder(self._at(name))

    def _at(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def _damaged(self, cause: str) -> OversightError:
        why = msg(
            "The snapshot store {0} is damaged: {1}. Put back a copy of it, or move it away "
            "to begin an empty one.",
            self.folder,
            visible(cause),
        )
        return OversightError(why)

    def _check_layout(self) -> None:
        """A link would send our writes elsewhere, and a pipe would make git wait for ever."""

        def expect(name: str, kind: int, called: str) -> None:
            path = os.path.normpath(self._at(name))
            with files.naming(visible(path), "read"), suppress(FileNotFoundError):
                if stat.S_IFMT(os.lstat(path).st_mode) != kind:
                    raise self._damaged(msg("{0} is not a plain {1}", path, term(called)))

        for name in _FOLDERS:
            expect(name, stat.S_IFDIR, "folder")
        for name in files.names_in(self._packs):
            expect(f"objects/pack/{name}", stat.S_IFREG, "file")

    @contextmanager
    def _cat_file(
        self, option: str, ids: Collection[str], incoming: str | None = None
    ) -> Iterator[IO[bytes]]:
        for wanted in ids:
            if len(wanted) != 64 or wanted.strip("0123456789abcdef"):
                why = msg("'{0}' is not an id in the snapshot store", visible(wanted))
                raise OversightError(why)
        self._check_layout()
        if not os.path.isdir(self._packs):
            raise OversightError(msg("The snapshot store {0} is missing", self.folder))
        request = "".join(msg("{0}\n", wanted) for wanted in ids).encode()
        with self._git(["cat-file", option, "--buffer"], incoming, request) as (_, output):
            yield output

    @contextmanager
    def _git(
        self, arguments: list[str], incoming: str | None, request: bytes | None = None
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Git's input and output. A request is given as a file, so that neither side waits."""
        import subprocess
        import tempfile

        with (
            files.naming(self.folder, "use"),
            tempfile.TemporaryDirectory(prefix="oversight-git-") as home,
            open(f"{home}/request", "w+b") as asked,
            open(f"{home}/errors", "w+b") as errors,
        ):
            environment = borrowing_repository(home, self._packs, incoming)
            asked.write(request or b"")
            asked.seek(0)
            try:
                stdin = subprocess.PIPE if request is None else asked
                process = start_git(home, *arguments, env=environment, stdin=stdin, stderr=errors)
            except FileNotFoundError:
                raise OversightError(msg("Snapshots need git, which is not on the PATH")) from None
            with process:
                assert process.stdout
                try:
                    yield process.stdin or asked, process.stdout
                except BaseException:
                    process.kill()
                    _check_version(environment)
                    raise
            if process.returncode:
                _check_version(environment)
                errors.seek(0)
                said = visible(errors.read(1000).decode(errors="replace").strip())
                what = msg("git {0} failed on the snapshot store {1}", arguments[0], self.folder)
                cause = said or msg("status {0}", process.returncode)
                raise OversightError(msg("{0}: {1}", what, cause))


def borrowing_repository(home: str, packs: str, incoming: str | None) -> dict[str, str]:
    """Lay out a repository that reads `packs` and writes to `incoming`; gives its environment."""
    for folder in ("refs", "objects/info", "borrowed"):
        os.makedirs(f"{home}/{folder}")
    own = {"config": _SKELETON["config"] + _TUNING, "objects/info/alternates": b"../borrowed\n"}
    for name, content in (_SKELETON | own).items():
        with open(f"{home}/{name}", "wb") as file:
            file.write(content)
    os.symlink(packs, f"{home}/borrowed/pack")
    if incoming:
        os.symlink(incoming, f"{home}/objects/pack")
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": home,
        "GIT_DIR": home,
        "GIT_CONFIG_NOSYSTEM": "1",
        # Otherwise glibc hands zlib's buffers back to the kernel after every object.
        "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    }


def _check_version(environment: dict[str, str]) -> None:
    said = run_git(environment["HOME"], "--version", env=environment, must_answer=False)
    version = re.search(r"(\d+)\.(\d+)", said or "")
    if version and (int(version[1]), int(version[2])) < (2, 29):
        raise OversightError(msg("Snapshots need git 2.29 or later, not {0}", version[0]))


def _check_room(needed: int, room: int) -> None:
    if needed > room:
        raise Refusal(
            "snapshot-cap",
            msg(
                "The snapshot store has reached its cap: this snapshot needs {0} bytes, and {1} "
                "are left.",
                f"{needed:,}",
                f"{room:,}",
            ),
            msg("Raise `[snapshots] cap` in config.toml."),
        )


def _blobs(root: str, tree: Tree, new: set[str], sizes: dict[str, int]) -> Iterator[bytes]:
    """New content in fast-import's language. It must still be what the scan saw."""
    with closing(trees.Folders(root)) as folders:
        for blob, path in {entry.blob: path for path, entry in tree.items()}.items():
            if blob not in new:
                continue
            digest = trees.object_hash(sizes[blob])
            yield b"blob\ndata %d\n" % sizes[blob]
            try:
                for chunk in _read(folders, path, tree[path], sizes[blob]):
                    digest.update(chunk)
                    yield chunk
            except OSError as error:
                raise trees.FileChanged(root, path) from error
            if digest.hexdigest() != blob:
                raise trees.FileChanged(root, path)
            yield b"\n"


def _read(folders: trees.Folders, path: str, entry: Entry, size: int) -> Iterator[bytes]:
    if entry.kind == "link":
        yield folders.target(path)
        return
    descriptor = folders.open_file(path)
    try:
        yield from trees.chunks_of(descriptor, size)
    finally:
        os.close(descriptor)


def _commit(tree: Tree, manifest: bytes) -> Iterator[bytes]:
    """It has no date, so that an unchanged tree adds nothing. The journal knows the time."""
    message = b"Snapshot\n\nManifest: %s\n" % trees.blob_id(manifest).encode()
    yield b"commit refs/heads/main\nmark :1\ncommitter oversight <> 0 +0000\n"
    yield b"data %d\n%s" % (len(message), message)
    yield b"M 100644 inline manifest\ndata %d\n%s\n" % (len(manifest), manifest)
    unsafe = re.compile(rb'["\\\n]')
    for path, entry in tree.items():
        if entry.kind == "folder":
            continue
        if entry.kind == "file":
            mode = b"100755" if entry.mode & stat.S_IXUSR else b"100644"
        else:
            # Git bars links of this name from its trees. The manifest has the true kind.
            mode = b"100644" if ".gitmodules" in path.lower() else b"120000"
        quoted = unsafe.sub(lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
        yield b'M %s %s "files/%s"\n' % (mode, entry.blob.encode(), quoted)
    yield b"\nget-mark :1\ndone\n"
