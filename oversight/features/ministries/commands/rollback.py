"""`rollback`: a preview, then with --yes the restoration, and with --undo its reversal."""

import os
from collections.abc import Iterator

from oversight.core.commands import Result
from oversight.engine.briefing import next_steps
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.features.ministries.rollback import Plan, Restorer, rules_of
from oversight.store.snapshots.trees import Change

_MOST_LISTED = 200


def rollback(context: Context, *, run: str, yes: bool, undo: bool, also: list[str]) -> Result:
    workspace, target = context.workspace, context.run(run)
    rules, caller = rules_of(target.ledger.state), Caller(context, target)
    context.role = context.role or (rules.terms["by"] if rules else None)
    acting = caller.acting()
    also = [os.path.relpath(context.path(p), workspace.root) for p in also]
    restorer = Restorer(workspace, target, also)
    if is_real := yes or undo:
        plan = restorer.carry_out(acting, undo=undo)
        way_back = f"What it replaced is kept: oversight rollback {target.id} --undo"
        closing = ["Undone."] if undo else [f"Rolled back. {way_back}"]
        closing += [f"Next: {command}" for command in next_steps(target.read(), None)]
    else:
        plan = restorer.preview(acting)
        closing = ["Nothing has been changed. To do this, repeat the command with --yes."]
    caller.join()
    as_json = {
        "run": target.id,
        "done": is_real,
        "changes": [{"path": c.path, "action": _action(c)} for c in plan.changes],
        "left": sorted({*plan.left, *plan.newer, *plan.unsaved}),
        "shared_with": plan.others,
    }
    return Result(as_json, [*_listing(plan), *closing])


def _action(change: Change) -> str:
    return "remove" if change.after is None else "revert" if change.before else "bring back"


def _listing(plan: Plan) -> Iterator[str]:
    yield from _capped([f"{_action(change):10}  {change.path}" for change in plan.changes])
    if not plan.changes:
        yield "No file of this run differs."
    for paths, why in (
        (plan.newer, "they have changed since the rollback"),
        (plan.unsaved, "they hold a .git or a special file, which no snapshot saves"),
        (plan.left, f"they may be the work of {', '.join(plan.others)}"),
    ):
        if paths:
            yield f"Left alone, as {why}:"
            yield from _capped([f"{'keep':10}  {path}" for path in paths])
    if plan.left:
        yield "--also PATH adds one of them, unless another run is known to have written it."


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + [f"…and {more:,} more, which --json lists."] * (more > 0)
