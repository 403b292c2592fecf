"""The verdict on one tool call."""

import os

from oversight.guard.call import Call, Setting, Verdict
from oversight.guard.files import Files
from oversight.guard.findings import ENVIRONMENT, SECRET, Findings, Unreadable
from oversight.guard.places import Places


def judge(call: Call, setting: Setting) -> Verdict:
    """Reads the call, and at most the names of files. Runs nothing and changes nothing."""
    findings = Findings(call.cwd)
    files = Files(findings, Places(setting), call.cwd)
    try:
        if call.kind == "shell":
            judge_script(call.command, files)
            if call.deed:
                findings.ask(*call.deed)
        else:
            from oversight.guard.tools import judge_tool

            judge_tool(call, files)
    except Unreadable as limit:
        findings.is_muted = False
        findings.ask("uncertain", str(limit))
    if any(ask.reason == "uncertain" for ask in findings.asks):
        findings.writes.append(None)
    if findings.ours and call.kind == "shell":
        from oversight.guard.programs.own_commands import is_lone

        verdict = findings.verdict(files.places, is_lone=is_lone(call.command, findings))
    else:
        verdict = findings.verdict(files.places)
    if not verdict.grantable:
        return verdict
    from oversight.guard.riders import has_rider

    return verdict._replace(has_rider=has_rider(call, findings))


def judge_script(script: str, files: Files) -> None:
    from oversight.guard.shell.walker import Shell  # only shell needs the grammar
    from oversight.guard.shell.words import MARKS

    if any(mark in script for mark in MARKS):
        files.findings.ask("uncertain", "has control characters in it")
        script = script.translate(dict.fromkeys(map(ord, MARKS)))
    shell = Shell(files, _known_variables(files.places.setting)).fork()
    printed = shell.script(script).text
    for body in list(files.findings.uncalled.values()):  # a later call may use it
        shell.fork().script(body)
    if ENVIRONMENT in printed:
        what = "prints environment variables, which may hold secrets"
        files.findings.ask("privacy", what, "printing environment variables")
    elif SECRET in printed:
        files.findings.ask("privacy", "prints a variable that holds a secret")


def _known_variables(setting: Setting) -> dict[str, str]:
    """The agent's environment is not ours, so only these are taken as known."""
    return {
        "TMPDIR": "/tmp",
        "XDG_CONFIG_HOME": os.path.dirname(setting.config_folder),
        "XDG_STATE_HOME": os.path.dirname(setting.state_folder),
        "XDG_CACHE_HOME": os.path.join(setting.home, ".cache"),
        "SHELL": "/bin/sh",
        **{name: name.lower() for name in ("PYTHON", "PIP", "CC", "CXX", "MAKE", "NODE", "CARGO")},
        "USER": os.path.basename(setting.home),
        **dict.fromkeys(("$", "!", "?", "RANDOM", "UID"), "[0-9]*"),
    }
