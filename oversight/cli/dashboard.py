"""The commands that start the dashboard, or ask it about its settings."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from oversight.api.commands.dispatch import Context, Result
from oversight.api.model import OversightError, Settings
from oversight.api.workspaces import desk_at, desk_for
from oversight.cli import console
from oversight.i18n.message import msg

_SERVES_AFTER = 2.0  # seconds, in which the first paint has the machine to itself


def require_terminal(instead: str = "oversight status") -> None:
    if not (console.is_interactive() and sys.stdout.isatty()):
        raise OversightError(msg("The dashboard needs a terminal. For text, use: {0}", instead))


@contextmanager
def starting_up() -> Iterator[None]:
    """Pauses the collector until the first paint: nearly all that is made by then will stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@starting_up()
def open_dashboard(context: Context, dirs: list[str], everywhere: bool) -> Result:
    desk = desk_for(context.folder, dirs, everywhere=everywhere, read_only=context.read_only)
    require_terminal()
    from oversight.api.warm.keeper import serving_hooks
    from oversight.ui.app import run_dashboard

    with nullcontext() if context.read_only else serving_hooks(after=_SERVES_AFTER):
        run_dashboard(desk)
    return Result()


def demo(context: Context, dir: str | None) -> Result:
    from oversight.demo.coach import Coach
    from oversight.demo.stage import staged_team

    require_terminal()
    with staged_team(dir) as root, starting_up():
        from oversight.ui.app import run_dashboard

        run_dashboard(desk_at(root), coach=Coach())
    kept = msg("Its files are in {0}.", dir) if dir else msg("Its files and its key are gone.")
    next_step = msg("For real work, run `oversight init` in your project.")
    return Result(lines=[msg("The demo has ended. {0}", kept), next_step])


def replay(context: Context, run: str, policy: str | None) -> Result:
    if policy:
        from oversight.api.boss_commands.records.what_if import what_if

        return what_if(context, run, policy)
    if context.json:
        raise OversightError(
            msg("--json goes with --policy. For a run's events, use: oversight log")
        )
    from oversight.api.boss_commands.records.replay import to_replay

    with to_replay(context, run) as (desk, seeker), starting_up():
        require_terminal(msg("oversight report, or oversight log"))
        from oversight.ui.app import run_dashboard

        run_dashboard(desk, seeker=seeker)
    return Result()


def doctor(context: Context, notify: bool) -> Result:
    from oversight.api.boss_commands.setup import doctor

    return doctor.doctor(context, notify, _check_keys_and_theme)


def _check_keys_and_theme(settings: Settings) -> None:
    from oversight.ui.keymap import remap
    from oversight.ui.theme.appearance import Appearance

    remap(settings.keys)
    if problems := Appearance(settings).problems:
        raise OversightError(problems[0])
