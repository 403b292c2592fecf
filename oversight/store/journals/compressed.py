"""An archived journal, gzipped. Readers seek in a journal, so they get an unnamed plain copy."""

import errno
import gzip
import io
import os
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from oversight.i18n.message import msg
from oversight.store.files import (
    create_private,
    reader,
    remove_file,
    replacing,
    sync,
    sync_folder,
    write_chunks,
)
from oversight.store.journals.journal import COMPRESSED, journal_in

LARGEST = 1024**3  # bytes of plain journal
_BLOCK = 256 * 1024
_DRAFT = ".compressing"


def plain_status(path: str) -> os.stat_result:
    with reader(path) as file:
        status = os.fstat(file.fileno())
        names = ("st_mtime", "st_mtime_ns", "st_ctime", "st_ctime_ns")
        times = {name: getattr(status, name) for name in names}
        return os.stat_result((*status[:6], _plain_size(file), *status[7:]), times)


def plain_reader(path: str) -> io.BufferedReader:
    status = os.stat(path)
    return io.BufferedReader(_Reading(_plain_copy(path, status.st_ino, status.st_ctime_ns)))


def compress(path: str) -> None:
    """Under its lock. The plain journal goes once the other is on disk and has been read back."""
    with reader(path) as plain:
        status = os.fstat(plain.fileno())
        if status.st_size > LARGEST:
            return
        remove_file(os.path.join(os.path.dirname(path), _DRAFT))  # left by a kill
        with replacing(path + COMPRESSED, _DRAFT) as draft:
            with create_private(draft) as file:
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    while block := plain.read(_BLOCK):
                        packed.write(block)
                file.flush()
                os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
                sync(file.fileno())
            plain.seek(0)
            if any(block != plain.read(len(block)) for block in _blocks(draft)) or plain.read(1):
                raise OSError(errno.EIO, msg("its compressed copy differs from it"))
    sync_folder(os.path.dirname(path))
    os.unlink(path)


def decompress(path: str) -> None:
    """Under its lock, make the journal at `path` plain again, if it is not."""
    if journal_in(path) != path:
        write_chunks(path, _blocks(path + COMPRESSED))
    remove_file(path + COMPRESSED)


def _plain_size(file: io.BufferedReader) -> int:
    """As the last four bytes of a gzip file have it."""
    end = os.fstat(file.fileno()).st_size
    return int.from_bytes(os.pread(file.fileno(), 4, max(0, end - 4)), "little")


def _blocks(path: str) -> Iterator[bytes]:
    """Never more than the file says that it holds."""
    with reader(path) as file, gzip.GzipFile(fileobj=file) as packed:
        if (left := _plain_size(file)) > LARGEST:
            why = msg("it is damaged, or holds more than {0} bytes", f"{LARGEST:,}")
            raise OSError(errno.EFBIG, why)
        with suppress(gzip.BadGzipFile, EOFError, zlib.error):
            while (block := packed.read(_BLOCK)) and (left := left - len(block)) >= 0:
                yield block
            if not left:
                return
    raise OSError(errno.EINVAL, msg("its compressed data is damaged"))


class _Copy:
    """Gone with the last of its readers."""

    def __init__(self, path: str) -> None:
        with tempfile.TemporaryFile() as file:
            file.writelines(_blocks(path))
            self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor)


@lru_cache(maxsize=2)  # a replay opens its journal for every seek
def _plain_copy(path: str, *_: int) -> _Copy:
    return _Copy(path)


class _Reading(io.RawIOBase):
    """Has a position of its own, since threads share a copy."""

    def __init__(self, copy: _Copy) -> None:
        self._copy, self._at = copy, 0

    def fileno(self) -> int:
        return self._copy.descriptor

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, os.fstat(self.fileno()).st_size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        block = os.pread(self.fileno(), len(buffer), self._at)
        buffer[: len(block)] = block
        self._at += len(block)
        return len(block)
