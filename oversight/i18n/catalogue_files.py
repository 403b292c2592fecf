"""Reads a language's catalogue: the TOML files in `languages/CODE/`, with their tables merged."""

import os
import tomllib
from typing import Any

Tables = dict[str, dict[str, Any]]


def catalogue_paths(code: str) -> list[str]:
    folder = os.path.join(os.path.dirname(os.path.dirname(__file__)), "languages", code)
    return [os.path.join(folder, n) for n in sorted(os.listdir(folder)) if n.endswith(".toml")]


def load_tables(code: str) -> Tables:
    tables: Tables = {}
    for path in catalogue_paths(code):
        with open(path, "rb") as file:
            for place, entries in tomllib.load(file).items():
                tables.setdefault(place, {}).update(entries)
    return tables
