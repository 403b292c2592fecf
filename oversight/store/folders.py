"""Where things are kept. Paths are strings: pathlib is slow to import for a short command."""

import os
from hashlib import sha256

WORKSPACE_FOLDER = ".oversight"

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def bundled(name: str) -> str:
    """A file that ships with the program: inside the package, or beside it in a checkout."""
    inside = os.path.join(_PACKAGE, name)
    return inside if os.path.exists(inside) else os.path.join(os.path.dirname(_PACKAGE), name)


def config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", "~/.config")


def app_settings_path() -> str:
    return os.path.join(config_folder(), "app.toml")


def state_folder() -> str:
    return _user_folder("XDG_STATE_HOME", "~/.local/state")


def _user_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "oversight")


def place_of(root: str) -> str:
    """Names where a workspace is, which a copy or a move changes, without telling the path."""
    return sha256(os.fsencode(root)).hexdigest()[:24]


def place_folder(place: str) -> str:
    """What the user's side remembers about the workspace at `place`."""
    return os.path.join(state_folder(), "places", place)


def _has_workspace(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, WORKSPACE_FOLDER))


def project_of(folder: str) -> str:
    """The folder, or the workspace that it stands for in a git worktree."""
    folder = os.path.realpath(folder)
    if _has_workspace(folder):
        return folder
    from oversight.store.worktrees import in_main_checkout

    main = in_main_checkout(folder)
    return main if main and _has_workspace(main) else folder


def checkouts_of(root: str) -> list[str]:
    """The workspace's folder, and each that stands for it."""
    from oversight.store.worktrees import in_linked_worktrees

    return [root, *(other for other in in_linked_worktrees(root) if not _has_workspace(other))]


def find_root(start: str) -> str:
    """The nearest workspace from `start` upward, else `start` itself."""
    start = folder = os.path.realpath(start)
    while not _has_workspace(root := project_of(folder)):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return start
    return root
