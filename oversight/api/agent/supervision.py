"""Runs a command under a run's limits, and says when it is paused."""

from oversight.core.state import Request
from oversight.engine.context import Context
from oversight.engine.supervision.screening import screen
from oversight.engine.supervision.supervisor import Supervisor
from oversight.i18n.message import join, msg


def supervise(context: Context, run_id: str, command: list[str], *, is_team: bool) -> int:
    class Announcing(Supervisor):
        def announce(self, stop: Request | None) -> None:
            news = msg("The command goes on.")
            if stop:
                until = msg("The command is paused until the boss answers {0}.", stop["id"])
                news = join(" ", (stop["text"], until))
            context.warn(msg("oversight: {0}", news))

    run = context.run(run_id)
    if not is_team:
        screen(run, command)
    return Announcing(run, command).supervise()
