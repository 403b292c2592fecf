"""Finds a pipeline's file: a path, one of the user's own, or a built-in one."""

import os
from typing import Any

from oversight.core.errors import OversightError
from oversight.core.pipeline_table import parse_pipeline
from oversight.core.tables import suggest
from oversight.mechanisms import MECHANISMS
from oversight.store.files import names_in
from oversight.store.folders import bundled, config_folder
from oversight.store.toml_file import blaming, read_toml


def load_pipeline(name: str) -> dict[str, Any]:
    """The checked table of the pipeline `name`, or of the file `name` if it ends in .toml."""
    path = name if name.lower().endswith(".toml") else _find(name)
    table = read_toml(path)
    table.setdefault("name", os.path.basename(path)[: -len(".toml")])
    with blaming(path):
        parse_pipeline(table, MECHANISMS)
    return table


def _find(name: str) -> str:
    paths = {
        file.lower().removesuffix(".toml"): os.path.join(folder, file)
        for folder in (bundled("pipelines"), os.path.join(config_folder(), "pipelines"))
        for file in sorted(names_in(folder))
        if file.lower().endswith(".toml")
    }
    if name.lower() not in paths:
        raise OversightError(f"There is no pipeline {name!r}. {suggest(name, paths)}")
    return paths[name.lower()]
