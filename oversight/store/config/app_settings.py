"""Settings changed in the app. They have a file of their own, so config.toml keeps its comments."""

import os

from oversight.store.config.toml_file import read_toml
from oversight.store.files import locked, naming, write_whole
from oversight.store.folders import app_settings_path

_HEADING = """\
# Written by the dashboard, which keeps no comments here. These win over config.toml beside this
# file: delete a line to go back to that.

"""


def save_dashboard_setting(key: str, value: str | bool) -> None:
    import tomli_w

    path = app_settings_path()
    with locked(os.path.join(os.path.dirname(path), "lock"), 2):
        settings = read_toml(path) if os.path.exists(path) else {}
        settings["dashboard"] = {**settings.get("dashboard", {}), key: value}
        with naming(path, "write"):
            write_whole(path, (_HEADING + tomli_w.dumps(settings)).encode())
