"""Whether a call does anything besides the one act that a grant could cover."""

from oversight.guard.call import Call
from oversight.guard.findings import Findings
from oversight.guard.paths import real_path
from oversight.guard.rules.plain import SYSTEM_BINS

_QUIETING = ("2>&1", ">/dev/null", "1>/dev/null", "2>/dev/null", "&>/dev/null")


def has_rider(call: Call, findings: Findings) -> bool:
    """Only for a call that is grantable, and so has exactly one question."""
    touched = {path and real_path(path) for path in (*findings.writes, *findings.reads)}
    if call.kind != "shell":
        return bool(findings.commands) or len(touched - {*map(real_path, findings.sends)}) > 1
    if len(findings.commands) != 1 or not _is_bare_command(call.command):
        return True
    # A grant knows a program by its name alone, which any file may have.
    if findings.commands[0][0].rpartition("/")[0] not in SYSTEM_BINS:
        return True
    if findings.grant_names == "file":
        return findings.is_opaque or len(touched) > 1
    return findings.grant_names == "class" and bool(findings.writes)


def _is_bare_command(script: str) -> bool:
    """One statement, which sets no variable and is redirected to and from no file."""
    from oversight.guard.shell.grammar import parse
    from oversight.guard.shell.words import text_of, to_source

    statements = [n for n in parse(to_source(script)).named_children if n.type != "comment"]
    if len(statements) != 1:
        return False
    command, parts = statements[0], []
    if command.type == "redirected_statement":
        command, *parts = command.named_children
    return command.type == "command" and all(
        "".join(text_of(part).split()) in _QUIETING
        for part in (*command.named_children, *parts)
        if part.type.endswith(("_redirect", "_assignment"))
    )
