"""What the Python file behind a reported test says of it."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

from oversight.store.files import read_bytes
from oversight.store.snapshots.tree_index import LARGEST_READ

_SKIPPING = r"(?i)skip|xfail|expectedFailure"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Sources:
    """A report names a module from wherever its runner began, so any end of a path may be meant."""

    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self._root = root
        self._by_module: dict[str, list[str]] = {}
        self._tests: dict[str, dict[str, bool]] = {}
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

    def tests_in(self, path: str) -> dict[str, bool]:
        """Whether its own source may skip it, for each test, each class and "" for the file."""
        if path not in self._tests:
            self._tests[path] = {}
            failures = (SyntaxError, ValueError, RecursionError, MemoryError)
            with suppress(*failures), warnings.catch_warnings(action="ignore"):
                self._tests[path] = dict(_tests(ast.parse(self.text(path)), "", False))
        return self._tests[path]


def _skips(nodes: Iterable[ast.AST]) -> bool:
    inner = (each for node in nodes for each in ast.walk(node))
    words = (getattr(each, "id", None) or getattr(each, "attr", "") for each in inner)
    return any(re.search(_SKIPPING, word) for word in words)


def _tests(
    holder: ast.Module | ast.ClassDef, name: str, is_skipped: bool
) -> Iterator[tuple[str, bool]]:
    prefix = f"{name}." if name else ""
    defined = (*_FUNCTIONS, ast.ClassDef)
    shared = (n for n in holder.body if not isinstance(n, defined) or re.match("set[uU]p", n.name))
    is_skipped = is_skipped or _skips([*shared, *getattr(holder, "decorator_list", [])])
    yield name, is_skipped
    for node in holder.body:
        if isinstance(node, ast.ClassDef):
            bases = " ".join(map(ast.unparse, node.bases))
            if node.name.startswith("Test") or "TestCase" in bases:
                yield from _tests(node, prefix + node.name, is_skipped)
        elif isinstance(node, _FUNCTIONS) and node.name.startswith("test"):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            if "fixture" not in decorators:
                yield prefix + node.name, is_skipped or _skips([node])
