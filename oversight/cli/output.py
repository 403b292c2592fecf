"""LEGACY: for handlers that still take a Namespace."""

import json
from argparse import Namespace

from oversight.cli.console import Unwritten as Unwritten
from oversight.cli.console import write as write
from oversight.cli.console import write_error as write_error
from oversight.core.commands import DONE as DONE
from oversight.core.commands import ERROR as ERROR
from oversight.core.commands import REFUSED as REFUSED
from oversight.core.commands import STILL_WAITING as STILL_WAITING
from oversight.core.commands import USAGE as USAGE
from oversight.i18n.lines import Final as Final
from oversight.i18n.lines import columns as columns
from oversight.i18n.lines import printable
from oversight.i18n.lines import quoted as quoted
from oversight.i18n.lines import table as table


def say(*lines: str) -> None:
    for line in lines:
        write(f"{printable(line)}\n")


def warn(*lines: str) -> None:
    for line in lines:
        write_error(f"{printable(line)}\n")


def print_json(value: object) -> None:
    write(f"{json.dumps(value)}\n")


def report(args: Namespace, as_json: object, *lines: str) -> int:
    if args.json:
        print_json(as_json)
    else:
        say(*lines)
    return DONE
