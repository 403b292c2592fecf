"""Lists what a catalogue lacks or should lose: python -m tests.language.missing [CODE]."""

import ast
import json
import re
import sys
import tomllib
from functools import cache
from pathlib import Path

from oversight.i18n.catalogue_files import catalogue_paths
from tests.language.templates import PACKAGE, Template, syntax_trees, templates

# These are written by hand, from pieces of the source. The other files hold whole templates.
_COMPOSED = ("places", "screen", "words")


@cache
def files(code: str) -> dict[str, dict]:
    return {Path(p).stem: tomllib.loads(Path(p).read_text()) for p in catalogue_paths(code)}


def never_shown() -> set[str]:
    lines = Path(__file__).with_name("never_shown.txt").read_text().splitlines()
    return {line for line in lines if not line.startswith("## ")}


def missing(code: str) -> list[Template]:
    known = never_shown()
    for tables in files(code).values():
        known.update(tables.get("ours", ()), tables.get("screen", ()))
    # A heading finds its word in the glossary whatever its case.
    return [t for text, t in templates().items() if not {text, text.lower()} & known]


def stale(code: str) -> list[str]:
    """A whole template must still be in the source, and each word of any other entry."""
    found = [text for text in never_shown() if text not in templates()]
    for name, tables in files(code).items():
        for place, entries in tables.items():
            if name not in _COMPOSED:
                found += (text for text in entries if text not in templates())
            elif place not in ("fields", "dates", "help") and not place.startswith("argparse"):
                found += (text for text in entries if not _words(text) <= _vocabulary())
    return found


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall("[a-z]{3,}", text.lower())}


@cache
def _vocabulary() -> set[str]:
    import errno
    import os

    nodes = (node for tree in syntax_trees().values() for node in ast.walk(tree))
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    texts += (path.read_text() for path in PACKAGE.glob("pipelines/*.toml"))
    return _words(" ".join([*texts, *map(os.strerror, errno.errorcode), "speeches"]))


if __name__ == "__main__":
    language = sys.argv[1] if sys.argv[1:] else "zh"
    for template in missing(language):
        holes = "".join(f", {{{n}}} is {hole}" for n, hole in enumerate(template.holes))
        print(f'# {template.where}{holes}\n{json.dumps(template.text, ensure_ascii=False)} = ""')
    for text in stale(language):
        print(f"# stale: {text}")
