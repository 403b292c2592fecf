"""Which notices have been shown, so that of several desks and hooks only the first shows each.

A claim is an empty file that only one process can create. So nobody waits for a lock, no desk is
in charge, and none is missed when it ends.
"""

import os
import time
from collections.abc import Collection
from contextlib import suppress

from oversight.core.hashing import sha256
from oversight.store.files import make_folder, names_in, remove_file
from oversight.store.folders import place_folder

LONGEST_LAG = 60.0  # seconds by which one desk's view may be behind another's


def claim(place: str, key: str, screen: str) -> bool:
    """Whether the caller is the one to show it on that kind of screen."""
    try:
        make_folder(_folder(place))
        path = os.path.join(_folder(place), f"{_name(key)}.{screen}")
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:  # where nothing can be written, twice is better than never
        return not isinstance(error, FileExistsError)
    return True


def release(place: str, present: Collection[str], cleared: Collection[str]) -> None:
    """Forget what is over, since an alarm that comes back is news again."""
    kept, gone = {*map(_name, present)}, {*map(_name, cleared)}
    with suppress(OSError):
        for file in names_in(_folder(place)):
            name, path = file.partition(".")[0], os.path.join(_folder(place), file)
            if name in kept:
                continue
            if name in gone or time.time() - os.stat(path).st_mtime > LONGEST_LAG:
                remove_file(path)


def _folder(place: str) -> str:
    return os.path.join(place_folder(place), "announced")


def _name(key: str) -> str:
    return sha256(key.encode(errors="backslashreplace")).hexdigest()[:24]
