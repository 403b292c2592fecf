"""A project's git worktrees, read from git's own files, since a hook cannot afford to run git."""

import os
from contextlib import suppress

from oversight.store.files import read_bytes

_LARGEST = 65_536


def _pointed_to(file: str, prefix: str = "") -> str:
    text = os.fsdecode(read_bytes(file, _LARGEST)).rstrip("\r\n").removeprefix(prefix)
    return os.path.realpath(os.path.join(os.path.dirname(file), text))


def _top_of(folder: str) -> str | None:
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    return folder


def in_main_checkout(folder: str) -> str | None:
    """The same folder in the main checkout, if this one is in a linked worktree."""
    top = _top_of(folder)
    with suppress(OSError, ValueError):
        if top and not os.path.isdir(f"{top}/.git"):
            own = _pointed_to(f"{top}/.git", "gitdir: ")
            common = _pointed_to(f"{own}/commondir")  # a submodule has none
            if _pointed_to(f"{own}/gitdir") == f"{top}/.git" and common.endswith("/.git"):
                return os.path.dirname(common) + folder[len(top) :]
    return None


def in_linked_worktrees(folder: str) -> list[str]:
    """The same folder in each of the main checkout's other worktrees."""
    top, found = _top_of(folder), []
    with suppress(OSError):
        for name in sorted(os.listdir(f"{top}/.git/worktrees")) if top else ():
            with suppress(OSError, ValueError):
                other = os.path.dirname(_pointed_to(f"{top}/.git/worktrees/{name}/gitdir"))
                found.append(other + folder[len(top or "") :])
    return [other for other in found if os.path.isdir(other) and in_main_checkout(other) == folder]
