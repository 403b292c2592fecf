"""Keeps an undo and the beginning of a turn apart. The system frees it when its holder dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from oversight.store.files import open_plain

NAME = "undo.lock"  # in the workspace's folder


@contextmanager
def between_undos(folder: str, patience: float) -> Iterator[bool]:
    """Gives False if an undo is still under way after that long. Otherwise none can begin."""
    with ExitStack() as stack:
        is_free, deadline = True, time.monotonic() + patience
        # A lock that cannot be opened serves no undo either.
        with suppress(OSError):
            flags = os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW
            stack.callback(os.close, descriptor := open_plain(os.path.join(folder, NAME), flags))
            while not (is_free := _try_to_share(descriptor)) and time.monotonic() < deadline:
                time.sleep(0.01)
        yield is_free


def _try_to_share(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return True
    return False
