"""Starts each role whose turn has come, until the run is done or the boss says stop."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from oversight.api.team.account import Account
from oversight.api.team.plan import Plan
from oversight.api.team.turn import Turn, recover, waits_for_an_answer
from oversight.core.actors import unheard_decisions
from oversight.core.commands import DONE, REFUSED, Result
from oversight.core.errors import OversightError, Refusal
from oversight.core.holds import shown_state
from oversight.core.state import State, role_term
from oversight.core.team import absence, at_work, question_about
from oversight.engine.briefing import due_tasks
from oversight.engine.budget import Budget
from oversight.engine.features import mechanisms_in
from oversight.engine.run import Run
from oversight.i18n.formats import show_amount
from oversight.i18n.message import join, msg, term
from oversight.store.processes import process_name

MOST_AT_ONCE = 4
MOST_IDLE = 2  # sessions in a row: the second has been reminded
MOST_ROUNDS = 20  # sessions of one role, with no new stage reached

_BUSY_SECONDS, _IDLE_SECONDS = 0.05, 0.25
_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def conclusion(state: State, status: int = REFUSED) -> Result:
    """`status` is for a run that has not completed."""
    spent = state["tokens_by_role"]
    as_json = {
        "run": state["id"],
        "state": shown_state(state),
        "outcome": state["outcome"],
        "tokens_by_role": spent,
    }
    if not state["outcome"]:
        return Result(as_json, warnings=[absence(state, lambda _: False) or ""], status=status)
    lines = [msg("{0} is done ({1}).", state["id"], term(state["outcome"]))]
    lines += (line for mechanism in mechanisms_in(state) for line in mechanism.warnings(None))
    if spent:
        each = (join(" ", (role_term(state, role), show_amount(n))) for role, n in spent.items())
        lines.append(msg("Tokens by role: {0}.", join(", ", each)))
    lines.append(msg("The whole record: oversight report {0}", state["id"]))
    return Result(as_json, lines, status=DONE if state["outcome"] == "completed" else status)


class Leader:
    """It keeps nothing that the journal lacks, but for the sessions at work."""

    def __init__(self, plan: Plan, run: Run, tell: Callable[..., None]) -> None:
        self._plan, self._run, self._tell = plan, run, tell
        self._budget, self._account = Budget(plan.workspace), Account(tell)
        self._turns: dict[str, Turn] = {}
        self._seen = run.ledger.cursor["seq"]
        self._signal = 0

    def lead(self) -> Result:
        why = msg("`oversight run` met an error, or lost its terminal.")
        with self._hearing_signals():
            try:
                self._take_over()
                why = self._loop()
            finally:
                self._wind_up(why)
        return conclusion(self._run.read(), 128 + self._signal if self._signal else REFUSED)

    @contextmanager
    def _hearing_signals(self) -> Iterator[None]:
        """Between two looks, so that no signal cuts a write short. `nohup` is respected."""

        def note(number: int, _: object) -> None:
            self._signal = number

        with ExitStack() as stack:
            for number in _ENDING:
                if signal.getsignal(number) != signal.SIG_IGN:
                    stack.callback(signal.signal, number, signal.signal(number, note))
            yield

    def _take_over(self) -> None:
        run, plan = self._run, self._plan
        for launch in at_work(run.read()):
            recover(run, launch, self._tell)
        roles = {role: client._asdict() for role, client in plan.cast.items()}
        with run.changing():
            process = process_name(os.getpid())
            run.record(("team", {"process": process, "words": plan.words, "roles": roles}))

    def _loop(self) -> str:
        """Gives why it is over."""
        while not self._signal:
            try:
                if why := self._look():
                    return why
            except Refusal as refusal:
                # The run has ended, or its lock is busy, between our look and our write.
                if refusal.rule not in ("done", "lock-timeout"):
                    raise
            time.sleep(_BUSY_SECONDS if self._turns else _IDLE_SECONDS)
        return msg("`oversight run` was interrupted, and has ended its sessions.")

    def _look(self) -> str | None:
        state = self._catch_up()
        due = {task.role for task in due_tasks(state)}
        for role, turn in [*self._turns.items()]:
            if not turn.poll(state, due, is_paused=bool(self._budget.pause)):
                self._catch_up()
                turn.conclude()
                del self._turns[role]
            else:
                turn.record_retries()
        state = self._catch_up()
        if state["outcome"]:
            return None if self._turns else msg("`oversight run` stopped when the run ended.")
        for role in state["team"]["asked"]:
            if (asked := question_about(state, role)) and asked["status"] == "denied":
                return msg("You denied {0} another try.", role_term(state, role))
        if distrust := self._run.ledger.doubted_key and self._run.distrust():
            raise distrust
        if not self._turns and shown_state(state) == "halted" and unheard_decisions(state):
            with self._run.changing():  # nobody else is there to obey it
                self._run.record(("heard", {"actor": "oversight"}))
        pause = self._budget.poll()
        if not pause:
            self._start_those_due(state)
        self._account.tell_what_waits(self._run.read(), pause, is_at_work=bool(self._turns))
        return None

    def _catch_up(self) -> State:
        """Tells the turns and the boss what has happened since the last look."""
        run = self._run
        state = run.poll()
        if state is not run.ledger.state and run.needs_settling(self._plan.workspace.environment()):
            with run.changing():  # so that a passed limit's request has its lasting id
                pass
            state = run.read()
        if not os.path.isdir(run.folder):
            raise OversightError(msg("{0} has been moved or deleted.", run.folder))
        news = []
        for event, counts in run.ledger.events_backward() if self._has_news() else ():
            if event["seq"] <= self._seen:
                break
            news += [event] if counts else []
        self._seen = run.ledger.cursor["seq"]
        for event in reversed(news):
            for turn in self._turns.values():
                turn.follow(event, state)
            self._account.tell_of(event, state)
        return state

    def _has_news(self) -> bool:
        return self._run.ledger.cursor["seq"] != self._seen

    def _start_those_due(self, state: State) -> None:
        due = dict.fromkeys(task.role for task in due_tasks(state))
        if state["lock"] is not None and self._turns.keys() - due.keys():
            return  # a rollback needs the files to lie still
        free = [r for r in due if r not in self._turns and not waits_for_an_answer(state, r)]
        stuck = {role: why for role in free if (why := _why_stuck(state, role))}
        for role in (role for role in free if role not in stuck):
            if len(self._turns) < MOST_AT_ONCE:
                self._turns[role] = Turn(self._plan, self._run, role, self._tell)
        # Where a request pauses everybody, those at work may finish first.
        if stuck and not (self._turns and state["pipeline"]["requests_pause"]):
            role, text = next(iter(stuck.items()))
            with self._run.changing():
                self._run.record(("stuck", {"role": role, "text": text}))

    def _wind_up(self, why: str) -> None:
        with ExitStack() as stack:  # whatever goes wrong with one, the others are ended
            for turn in self._turns.values():
                stack.callback(turn.stop)
        if not os.path.isdir(self._run.folder):
            return
        with suppress(OversightError):  # then it shows as a `run` that has died
            for turn in self._turns.values():
                turn.conclude(is_stopped=True)
            with self._run.changing():
                self._run.record(("team_stop", {"why": why}))


def _why_stuck(state: State, role: str) -> str | None:
    team, who = state["team"], role_term(state, role)
    if team["idle"].get(role, 0) >= MOST_IDLE:
        own = (launch for launch in reversed(team["launches"]) if launch["role"] == role)
        said = next(filter(None, (launch["said"] for launch in own)), "")
        return msg("{0} has ended twice without acting. {1} Start it again?", who, said)
    if (rounds := team["rounds"].get(role, 0)) >= MOST_ROUNDS:
        return msg("{0} has had {1} turns with no new stage reached. Start it again?", who, rounds)
    return None
