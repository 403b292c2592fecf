"""The commands that take over the terminal."""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.cli.context import desk_at, desk_for
from oversight.cli.output import DONE, say
from oversight.core.errors import OversightError


def require_terminal(instead: str = "oversight status") -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise OversightError(f"The dashboard needs a terminal. For text, use: {instead}")


@contextmanager
def starting_up() -> Iterator[None]:
    """Pauses the collector until the first paint: nearly all that is made by then will stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@starting_up()
def open_dashboard(args: Namespace) -> int:
    desk = desk_for(args, read_only=args.read_only)
    require_terminal()
    from oversight.ui.app import run_dashboard

    run_dashboard(desk)
    return DONE


def demo(args: Namespace) -> int:
    from oversight.demo.coach import Coach
    from oversight.demo.stage import staged_team

    require_terminal()
    with staged_team(args.dir) as root, starting_up():
        from oversight.ui.app import run_dashboard

        run_dashboard(desk_at(root), coach=Coach())
    kept = f"Its files are in {args.dir}." if args.dir else "Its files and its key are gone."
    say(f"The demo has ended. {kept}", "For real work, run `oversight init` in your project.")
    return DONE
