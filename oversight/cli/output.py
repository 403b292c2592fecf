"""All printing goes through here, so that an agent's text never reaches a terminal raw."""

import json
import sys
from argparse import Namespace

from oversight.core.text import visible

DONE, ERROR, USAGE, REFUSED, STILL_WAITING = range(5)


def say(*lines: str) -> None:
    for line in lines:
        print(visible(line), flush=True)


def warn(*lines: str) -> None:
    for line in lines:
        print(visible(line), file=sys.stderr)


def quoted(text: str) -> list[str]:
    """Many lines of somebody's text, set off so that none can pass for one of ours."""
    return [f"  │ {line}" for line in visible(text, multiline=True).split("\n")]


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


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
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
