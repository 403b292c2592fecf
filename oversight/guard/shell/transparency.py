"""Whether a command provably does nothing but read, and write the paths that the guard lists."""

import re

from oversight.guard.command import Command, Options
from oversight.guard.findings import UNKNOWN
from oversight.guard.rules import transparent as rules

_VALUED = {"awk": "-F -v", "git": "-C -S -G -L -n", "curl": "-o -H -A -w -m -u -D -c"}


def is_transparent(command: Command) -> bool:
    """A command that this one starts, as `xargs` or `sh -c` does, answers for itself."""
    name, args = command.name, command.args
    folder = command.program.rpartition("/")[0]
    if _may_be_hijacked(command) or not (folder in rules.SYSTEM_BINS or _is_ours(command, folder)):
        return False
    if name in rules.TRANSPARENT or _is_ours(command, folder):
        return True
    if name in ("sh", "bash", "zsh", "dash"):
        return bool(args) and re.fullmatch(r"-[eulx]*c", args[0]) is not None
    if name not in rules.TRANSPARENT_WITHOUT or any(arg.startswith(UNKNOWN) for arg in args):
        return False  # an unknown word may be any option
    if name == "sed":
        return _is_transparent_sed(args)
    options = Options(args, _VALUED.get(name, ""))
    if options.has(rules.TRANSPARENT_WITHOUT[name]):
        return False
    if name == "awk":
        program = "".join(options.operands[:1])
        return UNKNOWN not in program and not re.search(rules.ACTING_AWK, program)
    return name != "git" or _only_looks(Options(args, "-C", stop=True).operands)


def _is_ours(command: Command, folder: str) -> bool:
    if command.name.rstrip("0123456789.") == "python":
        is_ours = ["-m", "oversight"] in (command.args[:2], command.args[1:3])
        return is_ours and command.args[0] in ("-m", "-I") and (not folder or folder[-3:] == "bin")
    return command.name == "oversight" and folder.endswith("bin")


def _may_be_hijacked(command: Command) -> bool:
    variables = {**command.shell.variables, **command.environment}
    return any(
        not (name.endswith("PAGER") and variables[name] in ("", "cat"))
        for name in rules.HIJACKING_VARIABLES.intersection(variables)
    )


def _is_transparent_sed(args: list[str]) -> bool:
    from oversight.guard.programs.text import sed_parts

    options, scripts, _ = sed_parts(args)
    return not options.has(rules.TRANSPARENT_WITHOUT["sed"]) and all(
        UNKNOWN not in script and re.fullmatch(rules.TRANSPARENT_SED, script) for script in scripts
    )


def _only_looks(words: list[str]) -> bool:
    verb, *args = words or ["version"]
    return (
        verb in rules.GIT_READING
        or all(arg in rules.GIT_LISTING.get(verb, ()) for arg in args or [""])
        or "".join(args[:1]) in rules.GIT_LISTING_WITH_OPERANDS.get(verb, ())
    )
