"""The furthest position seen in a journal, kept where a sandboxed agent cannot change it.

A hash chain cannot show that its last lines were removed. This can.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.store.files import locked, read_bytes


class Witnessed(NamedTuple):
    seq: int
    hash: str


def read_witness(path: str) -> Witnessed | None:
    try:
        seq, digest, again = read_bytes(path, 1024).decode().split()
    except (OSError, ValueError):
        return None
    # The number stands at both ends, so a read that overlapped a write shows itself.
    return Witnessed(int(seq), digest) if seq == again and seq.isdecimal() else None


def advance_witness(path: str, old: Witnessed | None, new: Witnessed) -> bool:
    """Replace `old`, unless somebody has since seen as much or more, or the folder is read-only."""
    with suppress(OSError, OversightError), locked(path, 0.05) as descriptor:
        current = read_witness(path)
        if current is None or current == old or (old.seq if old else 0) < current.seq < new.seq:
            # In place and of one length, which needs no new block on a full disk.
            os.pwrite(descriptor, f"{new.seq:016} {new.hash} {new.seq:016}\n".encode(), 0)
            return True
    return False
