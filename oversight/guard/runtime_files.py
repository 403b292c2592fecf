"""Finds the runtimes' own files, wherever variables and links have put them."""

import os
from collections.abc import Mapping

from oversight.guard.call import Setting
from oversight.guard.rules.runtimes import FOLDER_VARIABLES, HOOK_SETTINGS


def runtime_variables(environment: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """For `Setting.variables`. A hook has the environment of the runtime that started it."""
    given = ((name, environment.get(name, "").strip()) for name in FOLDER_VARIABLES)
    return tuple((name, os.path.abspath(os.path.expanduser(path))) for name, path in given if path)


def usual_folders(home: str) -> dict[str, str]:
    """What each variable stands for while it is not set."""
    return {
        name: os.path.normpath(os.path.join(home, usual))
        for name, (_, usual) in FOLDER_VARIABLES.items()
    }


def other_names(setting: Setting) -> dict[str, str]:
    """The usual path of each such file or folder that is elsewhere. All are in lower case."""
    usual = usual_folders(setting.home)
    places = [
        (f"{base}/{folder}", f"{base}/{folder}")
        for base in (setting.home, setting.root)
        for folder in HOOK_SETTINGS
    ]
    for name, path in setting.variables:
        below = f"/.{FOLDER_VARIABLES[name][0]}" if usual[name] == setting.home else ""
        places.append((path + below, usual[name] + below))
    found = {}
    for path, meant in places:
        entries = HOOK_SETTINGS.get(os.path.basename(meant), ()) if os.path.isdir(path) else ()
        for below in (*(f"/{entry}" for entry in entries), ""):
            found[path + below] = meant + below
            if os.path.lexists(path + below):
                found[os.path.realpath(path + below)] = meant + below
    return {path.lower(): meant.lower() for path, meant in found.items() if path != meant}
