"""`halt --all --everywhere` and `reopen --all --everywhere`."""

from contextlib import closing

from oversight.api.boss import Intent
from oversight.api.desks.everywhere import Outcomes
from oversight.api.workspaces import merged_desk
from oversight.core.commands import DONE, ERROR, Result
from oversight.core.errors import OversightError
from oversight.core.state import ALL
from oversight.engine.context import Context
from oversight.i18n.message import msg


def halt_everywhere(context: Context, note: str) -> Result:
    with closing(merged_desk([], everywhere=True, read_only=context.read_only)) as desk:
        outcomes = desk.halt_all(Intent.halt_all(note))
        desk.view()
        outcomes.warnings += desk.beyond_reach()
        return _result("halt", outcomes)


def reopen_everywhere(context: Context, note: str) -> Result:
    with closing(merged_desk([], everywhere=True, read_only=context.read_only)) as desk:
        desk.machines.connect()
        view = desk.view()  # before the wait for a passphrase
        if view.any_halted:
            desk.use_key(context.unlocked_key())
        elif not view.stale_machines:
            raise OversightError(msg("No halt of all runs is in force."))
        return _result("reopen", desk.reopen_all(Intent.reopen_all(view, note)))


def _result(verb: str, outcomes: Outcomes) -> Result:
    failed, unreached = outcomes.failed, outcomes.unreached
    as_json = {
        "run": ALL,
        "verb": verb,
        "signed": bool(outcomes.done) and all(receipt.signed for receipt in outcomes.done),
        "failed": failed,
        "unreached": unreached,
        "warnings": outcomes.warnings,
    }
    status = ERROR if failed or unreached else DONE
    return Result(as_json, [msg("{0}.", outcomes.message)], outcomes.warnings, status)
