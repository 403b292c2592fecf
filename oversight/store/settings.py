"""The settings: the workspace's over the user's over the defaults."""

import os
from typing import Any, NamedTuple

from oversight.core.tables import Table
from oversight.store.folders import WORKSPACE_FOLDER, bundled, config_folder
from oversight.store.toml_file import blaming, read_toml


class Settings(NamedTuple):
    theme: str
    bell: bool
    stall_after: float
    snooze: float
    poll: bool


def load_settings(root: str) -> Settings:
    merged = read_toml(bundled("config.toml"))
    settings = _settings_from(merged)
    for folder in (config_folder(), os.path.join(root, WORKSPACE_FOLDER)):
        path = os.path.join(folder, "config.toml")
        if os.path.exists(path):
            layer = Table(read_toml(path))
            with blaming(path):
                layer.only(*merged)
                for section in layer.values:
                    layer.table(section).only(*merged[section])
                    merged[section] |= layer.values[section]
                settings = _settings_from(merged)
    return settings


def _settings_from(values: dict[str, Any]) -> Settings:
    dashboard, stall, watch = map(Table(values).table, ("dashboard", "stall", "watch"))
    return Settings(
        theme=dashboard.name("theme"),
        bell=dashboard.flag("bell"),
        stall_after=_positive_duration(stall, "after"),
        snooze=_positive_duration(stall, "snooze"),
        poll=watch.flag("poll"),
    )


def _positive_duration(table: Table, key: str) -> float:
    if seconds := table.duration(key):
        return seconds
    raise table.error(key, "must be longer than zero")
