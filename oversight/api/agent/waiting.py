"""Waits until a run is free to work again."""

import time

from oversight.api.agent.brief import brief_lines, mark_as_told
from oversight.core.briefing import Quotation
from oversight.core.commands import STILL_WAITING, Result
from oversight.core.errors import Refusal
from oversight.core.holds import require_not_done
from oversight.core.pipeline import find_role
from oversight.engine.briefing import next_steps, obstacle
from oversight.engine.budget import Budget
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.i18n.message import msg

_POLL_SECONDS = 0.1


def wait_until_free(context: Context, run_id: str, patience: float) -> Result:
    """Raises a Refusal if waiting cannot help: the run is done, or it waits for this very role."""
    caller, deadline = Caller(context, run_id), time.monotonic() + patience
    workspace, run, actor = caller.workspace, caller.run, caller.acting()["actor"]
    state, budget = mark_as_told(workspace, run, actor), Budget(workspace)
    role = find_role(state["pipeline"], context.role) if context.role else None
    while True:
        state = run.poll()
        require_not_done(state)
        held = (run.distrust() if run.ledger.doubted_key else None) or obstacle(state)
        if held and role and (due := next_steps(state, role)):
            why = msg("{0} cannot be reopened before you have done your part.", run.id)
            raise Refusal(held.rule, why, msg("Next: {0}", due[0]))
        if not held and (pause := budget.poll()):
            held = pause.refusal
        if not held:
            state = mark_as_told(workspace, run, actor)
            if not (held := run.distrust() or obstacle(state)):
                break
        if time.monotonic() >= deadline:
            again = msg("Still waiting. Do no work, and run this command again.")
            return _answer(caller.result(held.why, again, status=STILL_WAITING), "waiting")
        time.sleep(_POLL_SECONDS)
    last = [d for d in state["decisions"] if d["verb"] == "reopen"][-1:]
    note = last[0]["note"] if last else ""
    said = brief_lines([Quotation(msg("The boss's note:"), note)]) if note else []
    result = caller.result(msg("{0} is running.", run.id), *said, *caller.advice())
    return _answer(result, "running", note)


def _answer(result: Result, status: str, note: str = "") -> Result:
    """With the keys that the answer to a request has."""
    about = {"id": result.json["run"], "status": status, "note": note or None}
    return result._replace(json=result.json | about)
