"""`check`: verifies journals and decision files from the first line."""

import os
from argparse import Namespace
from collections.abc import Iterator

from oversight.cli.context import our_run, root_of
from oversight.cli.output import DONE, ERROR, report
from oversight.core.errors import OversightError
from oversight.core.lifecycle import is_run_id
from oversight.core.state import ALL
from oversight.store.folders import WORKSPACE_FOLDER
from oversight.workspace.check import Checked, check_run
from oversight.workspace.run import Run
from oversight.workspace.workspace import Workspace

_MOST_SHOWN = 20


def check(args: Namespace) -> int:
    workspace, runs = _targets(args)
    results = [check_run(run, workspace.given) for run in runs]
    results = [result for result in results if result.events or result.problems or result.notes]
    is_sound = not any(result.problems for result in results)
    as_json = {"ok": is_sound, "journals": [result._asdict() for result in results]}
    lines = [line for result in results for line in _lines(result)]
    report(args, as_json, *lines or [f"There is no journal in {workspace.root}."])
    return DONE if is_sound else ERROR


def _targets(args: Namespace) -> tuple[Workspace, list[Run]]:
    if args.run and not is_run_id(args.run):
        return _owner_of(args.run)
    workspace = Workspace(root_of(args))
    if args.run:
        return workspace, [our_run(workspace, args.run)]
    return workspace, [workspace.open(run_id) for run_id in (ALL, *workspace.run_ids())]


def _owner_of(path: str) -> tuple[Workspace, list[Run]]:
    """A journal or a decision file is checked with the rest of its run."""
    root, found, inside = os.path.realpath(path).rpartition(f"/{WORKSPACE_FOLDER}/")
    if not found or not os.path.isfile(path):
        raise OversightError(f"{path} is not a journal or a decision file inside a workspace")
    parts = inside.split("/")
    workspace = Workspace(root)
    return workspace, [workspace.run(parts[1]) if parts[0] == "runs" else workspace.open(ALL)]


def _lines(result: Checked) -> Iterator[str]:
    name = "the workspace" if result.id == ALL else result.id
    unsigned = f", {result.unsigned} unsigned halt(s)" if result.unsigned else ""
    counts = f"{result.events} event(s), {result.signed} signed decision(s){unsigned}"
    yield f"FAILED  {name}: {result.journal}" if result.problems else f"ok      {name}: {counts}"
    for finding in (*result.problems[:_MOST_SHOWN], *result.notes):
        yield f"        {finding}"
    if len(result.problems) > _MOST_SHOWN:
        yield f"        …and {len(result.problems) - _MOST_SHOWN} more, which --json lists."
