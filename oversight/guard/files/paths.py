"""Absolute paths, which may hold wildcards and unknown text."""

import os
from fnmatch import fnmatchcase

from oversight.guard.findings import UNKNOWN

_LONGEST_PATH = 4096


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def has_wildcard(path: str) -> bool:
    return "*" in path or "?" in path


def fixed_part(path: str) -> str:
    """The path, or the folder above its first wildcard or unknown text."""
    ends = [at for mark in ("*", "?", "[", UNKNOWN) if (at := path.find(mark)) >= 0]
    return (os.path.dirname(path[: min(ends)]) or "/") if ends else path


def resolve(word: str, cwd: str) -> str:
    path = word if word.startswith(UNKNOWN) else os.path.join(cwd, word)
    if UNKNOWN in path:
        return path.rstrip("/").replace("/./", "/")
    return "/" + os.path.normpath(path).lstrip("/")


def may_be(name: str, pattern: str) -> bool:
    if has_wildcard(pattern) or "[" in pattern:
        return fnmatchcase(name, pattern)
    return name == pattern


def real_path(path: str) -> str:
    try:
        return path if len(path) > _LONGEST_PATH else os.path.realpath(path)
    except ValueError:  # no file can have such a name
        return path
