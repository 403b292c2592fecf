"""Parses one command line, calls its command and prints the result."""

import codecs
import io
import os
import sys

from oversight.api.commands.parser import build_parser
from oversight.cli import console
from oversight.cli.parsing import parse
from oversight.i18n.lines import printable
from oversight.i18n.message import msg
from oversight.i18n.terminal import in_ascii, is_ascii_only

_ERROR, _INTERRUPTED = 1, 130


def run(argv: list[str]) -> int:
    _prepare_streams()
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except console.Unwritten as error:
        if not error.is_unwanted:  # as when `head` has had enough
            message = msg("Cannot write to standard output: {0}. What was done stays done.", error)
            console.write_error(printable(msg("oversight: {0}", message)) + "\n")
        return _ERROR


def _prepare_streams() -> None:
    # A closed one's number is taken, or a journal would be opened there and get what is printed.
    # Standard output stays unwritable, since output that is lost is an error.
    stand_ins = (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"))
    for name, flags, mode in (*stand_ins, ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode, closefd=False))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if is_ascii_only() and stream.isatty():
                codecs.register_error("stand-ins", in_ascii)
                stream.reconfigure(encoding="ascii", errors="stand-ins")


def _run(argv: list[str]) -> int:
    if "_ARGCOMPLETE" in os.environ:
        from oversight.cli.completion import complete

        complete(build_parser())
    values = vars(parse(argv))
    if "command" in values and "--" in argv:
        values["command"] = argv[argv.index("--") + 1 :]  # argparse drops a second "--" as well
    from oversight.api.commands.dispatch import call, context_for  # which the help does not need

    context = context_for(console, values, argv)
    context.show(result := call(values["command_name"], context, values))
    return result.status
