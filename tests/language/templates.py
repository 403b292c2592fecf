"""Finds our user-facing text in the source, as the templates that a catalogue must translate."""

import ast
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import oversight

PACKAGE = Path(oversight.__file__).parent

# While a template is put together, a placeholder is its expression between these.
_OPEN, _CLOSE = "\ue000", "\ue001"
_HOLE = re.compile(f"{_OPEN}([^{_CLOSE}]*){_CLOSE}")
_MOST_VARIANTS = 12
# Where even a single word is shown: keyword arguments, and the arguments of these calls.
_SHOWN_KEYWORDS = {"title", "columns", "label", "help", "description"}
_SHOWN_CALLS = {"Refusal": 1, "OversightError": 0, "row": 0, "_sheet": 0}
# Text that is read or searched for, and never shown.
_MATCHING_CALLS = {
    *("split", "startswith", "endswith", "partition", "rpartition", "replace", "strftime"),
    *("compile", "fullmatch", "match", "search", "sub", "findall", "finditer", "execute"),
    *("removeprefix", "removesuffix", "TypeVar", "names", "parse", "flag", "option", "Binding"),
}
# Patterns, commands to copy, and the words of scripted agents and of a probe's fixed prompts.
_NOT_OURS_TO_SAY = re.compile(
    r"guard/rules/(?!effects|verbs)|cli/arguments/examples|demo/(?!coach|stage)|store/language"
)
_FIXED_INPUTS = {"_PROMPT", "FACTS", "_APPLESCRIPT"}
_DEED = re.compile(r"[a-z]+s,? [a-zA-Z][\w ,'-]*")  # all that the guard's tables have in words
_PROSE = re.compile(
    r"[A-Za-z]{2}[,:;.)]? [(`]?[A-Za-z{\d]|\}[,:;)]? \(?[A-Za-z]{2}|^[A-Z][a-z]+[.:…]"
)
_COMMAND = re.compile(r"oversight [a-z|{][^,:]*[^.]|--?[a-z][\w-]*( -\S+| [A-Z{]\S*)*")


class Template(NamedTuple):
    text: str  # one sentence or phrase, with {0}, {1}… for its placeholders
    where: str
    holes: tuple[str, ...]  # the expression behind each placeholder


def _hole(node: ast.expr) -> str:
    return _OPEN + " ".join(ast.unparse(node).split()).replace(". ", ".") + _CLOSE


class _Scope:
    """Works out each text that an expression can yield, in one function or module."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self.used: set[ast.AST] = set()
        stores = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        self._values = {
            n.targets[0].id: n.value
            for n in nodes
            if isinstance(n, ast.Assign) and isinstance(n.targets[0], ast.Name)
            if stores.count(n.targets[0].id) == 1
        }

    def variants(self, node: ast.AST) -> list[str] | None:
        """None if it is not text that is written out here."""
        match node:
            case ast.Constant(value=str(text)):
                found = [re.sub(r"\{([a-z_]+)\}", rf"{_OPEN}\1{_CLOSE}", text)]
            case ast.JoinedStr(values=parts):
                found = self._joined([getattr(p, "value", p) if _is_hole(p) else p for p in parts])
            case ast.BinOp(op=ast.Add()) if _has_text(node):
                found = self._joined([node.left, node.right])
            case ast.BinOp(op=ast.Mult()) if _has_text(node.left):
                found = [*self._part(node.left), ""]
            case ast.IfExp() if _has_text(node):
                found = [*self._part(node.body), *self._part(node.orelse)]
            case _:
                return None
        self.used.add(node)
        return list(dict.fromkeys(found))

    def _part(self, node: ast.expr) -> list[str]:
        if isinstance(node, ast.Name) and _is_optional(self._values.get(node.id)):
            value = self._values.pop(node.id)
            found = self.variants(value)
            self._values[node.id] = value
            return found
        return self.variants(node) or [_hole(node)]

    def _joined(self, parts: list[ast.expr]) -> list[str]:
        found = [""]
        for part in parts:
            before = set(self.used)
            options = self._part(part)
            if len(found) * len(options) > _MOST_VARIANTS and len(found) > 1:
                options, self.used = [_hole(part)], before
            found = [a + b for a, b in product(found, options)]
        return found


def _is_hole(node: ast.AST) -> bool:
    return isinstance(node, ast.FormattedValue)


def _has_text(node: ast.AST | None) -> bool:
    match node:
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return _has_text(node.left) or _has_text(node.right)
        case ast.IfExp():
            return _has_text(node.body) or _has_text(node.orelse)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _is_optional(node: ast.AST | None) -> bool:
    """A piece such as `", inferred" * is_inferred`, which belongs to the sentence that takes it."""
    if isinstance(node, ast.IfExp):
        return any(getattr(side, "value", None) == "" for side in (node.body, node.orelse))
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult) and _has_text(node.left)


def _called(node: ast.Call) -> str:
    return getattr(node.func, "id", None) or getattr(node.func, "attr", "")


def _never_shown(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Compare() | ast.MatchValue() | ast.Assert():
            return [node]
        case ast.Call() if _called(node) in _MATCHING_CALLS:
            return [node.func, *node.args]
        case ast.Assign(targets=[ast.Name(id=name)]) if name in _FIXED_INPUTS:
            return [node]
        case ast.Subscript():
            return [node.slice]
    return []


def _shown_whole(node: ast.AST) -> Iterator[ast.AST]:
    shown = []
    if isinstance(node, ast.Call):
        shown = [k.value for k in node.keywords if k.arg in _SHOWN_KEYWORDS]
        shown += node.args[:1] if _called(node) in ("tr", "ours", "Column") else []
        shown += node.args[_SHOWN_CALLS.get(_called(node), len(node.args)) :]
    for each in shown:
        yield from getattr(each, "elts", [each])


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
            yield from _own_nodes(child)


def _texts(scope: ast.AST) -> Iterator[tuple[str, int, bool]]:
    nodes = list(_own_nodes(scope))
    hidden = {n for node in nodes for top in _never_shown(node) for n in ast.walk(top)}
    whole = {n for node in nodes for n in _shown_whole(node)}
    reader, found = _Scope(nodes), {}
    for node in nodes:
        if node not in hidden and node not in reader.used and (texts := reader.variants(node)):
            found[node] = texts
            reader.used.remove(node)
    for node in found.keys() - reader.used:
        yield from ((text, node.lineno, node in whole) for text in found[node])


def _templates(text: str, where: str, is_shown: bool) -> Iterator[Template]:
    text = re.sub(f"{_CLOSE}{_OPEN}", "+", text)
    pieces = rf"\n|(?<=[^.\s][.?!]) +|(?<=\.)(?={_OPEN}[^{_CLOSE}]*{_CLOSE}$)"
    # A placeholder that is followed by a capital holds a sentence of its own.
    text = re.sub(
        rf"(?<={_CLOSE}) ?(?!Harness)(?=[A-Z][a-z]+ [a-z{_OPEN}`]|`oversight)", "\n", text
    )
    is_columns = is_shown and re.fullmatch(r"[\w .|-]+\|[\w .-]+", text)
    for piece in text.split("|") if is_columns else re.split(pieces, text):
        parts = _HOLE.split(piece.strip())
        numbered = "".join(f"{{{n // 2}}}" if n % 2 else part for n, part in enumerate(parts))
        has_words = re.search(r"[A-Za-z]{2}", numbered)
        if has_words and (is_shown or _PROSE.search(numbered)) and not _COMMAND.fullmatch(numbered):
            yield Template(numbered, where, tuple(parts[1::2]))


def _in_pipeline(path: Path) -> Iterator[str]:
    table = tomllib.loads(path.read_text())
    yield from (role.get("duty", "") for role in table.get("roles", {}).values())
    yield from (each["label"] for each in table.get("acceptance", {}).get("criteria", ()))


@cache
def syntax_trees() -> dict[str, ast.Module]:
    paths = sorted(PACKAGE.rglob("*.py"))
    return {str(p.relative_to(PACKAGE)): ast.parse(p.read_text()) for p in paths}


@cache
def templates() -> dict[str, Template]:
    """Every one by its text, in the order of the source."""
    found: list[Template] = []
    for name, tree in syntax_trees().items():
        if _NOT_OURS_TO_SAY.match(name):
            continue
        scopes = [
            n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
        ]
        texts = sorted((t for s in (tree, *scopes) for t in _texts(s)), key=lambda t: (t[1], t[0]))
        for text, line, is_shown in texts:
            if not name.startswith("guard/rules") or _DEED.fullmatch(text):
                found += _templates(text, f"{name}:{line}", is_shown)
    for path in sorted(PACKAGE.glob("pipelines/*.toml")):
        for text in _in_pipeline(path):
            found += _templates(text, f"pipelines/{path.name}:1", True)
    unique: dict[str, Template] = {}
    for template in found:
        unique.setdefault(template.text, template)
    return unique
