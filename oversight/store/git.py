"""Runs git, and asks it about the user's repositories, which it never changes."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import read_bytes
from oversight.store.worktrees import git_folder, upward

if TYPE_CHECKING:
    from subprocess import Popen

# What HEAD names in a repository whose refs are in a reftable, so that an older git stops there.
_NO_BRANCH = ".invalid"


def start_git(
    folder: str, *words: str, env: dict[str, str] | None = None, **streams: Any
) -> "Popen[bytes]":
    """Whoever passes `env` answers for what git may run. Without it, git has the user's own."""
    from subprocess import DEVNULL, PIPE, Popen  # which a hook seldom needs

    # Another repository's settings can name a file monitor, which is a program that git would run.
    options, cwd = ((), folder) if env else (("-c", "core.fsmonitor=false", "-C", folder), None)
    streams = {"stdin": DEVNULL, "stderr": DEVNULL} | streams
    return Popen(
        ["git", *options, *words], cwd=cwd, env=env, stdout=PIPE, bufsize=1 << 16, **streams
    )


def run_git(
    folder: str,
    *words: str,
    env: dict[str, str] | None = None,
    timeout: float = 5,
    must_answer: bool = True,
    fine: tuple[int, ...] = (0,),
) -> str | None:
    """Its output. None if it fails, if there is no git, or if it is late and need not answer."""
    from subprocess import TimeoutExpired

    with suppress(OSError), start_git(folder, *words, env=env) as process:
        try:
            output = process.communicate(timeout=timeout)[0]
            return os.fsdecode(output).removesuffix("\n") if process.returncode in fine else None
        except TimeoutExpired:
            if must_answer:
                raise OversightError(msg("git did not answer in time in {0}.", folder)) from None
        finally:
            process.kill()
    return None


def ask_git(folder: str, *words: str, timeout: float = 5) -> str:
    return run_git(folder, *words, timeout=timeout) or ""


def branch_at(folder: str) -> str | None:
    """Read from the files where it is in one, because starting git takes long for a hook."""
    if not (top := next((up for up in upward(folder) if os.path.exists(f"{up}/.git")), None)):
        return None
    with suppress(OSError, OversightError):
        git = git_folder(top)
        head = read_bytes(os.path.join(git, "HEAD"), 300).decode(errors="replace")
        branch = head.strip().partition("ref: refs/heads/")[2]
        if branch == _NO_BRANCH:
            branch = ask_git(top, f"--git-dir={git}", "branch", "--show-current", timeout=1)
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


def push_addresses(folder: str, remote: str) -> list[str]:
    """Without a `remote`, the branch's own. Empty for an address, or a name that is no remote."""
    if not remote:
        said = ask_git(folder, "for-each-ref", "--format=%(HEAD)%(push:remotename)", "refs/heads")
        remote = "".join(line[1:] for line in said.splitlines() if line.startswith("*")) or "origin"
    return ask_git(folder, "remote", "get-url", "--push", "--all", "--", remote).splitlines()


def without_secrets(address: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", address)
