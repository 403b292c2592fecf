"""Looks a command up in the table of effects."""

from fnmatch import fnmatchcase

from oversight.guard.command import Command
from oversight.guard.rules.effects import EFFECTS, SENDS_A_MESSAGE
from oversight.guard.rules.verbs import is_dry_run
from oversight.i18n.message import fill


def judge_effects(command: Command, sending: str = "") -> bool:
    """Whether the table knows the command. `sending` has more patterns, of a runtime's."""
    name, best, longest = command.name, None, 0
    stem = name[:4]
    for reason, template, patterns in (*EFFECTS, ("external", SENDS_A_MESSAGE, sending)):
        for pattern in patterns.split(",\n") if patterns and stem in patterns else ():
            for each in pattern.split(", ") if stem in pattern else ():
                program, *parts = each.split()
                is_longer = len(parts) + 1 > longest
                if is_longer and _is_one_of(name, program) and _fits(command.args, parts):
                    best, longest = (reason, template), len(parts) + 1
    if best and best[0] and not is_dry_run(command.args):
        command.ask(best[0], fill(best[1], command.quoted()))
    return best is not None


def _is_one_of(word: str, choices: str) -> bool:
    return any(
        fnmatchcase(word, choice) if "*" in choice else word == choice
        for choice in choices.split("|")
    )


def _fits(args: list[str], parts: list[str]) -> bool:
    options, operands = [], []
    for previous, arg in zip(["", *args], args, strict=False):
        is_after_option = previous.startswith("-") and "=" not in previous
        if arg.startswith("-"):
            options += [arg, arg.partition("=")[0]]
            if arg[1:2] != "-" and len(arg) <= 5:  # `-fd` is `-f` and `-d`
                options += (f"-{letter}" for letter in arg[1:])
        else:
            options += [f"{previous}={arg}"] * is_after_option
            operands.append((arg, is_after_option))
    for part in parts:
        choices = part.split("|")
        wanted = "|".join(choice for choice in choices if choice.startswith("-"))
        is_given = any(_is_one_of(option, wanted) for option in options)
        is_operand = wanted != part and _take(operands, part)
        if not (is_given or is_operand):
            return False
    return True


def _take(operands: list[tuple[str, bool]], part: str) -> bool:
    """Consume the next operand that fits. One that follows an option may be that option's value."""
    for n, (word, may_be_value) in enumerate(operands):
        if _is_one_of(word, part):
            del operands[: n + 1]
            return True
        if not may_be_value:
            return False
    return "." in part.split("|")
