"""Runs one command, and turns how it ended into an exit status."""

import codecs
import io
import os
import sys
from importlib import import_module

from oversight.cli.arguments import build_parser
from oversight.cli.output import ERROR, REFUSED, Final, Unwritten, print_json, warn
from oversight.cli.parsing import parse
from oversight.core.errors import OversightError, Refusal
from oversight.i18n.language import tr
from oversight.i18n.terminal import in_ascii, is_ascii_only

_INTERRUPTED = 130


def run(argv: list[str]) -> int:
    _prepare_streams()
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Unwritten as error:
        if not error.is_unwanted:  # as when `head` has had enough
            _complain(f"Cannot write to standard output: {error}. What was done stays done.")
        return ERROR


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
        import_module("oversight.cli.completion").complete(build_parser())
    args = parse(argv)
    args.argv = argv
    if hasattr(args, "command") and "--" in argv:
        args.command = argv[argv.index("--") + 1 :]  # argparse drops a second "--" as well
    # Each command loads only its own module: an agent's command never pays for the dashboard.
    module, function = args.handler.split(":")
    try:
        status: int = getattr(import_module(f"oversight.cli.{module}"), function)(args)
    except Refusal as refusal:
        warn(Final(tr(f"Refused ({refusal.rule}): {refusal}", "complaint")))
        if args.json:
            print_json({"refused": refusal.rule, "why": refusal.why, "next": refusal.next_step})
        return REFUSED
    except (OversightError, OSError) as error:
        message = _explained(error) if isinstance(error, OSError) else str(error)
        _complain(message)
        if args.json:
            print_json({"error": message})
        return ERROR
    return status


def _explained(error: OSError) -> str:
    """An error of the system's that no command has put in its own words."""
    cause = error.strerror or error
    if error.filename is not None:
        return f"Cannot use {error.filename}: {cause}"
    try:
        os.getcwd()
    except OSError:
        return f"Cannot find the current folder: {cause}"
    return f"The system refused a step of this command: {cause}"


def _complain(message: str) -> None:
    warn(Final(tr(f"oversight: {message}", "complaint")))
