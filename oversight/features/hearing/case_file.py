"""Reads a case that a person wrote, in TOML or JSON."""

import os

from oversight.core.errors import OversightError
from oversight.core.pipeline import Pipeline
from oversight.features.hearing.case_copy import LARGEST_CASE
from oversight.features.hearing.rules.case import Case, parse_case
from oversight.i18n.language import translated_file
from oversight.i18n.message import msg
from oversight.store.config.toml_file import blaming, read_json, read_toml


def built_in_case() -> str:
    """In the user's language."""
    return translated_file(os.path.join(os.path.dirname(__file__), "hearing.case.json"))


def read_case(path: str, pipeline: Pipeline) -> Case:
    form = os.path.splitext(path)[1].lower()
    if form not in (".toml", ".json"):
        raise OversightError(msg("{0}: a case's name must end in .toml or .json", path))
    values = (read_toml if form == ".toml" else read_json)(path, LARGEST_CASE)
    with blaming(path):
        return parse_case(values, pipeline)
