"""What a shell may offer for an argument: the workspace's own runs, requests, stages and roles."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from oversight.api.workspaces import root_of
from oversight.core.client_prompts import open_prompts
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.core.holds import open_requests
from oversight.core.pipeline import stage_ids
from oversight.engine.context import Context
from oversight.engine.pipelines import pipeline_paths
from oversight.engine.workspace import Workspace


def _requests(workspace: Workspace, _: str) -> list[str]:
    states = (workspace.open(run_id).read() for run_id in workspace.run_ids())
    return [
        request["id"] for state in states for request in open_requests(state) + open_prompts(state)
    ]


# By the argument's keyword. Each is given the run that has been typed.
FINDERS: dict[str, Callable[[Workspace, str], Iterable[str]]] = {
    "run": lambda workspace, _: workspace.run_ids(),
    "request": _requests,
    "pipeline": lambda *_: pipeline_paths(),
    "stage": lambda workspace, run: stage_ids(workspace.run(run).read()["pipeline"]),
    "role": lambda workspace, run: workspace.run(run).read()["pipeline"]["roles"],
}


def candidates(keyword: str, folder: str | None, run: str | None) -> list[str]:
    with suppress(OversightError):
        return [*FINDERS[keyword](Workspace(root_of(folder)), run or "")]
    return []


def script(context: Context, *, shell: str) -> Result:
    import argcomplete

    # Not as lines, which would spell out the script's control characters.
    context.console.write(argcomplete.shellcode(["oversight"], shell=shell) + "\n")
    return Result()
