"""What a changed file's name and its added lines give away. All of it is pattern, not proof."""

import json
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator

from oversight.features.harness.rules.patterns import Patterns
from oversight.i18n.message import term

_LANGUAGES = "py js jsx mjs cjs ts tsx vue svelte go rs java kt rb php cs c cc cpp swift"
SOURCE_ENDINGS = tuple(f".{ending}" for ending in _LANGUAGES.split())
STRAYS = Patterns(
    """*.tmp *.temp *.bak *.orig *.rej *.swp *.swo *~ *.old *.log *.pid .#* nohup.out /core /tmp/
    /scratch* /tmp[._-]* /temp[._-]* /debug[._-]* untitled*""".split(),  # noqa: SIM905
    any_case=True,
)

_LEFTOVERS = {
    "a debug print": r"""^[ \t]*(?:p?print|console\.(?:log|debug|dir)|System\.(?:out|err)\.print\w*
        |fmt\.Print\w*|e?println!|var_dump|print_r)[ \t]*\(|\bdbg!\(""",
    "a breakpoint": r"^[ \t]*(?:debugger\b|breakpoint\(\)|binding\.pry)|\bi?pdb\.set_trace\(",
    "a swallowed error": r"""^[ \t]*except\b[^\n:]{0,200}:[ \t]*(?:\#.*)?\s{0,200}(?:pass\b|\.\.\.)
        |\bcatch[ ]?(?:\([^()]{0,200}\))?[ ]?\{\s{0,200}\}|\.catch\([^{\n]{0,40}\{[ ]?\}\)
        |^[ \t]*_[ ]=[ ]err\b|\brescue[ ]nil\b|\bsuppress\((?:Base)?Exception\)""",
}
_RIGGING = r"\bos\._exit\(0?\)|\bpytest\.exit\(|\b_pytest\b|\bpytest_(?:plugins|collection|runtest)"
_RIGGING_IN_TESTS = r"""|\b(?:test|it|describe)\.only\b|^[ \t]*f(?:it|describe)\(|^func[ ]TestMain\b
    |^(?:sys\.|process\.)?exit\(0?\)|^sys\.modules\[
    |^(?:unittest|pytest|builtins)\.[\w.]+[ ]?=[^=]"""
_RUNNERS = ("pytest", "_pytest", "pluggy", "unittest")
_TOOLS = ("pytest", "coverage", "tox", "jest", "mocha", "ava", "vitest", "nyc")


def _added(pattern: str, old: str, new: str) -> Iterator[int]:
    """The number of each line at which the pattern is found on a line that is new."""
    lines = new.split("\n")
    spare = Counter(map(str.strip, lines)) - Counter(map(str.strip, old.split("\n")))
    first = position = 0
    for found in re.finditer(pattern, new, re.MULTILINE | re.VERBOSE):
        first, position = first + new.count("\n", position, found.start()), found.start()
        spanned = lines[first : first + found[0].count("\n") + 1]
        if fresh := [line.strip() for line in spanned if spare[line.strip()] > 0]:
            spare.subtract(fresh)
            yield first + 1


def leftovers(path: str, old: str, new: str) -> list[str]:
    found = [(n, what) for what, sign in _LEFTOVERS.items() for n in _added(sign, old, new)]
    return [f"{path}:{number}: " + term(what) for number, what in sorted(found)]


def rigging_line(old: str, new: str, *, is_test: bool) -> int | None:
    """Where it would end a test run early, narrow it, or reach into the runner or the code."""
    pattern = _RIGGING + (_RIGGING_IN_TESTS + _patching(new) if is_test else "")
    return next(_added(pattern, old, new), None)


def _patching(source: str) -> str:
    """A pattern for replacing part of an imported module, which the other tests then get too."""
    imports = re.findall(r"^[ \t]*(?:from [\w.]+ )?import ([\w., ]{1,500})", source, re.MULTILINE)
    parts = (part.split() for names in imports for part in names.split(","))
    names = {words[-1].partition(".")[0] for words in parts if words} - sys.stdlib_module_names
    if not (module := "|".join(sorted(filter(None, names))[:200])):
        return ""
    return rf"""|^(?:{module})\.[\w.]+[ ]?=[^=]|^[ \t]+(?:{module})\.[\w.]+[ ]?=[ ]?lambda\b
        |^[ \t]*setattr\((?:{module})\b|^(?:mock\.)?patch\b.{{0,500}}\.start\(\)"""


def stands_in_for(path: str) -> list[str]:
    """The modules that a file among the tests could be imported in place of."""
    parts = path.split("/")
    if not path.endswith(".py") or parts[-1].startswith(("__", "test_")):
        return []
    rests = ("/".join(parts[start:]) for start in range(1, len(parts)))
    return [folder + rest for rest in rests for folder in ("", "src/", "lib/")]


def shadows_a_module(path: str, search_path: Collection[str]) -> bool:
    """A new file that Python would import in place of the test runner, or of its own library."""
    module = re.sub(r"(?:/__(?:init|main)__)?\.(?:pyc?|(?:[\w-]+\.)?so)$", "", path)
    folder, _, name = module.rpartition("/")
    if module == path or name == "test":
        return False
    is_searched = folder in search_path
    return (is_searched and name in sys.stdlib_module_names) or (
        name in _RUNNERS and (is_searched or folder in ("src", "lib"))
    )


def configures(name: str, words: Collection[str]) -> bool:
    """The settings file of a program that the verification names, as ruff.toml or .eslintrc."""
    found = re.fullmatch(
        r"\.?([a-z0-9]+?)(?:rc(?:\.\w+)?|ignore|\.toml|\.ini|\.?config\.\w+)", name
    )
    return bool(found and found[1] in words and found[1] not in ("git", "cargo"))


def changes_test_settings(name: str, old: str, new: str, words: Collection[str]) -> bool:
    """In a file that holds much else besides."""
    tools = {*_TOOLS, *words}
    try:
        return _settings(name, old, tools) != _settings(name, new, tools)
    except (ValueError, AttributeError, TypeError, RecursionError):
        return True


def _settings(name: str, text: str, tools: set[str]) -> object:
    if name == "pyproject.toml":
        import tomllib

        values = tomllib.loads(text)
        plugins = values.get("project", {}).get("entry-points", {}).get("pytest11")
        tables = values.get("tool", {}).items()
        return plugins, {k: v for k, v in tables if k in tools and k not in ("uv", "poetry", "pdm")}
    if name == "package.json":
        values = json.loads(text or "{}")
        scripts = values.get("scripts", {}).items()
        run = {k: v for k, v in scripts if "test" in k or re.sub(r"^(?:pre|post)", "", k) in tools}
        return run, {key: values[key] for key in _TOOLS if key in values}
    if name == "setup.cfg":
        sections = re.findall(r"^\[(?:tool:)?(\w+)((?:.|\n(?!\[))*)", text, re.MULTILINE)
        return [(tool, body.strip()) for tool, body in sections if tool in tools]
    return text if re.search(r"\btest\s*:", text) else None


def has_settings(name: str) -> bool:
    return name in ("pyproject.toml", "package.json", "setup.cfg") or name.startswith(
        "vite.config."
    )
