"""Whether a script is one command and nothing else."""

from tree_sitter import Node

from oversight.guard.findings import Findings
from oversight.guard.shell.grammar import parse
from oversight.guard.shell.words import text_of, to_source

_QUIETING = ("2>&1", ">/dev/null", "1>/dev/null", "2>/dev/null", "&>/dev/null")
_LAUNCHERS = (["uv", "run"], ["poetry", "run"], ["python", "-m"], ["python", "-I", "-m"])


def _statements(source: bytes) -> list[Node]:
    return [node for node in parse(source).named_children if node.type != "comment"]


def is_bare_command(script: str) -> bool:
    """One statement, which sets no variable and is redirected to and from no file."""
    if len(statements := _statements(to_source(script))) != 1:
        return False
    command, parts = statements[0], []
    if command.type == "redirected_statement":
        command, *parts = command.named_children
    return command.type == "command" and all(
        "".join(text_of(part).split()) in _QUIETING
        for part in (*command.named_children, *parts)
        if part.type.endswith(("_redirect", "_assignment"))
    )


def is_only_ours(script: str, findings: Findings) -> bool:
    """A halt lets one command of ours through, so the script may do nothing else."""
    statements = _statements(script.encode(errors="replace"))
    if len(statements) != 1 or len(findings.ours) != 1 or findings.writes:
        return False
    node = statements[0].child_by_field_name("body") or statements[0]
    if node.type != "command" or statements[0].type not in ("command", "redirected_statement"):
        return False
    assigned = [text_of(part) for part in node.children if part.type == "variable_assignment"]
    if not all(text.startswith("OVERSIGHT_") for text in assigned):
        return False
    *launchers, last = findings.commands
    for program, *args in findings.commands:
        folder, _, name = program.rpartition("/")
        if folder and not folder.endswith("bin"):
            return False
        argv = [name.rstrip("0123456789."), *args]
        is_launcher = any(argv[: len(each)] == each for each in _LAUNCHERS)
        if [program, *args] in launchers and not (is_launcher and "--with" not in " ".join(args)):
            return False
    return last[0].rpartition("/")[2] == "oversight" and all(
        launcher[len(launcher) - len(last) + 1 :] == last[1:] for launcher in launchers
    )
