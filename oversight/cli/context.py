"""Works out the workspace, run and actor that a command is about."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from oversight.api import workspaces
from oversight.api.workspaces import desk_at as desk_at
from oversight.core.errors import OversightError, Refusal
from oversight.core.requests import run_of
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace

if TYPE_CHECKING:
    from oversight.api.desk import Desk


def root_of(args: Namespace, *, as_sessions_do: bool = True) -> str:
    return workspaces.root_of(args.folder, as_sessions_do=as_sessions_do)


def typed_path(args: Namespace, workspace: Workspace, typed: str) -> str:
    """Relative to the workspace with -C, as in git; otherwise to where the command was typed."""
    return os.path.join(workspace.root, typed) if args.folder else typed


def desk_for(args: Namespace, *, read_only: bool = False) -> "Desk":
    return workspaces.desk_for(
        args.folder, args.dirs, everywhere=args.everywhere, read_only=read_only
    )


def our_run(workspace: Workspace, run_id: str) -> Run:
    """A run that can be acted on. Another tool's is refused as such, not called unknown."""
    try:
        return workspace.run(run_id)
    except OversightError:
        for seen in desk_at(workspace.root, read_only=True).view().runs:
            if seen.id == run_id and seen.source != "native":
                raise Refusal(
                    "watched-only",
                    f"{run_id} is read from another tool's files ({seen.source}).",
                    "Its agents do not read our decisions, so act in that tool.",
                ) from None
        raise


def run_of_request(workspace: Workspace, request_id: str) -> Run:
    if not run_of(request_id):
        raise OversightError(
            f"{request_id!r} is not a request's id, which looks like RUN.1a2b3c4d. "
            "`oversight status` lists the open ones."
        )
    return workspace.run(run_of(request_id))
