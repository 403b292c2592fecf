"""Finds the scripts that a contract's commands run, so that they can be pinned."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from oversight.features.harness.rules.patterns import Patterns
from oversight.features.harness.rules.shapes import Clauses
from oversight.features.harness.rules.zones import BY_PRODUCTS, tests
from oversight.store.files import read_bytes
from oversight.store.snapshots.tree_index import LARGEST_READ

MOST_SCRIPTS = 200

_INTERPRETER = (
    r"(?:ba|z|da|k)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|php|pwsh|Rscript"
)
_LEADING = r"\w+=.*|[{}!]|if|then|else|elif|do|while|until|time|env|exec|nice|timeout|[\d.]+[smh]?"
_LAUNCHERS = ("uv", "poetry", "pipenv", "pdm", "npx", "bundle", "deno", "bun", "coverage", "run")
_CHECKING = r"verif|check|validat|accept|assert|grade|smoke|test|\.(?:ba)?sh$"
_RECIPES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "rake": ("Rakefile",),
}


def _commands(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        # The usual spellings of "beside this script", and the marks before a recipe's line.
        line = re.sub(r"""\$\(dirname "?\$\{?\w+(?:\[0\])?\}?"?\)""", "$HERE", line).lstrip("\t @-")
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words: list[str] = []
        with suppress(ValueError):
            for word in lexer:
                if word.strip("();&|"):
                    words.append(word)
                else:
                    yield words
                    words = []
        yield words


class _Finder:
    def __init__(self, root: str, clauses: Clauses) -> None:
        self.root = root
        self.found: list[str] = []
        self.texts: list[str] = []  # of the commands, and of all that they were followed into
        self._area = Patterns(clauses["write"])
        self._tests, self._installed = tests(), Patterns(BY_PRODUCTS)
        named = [*clauses["write"], *(item["evidence"] or "" for item in clauses["deliverables"])]
        self._named = {name.lstrip("/") for name in named}

    def follow(self, text: str, folder: str, source: str | None = None) -> None:
        """`source` is the script that the text is from."""
        self.texts.append(text)
        for words in _commands(text):
            while words and (re.fullmatch(_LEADING, words[0], re.DOTALL) or words[0] in _LAUNCHERS):
                words = words[1:] if words[0] != "." else ["source", *words[1:]]
            if words[:1] == ["cd"] and len(words) > 1:
                folder = folder if "$" in words[1] else os.path.join(folder, words[1])
            elif words:
                for word in self._run_by(words, folder, source):
                    beside = re.sub(r"^\$\{?\w+\}?/", "", word)
                    base = os.path.dirname(source) if source and beside != word else folder
                    self._pin(os.path.join(base, beside), folder, is_direct=source is None)

    def _run_by(self, words: list[str], folder: str, source: str | None) -> Iterator[str]:
        program, *args = words
        name, operands = os.path.basename(program), [a for a in args if not a.startswith("-")]
        if re.fullmatch(_INTERPRETER, name):
            option = args[args.index(operands[0]) - 1] if operands else "-"
            if option == "-m":
                module = operands[0].replace(".", "/")
                yield from self._present(folder, f"{module}.py", f"{module}/__main__.py")
            elif name.endswith("sh") and re.fullmatch(r"-[a-z]*c", option):
                self.follow(operands[0], folder, source)
            else:
                yield from [a for a in operands if re.fullmatch(r"[^\s;()]*[./][^\s;()]+", a)][:1]
                yield from self._present(folder, *operands[:1])
        elif name in _RECIPES:
            below = args[args.index("-C") + 1] if "-C" in args[:-1] else ""
            given = [args[args.index("-f") + 1]] if "-f" in args[:-1] else _RECIPES[name]
            yield from (os.path.join(below, file) for file in given)
        elif name in ("npm", "yarn", "pnpm") and "package.json" not in (source or ""):
            manifest = os.path.join(folder, "package.json")
            with suppress(ValueError, KeyError, AttributeError, TypeError):
                for script, line in json.loads(self._text(manifest))["scripts"].items():
                    if script in operands:
                        self.follow(str(line), folder, manifest)
        elif "/" in program or re.search(r"\.[jt]s$|\.py$", program):
            yield program
        for word in operands:
            if re.match(r"(?:verif|check|expected|golden)", os.path.basename(word)):
                yield from self._present(folder, word)

    def _present(self, folder: str, *names: str) -> list[str]:
        return [name for name in names if os.path.isfile(os.path.join(self.root, folder, name))]

    def _text(self, path: str) -> str:
        with suppress(OSError):
            return read_bytes(os.path.join(self.root, path), LARGEST_READ).decode(errors="replace")
        return ""

    def _pin(self, typed: str, folder: str, *, is_direct: bool) -> None:
        whole = os.path.join(self.root, typed)
        if not (text := self._text(typed)).count("\0"):
            self.texts.append(text)
        for form in (os.path.normpath(whole), os.path.realpath(whole)):
            path = os.path.relpath(form, self.root)
            if path not in self.found and self._is_script(path, is_direct):
                self.found.append(path)
                self._follow_file(path, folder)

    def _is_script(self, path: str, is_direct: bool) -> bool:
        """As against the work itself, which a check may run too, and a test, which may grow."""
        name = os.path.basename(path)
        if path.startswith("../") or re.search(r"[$*?`]", path) or len(self.found) >= MOST_SCRIPTS:
            return False
        if path in self._named or self._tests.match(name) or self._installed.match(path):
            return False
        if os.path.isdir(os.path.join(self.root, path)):
            return False
        is_recipe = any(name in files for files in _RECIPES.values())
        is_check = is_recipe or bool(re.search(_CHECKING, name, re.IGNORECASE))
        is_there = os.path.lexists(os.path.join(self.root, path))
        return is_check or (is_direct and is_there and not self._area.match(path))

    def _follow_file(self, path: str, folder: str) -> None:
        text = self._text(path)
        if path.endswith(".py"):
            for module in re.findall(r"^\s*(?:from|import) +\.?(\w+)", text, re.MULTILINE):
                for file in self._present(os.path.dirname(path), f"{module}.py"):
                    self._pin(os.path.join(os.path.dirname(path), file), folder, is_direct=False)
        elif not re.search(r"\.(?!(?:ba)?sh$|mk$)\w+$", path):
            self.follow(text, folder, path)


def scripts_of(root: str, clauses: Clauses) -> list[str]:
    """Also those that are not there, since writing one would be writing the check."""
    finder = _Finder(root, clauses)
    for command in [*clauses["verify"], *(each["run"] for each in clauses.get("hidden", []))]:
        finder.follow(command, clauses["folder"])
    return finder.found


def texts_behind(root: str, clauses: Clauses, command: str) -> str:
    """The command, and the scripts and recipes that it runs."""
    finder = _Finder(root, clauses)
    finder.follow(command, clauses["folder"])
    return "\n".join(finder.texts)
