"""A journal's folded state, kept in the user's folder. Only a cache: a bad one is not used."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from zlib import crc32

from oversight import __version__
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store.files import read_bytes, write_whole

_LARGEST = 64 * 1024 * 1024
_LARGEST_IN_PARTS = 2 * 1024**3


def _header(basis: str, *body: bytes | memoryview) -> bytes:
    checksum = 0
    for piece in body:
        checksum = crc32(piece, checksum)
    return f"{__version__} {basis} {checksum:08x}".encode()


def load_checkpoint(path: str, basis: str) -> Any:
    """What was saved, or None. `basis` names whatever else the fold depended on."""
    try:
        header, _, body = read_bytes(path, _LARGEST).partition(b"\n")
        return restore_messages(json.loads(body)) if header == _header(basis, body) else None
    except (OSError, ValueError):
        return None


def save_checkpoint(path: str, basis: str, content: object) -> None:
    content = with_templates(content) if isinstance(content, dict) else content
    _save(path, basis, json.dumps(content, separators=(",", ":")).encode())


def _save(path: str, basis: str, *body: bytes | memoryview) -> None:
    # A sandbox may make the folder read-only, and commands must work there too.
    with suppress(OSError):
        write_whole(path, b"".join((_header(basis, *body), b"\n", *body)), durable=False)


def load_parts(path: str, basis: str) -> list[memoryview] | None:
    """What `save_parts` was given, without a copy of any, or None."""
    try:
        content = read_bytes(path, _LARGEST_IN_PARTS)
    except OSError:
        return None
    start = content.find(b"\n") + 1
    body = memoryview(content)[start:]
    if content[:start] != _header(basis, body) + b"\n":
        return None
    parts = []
    while body:
        end = 8 + int.from_bytes(body[:8])
        if end > len(body):
            return None
        parts.append(body[8:end])
        body = body[end:]
    return parts


def save_parts(path: str, basis: str, parts: Sequence[bytes | memoryview]) -> None:
    _save(path, basis, *(p for part in parts for p in (len(part).to_bytes(8), part)))
