"""oversight's own command line."""

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import UNKNOWN, Findings, shown
from oversight.guard.shell.grammar import parse
from oversight.guard.shell.words import text_of

_LAUNCHERS = (["uv", "run"], ["poetry", "run"], ["python", "-m"], ["python", "-I", "-m"])


def oversight(command: Command) -> Stream | None:
    args = command.args
    words = Options(args, "-C").operands
    is_help = args[-1:] in (["-h"], ["--help"], ["--version"]) and args[:-1] == words
    if words[:1] == ["exec"] and not is_help:
        return command.run(args[args.index("--") + 1 :] if "--" in args else words[2:])
    if is_help or {*words[:1], " ".join(words[:2])}.intersection(command.setting.agent_commands()):
        command.findings.ours.append(tuple(None if UNKNOWN in arg else arg for arg in args))
    elif words and UNKNOWN in words[0]:
        command.findings.deny("runs an oversight command that may be one of the boss's")
    elif words:
        command.findings.deny(f"runs `oversight {shown(words[0])}`, which is the boss's command")
    else:
        command.findings.deny("opens the dashboard, which is the boss's")
    return None


def is_lone(script: str, findings: Findings) -> bool:
    """A halt lets a lone command through, so nothing else may ride along with it."""
    statements = parse(script.encode(errors="replace")).named_children
    statements = [node for node in statements if node.type != "comment"]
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
