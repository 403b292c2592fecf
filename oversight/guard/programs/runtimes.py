"""The runtimes' own command lines, with which an agent could start another that is not guarded."""

import os
import re

from oversight.guard.command import Command, Options, Stream
from oversight.guard.programs.other import any_program
from oversight.guard.rules import runtimes as rules
from oversight.guard.runtime_files import usual_folders

_ONLY_ASKING = (["--version"], ["-V"], ["-v"], ["--help"], ["-h"])


def runtime(command: Command) -> Stream | None:
    name = command.name.partition("-")[0]
    said = _settings_in(command, name)
    is_moved = command.args not in _ONLY_ASKING and _has_other_variables(command, name)
    if is_moved or re.search(rules.UNHOOKING[name], said, re.VERBOSE):
        command.findings.deny(f"runs {name} in a way that drops its hooks")
    elif name in rules.ELSEWHERE and re.search(rules.ELSEWHERE[name], said, re.VERBOSE):
        command.ask("external", "starts an agent on another machine, where nothing guards it")
        return None
    return any_program(command)


def _settings_in(command: Command, name: str) -> str:
    """Its arguments without the prompt, and any file of settings that this call has written."""
    valued = " ".join(rules.SETTING_OPTIONS.get(name, ()))
    values = Options(command.args, valued).values(valued)
    written = (command.findings.contents.get(command.files.path(word), "") for word in values)
    return " ".join([*(arg for arg in command.args if " " not in arg), *values, *written])


def _has_other_variables(command: Command, name: str) -> bool:
    home = command.setting.home
    usual = {**usual_folders(home), "HOME": home}
    now = usual | dict(command.setting.variables)
    own = [variable for variable, (owner, _) in rules.FOLDER_VARIABLES.items() if owner == name]
    return any(
        os.path.normpath(command.variable(variable) or usual[variable]) != now[variable]
        for variable in (*own, "HOME")
        if command.files.is_here
    ) or any(
        owner == name and command.variable(variable).lower() not in ("", *harmless)
        for variable, (owner, harmless) in rules.UNHOOKING_VARIABLES.items()
    )
