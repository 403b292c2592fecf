"""Runs one command, and turns how it ended into an exit status."""

import codecs
import io
import os
import sys
from importlib import import_module

from oversight.cli.arguments import build_parser
from oversight.cli.output import ERROR, REFUSED, Final, print_json, warn
from oversight.cli.parsing import parse
from oversight.core.errors import OversightError, Refusal
from oversight.store.language import tr
from oversight.store.terminal import in_ascii, is_ascii_only

_INTERRUPTED = 130


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if is_ascii_only() and stream.isatty():
                codecs.register_error("stand-ins", in_ascii)
                stream.reconfigure(encoding="ascii", errors="stand-ins")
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
        sys.stdout.flush()
    except Refusal as refusal:
        warn(Final(tr(f"Refused ({refusal.rule}): {refusal}", "complaint")))
        if args.json:
            print_json({"refused": refusal.rule, "why": refusal.why, "next": refusal.next_step})
        return REFUSED
    except OversightError as error:
        warn(Final(tr(f"oversight: {error}", "complaint")))
        if args.json:
            print_json({"error": str(error)})
        return ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ERROR
    return status
