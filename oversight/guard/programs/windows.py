"""Windows' own shells, as WSL and Git Bash start them."""

import re

from oversight.guard.command import Command
from oversight.guard.findings import UNKNOWN
from oversight.i18n.message import msg

_DELETING = ("rd", "rmdir", "del", "erase", "rm", "ri")
_ERASING = ("format", "diskpart")


def cmd(command: Command) -> None:
    for n, arg in enumerate(command.args):
        if switch := re.match(r"(?i)//?[ck]", arg):
            rest = [arg[switch.end() :], *command.args[n + 1 :]]
            words = [f'"{w}"' if " " in w and at > 1 else w for at, w in enumerate(rest)]
            judge_lines(command, " ".join(words), runs_others=True)
            return
    judge_lines(command, command.stdin.text, runs_others=True)


def judge_lines(command: Command, text: str, *, runs_others: bool) -> None:
    """Of cmd's language, or of PowerShell's, which has the same names for deleting."""
    for line in re.findall(r'(?:"[^"]*"|[^&|;\n"])+', text):
        words = [w.strip("\"'") for w in re.findall(r"""'[^']*'|(?:"[^"]*"|[^\s"])+""", line)]
        if [word.lower() for word in words[:2]] == ["if", "exist"]:
            words = words[3:]
        if not words:
            continue
        name, *joined_switches = words[0].lower().lstrip("@(").split("/")
        args = [arg for arg in words[1:] if not re.fullmatch(r"(?:/+\w(?::\S+)?)+|\d?>.*", arg)]
        switches = "/".join(["", *joined_switches, *(w for w in words[1:] if w not in args)])
        paths = [_as_posix(arg) for arg in args if not arg.startswith("-")]
        is_deep = "/s" in switches.lower() or any(arg.lower().startswith("-r") for arg in args)
        if name in ("cd", "chdir", "pushd") and paths:
            command.files = command.files.at(paths[0])
        elif name in _DELETING and (is_deep or name not in ("rd", "rmdir")):
            for path in paths:  # `del` empties a folder that it is given
                command.files.delete(path, deep=True)
        elif name in _ERASING or (
            name == "robocopy" and {"/mir", "/purge"} & {*line.lower().split()}
        ):
            what = msg("deletes or resets something for good with {0}", command.quoted())
            command.ask("irreversible", what)
        elif runs_others:
            command.run(["cat", *paths] if name == "type" else words, command.files)


def _as_posix(word: str) -> str:
    path = re.sub(r"%\w+%|\$[\w:]+", UNKNOWN, word.rstrip(")").replace("\\", "/"))
    return f"/mnt/{path[0].lower()}{path[2:]}" if path[1:2] == ":" else path
