"""An agent's reports: step, reject, fail, spend and note."""

from argparse import Namespace
from contextlib import suppress

from oversight.cli.context import Caller, our_run, root_of, typed_path
from oversight.cli.output import report, warn
from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.core.holds import shown_state
from oversight.core.pipeline import find_stage
from oversight.core.stages import current_stage
from oversight.engine.briefing import next_steps, obstacle, standing_evidence
from oversight.engine.effects import before_step
from oversight.engine.evidence import pin
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace


def step(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    caller, state, stage = Caller(args, workspace), run.ledger.state, args.stage
    with suppress(Refusal):
        stage = find_stage(state["pipeline"], stage)["id"]
    evidence = pinned(args, workspace)
    for path in standing_evidence(state, stage):
        evidence.append(pin(workspace.root, f"{workspace.root}/{path}"))
    data = {**caller.acting(run), "stage": stage, "evidence": evidence, "note": args.note}
    parts = {key: getattr(args, key) for key in ("conclusion", "risks", "options", "recommend")}
    if any(parts.values()):
        data["report"] = parts
    caller.submit(run, "step", before_step(workspace, run, data))
    return report_act(args, run, f"{data['role']} signed {stage}.")


def pinned(args: Namespace, workspace: Workspace) -> list[Data]:
    return [pin(workspace.root, typed_path(args, workspace, path)) for path in args.evidence]


def reject(args: Namespace) -> int:
    return report_act(args, submit_action(args, "reject", {"note": args.note}), "Sent back.")


def fail(args: Namespace) -> int:
    run = submit_action(args, "fail", {"note": args.note})
    return report_act(args, run, "Recorded the failure.")


def spend(args: Namespace) -> int:
    run = submit_action(args, "spend", {"tokens": args.tokens})
    state = run.ledger.state
    total = state["counters"].get("tokens", 0) + state["recovered"]
    return report_act(args, run, f"Recorded; {total:,} tokens so far.", with_next=False)


def note(args: Namespace) -> int:
    run = submit_action(args, "note", {"text": args.text})
    return report_act(args, run, "Noted.", with_next=False)


def submit_action(args: Namespace, kind: str, data: Data) -> Run:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    Caller(args, workspace).submit(run, kind, data)
    return run


def act_json(run: Run) -> Data:
    state = run.ledger.state
    stage = current_stage(state)
    return {
        "run": run.id,
        "seq": run.ledger.cursor["seq"],
        "state": shown_state(state),
        "stage": stage["id"] if stage else None,
        "next": next_steps(state, None),
    }


def advice(run: Run, *, with_next: bool = True) -> list[str]:
    state = run.ledger.state
    held, steps = obstacle(state), next_steps(state, None)
    if held and held.rule == "done" and state["outcome"] == "completed":
        return [f"{run.id} is complete."]
    lines = [held.why if steps else str(held)] if held else []
    return lines + [f"Next: {command}" for command in steps if with_next]


def report_act(args: Namespace, run: Run, done: str, *, with_next: bool = True) -> int:
    if run.unrendered:
        warn(f"The journal has it, but a record could not be written. {run.unrendered}")
    return report(args, act_json(run), done, *advice(run, with_next=with_next))
