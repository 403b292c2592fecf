"""`rollback`: a preview, then with --yes the restoration, and with --undo its reversal."""

import os
from collections.abc import Iterator

from oversight.core.commands import Result
from oversight.engine.briefing import next_steps
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.features.ministries.rollback import Plan, Restorer, rules_of
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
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
        way_back = msg("What it replaced is kept: oversight rollback {0} --undo", target.id)
        closing = [msg("Undone.")] if undo else [msg("Rolled back. {0}", way_back)]
        closing += [msg("Kept as evidence for the case: {0}", path) for path in plan.copies]
        closing += [msg("Next: {0}", command) for command in next_steps(target.read(), None)]
    else:
        plan = restorer.preview(acting)
        closing = [msg("Nothing has been changed. To do this, repeat the command with --yes.")]
    caller.join()
    as_json = {
        "run": target.id,
        "done": is_real,
        "changes": [{"path": c.path, "action": _action(c)} for c in plan.changes],
        "left": sorted({*plan.left, *plan.newer, *plan.unsaved}),
        "shared_with": plan.others,
        "kept": plan.copies,
    }
    return Result(as_json, [*_listing(plan), *closing])


def _action(change: Change) -> str:
    if change.after is None:
        return msg("remove")
    return msg("revert") if change.before else msg("bring back")


def _listing(plan: Plan) -> Iterator[str]:
    yield from _capped([_line(_action(change), change.path) for change in plan.changes])
    if not plan.changes:
        yield msg("No file of this run differs.")
    for paths, why in (
        (plan.newer, msg("they have changed since the rollback")),
        (plan.unsaved, msg("they hold a .git or a special file, which no snapshot saves")),
        (plan.left, msg("they may be the work of {0}", ", ".join(plan.others))),
    ):
        if paths:
            yield msg("Left alone, as {0}:", why)
            yield from _capped([_line(term("keep"), path) for path in paths])
    if plan.left:
        yield msg("--also PATH adds one of them, unless another run is known to have written it.")


def _line(action: str, path: str) -> str:
    from rich.cells import set_cell_size

    return f"{set_cell_size(tr(action), 10)}  {path}"


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    rest = [msg("…and {0} more, which --json lists.", f"{more:,}")] if more > 0 else []
    return lines[:_MOST_LISTED] + rest
