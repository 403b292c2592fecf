"""Reads a repository that an agent may have configured, within a deadline.

Nothing that its settings name is run, nothing is fetched and nothing is written. Contents are
read raw and compared by us, so no attribute can pass a text off as binary.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from subprocess import PIPE
from threading import Thread, Timer
from typing import IO, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.git import start_git

ON_DISK = "disk"  # in place of an object's id
LARGEST_FILE = 1024 * 1024

_MOST_OUTPUT = 32 * 1024 * 1024
_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "none",  # for a git that is too old for the next one
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",  # a push sends the real commits
    "GIT_GRAFT_FILE": os.devnull,
}
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_SUBMODULE = "160000"


class Pair(NamedTuple):
    """A file's two sides: each an object's id, `ON_DISK`, or empty where there is no file."""

    path: str
    old: str
    new: str
    old_path: str = ""
    modes: tuple[str, str] = ("", "")

    @property
    def is_submodule(self) -> bool:
        return _SUBMODULE in self.modes

    def reversed(self) -> "Pair":
        return self._replace(old=self.new, new=self.old, modes=(self.modes[1], self.modes[0]))


def require_time(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise OversightError(msg("it takes too long to read"))


class Repository:
    def __init__(self, folder: str, deadline: float) -> None:
        self.folder, self.deadline = folder, deadline
        kept = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k in _USERS_OWN}
        self._variables = kept | _VARIABLES
        self._options = ["-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"]
        if not os.path.isdir(folder) or (up := self._run(["rev-parse", "--show-cdup"])) is None:
            raise OversightError(msg("git finds no repository there"))
        self.top = os.path.normpath(os.path.join(os.path.realpath(folder), os.fsdecode(up.strip())))
        self.settings = [each.partition("\n")[::2] for each in self.fields("config", "-z", "-l")]
        # Even `git status` runs a filter, on a file whose time has changed.
        for name in {key.rpartition(".")[0] for key, _ in self.settings if key[:7] == "filter."}:
            if "=" in name:
                raise OversightError(msg("a filter of the repository cannot be switched off"))
            for setting in ("clean=", "smudge=", "process=", "required=false"):
                self._options += "-c", f"{name}.{setting}"

    def _run(self, words: Sequence[str], given: Iterable[str] = ()) -> bytes | None:
        require_time(self.deadline)
        with start_git(self.folder, *self._options, *words, env=self._variables, stdin=PIPE) as git:
            assert git.stdout is not None
            timer = Timer(self.deadline - time.monotonic(), git.kill)
            feeder = Thread(target=_feed, args=(git.stdin, given))
            timer.start()
            feeder.start()
            output = git.stdout.read(_MOST_OUTPUT)
            if is_cut := len(output) == _MOST_OUTPUT:
                git.kill()
            git.wait()
            timer.cancel()
            feeder.join()
        require_time(self.deadline)
        if is_cut:
            raise OversightError(msg("it is too large to read"))
        return None if git.returncode else output

    def output(self, *words: str, given: Iterable[str] = ()) -> bytes:
        if (output := self._run(words, given)) is None:
            raise OversightError(msg("`git {0}` failed", words[0]))
        return output

    def lines(self, *words: str, given: Iterable[str] = ()) -> list[str]:
        return os.fsdecode(self.output(*words, given=given)).split("\n")[:-1]

    def fields(self, *words: str, given: Iterable[str] = ()) -> list[str]:
        return os.fsdecode(self.output(*words, given=given)).split("\0")[:-1]

    def answer(self, *words: str) -> str:
        """Empty if git has none."""
        return os.fsdecode(self._run(words) or b"").strip()

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.settings if name == key]

    def value(self, key: str) -> str:
        return "".join(self.values(key)[-1:])

    def is_on(self, key: str) -> bool:
        return any(v.lower() in ("", "true", "yes", "on", "1") for v in self.values(key)[-1:])

    def resolve(self, revision: str) -> str:
        if revision.startswith(("-", "^")) or "\0" in revision:
            return ""
        return self.answer("rev-parse", "--quiet", "--verify", revision)

    def branch(self) -> str:
        """In full, and empty on a detached HEAD."""
        return self.answer("symbolic-ref", "--quiet", "HEAD")

    def refs(self, *options: str) -> dict[str, str]:
        listed = self.lines("for-each-ref", "--format=%(refname) %(objectname)", *options)
        return dict(line.partition(" ")[::2] for line in listed)

    def commits(self, tip: str, without: Iterable[str], *options: str) -> list[str]:
        revisions = [tip, *(f"^{each}" for each in without if each)]
        return self.lines("rev-list", *options, "--stdin", given=revisions)

    def subjects(self, commits: Sequence[str]) -> list[str]:
        options = "--no-walk=unsorted", "--encoding=UTF-8", "--format=%h %s", "--stdin"
        return self.lines("rev-list", *options, given=commits)[1::2] if commits else []

    def between(self, base: str, tip: str) -> list[Pair]:
        """Without a `base`, every file is new."""
        base = base or self.answer("hash-object", "-t", "tree", "--stdin")
        return list(self._compared("-M", "--end-of-options", base, tip, "--"))

    def made_by(self, commits: Sequence[str]) -> list[Pair]:
        return list(self._compared("--stdin", "--root", "--no-commit-id", given=commits))

    def _compared(self, *words: str, given: Iterable[str] = ()) -> Iterator[Pair]:
        options = "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none"
        fields = iter(self.fields("diff-tree", *options, *words, given=given))
        for field in fields:
            old_mode, new_mode, old, new, status = field[1:].split()
            old_path = next(fields) if status[0] == "R" else ""
            yield Pair(next(fields), _id(old), _id(new), old_path, (old_mode, new_mode))

    def uncommitted(self, scope: str, pathspecs: Sequence[str] = ()) -> list[Pair]:
        """`scope` is "staged", "unstaged", "tracked", "untracked" (too) or "ignored" (too)."""
        others = {"untracked": ["-uall"], "ignored": ["-uall", "--ignored"]}.get(scope, ["-uno"])
        options = "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty", *others
        pairs = []
        for entry in self.fields("status", *options, "--", *pathspecs):
            if entry[0] in "?!":
                pairs.append(Pair(entry[2:], "", ON_DISK))
            elif entry[0] == "u":
                *_, ours, _, path = entry.split(" ", 10)
                pairs.append(Pair(path, _id(ours), ON_DISK))
            elif entry[0] == "1":
                _, (staged, edited), _, *modes, head, index, path = entry.split(" ", 8)  # type: ignore[str-unpack]
                sides = _id(head), _id(index), "" if edited == "D" else ON_DISK
                old, new = {"staged": (0, 1), "unstaged": (1, 2)}.get(scope, (0, 2))
                if {"staged": staged, "unstaged": edited}.get(scope) != ".":
                    pairs.append(Pair(path, sides[old], sides[new], "", (modes[old], modes[new])))
        return pairs

    def blobs(self, ids: Iterable[str], room: int) -> dict[str, bytes]:
        """Those that are here and not too large, for as long as there is `room`."""
        sizes = {}
        for line in self.lines("cat-file", "--batch-check", given=dict.fromkeys(ids)):
            name, kind, size = [*line.split(), "", ""][:3]
            if kind == "blob" and int(size) <= min(room, LARGEST_FILE):
                sizes[name], room = int(size), room - int(size)
        output, end, found = self.output("cat-file", "--batch", given=sizes), -1, {}
        for name, length in sizes.items():
            start = output.index(b"\n", end + 1) + 1
            found[name] = output[start : (end := start + length)]
        return found


def _id(text: str) -> str:
    return text if text.strip("0") else ""


def _feed(pipe: IO[bytes], lines: Iterable[str]) -> None:
    with suppress(OSError), pipe:
        pipe.writelines(os.fsencode(f"{line}\n") for line in lines)
