"""Patterns as in a .gitignore file, over paths relative to the workspace.

Each is matched name by name and compiled only when a path could fit it, as a hook pays for both.
"""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

_WILD = r"\[[!^]?\]?[^\]]*\]|[*?/\\]"


def has_wildcard(text: str) -> bool:
    return any(character in text for character in "*?[\\")


def literal(path: str) -> str:
    """The pattern for exactly this path."""
    return "/" + re.sub(r"[*?\[\\]| $", r"\\\g<0>", path)


def _glob(name: str) -> str:
    """In fnmatch's spelling, which has no backslash and negates with ! alone."""
    if "\\" in name:
        name = re.sub(r"\\(.)", lambda m: f"[{m[1]}]" if m[1] in "*?[" else m[1], name)
    return name.replace("[^", "[!")


class Pattern:
    def __init__(self, line: str) -> None:
        self.line = line
        self.is_negated = line.startswith("!")
        body = line.removeprefix("!")
        self.is_for_folders = body.endswith("/")
        self.is_anchored = "/" in body.rstrip("/")
        self.names = [_glob(name) for name in body.strip("/").split("/")]
        self.clue: str = max(re.split(_WILD, body), key=len)  # any path that fits holds this

    def fits(self, names: Sequence[str]) -> bool:
        if not self.is_anchored:
            return _fits(names[-1], self.names[0])
        return len(self.names) in self.reached(names)

    def may_lie_in(self, folder: Sequence[str]) -> bool:
        return not self.is_anchored or any(n < len(self.names) for n in self.reached(folder))

    def reached(self, names: Sequence[str]) -> set[int]:
        """How many of the pattern's names the path can have used up."""
        own, last, reached = self.names, len(self.names) - 1, {0}
        for name in names:
            for n in range(last):  # ** may stand for no folder, except at the end
                if n in reached and own[n] == "**":
                    reached.add(n + 1)
            staying = {n for n in reached if n <= last and own[n] == "**"}
            reached = staying | {n + 1 for n in reached if n <= last and _fits(name, own[n])}
        return reached


def _fits(name: str, glob: str) -> bool:
    if glob.startswith("*") and not has_wildcard(glob[1:]):
        return name.endswith(glob[1:])
    return fnmatchcase(name, glob) if "*" in glob or "?" in glob or "[" in glob else name == glob


class Patterns:
    """The last one that fits decides, and whatever is in a matching folder matches."""

    def __init__(self, lines: Iterable[str], *, any_case: bool = False) -> None:
        self._any_case = any_case
        self._last_first: list[Pattern] = []
        self.extend(lines)

    def extend(self, lines: Iterable[str]) -> None:
        added = [Pattern(line.lower() if self._any_case else line) for line in lines]
        self._last_first[:0] = reversed(added)

    def itself(self, path: str, is_folder: bool) -> str | None:
        """The pattern that matches, leaving aside the folders above."""
        path = path.lower() if self._any_case else path
        names = path.split("/")
        for pattern in self._last_first:
            is_apt = pattern.clue in path and (is_folder or not pattern.is_for_folders)
            if is_apt and pattern.fits(names):
                return None if pattern.is_negated else pattern.line
        return None

    def match(self, path: str, is_folder: bool = False) -> str | None:
        end = 0
        while (end := path.find("/", end + 1)) > 0:
            if found := self.itself(path[:end], True):
                return found
        return self.itself(path, is_folder)

    def reach_into(self, folder: str, *, by_name: bool) -> bool:
        """Whether something inside could match; `by_name`, only where a pattern leads there."""
        names = (folder.lower() if self._any_case else folder).split("/")
        return any(
            pattern.may_lie_in(names)
            for pattern in self._last_first
            if not pattern.is_negated
            if not by_name or (pattern.is_anchored and pattern.names[0] != "**")
        )


def ignore_lines(text: str, folder: str) -> list[str]:
    """The patterns of a .gitignore in `folder`, as they would be written at the root."""
    lines = []
    for typed in text.split("\n"):
        line = typed.rstrip("\r ")
        line += " " * line.endswith("\\")
        if not line.strip("!/") or line.startswith("#"):
            continue
        if folder:
            body = line.removeprefix("!")
            below = body.lstrip("/") if "/" in body.rstrip("/") else f"**/{body}"
            line = f"{'!' * (body != line)}{literal(folder)}/{below}"
        lines.append(line)
    return lines


def seen_from(folder: str, line: str) -> list[str]:
    """What is left of a pattern inside `folder`, as it would be written there."""
    pattern = Pattern(line)
    if not folder or not pattern.is_anchored:
        return [line]
    names = line.removeprefix("!").strip("/").split("/")
    return [
        f"{'!' * pattern.is_negated}/{'/'.join(names[used:])}{'/' * pattern.is_for_folders}"
        for used in sorted(pattern.reached(folder.split("/")))
        if used < len(names)
    ]
