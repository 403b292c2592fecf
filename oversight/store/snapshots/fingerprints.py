"""Digests that tell whether a file, a folder or an installed program has changed."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from time import time_ns
from typing import Literal

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import naming, reader

MOST_FILES = 5000
MOST_BYTES = 200 * 1024 * 1024

# What merely using or browsing a folder leaves in it.
_IGNORED = frozenset({".git", "__pycache__", ".DS_Store"})
_SETTLED_AFTER = 2 * 10**9


def files_in(folder: str) -> Iterator[str]:
    """Each file below a folder, relative to it. Links are followed, but never in a circle."""

    def fail(error: OSError) -> None:
        raise error

    size, count = 0, 0
    with naming(folder, "read"):
        for inside, folders, names in os.walk(folder, onerror=fail, followlinks=True):
            here = os.path.join(os.path.realpath(inside), "")
            folders[:] = sorted(
                name
                for name in set(folders) - _IGNORED
                if not here.startswith(os.path.join(os.path.realpath(f"{inside}/{name}"), ""))
            )
            count += len(folders)
            for name in sorted(set(names) - _IGNORED):
                with naming(path := os.path.join(inside, name), "read"):
                    size, count = size + os.stat(path).st_size, count + 1
                if size > MOST_BYTES:
                    why = msg("{0} holds more than {1} MB", folder, MOST_BYTES >> 20)
                    raise OversightError(why)
                yield os.path.relpath(path, folder)
            if count > MOST_FILES:
                why = msg("{0} holds more than {1} files and folders", folder, f"{MOST_FILES:,}")
                raise OversightError(why)


def file_digest(path: str) -> str:
    with naming(path, "read"):
        status = os.stat(path)
        # Two writes within one tick of the clock look alike, so a new file is always read.
        is_settled = time_ns() - status.st_ctime_ns > _SETTLED_AFTER
        read = _file_digest if is_settled else _file_digest.__wrapped__
        return read(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=4 * MOST_FILES)
def _file_digest(path: str, *stamp: int) -> str:
    with reader(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests_in(folder: str) -> dict[str, str]:
    return {name: file_digest(os.path.join(folder, name)) for name in files_in(folder)}


def content_digest(path: str) -> str:
    """A file's SHA-256, or one over the names and contents of a folder's files."""
    return _digest_of(digests_in(path)) if os.path.isdir(path) else file_digest(path)


def identity_digest(path: str) -> str:
    """Changes when a program is replaced, or a link to it is turned to another version."""
    with naming(path, "read"):
        status = os.stat(path)
    # npm gives every file that it installs the same time, but not the same inode.
    return _digest_of([os.path.realpath(path), status.st_ino, status.st_size, status.st_mtime_ns])


def fingerprint(path: str, how: Literal["content", "identity"]) -> str | None:
    with suppress(OversightError, ValueError):
        return content_digest(path) if how == "content" else identity_digest(path)
    return None


def _digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
