"""Whether anybody is at the desk. The sign is a shared lock, which ends with its process."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from oversight.store.files import make_folder
from oversight.store.folders import place_folder

# In place of a place: a desk that takes in each new workspace within seconds.
EVERYWHERE = "everywhere"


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


def _is_locked(place: str) -> bool:
    try:
        with open(_path(place), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
