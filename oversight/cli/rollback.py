"""`rollback`: a preview, then with --yes the restoration, and with --undo its reversal."""

import os
from argparse import Namespace
from collections.abc import Iterator

from oversight.cli.context import Caller, our_run, root_of, typed_path
from oversight.cli.output import report
from oversight.engine.briefing import next_steps
from oversight.engine.workspace import Workspace
from oversight.features.ministries.rollback import Plan, Restorer, rules_of
from oversight.store.snapshots.trees import Change

_MOST_LISTED = 200


def rollback(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    rules, caller = rules_of(run.ledger.state), Caller(args, workspace)
    args.role = args.role or (rules.terms["by"] if rules else None)
    acting = caller.acting(run)
    also = [os.path.relpath(typed_path(args, workspace, p), workspace.root) for p in args.also]
    restorer = Restorer(workspace, run, also)
    if is_real := args.yes or args.undo:
        plan = restorer.carry_out(acting, undo=args.undo)
        way_back = f"What it replaced is kept: oversight rollback {run.id} --undo"
        closing = ["Undone."] if args.undo else [f"Rolled back. {way_back}"]
        closing += [f"Next: {command}" for command in next_steps(run.read(), None)]
    else:
        plan = restorer.preview(acting)
        closing = ["Nothing has been changed. To do this, repeat the command with --yes."]
    caller.join(run)
    as_json = {
        "run": run.id,
        "done": is_real,
        "changes": [{"path": c.path, "action": _action(c)} for c in plan.changes],
        "left": sorted({*plan.left, *plan.newer, *plan.unsaved}),
        "shared_with": plan.others,
    }
    return report(args, as_json, *_listing(plan), *closing)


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
