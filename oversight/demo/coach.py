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
        session = next((run for run in view.runs if run.reach == "enforced"), None)
        is_halted = any(run.state == "halted" for run in view.runs)
        is_stalled = sleeper is not None and sleeper.quiet_for is not None
        if sleeper and any(alarm.snoozed for alarm in sleeper.alarms):
            self._stall_is_met = True
        if view.all_halted:
            return "Every run is halted. Press O to reopen them all."
        if is_halted:
            return "4/5  A halt stops the agents. With the halted run selected, press o to reopen."
        if view.requests and view.requests[0].reason == "budget":
            return f"{view.requests[0].run} has passed a limit. a raises it, and d halts the run."
        if not _has(pilot, "approve", "deny") and not (pilot and pilot.outcome):
            if pilot and pilot.requests:
                return f"1/5  An agent in {PILOT} is waiting for you. Press a to approve."
            return "A scripted team is starting work. One of them will need you in a moment."
        if session and not session.outcome and not _has(session, "grant", "approve", "deny"):
            if session.requests:
                return "2/5  The guard holds a git push. Press g, then Enter, to grant such pushes."
            return "2/5  A Claude Code session is about to push. Its hooks ask the guard first."
        if not any(_has(run, "reopen") for run in view.runs):
            return f"3/5  {BURNER} is burning tokens. Select it with ↑ ↓, then press h to halt it."
        if not self._stall_is_met:
            if is_stalled:
                return f"5/5  {SLEEPER} talks but has stalled. Select it, then s to snooze."
            return f"5/5  Watch {SLEEPER}: comments are not progress, so it will soon stall."
        return "That is the desk. 2 shows a run's agents, G your grants, ? every key; q quits."
