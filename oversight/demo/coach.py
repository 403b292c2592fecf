"""Tells a newcomer the next thing to try, from what is really on the desk."""

from oversight.demo.team import BURNER, PILOT, SLEEPER
from oversight.workspace.views import DeskView, RunView


def _has(run: RunView | None, *verbs: str) -> bool:
    return run is not None and any(decision.verb in verbs for decision in run.decisions)


class Coach:
    def __init__(self) -> None:
        self._stall_is_met = False

    def __call__(self, view: DeskView) -> str:
        runs = {run.id: run for run in view.runs}
        pilot, sleeper = runs.get(PILOT), runs.get(SLEEPER)
        halted = next((run for run in view.runs if run.state == "halted"), None)
        is_stalled = sleeper is not None and sleeper.quiet_for is not None
        if sleeper and any(alarm.snoozed for alarm in sleeper.alarms):
            self._stall_is_met = True
        if view.all_halted:
            return "Every run is halted. Press O to reopen them all."
        if halted:
            return f"3/4  {halted.id} is halted, and its agent stops. Select it, then o to reopen."
        if not _has(pilot, "approve", "deny") and not (pilot and pilot.outcome):
            if pilot and pilot.requests:
                return f"1/4  An agent in {PILOT} is waiting for you. Press a to approve."
            return "A scripted team is starting work. One of them will need you in a moment."
        if not any(_has(run, "reopen") for run in view.runs):
            return f"2/4  {BURNER} is burning tokens. Select it with ↑ ↓, then press h to halt it."
        if not self._stall_is_met:
            if is_stalled:
                return f"4/4  {SLEEPER} talks but has stalled. Select it, then s to snooze."
            return f"4/4  Watch {SLEEPER}: comments are not progress, so it will soon stall."
        return "That is the desk. ? lists every key, and q quits and clears the demo away."
