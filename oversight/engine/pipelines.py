"""Finds a pipeline's file: a path, one of the user's own, or a built-in one."""

import os
from typing import Any

from oversight.core.errors import OversightError
from oversight.core.pipeline_table import parse_pipeline
from oversight.core.tables import suggest
from oversight.engine.features import FEATURES, FEATURES_FOLDER, MECHANISMS
from oversight.i18n.message import msg
from oversight.store.files import names_in, naming, read_bytes
from oversight.store.folders import config_folder

_BY_DEFAULT = msg(
    "Run `oversight brief RUN --as ROLE` before each step, and do only what it says.\n"
)


def load_pipeline(name: str) -> dict[str, Any]:
    """The checked table of the pipeline `name`, or of the file `name` if it ends in .toml."""
    from oversight.store.config.toml_file import blaming, read_toml  # most commands read no TOML

    path = _find(name)
    table = read_toml(path)
    if not table:
        raise OversightError(msg("{0}: it is empty", path))
    table.setdefault("name", os.path.basename(path)[: -len(".toml")])
    with blaming(path):
        parse_pipeline(table, MECHANISMS)
    return table


def load_instructions(name: str) -> str:
    """What a team is told: the Markdown file beside the pipeline's. RUN stands for the run."""
    load_pipeline(name)
    path = _find(name)[: -len(".toml")] + ".md"
    if not os.path.exists(path):
        return _BY_DEFAULT
    with naming(path, "read"):
        return read_bytes(path, 256 * 1024).decode("utf-8-sig", "replace")


def pipeline_files(name: str) -> list[str]:
    """Its own, and its instructions if it has any."""
    path = _find(name)
    return [path, *filter(os.path.exists, [path[: -len(".toml")] + ".md"])]


def pipeline_paths() -> dict[str, str]:
    """By name. The user's own take the place of built-in ones."""
    paths = {name: f"{FEATURES_FOLDER}/{name}/{name}.toml" for name in sorted(FEATURES)}
    paths = {name: path for name, path in paths.items() if os.path.exists(path)}
    paths["session"] = os.path.join(os.path.dirname(__file__), "session.toml")
    folder = os.path.join(config_folder(), "pipelines")
    return paths | {
        file.lower().removesuffix(".toml"): os.path.join(folder, file)
        for file in sorted(names_in(folder))
        if file.lower().endswith(".toml")
    }


def _find(name: str) -> str:
    if name.lower().endswith(".toml"):
        return name
    paths = pipeline_paths()
    if name.lower() not in paths:
        raise OversightError(msg("There is no pipeline {0}. {1}", repr(name), suggest(name, paths)))
    return paths[name.lower()]
