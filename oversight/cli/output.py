"""All printing goes through here: ours is translated, and no agent's reaches a terminal raw."""

import errno
import json
import os
import sys
from argparse import Namespace
from contextlib import suppress
from typing import TextIO

from oversight.i18n.language import tr, tr_field
from oversight.i18n.text import visible

DONE, ERROR, USAGE, REFUSED, STILL_WAITING = range(5)


class Final(str):
    """A line that is printed as it is: it is translated already, or holds somebody's own words."""


class Unwritten(Exception):
    """Standard output did not take what was printed. No OSError, or it would pass for a file's."""

    def __init__(self, error: OSError) -> None:
        super().__init__("it is closed" if error.errno == errno.EBADF else error.strerror)
        self.is_unwanted = isinstance(error, BrokenPipeError)


def write(text: str, *, flush: bool = True) -> None:
    try:
        print(text, end="", flush=flush)
    except OSError as error:
        _give_up(sys.stdout)
        raise Unwritten(error) from error


def write_error(text: str) -> None:
    """Where nothing can be said, the exit status must still tell what happened."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        _give_up(sys.stderr)


def _give_up(stream: TextIO) -> None:
    """Or Python would try again as it exits, and change the exit status."""
    with suppress(OSError), open(os.devnull, "w") as nothing:
        os.dup2(nothing.fileno(), stream.fileno())


def _shown(line: str) -> str:
    return visible(line if isinstance(line, Final) else tr(line))


def say(*lines: str) -> None:
    for line in lines:
        write(f"{_shown(line)}\n")


def warn(*lines: str) -> None:
    for line in lines:
        write_error(f"{_shown(line)}\n")


def quoted(text: str) -> list[str]:
    """Many lines of somebody's text, set off so that none can pass for one of ours."""
    return [Final(f"  │ {line}") for line in visible(text, multiline=True).split("\n")]


def print_json(value: object) -> None:
    write(f"{json.dumps(value)}\n")


def report(args: Namespace, as_json: object, *lines: str) -> int:
    if args.json:
        print_json(as_json)
    else:
        say(*lines)
    return DONE


def columns(rows: list[list[str]]) -> list[str]:
    """Rows aligned by the cells that their text takes on screen."""
    from rich.cells import cell_len

    rows = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        Final("  ".join(c + " " * (w - cell_len(c)) for c, w in pairs).rstrip())
        for pairs in (zip(row, widths, strict=True) for row in rows)
    ]


def table(headings: list[str], rows: list[list[str]], *, is_headed: bool = True) -> list[str]:
    """Columns in the user's language. The catalogue knows by its heading whether one is ours."""
    rows = [[tr_field(c, f"|{h}") for c, h in zip(row, headings, strict=True)] for row in rows]
    return columns([[tr(heading, "label") for heading in headings]] * is_headed + rows)
