"""`connect` and `disconnect`: put our hooks into a runtime's settings, and take them out."""

import os
from argparse import Namespace
from contextlib import ExitStack

from oversight.cli.context import root_of
from oversight.cli.output import report
from oversight.core.errors import OversightError
from oversight.runtimes.connecting import Edit, Plan, applying, connection_of, install_warnings
from oversight.store.connections import forget_heard_from, is_connected, set_connected
from oversight.store.folders import checkouts_of
from oversight.store.language import tr
from oversight.workspace.workspace import Workspace


def connect(args: Namespace) -> int:
    workspace, connection = Workspace(root_of(args)), connection_of(args.runtime)
    if not workspace.own.is_present():
        raise OversightError(
            f"{workspace.root} is not a workspace yet. In your project's folder, run "
            f"`oversight init` and then `oversight connect {args.runtime}`."
        )
    made, plans = [], []
    with ExitStack() as unless_all_pass:
        for checkout in checkouts_of(workspace.root):
            plans.append(connection.connect(checkout, args.protect))
            made += unless_all_pass.enter_context(applying(plans[-1].edits))
            try:
                connection.check(checkout)
            except OversightError as error:
                raise OversightError(f"{error} Nothing was changed.") from None
        set_connected(workspace.place, args.runtime, True)
    plan = _together(plans)
    if made:
        forget_heard_from(workspace.place, args.runtime)
    warnings = [*plan.warnings, *install_warnings()]
    steps = [*plan.steps, "Keep `oversight` or `oversight watch` open, so that held calls wait."]
    outcome = "is connected" if made else "was connected already"
    lines = [
        f"{connection.TITLE} {outcome} to {workspace.root}, and the hook passed its test.",
        *_section("Changed:", [f"{_shown(e, workspace)}: {tr(e.what, 'list')}" for e in made]),
        *_section(
            f"To undo, run `oversight disconnect {args.runtime}`, or by hand:",
            [f"{_shown(edit, workspace)}: {edit.undo}" for edit in made if edit.undo],
        ),
        *_section("Take care:", warnings),
        *_section("Left for you:", steps),
    ]
    return report(args, _as_json(args, workspace, made, steps, warnings), *lines)


def disconnect(args: Namespace) -> int:
    workspace, connection = Workspace(root_of(args)), connection_of(args.runtime)
    was_connected = is_connected(workspace.place, args.runtime)
    # First, or a running session would take the edit for tampering and keep the hooks.
    set_connected(workspace.place, args.runtime, False)
    made, plans = [], []
    try:
        with ExitStack() as unless_all_pass:
            for checkout in checkouts_of(workspace.root):
                plans.append(connection.disconnect(checkout))
                made += unless_all_pass.enter_context(applying(plans[-1].edits))
    except OversightError:
        set_connected(workspace.place, args.runtime, was_connected)
        raise
    plan = _together(plans)
    steps = list(plan.steps) if made else []
    outcome = "is disconnected from" if made or was_connected else "was not connected to"
    lines = [
        f"{connection.TITLE} {outcome} {workspace.root}.",
        *_section("Changed:", [f"{_shown(e, workspace)}: {tr(e.what, 'list')}" for e in made]),
        *_section("Take care:", list(plan.warnings)),
        *_section("Left for you:", steps),
    ]
    return report(args, _as_json(args, workspace, made, steps, list(plan.warnings)), *lines)


def _together(plans: list[Plan]) -> Plan:
    steps = dict.fromkeys(step for plan in plans for step in plan.steps)
    return Plan((), [*steps], [*dict.fromkeys(each for plan in plans for each in plan.warnings)])


def _shown(edit: Edit, workspace: Workspace) -> str:
    return edit.path.removeprefix(workspace.root + os.sep)


def _section(heading: str, items: list[str]) -> list[str]:
    return ["", heading, *(f"  {item}" for item in items)] if items else []


def _as_json(
    args: Namespace, workspace: Workspace, made: list[Edit], steps: list[str], warnings: list[str]
) -> object:
    return {
        "runtime": args.runtime,
        "root": workspace.root,
        "connected": is_connected(workspace.place, args.runtime),
        "changes": [{"path": e.path, "what": e.what, "undo": e.undo or None} for e in made],
        "steps": steps,
        "warnings": warnings,
    }
