"""Paths relative to the workspace, as text. No file is touched here."""

from collections.abc import Iterable


def is_within(path: str, folders: Iterable[str]) -> bool:
    """An absolute path is outside the workspace, and so within none."""
    return not path.startswith("/") and any(
        folder in (".", path) or path.startswith(f"{folder}/") for folder in folders
    )


def overlap(one: list[str], other: list[str]) -> bool:
    return any(is_within(path, other) for path in one) or any(is_within(p, one) for p in other)


def name_matches(path: str, patterns: Iterable[str]) -> bool:
    """By the file's own name, in any letter case. The last match decides, and ! excludes."""
    from fnmatch import fnmatchcase

    name, matches = path.rpartition("/")[2].lower(), False
    for pattern in patterns:
        if fnmatchcase(name, pattern.lower().removeprefix("!")):
            matches = not pattern.startswith("!")
    return matches
