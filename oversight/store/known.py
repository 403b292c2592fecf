"""The workspaces that this user has set up or opened."""

import os
from contextlib import suppress

from oversight.store.files import names_in, read_bytes, write_whole
from oversight.store.folders import place_folder, place_of


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "root")


def remember_workspace(root: str) -> None:
    path = _path(place_of(root))
    with suppress(OSError):
        if not os.path.exists(path):
            write_whole(path, os.fsencode(root), durable=False)


def known_workspaces() -> list[str]:
    """Those whose folders are still there."""
    roots = []
    for place in names_in(place_folder("")):
        with suppress(OSError):
            roots.append(os.fsdecode(read_bytes(_path(place), 65_536)))
    return sorted(filter(os.path.isdir, roots))
