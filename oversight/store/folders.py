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


def find_root(start: str) -> str:
    """The nearest folder from `start` upward that holds a workspace, else `start` itself."""
    start = folder = os.path.realpath(start)
    while not os.path.isdir(os.path.join(folder, WORKSPACE_FOLDER)):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return start
    return folder
