"""A policy to try on the past: a file that could be the workspace's settings, with [limits]."""

import os
from typing import Any, NamedTuple

from oversight.core.errors import OversightError
from oversight.core.pipeline_table import parse_budgets
from oversight.core.tables import Table
from oversight.i18n.message import msg
from oversight.store.config.settings_files import read_settings
from oversight.store.config.toml_file import blaming, read_toml
from oversight.store.folders import bundled, config_folder


class Policy(NamedTuple):
    guard: dict[str, Any]
    limits: dict[str, float]
    session_limits: dict[str, float]
    stall_after: float | None  # None unless the file itself sets it


def load_policy(path: str) -> Policy:
    """It takes the place of the workspace's file, over the user's and the defaults."""
    values = read_toml(path)
    if not values.keys() & {"guard", "limits", "session", "stall"}:
        why = msg("{0}: a policy needs [guard], [limits], [session] or [stall]", path)
        raise OversightError(why)
    with blaming(path):
        limits = parse_budgets(Table(values).table("limits"))
    users = os.path.join(config_folder(), "config.toml")
    layers = [bundled("config.toml"), *filter(os.path.exists, [users]), path]
    settings = read_settings(layers, besides=("limits",))
    stall = settings["stall_after"] if "after" in values.get("stall", {}) else None
    return Policy(settings["guard"], limits, settings["session_limits"], stall)
