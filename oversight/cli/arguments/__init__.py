"""Every command and its arguments."""

import argparse
import os
from typing import Any, NoReturn

from oversight import __version__
from oversight.cli.arguments import (
    agents,
    contracts,
    deciding,
    hearing,
    keys,
    looking,
    ministries,
    probe,
    records,
    replay,
    runtimes,
)
from oversight.cli.arguments.kit import Commands, add_common
from oversight.core.tables import suggest
from oversight.i18n.text import visible

# In the order of the help.
_GROUPS = (
    looking.add_looking,
    deciding.add_deciding,
    deciding.add_grants,
    keys.add_keys,
    replay.add_replay,
    records.add_records,
    runtimes.add_runtimes,
    probe.add_probe,
    agents.add_agents,
    ministries.add_packets,
    ministries.add_recovery,
    contracts.add_contracts,
    hearing.add_hearing,
)

_EPILOG = """\
With no command, opens the dashboard. New here? Try: oversight demo

exit status: 0 done, 1 error or failed check, 2 usage, 3 refused or denied, 4 still waiting"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(visible(message))

    def format_help(self) -> str:
        from oversight.cli.arguments.examples import examples_for

        examples = examples_for(self.prog) if " " in self.prog else ""
        return super().format_help() + f"\n{examples}\n" * bool(examples)

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            hint = suggest(str(value), [*map(str, action.choices)])
            raise argparse.ArgumentError(action, f"there is no {value!r}. {hint}")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        """An unknown option is caught here, by the command that knows what it may have meant."""
        parsed, rest = super().parse_known_args(args, namespace)
        for word in rest:
            if word.startswith("--") and word != "--" and "_ARGCOMPLETE" not in os.environ:
                known = [option for option in self._option_string_actions if option[1] == "-"]
                self.error(f"there is no option {word}. {suggest(word.partition('=')[0], known)}")
        return parsed, rest


def build_parser(argv: list[str] | None = None) -> argparse.ArgumentParser:
    """Given a command line, enough of a parser for that one."""
    parser = _Parser(
        prog="oversight",
        description="The terminal desk of one person who answers for a team of AI agents.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"oversight {__version__}")
    add_common(parser)
    parser.add_argument("--read-only", action="store_true", help="open a desk that cannot decide")
    parser.add_argument("--everywhere", action="store_true", help="open every known workspace")
    parser.set_defaults(handler="dashboard:open_dashboard", folder=None, json=False, dirs=[])
    commands = Commands(parser, typed=argv)
    for add in _GROUPS:
        add(commands)
    return parser
