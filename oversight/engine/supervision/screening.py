"""Asks a run's rules whether a command may start, as a hook would before an agent's call."""

import os
import shlex

from oversight.core.errors import Refusal
from oversight.core.holds import require_not_halted
from oversight.engine.briefing import obstacle
from oversight.engine.hook.calls import call_effects, call_record, setting_for
from oversight.engine.run import Run
from oversight.guard.call import Call
from oversight.guard.judge import judge
from oversight.i18n.message import msg
from oversight.store.files import naming


def screen(run: Run, command: list[str]) -> None:
    """Raises the Refusal, once it is on record. A held run is the supervisor's to refuse."""
    state = run.read()
    require_not_halted(state)
    if not state["pipeline"]["mechanisms"] or obstacle(state) or run.distrust():
        return
    text = shlex.join(command)
    with naming(msg("the current folder"), "find"):
        call = Call("shell", "exec", {"command": text}, os.getcwd(), command=text)
    effects = call_effects(run.root, judge(call, setting_for(run.root)))
    about = {"actor": "exec", "id": "exec", "summary": text[:200], **call_record(call)}
    with run.changing():
        try:
            run.check(("call", about | effects | {"lone": False, "grant": None}))
        except Refusal as refusal:
            why = {"why": str(refusal)[:2000], "request": None, "rule": refusal.rule}
            run.record(("blocked", about | why))
            if refusal.rule == "too-early":
                raise Refusal(
                    refusal.rule, refusal.why, msg("To start the team itself, add --team.")
                ) from None
            raise
