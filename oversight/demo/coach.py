"""Tells a newcomer the next thing to try, from what is really on the desk."""

from oversight.api.model import DeskView, RunView
from oversight.demo.cheat import CHEAT
from oversight.demo.coders import PRICES, RELEASE
from oversight.demo.pilot import PILOT
from oversight.demo.team import BURNER, SLEEPER
from oversight.i18n.message import msg

Runs = dict[str, RunView]
_CLOSING = msg(
    "That is the desk. Select {0} and press 5 for a cheat that was caught; q quits.", CHEAT
)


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
            return msg("Every run is halted. Press O to reopen them all.")
        of_sessions = (_judge, _grant, _undo, _say)
        lessons = (_approve, *of_sessions, _halt, self._snooze, _reopen_after_failure, _pick)
        due = ((n, advice) for n, lesson in enumerate(lessons, 1) if (advice := lesson(runs)))
        number, advice = next(due, (0, ""))
        if not advice:
            return _CLOSING
        if any(run.state == "halted" for run in view.runs):
            return msg("A halt stops the agents. With the halted run selected, press o to reopen.")
        if view.requests and view.requests[0].reason == "budget":
            return msg("{0} has passed a limit. Press a to raise it.", view.requests[0].run)
        return f"{number}/{len(lessons)}  " + advice

    def _snooze(self, runs: Runs) -> str | None:
        if self._stall_is_met or SLEEPER not in runs or runs[SLEEPER].outcome:
            return None
        if runs[SLEEPER].quiet_for is not None:
            return msg("{0} talks but has stalled. Select it, then s to snooze.", SLEEPER)
        return msg("Watch {0}: comments are not progress, so it will soon stall.", SLEEPER)


def _approve(runs: Runs) -> str | None:
    pilot = runs.get(PILOT)
    if _has(pilot, "approve", "deny", "close"):
        return None
    if pilot and pilot.requests:
        return msg("An agent in {0} is waiting for you. Press a to approve.", PILOT)
    return msg("A scripted team is starting work. One of them will need you in a moment.")


def _on(branch: str, runs: Runs) -> RunView | None:
    return next((r for r in runs.values() if r.branch == branch and not r.outcome), None)


def _judge(runs: Runs) -> str | None:
    session = _on(RELEASE, runs)
    if not session or _has(session, "grant", "approve", "deny"):
        return None
    if session.requests:
        return msg("Why does this push touch auth.py? Press f for its diff, then d to deny it.")
    return msg("A Claude Code session is about to push. Its hooks ask the guard first.")


def _grant(runs: Runs) -> str | None:
    session = _on(RELEASE, runs)
    if not session or session.turns or _has(session, "grant", "approve"):
        return None
    if session.requests:
        return msg("The guard holds a git push. Press g, then Enter, to grant such pushes.")
    return msg("The agent is mending its work. Select it, and 6 shows the conversation.")


def _undo(runs: Runs) -> str | None:
    session = _on(PRICES, runs)
    if not session or _has(session, "undo", "say"):
        return None
    if session.unread:
        return msg("An agent has ended its turn with a question. Press y to read it.")
    return msg("On {0}, a script overwrote your edit: 7 shows it, U undoes the turn.", PRICES)


def _say(runs: Runs) -> str | None:
    session = _on(PRICES, runs)
    if not session or _has(session, "say"):
        return None
    return msg("Your edit is back. Press m to answer the agent, which wakes and hears it.")


def _halt(runs: Runs) -> str | None:
    if any(_has(run, "halt") for run in runs.values()):
        return None
    return msg("{0} is burning tokens. Select it with ↑ ↓, then press h to halt it.", BURNER)


def _reopen_after_failure(runs: Runs) -> str | None:
    pilot = runs[PILOT]
    if pilot.state != "failed_locked":
        return None
    if pilot.before_reopening:
        return msg("{0} has failed its drill. Justice rolls it back, and files a case.", PILOT)
    return msg("The case of {0} is complete. Select it: 5 shows the case, o reopens.", PILOT)


def _pick(runs: Runs) -> str | None:
    pilot = runs[PILOT]
    if pilot.outcome:
        return None
    if pilot.requests:
        return msg("{0} has reported. Press a, then 1 or 2, to pick the next step.", PILOT)
    return msg("{0} is at work. Select it, and 5 shows its acceptance criteria.", PILOT)
