"""What we ask of the user's git, which is never to change anything."""

import os
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.store.files import read_bytes

# What HEAD names in a repository whose refs are in a reftable, so that an older git stops there.
_NO_BRANCH = ".invalid"


def ask_git(folder: str, *words: str, patience: float = 5) -> str:
    """Its answer. Empty if it has none, or if there is no git."""
    import subprocess  # which a hook seldom needs

    # A repository's settings can name a file monitor, which is a program that git would run.
    command = ["git", "-c", "core.fsmonitor=false", "-C", folder, *words]
    try:
        ran = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=patience
        )
    except OSError:
        return ""
    except subprocess.TimeoutExpired:
        raise OversightError(f"git did not answer in time in {folder}.") from None
    return "" if ran.returncode else os.fsdecode(ran.stdout).removesuffix("\n")


def branch_at(folder: str) -> str | None:
    """Read from the files where it is in one, because starting git takes long for a hook."""
    while not os.path.exists(git := os.path.join(folder, ".git")):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    with suppress(OSError, OversightError):
        if os.path.isfile(git):  # a worktree points to its own folder in the main repository
            pointer = os.fsdecode(read_bytes(git, 4096)).strip().removeprefix("gitdir: ")
            git = os.path.join(folder, pointer)
        head = read_bytes(os.path.join(git, "HEAD"), 300).decode(errors="replace")
        branch = head.strip().partition("ref: refs/heads/")[2]
        if branch == _NO_BRANCH:
            branch = ask_git(folder, f"--git-dir={git}", "branch", "--show-current", patience=1)
        return None if branch in ("", _NO_BRANCH) else branch[:300]
    return None


def outer_ignore_files(folder: str) -> list[tuple[str, str]]:
    """The ignore files that bear on a folder from outside its own tree, the weakest first.

    With each comes the folder's path from where the file's patterns begin.
    """
    inside = ask_git(folder, "rev-parse", "--show-prefix").split("/")[:-1]
    if inside and ask_git(folder, "check-ignore", "--no-index", "--", "."):
        return []  # the repository above wants nothing of this folder, and so is no guide to it
    top = os.path.join(folder, *[".."] * len(inside))
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    setting = ("--path", f"--default={config}/git/ignore", "--get", "core.excludesFile")
    users = ask_git(folder, "config", *setting)
    exclude = ask_git(folder, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    files = [(os.path.join(top, users), 0), (os.path.join(folder, exclude), 0)]
    files += ((os.path.join(top, *inside[:n], ".gitignore"), n) for n in range(len(inside)))
    return [(path, "/".join(inside[depth:])) for path, depth in files]
