"""The one table of commands. A hook reads it too, so it loads no handler and no parser."""

from oversight.api.commands import agent, boss
from oversight.core.commands import Command
from oversight.engine.features import FEATURES, feature_module

_MODULES = (boss, agent, *(feature_module(name, "commands") for name in FEATURES))

COMMANDS: dict[str, Command] = {
    command.name: command for module in _MODULES if module for command in module.COMMANDS
}
OPEN_TO_AGENTS = frozenset(name for name, command in COMMANDS.items() if command.who != "boss")
# By first word.
ATTESTED = frozenset(c.name.split()[0] for c in COMMANDS.values() if c.who == "agent")


def examples_of(name: str) -> list[str]:
    """Whole command lines. A family has those of all its commands."""
    return [
        f"oversight {each} {words}".rstrip()
        for each, command in COMMANDS.items()
        if name in (each, each.split()[0])
        for words in (*_more_examples(each), *command.examples)
    ]


def _more_examples(name: str) -> list[str]:
    """A feature may show a common command at work on its own pipeline."""
    return [words for module in _MODULES for words in getattr(module, "EXAMPLES", {}).get(name, ())]
