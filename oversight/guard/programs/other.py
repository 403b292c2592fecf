"""A program that has no module of its own."""

import os
from fnmatch import fnmatchcase

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import SECRET, UNKNOWN
from oversight.guard.rules import verbs as rules
from oversight.guard.rules.paths import SERVICE_NAMES
from oversight.i18n.message import msg

_VITAL = ("sshd", "systemd", "init", "dockerd", "postgres", "mysqld", "mongod", "launchd", "nginx")
_OUR_SERVICE = ("oversight", *SERVICE_NAMES)
_CHANGING_A_SERVICE = """stop kill restart try-restart condrestart reload-or-restart freeze
    try-reload-or-restart force-reload disable mask edit revert preset link set-property bind clean
    bootout unload remove kickstart debug"""


def any_program(command: Command, sending: str = "") -> Stream | None:
    name, args = command.name, command.args
    if {"run", "exec", "dlx", "x"}.intersection(args[:8]):
        from oversight.guard.programs.wrappers import run_through

        if (output := run_through(command)) is not None:
            return output
    if name in ("bun", "deno") and args[:1] in (["-e"], ["--eval"], ["-p"], ["--print"], ["eval"]):
        return command.run(["node", "-p", *args[1:]])
    if "oversight" in args and {"uninstall", "remove"}.intersection(args):
        command.findings.deny(msg("uninstalls oversight, which its hooks run"))
    if name in ("systemctl", "launchctl") and _changes_our_service(args):
        command.findings.deny(msg("stops or changes oversight's own service"))
    _judge_files_named(command)
    if name in ("pbcopy", "xclip", "xsel", "wl-copy") and SECRET in command.stdin.text:
        command.ask("privacy", msg("puts a secret on the clipboard"))
    passed_on = [arg for arg in args if arg != "--"] if args[:1] == ["run"] else args
    if rules.is_dry_run(passed_on) or (args == ["-h"] and name != "shutdown"):
        return None
    if name in rules.SERVICES:
        from oversight.guard.programs.services import service

        return service(command)
    is_everyday = name in rules.PACKAGE_MANAGERS and args[:1] and args[0] in rules.EVERYDAY
    if is_everyday or name.rstrip("0123456789.") in rules.LOCAL_TOOLS:
        return None
    return _by_tables(command, sending)


def _changes_our_service(args: list[str]) -> bool:
    names = (arg.rpartition("/")[2].lower().removesuffix(".plist") for arg in args)
    is_named = any(fnmatchcase(ours, name) for name in names for ours in _OUR_SERVICE)
    return is_named and not set(args).isdisjoint(_CHANGING_A_SERVICE.split())


def _by_tables(command: Command, sending: str) -> Stream | None:
    from oversight.guard.programs.effects import judge_effects
    from oversight.guard.programs.verbs import judge_local, judge_schema_change
    from oversight.guard.programs.wrappers import judge_console

    if (
        judge_console(command)
        or judge_schema_change(command)
        or judge_effects(command, sending)
        or command.name in rules.SYSTEM_TOOLS
    ):
        return None
    if wrapped := _wrapped(command.args):
        return command.run(wrapped)
    judge_local(command)
    return None


def _wrapped(args: list[str]) -> list[str]:
    """The command that a wrapper we do not know appears to run."""
    for n, word in enumerate(args[:-1][:8]):
        following = args[n + 1]
        is_removing = word == "rm" and (following.startswith(("-r", "-fr")) or args[n - 1] == "--")
        if is_removing or word in rules.WRAPPED or (word.endswith("sh") and following == "-c"):
            is_first = all(arg.startswith("-") or arg.isdigit() for arg in args[:n])
            is_unmistakable = word == "rm" and following in ("-rf", "-fr")
            if is_first or is_unmistakable or args[n - 1] in ("--", "run", "exec", "proxy"):
                return args[n:]
    return []


def _judge_files_named(command: Command) -> None:
    """Nothing says what the program does with a file, so naming one is taken as reading it."""
    files, args = command.files, command.args
    is_rewriting = {"--write", "-w", "-i", "--in-place", "--fix"}.intersection(args)
    for previous, arg in zip(["", *args], args, strict=False):
        option, word = arg.partition("=")[::2] if arg.startswith("-") else (previous, arg)
        word = word.rpartition("=")[2].removeprefix("file://").lstrip("@")
        if not word or "\n" in word or "://" in word or len(word) > 1000:
            continue
        path, option = files.path(word), option.lower()
        if option in rules.WRITING_OPTIONS and ("." in word or "/" in word) and word[0] not in ".{":
            files.write(word)
        elif files.paths.is_key(path):
            files.read(word)
        elif option.startswith(("--exclude", "--ignore")):
            continue
        elif files.paths.guarded(path):
            if is_rewriting or option in rules.WRITING_OPTIONS:
                files.write(word)
            elif command.name not in rules.LOCAL_TOOLS:
                what = msg("hands {0} to a program that may change it", files.paths.show(path))
                command.findings.ask("uncertain", what)
        elif option not in rules.USING_OPTIONS and command.name not in rules.KEY_TOOLS:
            is_named = word.startswith((".env", "id_")) or word.endswith((".pem", ".p12", ".pfx"))
            is_path = "/" in word or is_named or os.path.exists(path)
            if is_path and not (word.endswith("secrets") or (" " in word and word[0] != "/")):
                files.read(word)


def kill(command: Command) -> None:
    args = command.args
    targets = [arg for arg in args if not arg.startswith("-")]
    if any("oversight" in target for target in targets) and command.name != "kill":
        command.findings.deny(msg("ends oversight's own processes"))
    elif command.name == "kill":
        if "1" in targets or "-1" in args[1:]:
            command.ask("irreversible", msg("ends every process that it can"))
    elif any(target in _VITAL or target in (".", ".*") for target in targets):
        command.ask("irreversible", msg("ends a service of the machine with {0}", command.quoted()))
    elif Options(args).has("-u") and len(targets) == 1 and UNKNOWN not in targets[0][1:]:
        command.ask("irreversible", msg("ends every process of a user"))
