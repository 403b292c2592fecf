"""The agent that runs a command, and what it is told afterwards."""

import os
from collections.abc import Iterable
from contextlib import suppress

from oversight.core.budgets import BUDGET_RUNS
from oversight.core.commands import DONE, Result
from oversight.core.due import advised, next_lines
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.holds import shown_state
from oversight.core.pipeline import find_role
from oversight.core.stages import current_stage
from oversight.engine.briefing import due_tasks, next_steps, obstacle
from oversight.engine.budget import Budget, Pause
from oversight.engine.context import Context
from oversight.engine.effects import effects_of
from oversight.engine.evidence import pin
from oversight.engine.features import mechanisms_in
from oversight.engine.run import Run
from oversight.engine.sessions.membership import join
from oversight.i18n.message import msg


class Caller:
    """Who acts in a run: attested if a hook saw the call, else as declared."""

    def __init__(self, context: Context, run: Run | str) -> None:
        self.context, self.workspace = context, context.workspace
        self.run = context.run(run) if isinstance(run, str) else run
        self._attestation = context.claim()
        self._budget, self.run.veto = Budget(self.workspace), self._veto
        self._role = self.acting()["role"]  # the latest that it has acted in
        context.acted = self.run, self.acting()["actor"]

    def role_id(self, typed: str) -> str:
        """An unknown role is left for the rules to refuse."""
        with suppress(Refusal):
            return find_role(self.run.ledger.state["pipeline"], typed)
        return typed

    def acting(self, default: str = "agent") -> Data:
        """The actor and the role, as an event has them."""
        role = self.context.role and self.role_id(self.context.role)
        if self._attestation and self._attestation["actor"]:
            return {"actor": self._attestation["actor"], "role": role, "attested": True}
        declared = self.context.actor or os.environ.get("OVERSIGHT_ACTOR")
        return {"actor": declared or role or default, "role": role}

    def pinned(self, paths: Iterable[str]) -> list[Data]:
        return [pin(self.workspace.root, self.context.path(path)) for path in paths]

    def join(self) -> None:
        """Having acted in the run, the caller's session belongs to it."""
        attestation = self._attestation
        if attestation and attestation["may_join"] and not self.run.ledger.state["outcome"]:
            join(self.workspace, attestation["session"], self.run.id)

    def pause(self) -> Pause | None:
        state = self.run.ledger.state
        is_exempt = state["outcome"] or self.run.id in BUDGET_RUNS.values()
        return None if is_exempt else self._budget.check(self.run)

    def _veto(self, event: Event) -> None:
        """A budget's pause refuses just what a passed limit of the run's own would."""
        if pause := self.pause():
            try:
                self.run.ledger.fold.admit(pause.over(self.run.ledger.state), event)
            except Refusal:
                raise pause.refusal from None

    def submit(self, kind: str, data: Data) -> Event:
        event = self.run.submit((kind, {**self.acting(), **data}))
        self._role = event["data"].get("role") or self._role
        self.join()
        if actor := self._attestation and self._attestation["actor"]:
            for effects in effects_of(self.run.ledger.state):
                effects.after_attested(self.workspace, self.run, actor, event["data"].get("role"))
        return event

    def act(self, kind: str, data: Data, done: str) -> Result:
        """Submit, and say so."""
        self.submit(kind, data)
        return self.told(done)

    def told(self, done: str, *, with_next: bool = True) -> Result:
        trouble = self.run.unrendered
        warning = msg("The journal has it, but a record could not be written. {0}", trouble)
        cautions = [w for m in mechanisms_in(self.run.ledger.state) for w in m.warnings(self._role)]
        result = self.result(done, *cautions, *self.advice(with_next=with_next))
        if cautions:
            result.json["warnings"] = cautions
        return result._replace(warnings=[warning]) if trouble else result

    def result(self, *lines: str, status: int = DONE, **extra: object) -> Result:
        """Its JSON says where the run stands, and has the `extra` keys."""
        state = self.run.ledger.state
        stage, shown = current_stage(state), shown_state(state)
        as_json = {
            "run": self.run.id,
            "seq": self.run.ledger.cursor["seq"],
            "state": "waiting" if shown == "running" and self.pause() else shown,
            "stage": stage["id"] if stage else None,
            "next": next_steps(state, None),
        }
        return Result(as_json | extra, lines, status=status)

    def advice(self, *, with_next: bool = True) -> list[str]:
        state = self.run.ledger.state
        held, tasks = obstacle(state), due_tasks(state)
        if held and held.rule == "done" and state["outcome"] == "completed":
            return [msg("{0} is complete.", self.run.id)]
        if held and held.rule == "done" and state["outcome"] == "partial":
            return [msg("{0} has ended, without meeting all its criteria.", self.run.id)]
        if not held and (pause := self.pause()):
            return [str(pause.refusal)]
        if held and not tasks:
            return [str(advised(held, state, mechanisms_in(state), self._role))]
        steps = next_lines(state, tasks, self._role) if with_next else []
        return [held.why, *steps] if held else steps
