"""What the declarations of commands are made of."""

import argparse
from collections.abc import Callable, Collection
from typing import TypeVar, cast

from oversight.core.errors import OversightError

T = TypeVar("T")


def typed(parse: Callable[[str], T]) -> Callable[[str], T]:
    def convert(text: str) -> T:
        try:
            return parse(text)
        except OversightError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


class _Unused:
    """Stands in for the parser of a command that was not typed, and ignores what it is told."""

    def __getattr__(self, _: str) -> Callable[..., "_Unused"]:
        return lambda *_, **__: self


class Commands:
    """With `typed`, only the commands named among those words are built: all take 30 ms."""

    def __init__(
        self,
        parser: argparse.ArgumentParser,
        *,
        required: bool = False,
        typed: Collection[str] | None = None,
    ) -> None:
        self._typed = typed
        self._commands = parser.add_subparsers(
            title="commands", metavar="COMMAND", required=required
        )

    def group(self, name: str, summary: str) -> "Commands":
        return Commands(self.add(name, "", summary), required=True)

    def add(
        self, name: str, handler: str, summary: str, *positionals: str, prints: bool = True
    ) -> argparse.ArgumentParser:
        if self._typed is not None and name not in self._typed:
            unused = self._commands.choices[name] = cast(argparse.ArgumentParser, _Unused())
            return unused
        parser = self._commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        parser.set_defaults(handler=handler)
        for positional in positionals:
            parser.add_argument(positional, metavar=positional.upper())
        add_common(parser, prints=prints)
        return parser


def add_common(parser: argparse.ArgumentParser, *, prints: bool = True) -> None:
    # Suppressed defaults let these stand before or after the command.
    parser.add_argument(
        "-C",
        dest="folder",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the workspace (default: the nearest folder upward with .oversight/, else here)",
    )
    if prints:
        parser.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON"
        )


def add_workspaces(command: argparse.ArgumentParser) -> None:
    command.add_argument("dirs", nargs="*", metavar="DIR", help="workspaces, for one inbox")
    command.add_argument(
        "--everywhere",
        action="store_true",
        default=argparse.SUPPRESS,
        help="also each one that you have set up or opened",
    )


def add_actor(command: argparse.ArgumentParser, *, needs_role: bool = True) -> None:
    command.add_argument("--as", dest="role", required=needs_role, metavar="ROLE")
    command.add_argument(
        "--actor", metavar="NAME", help="who acts (default: $OVERSIGHT_ACTOR, else the role)"
    )


def add_evidence(command: argparse.ArgumentParser) -> None:
    command.add_argument("--evidence", action="append", default=[], metavar="FILE")
    command.add_argument("--note", default="", metavar="TEXT")
