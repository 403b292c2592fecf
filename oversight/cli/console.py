"""The terminal's streams. This module is the `Console` that commands are given."""

import errno
import os
import sys
from contextlib import suppress
from typing import TextIO

from oversight.i18n.message import msg, term


class Unwritten(Exception):
    """Standard output did not take what was printed. No OSError, or it would pass for a file's."""

    def __init__(self, error: OSError) -> None:
        cause = msg("it is closed") if error.errno == errno.EBADF else error.strerror
        super().__init__(term(cause, "system"))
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


def read_input(most: int) -> bytes:
    return sys.stdin.buffer.read(most)


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def shows_progress() -> bool:
    return sys.stderr.isatty()


def ask(prompt: str) -> str:
    write_error(prompt)
    return sys.stdin.readline()


def passphrase_of(file: str | None) -> str:
    from oversight.cli import passphrase

    return passphrase.passphrase_of(file)


def new_passphrase() -> str:
    from oversight.cli import passphrase

    return passphrase.new_passphrase()
