"""The workspaces that this user has set up or opened."""

import os
from contextlib import suppress

from oversight.store.files import names_in, read_short, remove_file, write_whole
from oversight.store.folders import WORKSPACE_FOLDER, place_folder, place_of
from oversight.store.user_state.connections import USER, is_any_connected


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "root")


def _unread_flag(root: str) -> str:
    return os.path.join(place_folder(place_of(root)), "settings-came-with-it")


def has_unread_settings(root: str) -> bool:
    """Whether its settings may be a stranger's, as in a clone that was guarded with no `init`."""
    return os.path.exists(_unread_flag(root))


def accept_settings(root: str) -> None:
    remove_file(_unread_flag(root))


def remember_workspace(root: str) -> None:
    path = _path(place_of(root))
    with suppress(OSError):
        if not os.path.exists(path):
            has_settings = os.path.exists(os.path.join(root, WORKSPACE_FOLDER, "config.toml"))
            if has_settings and is_any_connected(USER):
                write_whole(_unread_flag(root), b"")
            write_whole(path, os.fsencode(root), durable=False)


def known_workspaces() -> list[str]:
    """Those whose folders are still there."""
    roots = (read_short(_path(place)) for place in names_in(place_folder("")))
    return sorted(filter(os.path.isdir, roots))
