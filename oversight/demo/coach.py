"""Tells a newcomer the next thing to try, from what is really on the desk."""

from oversight.api.model import DeskView, RunView
from oversight.demo.cheat import CHEAT
from oversight.demo.pilot import PILOT
from oversight.demo.team import BURNER, SLEEPER

Runs = dict[str, RunView]
_CLOSING = f"That is the desk. Select {CHEAT} and press 5 for a cheat that was caught; q quits."


def _has(run: RunView | None, *verbs: str) -> bool:
    return run is not None and any(decision.verb in verbs for decision in run.decisions)


class Coach:
    """Each lesson gives its advice, or None once it has been learnt."""

    def __init__(self) -> None:
        self._stall_is_met = False

    def __call__(self, view: DeskView) -> str:
        runs = {run.id: run for run in view.runs}
        self._stall_is_met |= SLEEPER in runs and any(a.snoozed for a in runs[SLEEPER].alarms)
        if view.all_halted:
            return "Every run is halted. Press O to reopen them all."
        lessons = (_approve, _grant, _halt, self._snooze, _reopen_after_failure, _pick)
        due = ((n, advice) for n, lesson in enumerate(lessons, 1) if (advice := lesson(runs)))
        number, advice = next(due, (0, ""))
        if not advice:
            return _CLOSING
        if any(run.state == "halted" for run in view.runs):
            return "A halt stops the agents. With the halted run selected, press o to reopen."
        if view.requests and view.requests[0].reason == "budget":
            return f"{view.requests[0].run} has passed a limit. Press a to raise it."
        return f"{number}/{len(lessons)}  {advice}"

    def _snooze(self, runs: Runs) -> str | None:
        if self._stall_is_met or SLEEPER not in runs or runs[SLEEPER].outcome:
            return None
        if runs[SLEEPER].quiet_for is not None:
            return f"{SLEEPER} talks but has stalled. Select it, then s to snooze."
        return f"Watch {SLEEPER}: comments are not progress, so it will soon stall."


def _approve(runs: Runs) -> str | None:
    pilot = runs.get(PILOT)
    if _has(pilot, "approve", "deny", "close"):
        return None
    if pilot and pilot.requests:
        return f"An agent in {PILOT} is waiting for you. Press a to approve."
    return "A scripted team is starting work. One of them will need you in a moment."


def _grant(runs: Runs) -> str | None:
    session = next((r for r in runs.values() if r.reach == "enforced" and not r.stages), None)
    if not session or session.outcome or _has(session, "grant", "approve", "deny"):
        return None
    if session.requests:
        return "The guard holds a git push. Press g, then Enter, to grant such pushes."
    return "A Claude Code session is about to push. Its hooks ask the guard first."


def _halt(runs: Runs) -> str | None:
    if any(_has(run, "halt") for run in runs.values()):
        return None
    return f"{BURNER} is burning tokens. Select it with ↑ ↓, then press h to halt it."


def _reopen_after_failure(runs: Runs) -> str | None:
    pilot = runs[PILOT]
    if pilot.state != "failed_locked":
        return None
    if pilot.before_reopening:
        return f"{PILOT} has failed its drill. Justice rolls it back, and files a case."
    return f"The case of {PILOT} is complete. Select it: 5 shows the case, o reopens."


def _pick(runs: Runs) -> str | None:
    pilot = runs[PILOT]
    if pilot.outcome:
        return None
    if pilot.requests:
        return f"{PILOT} has reported. Press a, then 1 or 2, to pick the next step."
    return f"{PILOT} is at work. Select it, and 5 shows its acceptance criteria."
