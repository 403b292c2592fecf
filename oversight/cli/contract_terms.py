"""`contract new`, `take`, `amend` and `list`."""

import os
from argparse import Namespace

from oversight.cli.act import act_json, advice, submit_action
from oversight.cli.context import Caller, our_run, root_of, typed_path
from oversight.cli.output import STILL_WAITING, quoted, report, table, warn
from oversight.core.lifecycle import is_run_id
from oversight.core.requests import request_id
from oversight.engine.pipelines import load_pipeline
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.features.harness.opening import require_turn
from oversight.features.harness.record import contract_of, contracts_in, overview, summary


def new(args: Namespace) -> int:
    from oversight.features.harness import define as defining
    from oversight.features.harness.contract_file import read_contract

    workspace = Workspace(root_of(args))
    workspace.require_initialised()
    caller, file = Caller(args, workspace), typed_path(args, workspace, args.file)
    name, clauses = read_contract(workspace.root, file)
    run_id, pins = args.id or name, defining.pins_of(workspace.root, file, clauses)
    if is_run_id(run_id) and (run := workspace.open(run_id)).is_present():
        require_turn(run, "contract-new", caller.acting(run))
        defining.require_unused(workspace, pins)
    else:
        defining.require_unused(workspace, pins)
        run = workspace.start(run_id, load_pipeline("harness"), title=clauses["intent"][:200])
        require_turn(run, "contract-new", caller.acting(run))
    data, warnings = defining.definition(workspace, run, clauses, pins)
    caller.submit(run, "contract-new", data)
    defining.meet_the_neighbours(workspace, run)
    warn(*warnings)
    return _tell_the_terms(args, run, f"Pinned the contract {run.id}.")


def take(args: Namespace) -> int:
    run = submit_action(args, "contract-take", {})
    return _tell_the_terms(args, run, f"You are the executor of {run.id}.")


def _tell_the_terms(args: Namespace, run: Run, done: str) -> int:
    if run.unrendered:
        warn(f"The journal has it, but the record could not be written. {run.unrendered}")
    told = contract_of(run.ledger.state).advice(args.role if args.role == "executor" else None)
    return report(args, act_json(run) | {"advice": told}, done, *told, *advice(run))


def amend(args: Namespace) -> int:
    from oversight.features.harness.contract_file import read_contract
    from oversight.features.harness.define import amendment

    workspace = Workspace(root_of(args))
    run, file = our_run(workspace, args.run), typed_path(args, workspace, args.file)
    acting = Caller(args, workspace).acting(run, default="oversight")
    require_turn(run, "contract-amend", acting)
    data = amendment(workspace, run, os.path.abspath(file), read_contract(workspace.root, file)[1])
    asked = request_id(run.id, run.submit(("contract-amend", acting | data)))
    lines = *quoted(data["diff"]), f"The old terms stand until the boss approves {asked}."
    report(args, act_json(run) | {"request": asked}, *lines)
    return STILL_WAITING


def list_contracts(args: Namespace) -> int:
    contracts = [c for c in contracts_in(Workspace(root_of(args))) if not c.state["outcome"]]
    sheet = overview(contracts)
    rows = [row["cells"] for row in sheet["rows"]]
    lines = table(sheet["columns"], rows) if contracts else ["No contract is open."]
    return report(args, {"contracts": list(map(summary, contracts))}, *lines)
