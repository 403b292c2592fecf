"""`start`: begins a run, by itself or from a task order. `instructions`: what its team is told."""

import os
from argparse import Namespace
from contextlib import suppress
from typing import Any

from oversight.cli.act import act_json, advice
from oversight.cli.context import Caller, root_of, typed_path
from oversight.cli.output import USAGE, Final, report, warn
from oversight.core.errors import OversightError
from oversight.engine.evidence import inside
from oversight.engine.pipelines import load_instructions, load_pipeline, pipeline_files
from oversight.engine.workspace import Workspace
from oversight.i18n.language import tr, translated_file
from oversight.store.files import naming, read_bytes


def start(args: Namespace) -> int:
    workspace, pipeline = Workspace(root_of(args)), load_pipeline(args.pipeline)
    limits, order = dict(args.limit), None
    stall = limits.pop("stall", 0)
    if args.order:
        order = _adopt(args, workspace, pipeline, limits)
    if not args.id:
        warn("oversight start: error: name the run with --id RUN")
        return USAGE
    if args.scope:
        scope = (inside(workspace.root, typed_path(args, workspace, p)) for p in args.scope)
        pipeline["scope"] = [os.path.relpath(path, workspace.root) for path in scope]
    if args.pilot:
        if "acceptance" not in pipeline:
            raise OversightError(f"--pilot needs acceptance criteria, and {args.pipeline} has none")
        pipeline["acceptance"]["pilot"] = True
    run = workspace.start(
        args.id, pipeline, title=args.title, limits=limits, stall=stall, order=order
    )
    Caller(args, workspace).join(run)
    if not args.order:
        return report(args, act_json(run), f"Started {run.id}.", *advice(run))
    task = f"Carry out the task order {order or args.order} as the oversight run {run.id}."
    prompt = f"{task}\n\n{load_instructions(args.pipeline).replace('RUN', run.id)}"
    warn(f"Started {run.id}. Give this prompt to your agent:", "")
    shown = f"{tr(task)}\n\n{_translated(args.pipeline).replace('RUN', run.id)}"
    return report(args, act_json(run) | {"prompt": prompt}, *map(Final, shown.splitlines()))


def _translated(pipeline: str) -> str:
    """Its instructions in the user's language, if it has them."""
    for path in pipeline_files(pipeline)[1:]:
        with naming(path := translated_file(path), "read"):
            return read_bytes(path, 256 * 1024).decode("utf-8-sig", "replace")
    return tr(load_instructions(pipeline))


def _adopt(
    args: Namespace, workspace: Workspace, pipeline: dict[str, Any], limits: dict[str, float]
) -> str | None:
    """Fill in what the command line left open, and return the order's path in the workspace."""
    from oversight.sources.task_order.adoption import adopt

    path = typed_path(args, workspace, args.order)
    order = adopt(path)
    for name in sorted(order.unread.keys() - limits.keys()):
        raise OversightError(f"{args.order}: {order.unread[name]} Give it with --limit {name}=…")
    warn(*order.warnings)
    limits |= {name: limit for name, limit in order.limits.items() if name not in limits}
    args.id, args.title = args.id or order.id, args.title or order.title
    args.pilot |= order.wants_drill and "acceptance" in pipeline
    if order.prefix and "records" in pipeline:
        pipeline["records"]["prefix"] = order.prefix
    stages = {stage["id"] for stage in pipeline.get("stages", ())}
    if "spend" in pipeline and order.phases:
        pipeline["spend"]["phases"] = [
            {key: list(value) for key, value in phase._asdict().items() if value}
            for phase in order.phases
            if stages.issuperset(phase.stages)
        ]
    with suppress(OversightError):
        return os.path.relpath(inside(workspace.root, path), workspace.root)
    return None


def instructions(args: Namespace) -> int:
    text = load_instructions(args.pipeline)
    return report(
        args, {"instructions": text}, *map(Final, _translated(args.pipeline).splitlines())
    )
