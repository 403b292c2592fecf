"""Programs that take code or a command among their arguments: consoles, devices and guests."""

from oversight.guard.command import Command, Options
from oversight.guard.rules.wrappers import CONSOLES, GUESTS


def judge_console(command: Command) -> bool:
    """Whether the command is one of these, and has now been judged."""
    for n, word in enumerate(command.args[:4]):
        rest = command.args[n + 1 :]
        if language := CONSOLES.get((command.name, word)):
            from oversight.guard.programs.inline import judge_code

            valued = "-c --command --execute" + " -e" * (command.name != "rails")
            options = Options(rest, f"{valued} -e")
            texts = [*options.values(valued), *options.operands, command.stdin.text]
            judge_code(command, language, "\n".join(texts))
            return not any(" " not in text and "(" not in text for text in options.operands)
        if word in GUESTS.get(command.name, ()):
            words = rest[rest.index("--") + 1 :] if "--" in rest else rest
            script = " ".join(words[words[:1] == ["-c"] :])
            command.findings.may_grant = False
            command.run_script(script, files=command.files.elsewhere())
            return True
    return False
