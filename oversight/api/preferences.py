"""The user's own files that a face reads or writes: themes, and settings changed on screen."""

import os
from contextlib import suppress

from oversight.store.config.toml_file import read_toml as read_theme
from oversight.store.folders import bundled, config_folder

__all__ = ["config_file", "read_theme", "save_setting", "theme_folders", "themes_version"]


def config_file() -> str:
    return os.path.join(config_folder(), "config.toml")


def theme_folders() -> tuple[str, str]:
    """The built-in themes', then the user's."""
    return bundled("themes"), os.path.join(config_folder(), "themes")


def themes_version() -> list[tuple[str, int]]:
    """Changes whenever a theme's file does."""
    version = []
    for folder in theme_folders():
        with suppress(OSError):
            version += [(entry.path, entry.stat().st_ctime_ns) for entry in os.scandir(folder)]
    return version


def save_setting(key: str, value: str | bool) -> None:
    from oversight.store.config.app_settings import save_dashboard_setting

    save_dashboard_setting(key, value)
