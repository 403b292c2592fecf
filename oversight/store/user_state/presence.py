"""Whether anybody is at the desk. The sign is a shared lock, which ends with its process."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from oversight.store.files import make_folder
from oversight.store.folders import place_folder

# In place of a place: a desk that takes in each new workspace within seconds.
EVERYWHERE = "everywhere"
ATTENDED_FOR = 120.0  # seconds after a key or a click on a dashboard


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "watching")


@contextmanager
def watching(place: str) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # then calls are denied at once, instead of held
            make_folder(place_folder(place))
            fcntl.flock(stack.enter_context(open(_path(place), "ab")), fcntl.LOCK_SH)
        yield


def is_watched(place: str) -> bool:
    return _is_locked(place) or _is_locked(EVERYWHERE)


def mark_attended(place: str, is_there: bool) -> None:
    with suppress(OSError):  # then no client's dialog is held back
        make_folder(place_folder(place))
        with open(_mark(place, is_there), "ab") as file:
            os.utime(file.fileno(), (time.time(), time.time()))


def is_attended(place: str, since: float) -> bool:
    """Whether a person is at a dashboard, and has not left it since then."""
    came, left = _marked_at(_mark(place, True)), _marked_at(_mark(place, False))
    return left < min(came, since) and -1 < time.time() - came < ATTENDED_FOR


def _mark(place: str, is_there: bool) -> str:
    return os.path.join(place_folder(place), "attended" if is_there else "left")


def _marked_at(path: str) -> float:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return 0.0


def _is_locked(place: str) -> bool:
    try:
        with open(_path(place), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
