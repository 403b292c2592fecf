"""Asks git which files of a checkout it ignores. No question here runs a filter or a hook."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.folders import holds_projects
from oversight.store.git import outer_ignore_files, run_git, start_git
from oversight.store.snapshots.repository import borrowing_repository
from oversight.store.snapshots.trees import folders_above
from oversight.store.worktrees import git_folder, top_of

if TYPE_CHECKING:
    from subprocess import Popen

_WITHOUT_A_REPOSITORY = "node_modules/\n__pycache__/\n.venv/\n.DS_Store\n"
_AT_ONCE = 16  # paths, which any pipe takes whole


class OutOfTime(Exception):
    """The deadline of a snapshot has passed."""


class Rules(NamedTuple):
    """What decides besides the checkout's own .gitignore files."""

    is_repository: bool
    sources: dict[str, str]  # the files that the rules come from, each with its stamp
    staged: str  # the stamp of git's index
    tracked: list[str]  # the files that count though a rule matches them


def _stamp(path: str) -> str:
    with suppress(OSError):
        status = os.stat(path)
        return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
    return ""


def rules_of(folder: str, known: Rules | None) -> Rules:
    """Git is asked only if a file that the answer rests on has changed."""
    top = top_of(folder)
    if top is None or holds_projects(top):
        return Rules(False, {}, "", [])
    own = git_folder(top)
    index = _stamp(f"{own}/index")
    if known and known.sources and all(_stamp(p) == was for p, was in known.sources.items()):
        if known.staged == index:
            return known
        sources = known.sources
    else:
        outer = [path for path, _ in outer_ignore_files(folder)]
        settings = [f"{own}/config", os.path.expanduser("~/.gitconfig")]
        sources = {path: _stamp(path) for path in outer + settings}
    tracked = run_git(folder, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    # A repository above that wants nothing of this folder is no guide to it.
    if tracked is None or (top != folder and run_git(folder, "check-ignore", "--no-index", ".")):
        return Rules(False, sources, index, [])
    return Rules(True, sources, index, tracked.split("\0")[:-1])


class Ignoring(ExitStack):
    """Starts git at the first question, and ends it at the deadline."""

    def __init__(self, folder: str, rules: Rules, deadline: float) -> None:
        super().__init__()
        self._folder, self._rules, self._deadline = folder, rules, deadline
        self._tracked = {up for path in rules.tracked for up in (path, *folders_above(path))}
        self._git: Popen[bytes] | None = None

    def among(self, paths: list[str]) -> Iterator[str]:
        paths = [path for path in paths if path not in self._tracked]
        for start in range(0, len(paths), _AT_ONCE):
            some = paths[start : start + _AT_ONCE]
            fields = self._ask(some)
            for path, pattern in zip(some, fields[2::4], strict=True):
                if pattern and not pattern.startswith(b"!"):
                    yield path

    def _ask(self, paths: list[str]) -> list[bytes]:
        """For each path: the file, line and pattern that match it, and the path."""
        git = self._git = self._git or self._start()
        assert git.stdin
        assert git.stdout
        with suppress(BrokenPipeError):
            os.write(git.stdin.fileno(), os.fsencode("".join(f"./{path}\0" for path in paths)))
        said = b""
        while said.count(b"\0") < 4 * len(paths):
            if not (more := os.read(git.stdout.fileno(), 1 << 16)):
                if time.monotonic() >= self._deadline:
                    raise OutOfTime
                raise OversightError(msg("git could not say what it ignores in {0}.", self._folder))
            said += more
        return said.split(b"\0")

    def _start(self) -> "Popen[bytes]":
        from subprocess import PIPE
        from tempfile import TemporaryDirectory
        from threading import Timer

        words = ["check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching"]
        env = None
        if not self._rules.is_repository:
            home = self.enter_context(TemporaryDirectory(prefix="oversight-git-"))
            env = borrowing_repository(home, home, None) | {"GIT_WORK_TREE": self._folder}
            with open(f"{home}/ignore", "w") as file:
                file.write(_WITHOUT_A_REPOSITORY)
            words[:0] = "-c", f"core.excludesFile={home}/ignore"
        try:
            git = self.enter_context(start_git(self._folder, *words, env=env, stdin=PIPE))
        except FileNotFoundError:
            raise OversightError(msg("Snapshots need git, which is not on the PATH")) from None
        timer = Timer(self._deadline - time.monotonic(), git.kill)
        timer.start()
        self.callback(timer.cancel)
        self.callback(git.kill)
        return git
