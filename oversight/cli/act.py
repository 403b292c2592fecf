"""An agent's reports: start, step, reject, fail, spend and note."""

import os
from argparse import Namespace
from contextlib import suppress

from oversight.cli.context import Caller, our_run, root_of
from oversight.cli.output import report
from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.core.holds import shown_state
from oversight.core.pipeline import find_stage
from oversight.core.stages import current_stage
from oversight.workspace.briefing import next_steps, obstacle
from oversight.workspace.evidence import pin
from oversight.workspace.run import Run
from oversight.workspace.workspace import Workspace


def start(args: Namespace) -> int:
    from oversight.store.pipelines import load_pipeline

    limits = dict(args.limit)
    stall = limits.pop("stall", 0)
    pipeline = load_pipeline(args.pipeline)
    workspace = Workspace(root_of(args))
    run = workspace.start(args.id, pipeline, title=args.title, limits=limits, stall=stall)
    Caller(args, workspace).join(run)
    return _report(args, run, f"Started {run.id}.", with_next=True)


def step(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    stage = args.stage
    with suppress(Refusal):
        stage = find_stage(run.ledger.state["pipeline"], stage)["id"]
    evidence = [pin(workspace.root, _evidence_path(args, workspace, p)) for p in args.evidence]
    data = {"stage": stage, "evidence": evidence, "note": args.note}
    data = Caller(args, workspace).submit(run, "step", data)["data"]
    return _report(args, run, f"{data['role']} signed {stage}.", with_next=True)


def _evidence_path(args: Namespace, workspace: Workspace, typed: str) -> str:
    """Relative to the workspace with -C, as in git; otherwise to where the command was typed."""
    return os.path.join(workspace.root, typed) if args.folder else typed


def reject(args: Namespace) -> int:
    return _report(args, _submit(args, "reject", {"note": args.note}), "Sent back.", with_next=True)


def fail(args: Namespace) -> int:
    return _report(args, _submit(args, "fail", {"note": args.note}), "Recorded the failure.")


def spend(args: Namespace) -> int:
    run = _submit(args, "spend", {"tokens": args.tokens})
    return _report(
        args, run, f"Recorded; {run.ledger.state['counters']['tokens']:,} tokens so far."
    )


def note(args: Namespace) -> int:
    return _report(args, _submit(args, "note", {"text": args.text}), "Noted.")


def _submit(args: Namespace, kind: str, data: Data) -> Run:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    Caller(args, workspace).submit(run, kind, data)
    return run


def _report(args: Namespace, run: Run, done: str, *, with_next: bool = False) -> int:
    state = run.ledger.state
    stage, held = current_stage(state), obstacle(state)
    steps = [] if held else next_steps(state, None)
    as_json = {
        "run": run.id,
        "seq": run.ledger.cursor["seq"],
        "state": shown_state(state),
        "stage": stage["id"] if stage else None,
        "next": steps,
    }
    advice = [str(held)] if held else [f"Next: {command}" for command in steps if with_next]
    return report(args, as_json, done, *advice)
