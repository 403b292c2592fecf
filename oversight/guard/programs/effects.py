"""Looks a command up in the table of effects."""

import os
from fnmatch import fnmatchcase

from oversight.guard.command import Command, Options
from oversight.guard.findings import UNKNOWN
from oversight.guard.rules.effects import EFFECTS, ERASES_A_DISK, SENDS_A_MESSAGE
from oversight.guard.rules.verbs import is_dry_run
from oversight.i18n.message import fill

_FORMATTING = (
    "mk",
    "newfs",
    "fdisk",
    "sfdisk",
    "gdisk",
    "sgdisk",
    "parted",
    "wipefs",
    "cryptsetup",
)
_IMAGES = (".img", ".raw", ".iso", ".qcow2", ".ext4", ".squashfs")


def judge_effects(command: Command, sending: str = "") -> bool:
    """Whether the table knows the command. `sending` has more patterns, of a runtime's."""
    name, best, longest = command.name, None, 0
    stem = name[:4]
    for reason, template, patterns in (*EFFECTS, ("external", SENDS_A_MESSAGE, sending)):
        for pattern in patterns.split(",\n") if patterns and stem in patterns else ():
            for each in pattern.split(", ") if stem in pattern else ():
                program, *parts = each.split()
                is_longer = len(parts) + 1 > longest
                if is_longer and _is_one_of(name, program) and _fits(command.args, parts):
                    best, longest = (reason, template), len(parts) + 1
    if best and best[1] == ERASES_A_DISK and _is_about_files(command):
        return True
    if best and best[0] and not is_dry_run(command.args):
        command.ask(best[0], fill(best[1], command.quoted()))
    return best is not None


def _is_about_files(command: Command) -> bool:
    """It unmounts a folder of the user's, or formats an image, which is judged as any file is."""
    files, paths = command.files, command.files.paths
    options = Options(command.args, "-t --types" if command.name == "umount" else "")
    named = [files.path(word) for word in options.operands]
    if not files.is_here or any(UNKNOWN in path or "/dev/" in paths.real(path) for path in named):
        return False
    if command.name == "umount":
        folders = (f"{paths.home}/", f"{paths.root}/")
        are_own = [paths.is_scratch(path) or path.startswith(folders) for path in named]
        return bool(named) and all(are_own) and not options.has("-a --all")
    if not command.name.startswith(_FORMATTING):
        return False
    written = command.findings.writes
    images = [
        path
        for path in named
        if path.endswith(_IMAGES)
        or path in written
        or paths.is_scratch(path)
        or os.path.isfile(path)
    ]
    for path in images:
        files.write(path, replaces=True)
    return bool(images)


def _is_one_of(word: str, choices: str) -> bool:
    return any(
        fnmatchcase(word, choice) if "*" in choice else word == choice
        for choice in choices.split("|")
    )


def _fits(args: list[str], parts: list[str]) -> bool:
    options, operands = [], []
    for previous, arg in zip(["", *args], args, strict=False):
        is_after_option = previous.startswith("-") and "=" not in previous
        if arg.startswith("-"):
            options += [arg, arg.partition("=")[0]]
            if arg[1:2] != "-" and len(arg) <= 5:  # `-fd` is `-f` and `-d`
                options += (f"-{letter}" for letter in arg[1:])
        else:
            options += [f"{previous}={arg}"] * is_after_option
            operands.append((arg, is_after_option))
    for part in parts:
        choices = part.split("|")
        wanted = "|".join(choice for choice in choices if choice.startswith("-"))
        is_given = any(_is_one_of(option, wanted) for option in options)
        is_operand = wanted != part and _take(operands, part)
        if not (is_given or is_operand):
            return False
    return True


def _take(operands: list[tuple[str, bool]], part: str) -> bool:
    """Consume the next operand that fits. One that follows an option may be that option's value."""
    for n, (word, may_be_value) in enumerate(operands):
        if _is_one_of(word, part):
            del operands[: n + 1]
            return True
        if not may_be_value:
            return False
    return "." in part.split("|")
