"""Which runtimes the boss has connected to a workspace, and when each was last heard from."""

import os
from contextlib import suppress

from oversight.store.files import make_folder, naming, write_whole
from oversight.store.folders import place_folder


def _path(place: str, what: str, runtime: str) -> str:
    return os.path.join(place_folder(place), what, runtime)


def set_connected(place: str, runtime: str, connected: bool) -> None:
    path = _path(place, "connected", runtime)
    with naming(path, "write"):
        if connected:
            write_whole(path, b"")
        else:
            with suppress(FileNotFoundError):
                os.unlink(path)


def is_connected(place: str, runtime: str) -> bool:
    return os.path.exists(_path(place, "connected", runtime))


def mark_heard_from(place: str, runtime: str) -> None:
    path = _path(place, "heard", runtime)
    with suppress(OSError):
        make_folder(os.path.dirname(path))
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(path)


def forget_heard_from(place: str, runtime: str) -> None:
    """Changed hooks may need trusting anew, so hearing from the old ones proves nothing."""
    with suppress(OSError):
        os.unlink(_path(place, "heard", runtime))


def heard_at(place: str, runtime: str) -> float | None:
    with suppress(OSError):
        return os.stat(_path(place, "heard", runtime)).st_mtime
    return None
