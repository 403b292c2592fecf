"""A project's git worktrees, read from git's own files, since a hook cannot afford to run git."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from oversight.store.files import read_bytes

_LARGEST = 65_536
_LARGEST_CONFIG = 4 * 1024 * 1024


def upward(folder: str) -> Iterator[str]:
    """The folder, and each above it."""
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def is_top(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def top_of(folder: str) -> str | None:
    return next(filter(is_top, upward(folder)), None)


def _pointed_to(file: str, prefix: str = "") -> str:
    text = os.fsdecode(read_bytes(file, _LARGEST)).rstrip("\r\n").removeprefix(prefix)
    return os.path.realpath(os.path.join(os.path.dirname(file), text))


def git_folder(top: str) -> str:
    """Where its .git leads, if that is a file."""
    with suppress(OSError, ValueError):
        return _pointed_to(f"{top}/.git", "gitdir: ")
    return f"{top}/.git"


def is_submodule(top: str) -> bool:
    own = git_folder(top)
    is_kept_above = own != f"{top}/.git" and "/modules/" in own
    return is_kept_above and not os.path.exists(f"{own}/commondir")


def _repository_of(top: str) -> str | None:
    """The git folder that a linked worktree shares with the others."""
    own = git_folder(top)
    with suppress(OSError, ValueError):
        if _pointed_to(f"{own}/gitdir") == f"{top}/.git":
            return _pointed_to(f"{own}/commondir")
    return None


def _worktrees_of(repository: str) -> list[str]:
    found = []
    with suppress(OSError):
        for name in sorted(os.listdir(f"{repository}/worktrees")):
            with suppress(OSError, ValueError):
                found.append(os.path.dirname(_pointed_to(f"{repository}/worktrees/{name}/gitdir")))
    return [top for top in found if _repository_of(top) == repository]


def _main_folders(repository: str) -> list[str]:
    """The main checkout. With none, the repository's folder, and then each of its worktrees."""
    config, above = "", os.path.dirname(repository)
    with suppress(OSError):
        config = os.fsdecode(read_bytes(f"{repository}/config", _LARGEST_CONFIG))
    if elsewhere := re.search(r'(?m)^\s*worktree = "?(.+?)"?$', config):  # a submodule's
        return [os.path.realpath(os.path.join(repository, elsewhere[1]))]
    if git_folder(above) != repository:
        return [repository, *_worktrees_of(repository)]
    is_bare = re.search(r"(?m)^\s*bare = true$", config)
    return [above, *(_worktrees_of(repository) if is_bare else ())]


def in_main_checkouts(folder: str) -> list[str]:
    """If the folder is in a linked worktree, those that it may stand for, the best first."""
    top = top_of(folder)
    if not (top and (repository := _repository_of(top))):
        return []
    return [main + folder[len(top) :] for main in _main_folders(repository)]


def in_linked_worktrees(folder: str) -> list[str]:
    """The same folder in each worktree that may stand for this one."""
    if os.path.isdir(f"{folder}/worktrees") and os.path.isfile(f"{folder}/HEAD"):
        others = _worktrees_of(folder)
    elif top := top_of(folder):
        repository = _repository_of(top) or git_folder(top)
        others = [other + folder[len(top) :] for other in _worktrees_of(repository)]
    else:
        return []
    return [
        o for o in others if o != folder and os.path.isdir(o) and folder in in_main_checkouts(o)
    ]
