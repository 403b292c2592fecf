"""What a contract keeps beside its journal, which holds each file's digest."""

import os
import zlib
from contextlib import suppress
from hashlib import sha256

from oversight.engine.evidence import GZIP, unzipped
from oversight.store.files import naming, read_bytes, write_whole

_LARGEST = 128 * 1024 * 1024


class Attachments:
    """With a suffix in .gz it is compressed, so that a search of the workspace shows none of it."""

    def __init__(self, run_folder: str, *, is_private: bool = False) -> None:
        """The guard lets no agent read a private one."""
        self.folder = os.path.join(run_folder, "private" if is_private else "contract")

    def put(self, content: bytes, suffix: str) -> str:
        digest = sha256(content).hexdigest()
        if self.get(digest, suffix) is None:
            path = f"{self.folder}/{digest}.{suffix}"
            stored = zlib.compress(content, wbits=GZIP) if suffix.endswith(".gz") else content
            with naming(path, "write"):
                write_whole(path, stored)
        return digest

    def get(self, digest: str, suffix: str) -> bytes | None:
        """None if it is gone, or no longer what was put there."""
        with suppress(OSError, ValueError):
            content = read_bytes(f"{self.folder}/{digest}.{suffix}", _LARGEST)
            content = unzipped(content, _LARGEST) if suffix.endswith(".gz") else content
            return content if sha256(content).hexdigest() == digest else None
        return None
