"""Whether a test file has only gained tests, which is as welcome as a new file."""

import ast
import re
import warnings

_HOOKS = r"(?i:set_?up|tear_?down)|pytest.|load_tests|__"
_OPENING = re.compile(r"\s*(?:(?:test|it|describe)\s*\(|func Test(?!Main\b)|#\[test\]|@Test\b)")
_IMPORT = re.compile(r"import\s*\{([\w\s,]*)\}\s*from\s*(['\"][^'\"]+['\"]);?")
_STRING = re.compile(r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|//.*""")


def only_adds_tests(path: str, old: str, new: str) -> bool:
    if not path.endswith(".py"):
        return _gains_blocks(old, new)
    try:
        with warnings.catch_warnings(action="ignore"):
            before, after = ast.parse(old.lstrip("\ufeff")), ast.parse(new.lstrip("\ufeff"))
        taken = _names(before)
        was, now = _imports(before), _imports(after)
        if was - now or any(n in taken or re.match(rf"\*|{_HOOKS}", n) for n, _ in now - was):
            return False
        return _grows(_statements(before), _statements(after), taken, is_class=False)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _names(module: ast.Module) -> set[str]:
    """All that it defines or uses, which nothing new may shadow."""
    fields = ("id", "name", "asname", "arg", "attr")
    return {str(getattr(node, field, "")) for node in ast.walk(module) for field in fields}


def _imports(module: ast.Module) -> set[tuple[str, str]]:
    return {
        (alias.asname or alias.name, f"{getattr(node, 'module', '')} {alias.name}")
        for node in module.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }


def _statements(module: ast.Module) -> list[ast.stmt]:
    return [node for node in module.body if not isinstance(node, ast.Import | ast.ImportFrom)]


def _grows(old: list[ast.stmt], new: list[ast.stmt], taken: set[str], *, is_class: bool) -> bool:
    waiting = old[::-1]
    for node in new:
        if waiting and _is_same(waiting[-1], node, taken):
            waiting.pop()
            continue
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return False
        is_helper = not is_class and not re.match(_HOOKS, node.name)
        if node.name in taken or "autouse" in ast.dump(node):
            return False
        if not (is_helper or node.name.startswith("test")):
            return False
    return not waiting


def _is_same(old: ast.stmt, new: ast.stmt, taken: set[str]) -> bool:
    if not (isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef)):
        return ast.dump(old) == ast.dump(new)
    heads = [
        [c.name, *map(ast.dump, [*c.bases, *c.keywords, *c.decorator_list])] for c in (old, new)
    ]
    return heads[0] == heads[1] and _grows(old.body, new.body, taken, is_class=True)


def _gains_blocks(old: str, new: str) -> bool:
    """In a language of braces: without its new, self-contained tests, it is the old file."""
    if not _imported(old) <= _imported(new):
        return False
    added = {name.split()[-1] for name, _ in _imported(new) - _imported(old)}
    if added & set(re.findall(r"\w+", old)):
        return False
    before, depth, is_open = _lines(old), 0, False
    kept: list[str] = []
    known = set(before)
    for line in _lines(new):
        is_marker = line.strip() in ("#[test]", "@Test")
        is_next = before[len(kept) : len(kept) + 1] == [line]
        if not is_open and not (_OPENING.match(line) and (line not in known or not is_next)):
            kept.append(line)
            continue
        code = _STRING.sub("", line)
        depth += sum(map(code.count, "({[")) - sum(map(code.count, ")}]"))
        if depth < 0 or "/*" in code or code.count("`") % 2:
            return False
        is_open = depth > 0 or is_marker
        if not is_open and not re.search(r"[)}];?\s*$", code):
            return False
    return kept == before and not is_open


def _imported(text: str) -> set[tuple[str, str]]:
    pairs = _IMPORT.findall(text)
    return {(n.strip(), source) for names, source in pairs for n in names.split(",") if n.strip()}


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in _IMPORT.sub("", text).splitlines() if line.strip()]
