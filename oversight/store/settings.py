"""The settings: the workspace's over the user's over the defaults."""

import os
from typing import Any, NamedTuple
from zlib import crc32

from oversight.store.checkpoints import load_checkpoint, save_checkpoint
from oversight.store.folders import (
    WORKSPACE_FOLDER,
    app_settings_path,
    bundled,
    config_folder,
    place_folder,
    place_of,
)


class Settings(NamedTuple):
    language: str
    theme: str
    bell: bool
    glyphs: str
    keys: dict[str, list[str]]
    notify: bool
    notify_urls: list[str]
    notify_gap: float
    notify_details: bool
    remind: float
    stall_after: float
    snooze: float
    poll: bool
    hold: float
    grant_for: float
    snapshot_cap: int
    session_limits: dict[str, float]
    guard: dict[str, Any]
    excluded: list[str]


def load_settings(root: str) -> Settings:
    """Through a cache, because importing a TOML parser would cost every hook milliseconds."""
    layers = [
        bundled("config.toml"),
        os.path.join(config_folder(), "config.toml"),
        app_settings_path(),
        os.path.join(root, WORKSPACE_FOLDER, "config.toml"),
    ]
    versions = {}
    for path in filter(os.path.exists, layers):
        status = os.stat(path)
        versions[path] = (status.st_ino, status.st_size, status.st_ctime_ns)
    cache = os.path.join(place_folder(place_of(root)), "settings")
    basis = f"{crc32(ascii([versions, Settings._fields]).encode()):x}"
    if cached := load_checkpoint(cache, basis):
        return Settings(*cached)
    from oversight.store.settings_files import read_settings

    values = read_settings(list(versions))
    settings = Settings(**values)
    save_checkpoint(cache, basis, settings)
    return settings
