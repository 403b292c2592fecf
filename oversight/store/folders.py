"""Where things are kept. Paths are strings: pathlib is slow to import for a short command."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from oversight.core.hashing import sha256
from oversight.store import worktrees

WORKSPACE_FOLDER = ".oversight"
SESSION_SNAPSHOTS = "snapshots"  # inside it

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


def users_budget_root() -> str:
    """Laid out as a workspace, for the one run that belongs to them all."""
    return os.path.join(state_folder(), "budget")


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def has_workspace(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, WORKSPACE_FOLDER))


def automatic_mark(root: str) -> str:
    """The file that says that a hook made this workspace, and nobody chose its extent."""
    return os.path.join(root, WORKSPACE_FOLDER, "automatic")


def project_of(folder: str) -> str:
    """The folder, or the workspace that it stands for in a git worktree."""
    folder = os.path.realpath(folder)
    if has_workspace(folder):
        return folder
    return next(filter(has_workspace, worktrees.in_main_checkouts(folder)), folder)


def checkouts_of(root: str) -> list[str]:
    """The workspace's folder, and each that stands for it."""
    others = (other for other in worktrees.in_linked_worktrees(root) if not has_workspace(other))
    return [root, *(other for other in others if project_of(other) in (root, other))]


def checkout_at(root: str, cwd: str) -> str:
    """The folder that a session of the workspace works in: the nearest checkout, or else `cwd`."""
    cwd, own = os.path.realpath(cwd), checkouts_of(root)
    for up in worktrees.upward(cwd):
        if up in own or (worktrees.is_top(up) and not worktrees.is_submodule(up)):
            return cwd if holds_projects(up) else up
    return cwd


def workspaces_above(start: str) -> Iterator[tuple[str, bool]]:
    """Each workspace from `start` upward, and whether it covers `start`.

    One made by `init` covers all below it. An automatic one covers no other repository, and in
    the home folder nothing but that.
    """
    start, has_left_a_repository = os.path.realpath(start), False
    for folder in worktrees.upward(start):
        if has_workspace(root := project_of(folder)):
            is_apart = has_left_a_repository or (folder != start and holds_projects(folder))
            yield root, not (is_apart and os.path.exists(automatic_mark(root)))
        has_left_a_repository |= worktrees.is_top(folder) and not worktrees.is_submodule(folder)


def existing_root(start: str) -> str | None:
    """The nearest workspace that covers `start`, or else its main checkout."""
    start = os.path.realpath(start)
    for folder in (start, *worktrees.in_main_checkouts(start)[:1]):
        if root := next((root for root, covers in workspaces_above(folder) if covers), None):
            return root
    return None


def find_root(start: str) -> str:
    return existing_root(start) or os.path.realpath(start)


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def holds_projects(folder: str) -> bool:
    """The home folder, one above it, or one that all users share, such as /tmp."""
    with suppress(OSError):
        return is_within(home_folder(), folder) or bool(os.stat(folder).st_mode & stat.S_ISVTX)
    return False


def repository_at(start: str) -> str | None:
    """The top of the project that holds `start`: past submodules, and in the main checkout."""
    top = worktrees.top_of(os.path.realpath(start))
    if top is None or holds_projects(top):  # such as a repository of dotfiles
        return None
    main = next(iter(worktrees.in_main_checkouts(top)), top)
    if worktrees.is_submodule(main):
        return repository_at(os.path.dirname(main)) or main
    return top if holds_projects(main) else main


def root_for(start: str) -> str:
    """The workspace of a session that starts there, whether or not it exists yet."""
    if root := existing_root(start):
        return root
    folder = repository_at(start) or os.path.realpath(start)
    is_fit = os.access(folder, os.W_OK | os.X_OK) and not holds_projects(folder)
    return folder if is_fit else home_folder()
