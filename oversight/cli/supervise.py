"""`exec`: its exit status is the command's, so our own troubles use the shell's high numbers."""

from argparse import Namespace

from oversight.cli.context import our_run, root_of
from oversight.cli.output import Final, warn
from oversight.core.errors import OversightError
from oversight.core.state import Request
from oversight.engine.supervision.screening import screen
from oversight.engine.supervision.supervisor import Supervisor
from oversight.engine.workspace import Workspace
from oversight.i18n.language import tr

_REFUSED_OR_HALTED, _CANNOT_RUN, _NOT_FOUND = 125, 126, 127


class _Announcing(Supervisor):
    def announce(self, stop: Request | None) -> None:
        news = [tr("The command goes on.")]
        if stop:
            until = f"The command is paused until the boss answers {stop['id']}."
            news = [tr(stop["text"]), tr(until)]
        warn(Final(" ".join(["oversight:", *news])))


def supervise(args: Namespace) -> int:
    try:
        run = our_run(Workspace(root_of(args)), args.run)
        if not args.team:
            screen(run, args.command)
        return _Announcing(run, args.command).supervise()
    except OversightError as error:
        warn(f"oversight: {error}")
        return _REFUSED_OR_HALTED
    except OSError as error:
        warn(f"oversight: Cannot run {args.command[0]}: {error.strerror}")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
