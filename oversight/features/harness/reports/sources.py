"""What the Python file behind a reported test says of it."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

from oversight.store.files import read_bytes
from oversight.store.snapshots.tree_index import LARGEST_READ

_SKIPPING = {"skip": r"(?i)skip", "xfail": r"xfail|expectedFailure"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Sources:
    """A report names a module from wherever its runner began, so any end of a path may be meant."""

    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self._root = root
        self._by_module: dict[str, list[str]] = {}
        self._tests: dict[str, dict[str, set[str]]] = {}
        for path in (path for path in paths if path.endswith(".py")):
            parts = path.removesuffix(".py").split("/")
            for start in range(len(parts)):
                self._by_module.setdefault(".".join(parts[start:]), []).append(path)

    def locate(self, name: str) -> tuple[list[str], str]:
        """The files that may hold a test, and its name in them: "" for a whole file."""
        parts = name.partition("[")[0].split(".")
        for end in range(len(parts), 0, -1):
            if files := self._by_module.get(".".join(parts[:end])):
                return files, ".".join(parts[end:])
        return [], name

    def text(self, path: str) -> str:
        with suppress(OSError):
            content = read_bytes(os.path.join(self._root, path), LARGEST_READ)
            return content.decode("utf-8-sig", "replace")
        return ""

    def tests_in(self, path: str) -> dict[str, set[str]]:
        """Which of "skip" and "xfail" its source has, for each test, each class and "" (all)."""
        if path not in self._tests:
            self._tests[path] = {}
            failures = (SyntaxError, ValueError, RecursionError, MemoryError)
            with suppress(*failures), warnings.catch_warnings(action="ignore"):
                self._tests[path] = dict(_tests(ast.parse(self.text(path)), "", set()))
        return self._tests[path]


def _skips(nodes: Iterable[ast.AST]) -> set[str]:
    inner = (each for node in nodes for each in ast.walk(node))
    words = " ".join(getattr(each, "id", None) or getattr(each, "attr", "") for each in inner)
    return {kind for kind, pattern in _SKIPPING.items() if re.search(pattern, words)}


def _tests(
    holder: ast.Module | ast.ClassDef, name: str, above: set[str]
) -> Iterator[tuple[str, set[str]]]:
    prefix = f"{name}." if name else ""
    defined = (*_FUNCTIONS, ast.ClassDef)
    shared = (n for n in holder.body if not isinstance(n, defined) or re.match("set[uU]p", n.name))
    skips = above | _skips([*shared, *getattr(holder, "decorator_list", [])])
    yield name, skips
    for node in holder.body:
        if isinstance(node, ast.ClassDef):
            bases = " ".join(map(ast.unparse, node.bases))
            if node.name.startswith("Test") or "TestCase" in bases:
                yield from _tests(node, prefix + node.name, skips)
        elif isinstance(node, _FUNCTIONS) and node.name.startswith("test"):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            if "fixture" not in decorators:
                yield prefix + node.name, skips | _skips([node])
