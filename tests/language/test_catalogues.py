"""The catalogues match the source. `python -m tests.language.catalogues` updates them."""

import re

import pytest

from oversight.i18n import po
from oversight.i18n.stored import pieces
from tests.language import catalogues
from tests.language.catalogues import PACKAGE, TRANSLATED, calls, forms, problems

CATALOGUES = {code: catalogues.read(code) for code in TRANSLATED}
each_catalogue = pytest.mark.parametrize(
    ("code", "name"), [(code, name) for code, names in CATALOGUES.items() for name in names]
)


@each_catalogue
def test_no_entry_is_missing_obsolete_or_mismatched(code, name):
    found = list(problems(name, CATALOGUES[code]))
    assert not found, "\n".join(found)


@each_catalogue
def test_the_program_reads_each_entry_as_babel_does(code, name):
    for entry in CATALOGUES[code][name]:
        if entry.id and all(forms(entry.string)):
            assert po.lookup(code, entry.context or "", forms(entry.id)[0]) in forms(entry.string)


@each_catalogue
def test_options_are_copied_exactly(code, name):
    for entry in CATALOGUES[code][name]:
        if entry.id and (translation := forms(entry.string)[0]):
            options = re.findall(r"(?<![\w-])--[a-z][a-z-]+", forms(entry.id)[0])
            assert all(option in translation for option in options), entry.id


def test_a_template_is_a_literal_that_uses_each_argument_as_it_is():
    found = list(calls())
    assert len(found) > 1000
    for path, node, templates, _ in found:
        numbers = {str(n) for n in range(len(node.args) - len(templates))}
        for template in templates:
            where = f"oversight/{path}:{node.lineno}"
            assert template, where
            assert not numbers or set(pieces(template)[1::2]) == numbers, where
            assert not numbers or not re.search(r"\{\d+[:!.\[]", template), where


@pytest.mark.parametrize("code", TRANSLATED)
def test_each_pipeline_has_its_instructions_with_the_same_options(code):
    english = [path for path in PACKAGE.rglob("*.md") if not path.stem.endswith(f".{code}")]
    assert len(english) >= 4
    for path in english:
        texts = (path.read_text(), path.with_suffix(f".{code}.md").read_text())
        assert len({frozenset(re.findall("--[a-z][a-z-]+", text)) for text in texts}) == 1, path
