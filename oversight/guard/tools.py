"""Judges the calls that are not shell."""

from collections.abc import Iterator
from itertools import zip_longest

from oversight.guard.call import Call
from oversight.guard.files import Files
from oversight.guard.findings import shown
from oversight.guard.rules import tools as rules

_MOST_VALUES = 2000


def judge_tool(call: Call, files: Files) -> None:
    findings, setting = files.findings, files.places.setting
    if setting.rules:
        from oversight.guard.dispatch import apply_settings

        apply_settings(findings, setting.rules, [call.tool])
    if call.deed:
        from oversight.guard.named_tools import judge_deed

        judge_deed(call, *call.deed, files)
    if call.kind == "write":
        judge_write(call, files)
    elif call.kind == "read":
        for path in call.paths:
            files.read(at_home(path, files), deep=call.tool.lower() not in rules.LISTING_TOOLS)
    elif call.kind == "web":
        from oversight.guard.hosts import judge_fetch

        for url in call.urls:
            judge_fetch(url, files)
    elif call.kind == "message":
        for path in [*call.paths, *paths_in(call, files)]:
            (files.read if call.recipient is None else files.send)(at_home(path, files))
        if call.recipient is not None:
            grant = f"messages to {call.recipient}" + " with files" * bool(findings.sends)
            findings.ask("external", f"sends a message to {shown(call.recipient)}", grant)
    elif call.kind != "harmless" and not call.deed:
        from oversight.guard.named_tools import judge_by_name

        findings.is_opaque = True  # a name is a hint, and no proof
        judge_by_name(call, files)


def judge_write(call: Call, files: Files) -> None:
    """As the shell's `>`, `sed -i`, `mv` and `rm` are judged."""
    if not (call.paths or call.deletes):
        files.findings.ask("uncertain", f"has {shown(call.tool)} write to a file that is not named")
    overwrites, moves = set(call.overwrites), set(call.moves)
    for path, following in zip_longest(call.paths, call.paths[1:], fillvalue="."):
        if path in moves:
            files.move_away(at_home(path, files), at_home(following, files))
        if path in overwrites or path not in moves:
            files.write(at_home(path, files), replaces=path in overwrites)
    for path in call.deletes:
        files.delete(at_home(path, files))


def at_home(path: str, files: Files) -> str:
    """Some runtimes expand `~` and forgive a leading `@`."""
    path = path.removeprefix("file://").removeprefix("@")
    return files.places.home + path[1:] if path == "~" or path.startswith("~/") else path


def values_of(call: Call, keys: frozenset[str]) -> Iterator[str]:
    """The texts under these keys, at any depth."""
    pending: list[tuple[str, object]] = [("", call.input)]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        key, value = pending.pop(0)
        if isinstance(value, dict):
            pending += ((str(name).lower(), each) for name, each in value.items())
        elif isinstance(value, list):
            pending += ((key, each) for each in value)
        elif isinstance(value, str) and value and key in keys:
            yield value


def paths_in(call: Call, files: Files) -> list[str]:
    paths = (at_home(path, files) for path in values_of(call, rules.PATH_KEYS))
    return [path for path in paths if "://" not in path and "\n" not in path]
