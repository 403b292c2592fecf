"""Reads a case that a person wrote, in TOML or JSON."""

import json
import os
import tomllib
from typing import Any

from oversight.core.errors import OversightError
from oversight.core.pipeline import Pipeline
from oversight.features.hearing.case_copy import LARGEST_CASE
from oversight.features.hearing.rules.case import Case, parse_case
from oversight.i18n.language import translated_file
from oversight.i18n.message import msg
from oversight.store.config.toml_file import blaming
from oversight.store.files import naming, read_bytes


def built_in_case() -> str:
    """In the user's language."""
    return translated_file(os.path.join(os.path.dirname(__file__), "hearing.case.json"))


def read_text(path: str, largest: int) -> str:
    with naming(path, "read"):
        return decoded(read_bytes(path, largest), path)


def decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OversightError(msg("{0}: it is not UTF-8 text. Save it as UTF-8.", name)) from None


def read_case(path: str, pipeline: Pipeline) -> Case:
    form = os.path.splitext(path)[1][1:].upper()
    if form not in ("TOML", "JSON"):
        raise OversightError(msg("{0}: a case's name must end in .toml or .json", path))
    text = read_text(path, LARGEST_CASE)
    with blaming(path):
        try:
            is_toml = form == "TOML"
            values = tomllib.loads(text) if is_toml else json.loads(text, object_pairs_hook=_table)
        except RecursionError:
            raise OversightError(msg("it is nested too deeply")) from None
        except ValueError as error:
            raise OversightError(msg("it is not valid {0}: {1}", form, error)) from None
        return parse_case(values, pipeline)


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second `visible_to` must not silently replace the first."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise OversightError(msg("{0}: is given twice in one table", key))
        table[key] = value
    return table
