"""`oversight run`: takes a team of real clients through a pipeline, one session for each turn."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from oversight.api.team.arguments import wish_in, wish_of
from oversight.api.team.forecast import forecast, forecast_json, require_ready
from oversight.api.team.leader import Leader, conclusion
from oversight.api.team.plan import Plan, make_plan
from oversight.core.commands import Result
from oversight.core.errors import OversightError, Refusal
from oversight.engine.context import Context
from oversight.engine.effects import effects_of
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.files import locked
from oversight.store.processes import ancestry


class Preview(NamedTuple):
    run: str
    lines: list[str]
    warnings: list[str]


def preview(root: str, words: Sequence[str]) -> Preview:
    """What `oversight run WORDS --dry-run` says in that workspace. Raises where it would refuse."""
    plan = make_plan(Workspace(root), wish_in(words), root)
    if plan.run and plan.run.read()["outcome"]:
        return Preview(plan.id, [*conclusion(plan.run.read()).lines], [])
    _require_no_leader(plan.run)
    require_ready(plan)
    return Preview(plan.id, *forecast(plan))


def run(context: Context, *, dry_run: bool, **arguments: Any) -> Result:
    workspace = context.workspace
    plan = make_plan(workspace, wish_of(arguments), context.path(os.curdir))
    if plan.run and (state := plan.run.read())["outcome"]:
        return conclusion(state)
    _require_no_leader(plan.run)
    require_ready(plan)
    lines, warnings = forecast(plan)
    tell = context.warn if context.json else context.say
    if dry_run:
        context.say(*lines)
        return Result(forecast_json(plan, warnings), warnings=warnings)
    tell(*lines)
    context.warn(*warnings)
    with _leading(found := plan.run or _start(plan)):
        plan.opening.warnings.clear()
        for effects in effects_of(found.read()):
            effects.finish_opening(workspace, found, plan.opening)
        context.warn(*plan.opening.warnings)
        return Leader(plan, found, tell).lead()


def _start(plan: Plan) -> Run:
    opening, limits = plan.opening, dict(plan.opening.limits)
    stall = limits.pop("stall", 0)
    return plan.workspace.start(
        plan.id,
        opening.table,
        title=opening.title,
        limits=limits,
        stall=stall,
        order=opening.order,
        sentence=opening.sentence,
    )


def _require_no_leader(run: Run | None) -> None:
    """In a copied folder too, where the lock is free and the sessions are the original's."""
    team = run.read().get("team") if run else None
    if run and team and ancestry(team["process"] or ""):
        raise _taken(run)


@contextmanager
def _leading(run: Run) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(os.path.join(run.folder, "team", "lock"), 0))
        except OversightError as error:
            raise _taken(run) if isinstance(error, Refusal) else error from None
        yield


def _taken(run: Run) -> Refusal:
    why = msg("Another `oversight run` is at work on {0}.", run.id)
    return Refusal("already-running", why, msg("Follow it with: oversight status {0}", run.id))
