"""Files given as evidence: pinning them, noticing a change, and reading them for the boss."""

import os
import zlib
from collections.abc import Iterable
from functools import lru_cache

from oversight.core.errors import OversightError
from oversight.core.events import Action, Data
from oversight.core.state import State
from oversight.i18n.message import join, msg
from oversight.store.files import naming, reader

LARGEST_SHOWN = 256 * 1024
LARGEST_EVIDENCE = 1024**3
GZIP = 16 + zlib.MAX_WBITS

_BLOCK = 1024 * 1024


def inside(root: str, path: str) -> str:
    """The real path of a file, which neither `..` nor a link may lead out of the workspace."""
    real = os.path.realpath(path) if "\0" not in path else "/"
    if os.path.commonpath((root, real)) != root:
        raise OversightError(msg("{0} is outside the workspace {1}", path, root))
    return real


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _digest(path: str, size: int) -> str:
    """Of the first `size` bytes, so that what is added later makes no difference."""
    import hashlib

    digest = hashlib.sha256()
    with naming(path, "read"), reader(path) as file:
        while block := file.read(min(_BLOCK, size)):
            digest.update(block)
            size -= len(block)
    return digest.hexdigest()


def pin(root: str, path: str) -> Data:
    real = inside(root, path)
    with naming(path, "read"):
        status = os.stat(real)
    if status.st_size > LARGEST_EVIDENCE:
        raise OversightError(msg("{0} is larger than 1 GiB. Give a summary of it instead.", path))
    return {
        "path": os.path.relpath(real, root),
        "sha256": _digest(real, status.st_size),
        "size": status.st_size,
        "stamp": _stamp(status),
    }


def alterations(root: str, state: State, paths: Iterable[str] | None = None) -> list[Action]:
    """The news about a live run's evidence, as events."""
    news: list[Action] = []
    for path in () if state["outcome"] else state["evidence"] if paths is None else paths:
        item = state["evidence"][path]
        if item["status"] == "past":
            continue
        try:
            real = inside(root, os.path.join(root, path))
            now = os.stat(real)
            # A small file is always read: two writes within one tick of the clock look alike.
            is_same = now.st_size > _BLOCK and _stamp(now) == item["stamp"]
            pinned = item["sha256"], item["size"]
            status = "pinned" if is_same else _status(real, *pinned, now.st_size, _stamp(now))
        except (OSError, OversightError):
            status = "vanished"
        if status != item["status"]:
            news.append(("altered", {"path": path, "sha256": item["sha256"], "status": status}))
    return news


@lru_cache(maxsize=4096)
def _status(path: str, sha256: str, size: int, size_now: int, stamp: str) -> str:
    """`stamp` only keys the cache, which spares a dashboard from reading the file every time."""
    if _digest(path, size) == sha256:
        return "grown" if size_now > size else "pinned"
    from oversight.store.generated_files import renderer_of

    return "pinned" if renderer_of(path) else "rewritten"


def unzipped(content: bytes, largest: int) -> bytes:
    """Raises OSError, as reading it might."""
    try:
        return zlib.decompressobj(GZIP).decompress(content, largest)
    except zlib.error as error:
        raise OSError(str(error)) from None


def read_evidence(root: str, path: str, pinned: str | None) -> tuple[str, str]:
    """The file's text, and a remark on whatever the reader should know about it."""
    real = inside(root, os.path.join(root, path))
    with naming(real, "read"), reader(real) as file:
        content = file.read(LARGEST_SHOWN + 1)
        if path.startswith(".oversight/") and path.endswith(".gz"):
            content = unzipped(content + file.read(LARGEST_SHOWN), LARGEST_SHOWN + 1)
    remarks = []
    if pinned and _digest(real, LARGEST_EVIDENCE) != pinned:
        remarks.append(msg("changed since it was given"))
    if b"\0" in content:
        content = b""
        remarks.append(msg("not a text file"))
    elif len(content) > LARGEST_SHOWN:
        remarks.append(msg("first {0} KB", LARGEST_SHOWN // 1024))
    return content[:LARGEST_SHOWN].decode("utf-8-sig", "replace"), join("; ", remarks)
