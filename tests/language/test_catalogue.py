"""The catalogue against the source. `python -m tests.language.missing` lists what to change."""

import re
from collections import Counter

import pytest

from oversight.i18n.catalogue import Catalogue
from oversight.i18n.catalogue_files import load_tables
from oversight.i18n.language import LANGUAGES
from tests.language.missing import files, missing, never_shown, stale
from tests.language.templates import PACKAGE, templates

pytestmark = pytest.mark.parametrize("code", [code for code in LANGUAGES if code != "en"])

BUILT_IN = {"ours", "list", "word", "closed"}


def entries(code):
    tables = load_tables(code)
    for place in tables.keys() - {"fields"}:
        for english, theirs in tables[place].items():
            yield english, tables["ours"][english] if theirs is True else theirs


def test_every_text_of_ours_has_a_translation(code):
    assert [f"{t.where}: {t.text}" for t in missing(code)] == []


def test_the_source_is_really_searched(code):
    for text in (
        "{0} cannot be reached yet: {1} is at {2}.",  # a refusal
        "{0} is not a folder",  # an error
        "No progress from {0} for {1}: {2}.",  # an alarm, with its optional part
        "force-pushes {0} to {1}, overwriting what is there",  # a finding
        "rewrites the repository's history",  # the guard's tables
        "Milestones",  # a title
        "Answered after",  # a column
        "why",  # help
        "Write the plan, and revise it when it is sent back.",  # a pipeline's file
    ):
        assert text in templates().keys() - never_shown()


def test_no_entry_is_stale(code):
    assert stale(code) == []


def test_no_entry_is_given_twice(code):
    given = Counter((p, k) for tables in files(code).values() for p in tables for k in tables[p])
    assert [key for key, times in given.items() if times > 1] == []


def test_a_translation_has_the_same_placeholders_and_names_real_places(code):
    places = load_tables(code).keys() | BUILT_IN
    assert load_tables(code)["fields"].keys() - {"verbatim"} <= places
    for english, theirs in entries(code):
        holes = re.findall(r"\{(\d+)(?::([^}]*))?\}", theirs)
        assert theirs, english
        assert sorted(n for n, _ in holes) == re.findall(r"\{(\d+)\}", english), english
        assert {place for _, place in holes if place} <= places, english


def test_commands_and_options_are_copied_exactly(code):
    for english, theirs in entries(code):
        plain = re.sub(r"\{(\d+):[^}]*\}", r"{\1}", theirs)
        for copied in re.findall(
            r"`[^`]+`|(?<![\w-])--[a-z-]+|(?<=: )oversight [^(]*[^ (]", english
        ):
            assert copied in plain, english


def test_each_pipeline_has_its_instructions_with_the_same_commands(code):
    for english in PACKAGE.glob("pipelines/*.md"):
        if english.suffixes[0][1:] not in LANGUAGES and not english.stem.endswith(f".{code}"):
            texts = (english.read_text(), english.with_suffix(f".{code}.md").read_text())
            ours, theirs = (set(re.findall(r"`oversight [^`]*?(?=[`\"])", t)) for t in texts)
            assert ours == theirs, english.name


def test_no_template_is_hidden_by_another(code):
    catalogue, hidden = Catalogue(load_tables(code)), []
    for english, theirs in load_tables(code)["ours"].items():
        text, expected = (re.sub(r"\{(\d+)[^}]*\}", r"X\1", each) for each in (english, theirs))
        shown = catalogue.translate(text, "ours", "")
        if set(re.findall("[A-Za-z]{2,}", shown)) - set(re.findall("[A-Za-z]{2,}", expected)):
            hidden.append(f"{text} -> {shown}")
    assert not hidden, "\n".join(hidden)
