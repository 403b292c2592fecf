"""A journal's folded state, kept in the user's folder. Only a cache: a bad one is not used."""

import json
from contextlib import suppress
from typing import Any
from zlib import crc32

from oversight import __version__
from oversight.store.files import read_bytes, write_whole

_LARGEST = 64 * 1024 * 1024


def _header(basis: str, body: bytes) -> bytes:
    return f"{__version__} {basis} {crc32(body):08x}".encode()


def load_checkpoint(path: str, basis: str) -> Any:
    """What was saved, or None. `basis` names whatever else the fold depended on."""
    try:
        header, _, body = read_bytes(path, _LARGEST).partition(b"\n")
    except OSError:
        return None
    return json.loads(body) if header == _header(basis, body) else None


def save_checkpoint(path: str, basis: str, content: object) -> None:
    body = json.dumps(content, separators=(",", ":")).encode()
    # A sandbox may make the folder read-only, and commands must work there too.
    with suppress(OSError):
        write_whole(path, _header(basis, body) + b"\n" + body, durable=False)
