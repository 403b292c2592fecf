"""Which runtimes the boss has connected, and when each was last heard from.

A runtime is connected at a workspace's place, or at `USER` for every workspace.
"""

import os
from contextlib import suppress

from oversight.store.files import (
    make_folder,
    names_in,
    naming,
    read_short,
    remove_file,
    write_whole,
)
from oversight.store.folders import place_folder, place_of

USER = "user"


def _path(place: str, what: str, runtime: str) -> str:
    return os.path.join(place_folder(place), what, runtime)


def _write_or_remove(path: str, content: bytes | None) -> None:
    with naming(path, "write"):
        if content is None:
            remove_file(path)
        else:
            write_whole(path, content)


def _modified_at(path: str) -> float | None:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return None


def set_connected(place: str, runtime: str, connected: bool) -> None:
    if not connected and is_connected_at(place, runtime):
        _write_or_remove(_path(place, "disconnected", runtime), b"")
    _write_or_remove(_path(place, "connected", runtime), b"" if connected else None)


def was_disconnected(place: str, runtime: str) -> bool:
    """And has not been heard from since, as a session that keeps its hooks would be."""
    times = (_modified_at(_path(each, "disconnected", runtime)) for each in (place, USER))
    at = max(filter(None, times), default=None)
    return (
        at is not None
        and at >= (heard_at(place, runtime) or 0)
        and not is_connected(place, runtime)
    )


def set_user_connected(file: str, runtime: str, connected: bool) -> None:
    """A user may have several settings files, and a variable of the runtime's picks one."""
    path = os.path.join(_path(USER, "files", runtime), place_of(file))
    _write_or_remove(path, os.fsencode(file) if connected else None)
    set_connected(USER, runtime, bool(user_files(runtime)))


def user_files(runtime: str) -> list[str]:
    """The runtime's own settings files that `connect --user` has written to."""
    folder = _path(USER, "files", runtime)
    return sorted(filter(None, (read_short(f"{folder}/{name}") for name in names_in(folder))))


def is_connected_at(place: str, runtime: str) -> bool:
    return os.path.exists(_path(place, "connected", runtime))


def is_connected(place: str, runtime: str) -> bool:
    """For this workspace alone, or for all of the user's."""
    return connected_since(place, runtime) is not None


def connected_since(place: str, runtime: str) -> float | None:
    """When the older of the two connections got the hooks that it has now."""
    times = (_modified_at(_path(each, "connected", runtime)) for each in (place, USER))
    return min((time for time in times if time is not None), default=None)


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
    return _modified_at(_path(place, "heard", runtime))


def is_any_connected(place: str) -> bool:
    return any(names_in(_path(each, "connected", "")) for each in (place, USER))
