"""Brings the catalogues in step with the source, and lists what is left to translate.

python -m tests.language.catalogues [NAME...]

There is one for each top-level package and each feature. Entries for `term` are written by hand,
with their kind as `msgctxt`, and stay for as long as the source or a pipeline has their word.
"""

import argparse
import ast
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

import oversight
from oversight.i18n.language import LANGUAGES
from oversight.i18n.po import term_key
from oversight.i18n.stored import pieces

PACKAGE = Path(oversight.__file__).parent
TRANSLATED = LANGUAGES[1:]
_HEADER = """msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\\n"
"Language: {}\\n"
"Plural-Forms: {}\\n"

"""


@cache
def syntax_trees():
    paths = sorted(PACKAGE.rglob("*.py"))
    return {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in paths}


def calls():
    """Each `msg` and `plural` as (path, node, templates, context). Babel's own extractor would
    miss a call inside another, and a context that is given by keyword."""
    for path, tree in syntax_trees().items():
        found = (n for n in ast.walk(tree) if isinstance(n, ast.Call))
        for node in sorted(found, key=lambda n: (n.lineno, n.col_offset)):
            if count := {"msg": 1, "plural": 2}.get(getattr(node.func, "id", "")):
                texts = [arg.value if type(arg) is ast.Constant else None for arg in node.args]
                context = next((k.value.value for k in node.keywords), None)
                yield path, node, texts[:count], context


def catalogue_of(path):
    is_feature = path.parts[0] == "features" and len(path.parts) > 2
    return Path(path.parts[is_feature]).stem


@cache
def extracted():
    found = defaultdict(Catalog)
    for path, node, texts, context in calls():
        if all(texts) and re.search("[A-Za-z]{2}", texts[0]):
            id_ = tuple(texts) if texts[1:] else texts[0]
            place = [(f"oversight/{path}", node.lineno)]
            found[catalogue_of(path)].add(id_, locations=place, context=context)
    return dict(found)


@cache
def literals():
    """Every string of the source but the docstrings, and every one of the built-in pipelines."""
    nodes = [node for tree in syntax_trees().values() for node in ast.walk(tree)]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    texts += (path.read_text() for path in PACKAGE.rglob("*.toml"))
    return [text for text in texts if isinstance(text, str)]


@cache
def _vocabulary():
    return term_key("\n".join([*literals(), Path(argparse.__file__).read_text()]))


def is_term(entry):
    kind = (entry.context or "").partition(" in ")[0]
    if kind in ("separator", "system"):
        return True
    return bool(kind) and kind in literals() and term_key(forms(entry.id)[0]) in _vocabulary()


def forms(text):
    return [text] if isinstance(text, str) else list(text or [""])


def read(code):
    found = {name: Catalog(locale=code) for name in extracted()}
    for path in sorted((PACKAGE / "i18n" / code).glob("*.po")):
        with path.open("rb") as file:
            found[path.stem] = read_po(file, locale=code, abort_invalid=True)
    return found


def write(code, name, catalog):
    path = PACKAGE / "i18n" / code / f"{name}.po"
    path.parent.mkdir(exist_ok=True)
    for entry in catalog:
        entry.flags &= {"fuzzy"}
    with path.open("wb") as file:
        file.write(_HEADER.format(code, Catalog(locale=code).plural_forms).encode())
        write_po(file, catalog, width=0, no_location=True, omit_header=True)


def _key(entry):
    return entry.context, forms(entry.id)[0]


def _entries(catalog):
    return {_key(entry): entry for entry in catalog if entry.id}


def updated(code, name, catalogs):
    """With the source's entries in its order. Another catalogue may lend a translation."""
    own, fresh = _entries(catalogs[name]), Catalog(locale=code)
    every = (entry for each in (*catalogs.values(), catalogs[name]) for entry in each)
    known = own | {_key(e): e for e in every if e.id and all(forms(e.string))}
    wanted = _entries(extracted().get(name, ()))
    for key, entry in (wanted | {k: e for k, e in own.items() if is_term(e)}).items():
        old = known.get(key, entry)
        notes = old.user_comments if old.fuzzy or not all(forms(old.string)) else ()
        string = old.string if isinstance(entry.id, str) else tuple(forms(old.string))
        fresh.add(entry.id, string, flags=old.flags, user_comments=notes, context=entry.context)
    return fresh


def problems(name, catalogs):
    own, wanted = _entries(catalogs[name]), _entries(extracted().get(name, ()))
    others = {other: _entries(catalog) for other, catalog in catalogs.items()}
    for key in wanted | own:
        entry, shown = own.get(key), repr(key[1])
        where = "{}:{}".format(*wanted[key].locations[0]) if key in wanted else f"{name}.po"
        if entry is None or not all(forms(entry.string)):
            yield f"{where}: untranslated: {shown}"
        elif key not in wanted and not is_term(entry):
            yield f"{where}: obsolete: {shown}"
        elif entry.fuzzy:
            yield f"{where}: fuzzy: {shown} = {entry.string!r}"
        elif len({frozenset(pieces(t)[1::2]) for t in forms(entry.id) + forms(entry.string)}) > 1:
            yield f"{where}: placeholders differ: {shown} = {entry.string!r}"
        else:
            for other, entries in others.items():
                if (theirs := entries.get(key, entry).string) and theirs != entry.string:
                    yield f"{where}: {other}.po differs, so agree or give a context: {shown}"


if __name__ == "__main__":
    for code in TRANSLATED:
        catalogs = read(code)
        for name in sys.argv[1:] or list(catalogs):
            catalogs[name] = updated(code, name, catalogs)
            write(code, name, catalogs[name])
            print(*(f"{line}\n" for line in problems(name, catalogs)), sep="", end="")
