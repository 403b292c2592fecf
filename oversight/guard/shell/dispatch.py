"""Hands a command to the module that knows its program."""

import os
from importlib import import_module

from oversight.guard.command import Command, Options, Stream
from oversight.guard.files.paths import has_wildcard
from oversight.guard.findings import ENVIRONMENT, OUTPUT, UNKNOWN, known_folder
from oversight.guard.rules.programs import FOLDER_OPTIONS, HANDLERS, INERT
from oversight.guard.shell.transparency import is_transparent
from oversight.i18n.message import msg


def judge_command(command: Command) -> Stream:
    findings = command.findings
    argv = [command.name, *command.args]
    findings.commands.append([command.program, *command.args])
    if not findings.unknown_program and not is_transparent(command):
        findings.is_opaque = True
        findings.unknown_program = "" if command.name == "git" else command.name
    was_muted, findings.is_muted = findings.is_muted, False
    outer_folder = findings.folder
    try:
        command.act_in(_folder_named(command))
        first = len(findings.asks)
        if command.setting.rules:
            from oversight.guard.user_rules import apply_user_rules

            apply_user_rules(findings, command.setting.rules, argv, command.program)
        by_rule = range(first, len(findings.asks))
        output = _by_program(command) or Stream(OUTPUT, command.stdin.files)
        if ENVIRONMENT in command.stdin.text:
            from oversight.guard.shell.masking import shows_only_names

            output = Stream(OUTPUT) if shows_only_names(argv[0], argv[1:]) else output
        if findings.shows:
            from oversight.guard.shell.masking import withdraw_masked_reads

            withdraw_masked_reads(findings, by_rule.stop, [argv])
        for n in by_rule:  # only the program's own module knows where it acts
            findings.asks[n].folder = known_folder(findings.folder)
            findings.own_scope = command.scope()
        return output
    finally:
        findings.is_muted = was_muted
        findings.folder = outer_folder


def _folder_named(command: Command) -> str:
    """By an option such as `make -C`."""
    if not (names := FOLDER_OPTIONS.get(command.name)):
        return "."
    folders = Options(command.args, names).values(names)
    folder = os.path.join(".", *(folders if command.name.endswith("make") else folders[-1:]))
    if folder.startswith("./~/"):  # the shell leaves a tilde after `=` to the program
        folder = command.setting.home + folder[3:]
    return os.path.dirname(folder) if folder.endswith((".toml", ".xml")) else folder


def _by_program(command: Command) -> Stream | None:
    name = command.name
    if UNKNOWN in name or has_wildcard(name) or (len(name) > 2 and "[" in name):
        what = msg("runs a command whose name is only known when it runs")
        command.findings.ask("uncertain", what)
        return None
    if name in INERT:
        return None
    stem = (
        "python" if name.startswith("python3.") and "-" not in name else name.rstrip("0123456789.")
    )
    handler = _handler_of(name) or _handler_of(stem)
    if "/" in command.program and command.files.path(command.program) in command.findings.contents:
        handler = "interpreters:new_program"
    if not handler and name.startswith("git-"):
        handler = "git:dashed"
    if not handler and (facts := command.files.paths.runtimes.started_by(stem)):
        from oversight.guard.programs.runtimes import runtime

        return runtime(command, facts)
    module, function = (handler or "other:any_program").split(":")
    output: Stream | None = getattr(import_module(f"oversight.guard.programs.{module}"), function)(
        command
    )
    return output


def _handler_of(name: str) -> str | None:
    # Searching the text is quicker than building an index for the few commands of one call.
    for handler, programs in HANDLERS.items():
        if name in programs and name in programs.split():
            return handler
    return None
