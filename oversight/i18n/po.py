"""Reads a language's gettext catalogues, the `.po` files in the folder named for it.

They are read as they are, with one regular expression, so nothing compiled can go stale.
"""

import json
import os
import re
from functools import cache

_ENTRY = re.compile(
    r'\n(?:msgctxt "(.*)"\n)?msgid "(.*)"\n(?:msgid_plural "(.*)"\n)?(msgstr.*(?:\nmsgstr.*)*)'
)


def term_key(word: str) -> str:
    """A term is found whatever its case, and with - or _ for a space."""
    return word.lower().replace("_", " ").replace("-", " ")


@cache
def _entries(code: str) -> dict[tuple[str, str], str]:
    """Still in the file's own spelling, since a command needs only a few of them."""
    folder, entries = os.path.join(os.path.dirname(__file__), code), {}
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".po")):
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            text = "\n" + file.read().replace('"\n"', "")
        for context, one, many, forms in _ENTRY.findall(text):
            if not forms.endswith(' ""'):
                entries[context, one] = entries[context, many or one] = forms
    return entries


def lookup(code: str, context: str, template: str, count: object = 1) -> str | None:
    found = _entries(code).get((context, json.dumps(template, ensure_ascii=False)[1:-1]))
    if not found or not template:
        return None
    forms: list[str] = [json.loads(line.partition(" ")[2]) for line in found.split("\n")]
    if len(forms) == 1 or not str(count).isdecimal():
        return forms[-1]
    from gettext import c2py

    rule = _entries(code)["", ""].partition("plural=")[2].partition(";")[0]
    return forms[c2py(rule)(int(str(count)[-9:]))]
