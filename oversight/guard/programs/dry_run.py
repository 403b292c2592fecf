"""Recognises a dry run, or a call for help."""

from oversight.guard.rules import verbs as rules


def is_dry_run(args: list[str]) -> bool:
    for previous, arg in zip(["", *args], args, strict=False):
        name, _, value = arg.partition("=")
        if arg == "--":
            break
        is_on = value not in ("false", "none", "0") and (name != "--version" or len(args) == 1)
        if name in rules.DRY_RUN_OPTIONS and is_on and previous not in rules.TEXT_OPTIONS:
            return True
    return False
