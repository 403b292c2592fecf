"""The grammar of the command line, derived from the table."""

import argparse
import os
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NoReturn

from oversight import __version__
from oversight.api.commands import COMMANDS, examples_of, family_of
from oversight.core.commands import Argument, Command, Section
from oversight.core.errors import OversightError
from oversight.core.tables import suggest
from oversight.i18n.lines import printable
from oversight.i18n.message import msg
from oversight.i18n.translation import tr

_EPILOG = msg(
    "With no command, opens the dashboard. New here? Try: oversight demo\n\nexit status: 0 done, "
    "1 error or failed check, 2 usage, 3 refused or denied, 4 still waiting"
)

# The sections of `--help`, in order.
GROUPS = {
    "daily": msg("every day"),
    "setup": msg("setting up"),
    "records": msg("looking back"),
    "agents": msg("for agents"),
    "procedures": msg("for agents in a procedure"),
}

# These may stand before or after the command, so its own parser gives them no default.
_LEADING = ("everywhere", "read_only")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))

    def format_help(self) -> str:
        examples = examples_of(self.prog.partition(" ")[2])
        heading = msg("examples:") if len(examples) > 1 else msg("example:")
        lines = ["", heading, *("  " + line for line in examples)] if examples else []
        return super().format_help() + "".join(f"{tr(line)}\n" for line in lines)

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            hint = suggest(str(value), [*map(str, action.choices)])
            raise argparse.ArgumentError(action, tr(msg("there is no {0}. {1}", repr(value), hint)))

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        """An unknown option is caught here, by the command that knows what it may have meant."""
        parsed, rest = super().parse_known_args(args, namespace)
        if rest[:1] == ["--"] and getattr(parsed, "command", None) == []:
            parsed.command, rest = rest[1:], []  # argparse gave it up at an option before `--`
        for word in rest:
            if word.startswith("--") and word != "--" and "_ARGCOMPLETE" not in os.environ:
                known = [option for option in self._option_string_actions if option[1] == "-"]
                hint = suggest(word.partition("=")[0], known)
                self.error(msg("there is no option {0}. {1}", word, hint))
        return parsed, rest


def build_parser(argv: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """Given a command line, only enough of a parser for that one: a whole one takes 30 ms.

    What it parses has the command's name under `command_name`.
    """
    parser = _Parser(
        prog="oversight",
        description=msg("The terminal desk of one person who answers for a team of AI agents."),
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"oversight {__version__}")
    _add_common(parser, has_json=True)
    parser.add_argument(
        "--read-only", action="store_true", help=msg("open a desk that cannot decide")
    )
    parser.add_argument("--everywhere", action="store_true", help=msg("open every known workspace"))
    parser.set_defaults(command_name="open", folder=None, json=False, dirs=[])
    top = parser.add_subparsers(metavar="COMMAND")
    families = {"": top}
    commands = [*COMMANDS.values()] if argv is None else _typed_family(argv)
    for command in commands:
        family, _, word = command.name.rpartition(" ")
        own = families[family].add_parser(
            word, help=command.help, description=command.help, allow_abbrev=False
        )
        _add_arguments(own, command)
        if any(other.name.startswith(f"{command.name} ") for other in commands):
            families[command.name] = own.add_subparsers(
                title=msg("commands"), metavar="COMMAND", required=not command.handler
            )
    # argparse has no public way to list subcommands under several titles.
    parser._positionals._group_actions.remove(top)
    sections = {group: parser.add_argument_group(title) for group, title in GROUPS.items()}
    for entry in top._choices_actions:
        sections[COMMANDS[entry.dest].group]._group_actions.append(entry)
    return parser


def _typed_family(argv: Sequence[str]) -> list[Command]:
    for before, word in pairwise(["", *argv]):
        if before != "-C" and not word.startswith("-"):
            return family_of(word)
    return []


def _add_common(parser: argparse.ArgumentParser, *, has_json: bool) -> None:
    where = msg("the workspace (default: the nearest folder upward with .oversight/, else here)")
    parser.add_argument("-C", dest="folder", metavar="DIR", default=argparse.SUPPRESS, help=where)
    if has_json:
        parser.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help=msg("print JSON")
        )


def _add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    parser.set_defaults(command_name=command.name)
    _add_common(parser, has_json=command.has_json)
    for each in command.arguments:
        if not isinstance(each, Section):
            parser.add_argument(*each.names, **_options(each))
            continue
        group = (
            parser.add_argument_group(each.title)
            if each.title
            else parser.add_mutually_exclusive_group(required=each.required)
        )
        for member in each.members:
            group.add_argument(*member.names, **_options(member))


def _options(argument: Argument) -> dict[str, Any]:
    options = dict(argument.options)
    if options.get("default") == []:
        options["default"] = []  # a handler must not get the table's own
    if argument.keyword in _LEADING:
        options["default"] = argparse.SUPPRESS
    if options.get("type", int) is not int:
        options["type"] = _converter(options["type"])
    return options


def _converter(parse: Callable[[str], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return parse(text)
        except OversightError as error:
            raise argparse.ArgumentTypeError(tr(str(error))) from None

    return convert
