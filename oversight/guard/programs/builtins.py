"""The shell's own commands, and small programs whose output later words depend on."""

import os

from oversight.guard.command import NOTHING, Command, Options, Stream
from oversight.guard.findings import ENVIRONMENT, OUTPUT, SECRET, UNKNOWN, is_secret_name
from oversight.i18n.message import msg

# `eval "$(pyenv init -)"` and its like only set up the shell.
_SETTING_UP = """pyenv rbenv nodenv goenv jenv fnm direnv conda mamba micromamba brew ssh-agent opam
    mise asdf starship zoxide minikube dircolors poetry pdm pixi luarocks"""


def quiet(command: Command) -> Stream:
    return NOTHING


def keyword(command: Command) -> Stream:
    """The grammar takes these for a command's name after `time` or `coproc`."""
    return command.run(command.args)


def cd(command: Command) -> Stream:
    shell = command.shell
    target = [*Options(command.args).operands, command.setting.home][0]
    is_plain = len(command.args) == 1 and not command.args[0].startswith(("+", "-"))
    if command.name == "cd":
        target = shell.variables.get("OLDPWD", UNKNOWN) if target == "-" else target
    elif command.name == "pushd" and is_plain:
        shell.earlier_folders.append(shell.files.cwd)
    elif command.name == "popd" and shell.earlier_folders and not command.args:
        target = shell.earlier_folders.pop()
    else:  # it rearranges the stack, whose earlier entries we have not seen
        target, shell.earlier_folders = UNKNOWN, []
    shell.variables["OLDPWD"] = shell.files.cwd
    shell.move(shell.files.at(target))
    return NOTHING


def read(command: Command) -> Stream:
    options = Options(command.args, "-d -p -n -N -t -u -a" if command.name == "read" else "")
    names = [*options.operands, *options.values("-a")] or ["REPLY"]
    lines = command.stdin.text.splitlines()
    is_known = len(names) == len(lines) == 1
    command.shell.variables.update(dict.fromkeys(names, lines[0] if is_known else UNKNOWN))
    return NOTHING


def set_(command: Command) -> Stream:
    if command.name == "shift":
        command.shell.take_arguments([UNKNOWN] * 9)
    elif not command.args:
        return Stream(ENVIRONMENT)
    elif operands := Options(command.args, "-o").operands:
        command.shell.take_arguments(operands)
    return NOTHING


def _is_set_up(command: Command, text: str) -> bool:
    """The text comes straight from a program that prints settings for the shell."""
    commands = command.findings.commands
    source = os.path.basename(commands[-2][0]) if len(commands) > 1 else ""
    return text == OUTPUT and source in _SETTING_UP.split()


def eval_(command: Command) -> Stream:
    text = " ".join(command.args)
    return NOTHING if _is_set_up(command, text) else command.run_in(command.shell, text)


def source(command: Command) -> Stream:
    for word in command.args[:1]:
        command.files.read(word)
        text = command.findings.contents.get(command.files.path(word))
        if word in ("/dev/stdin", "-"):
            text = command.stdin.text
        if text and not _is_set_up(command, text):
            return command.run_in(command.shell, text)
    return NOTHING


def later(command: Command) -> Stream:
    """A trap or an alias is judged where it is defined."""
    operands = Options(command.args).operands
    scripts = operands[:1] if command.name == "trap" else [o.partition("=")[2] for o in operands]
    for script in scripts:
        command.run_script(script)
    return NOTHING


def printenv(command: Command) -> Stream:
    names = Options(command.args).operands
    if not names:
        return Stream(ENVIRONMENT)
    return Stream(SECRET if any(map(is_secret_name, names)) else UNKNOWN)


def naming(command: Command) -> Stream:
    """A wildcard stands for a name that cannot be told but is no path, such as a date."""
    name, options = command.name, Options(command.args, "-p --tmpdir --suffix")
    first = [*options.operands, ""][0]
    if name == "date" and options.has("-s --set"):
        command.ask("irreversible", msg("sets the system's clock"))
    if name == "mktemp":
        folder = options.value("-p --tmpdir") or (
            "." if first and not options.has("-t") else "/tmp"
        )
        stem = os.path.join(folder, first.partition("XXX")[0] or "tmp.")
        path = command.files.path(stem + "??????")
        command.files.write(path)
        command.findings.new_folders.add(path)
        return Stream(path)
    if UNKNOWN in first and name != "date":
        return Stream(UNKNOWN)
    outputs = {
        "pwd": command.files.cwd,
        "which": f"/usr/bin/{first}",
        "dirname": os.path.dirname(first) or ".",
        "basename": os.path.basename(first),
        "realpath": command.files.path(first),
        "readlink": command.files.path(first),
    }
    return Stream(outputs.get(name, "[!.]*"))
