"""Shell completion, of commands and options and of the workspace's own runs and requests."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress

import argcomplete

from oversight.cli.context import root_of
from oversight.cli.output import DONE, write
from oversight.core.errors import OversightError
from oversight.core.holds import open_requests
from oversight.core.pipeline import stage_ids
from oversight.engine.pipelines import pipeline_paths
from oversight.engine.workspace import Workspace

Finder = Callable[[Workspace, argparse.Namespace], list[str]]


def _requests(workspace: Workspace, _: argparse.Namespace) -> list[str]:
    states = (workspace.open(run_id).read() for run_id in workspace.run_ids())
    return [request["id"] for state in states for request in open_requests(state)]


_FINDERS: dict[str, Finder] = {
    "run": lambda workspace, _: workspace.run_ids(),
    "request": _requests,
    "pipeline": lambda *_: [*pipeline_paths()],
    "stage": lambda workspace, args: stage_ids(workspace.run(args.run or "").read()["pipeline"]),
    "role": lambda workspace, args: [*workspace.run(args.run or "").read()["pipeline"]["roles"]],
}


def print_script(args: argparse.Namespace) -> int:
    write(argcomplete.shellcode(["oversight"], shell=args.shell) + "\n")
    return DONE


def complete(parser: argparse.ArgumentParser) -> None:
    """Answer the shell, and exit."""
    for action in _actions(parser):
        if action.dest in _FINDERS:
            action.completer = _completer(_FINDERS[action.dest])  # type: ignore[attr-defined]
    argcomplete.autocomplete(parser, always_complete_options=False)


def _actions(parser: argparse.ArgumentParser) -> Iterator[argparse.Action]:
    for action in parser._actions:
        yield action
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from _actions(command)


def _completer(find: Finder) -> Callable[..., list[str]]:
    def candidates(parsed_args: argparse.Namespace, **_: object) -> list[str]:
        with suppress(OversightError):
            return find(Workspace(root_of(parsed_args)), parsed_args)
        return []

    return candidates
