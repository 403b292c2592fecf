"""The dashboard keeps to Textual's public API, so that an upgrade cannot break it in silence."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

import textual

import oversight.ui

SOURCES = sorted(Path(oversight.ui.__file__).parent.rglob("*.py"))


def private_names(tree):
    """Of the attributes of `self` that it uses, and the methods that it defines."""
    names = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)} | {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
    }
    return {name for name in names if name.startswith("_") and not name.endswith("__")}


def test_no_private_name_is_imported():
    imported = [
        f"{node.module}.{alias.name}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith(textual.__name__)
        for alias in node.names
    ]
    assert imported
    assert [name for name in imported if "._" in name] == []


def test_no_subclass_uses_or_shadows_a_private_name():
    theirs, shared = {}, []
    for path in SOURCES:
        parts = path.relative_to(Path(oversight.__file__).parents[1]).with_suffix("").parts
        for node in ast.parse(path.read_text()).body:
            if not isinstance(node, ast.ClassDef):
                continue
            for base in getattr(import_module(".".join(parts)), node.name).__mro__:
                if base.__module__.startswith("textual."):
                    if base not in theirs:
                        theirs[base] = private_names(ast.parse(inspect.getsource(base)))
                    shared += [f"{node.name}.{n}" for n in private_names(node) & theirs[base]]
    assert theirs
    assert shared == []
