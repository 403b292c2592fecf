"""Works out the workspace, run and actor that a command is about."""

import os
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from oversight.api import workspaces
from oversight.api.workspaces import desk_at as desk_at
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data, Event
from oversight.core.pipeline import find_role
from oversight.core.requests import run_of
from oversight.engine.run import Run
from oversight.engine.sessions.assignments import post
from oversight.engine.sessions.attestation import claim
from oversight.engine.sessions.membership import join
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


class Caller:
    """Who is running an agent's command: attested if a hook saw the call, else as declared."""

    def __init__(self, args: Namespace, workspace: Workspace) -> None:
        self._args = args
        self._workspace = workspace
        self._attestation = claim(workspace, args.argv)

    def acting(self, run: Run, default: str = "agent") -> Data:
        """The actor, and the role by its id. An unknown role is left for the rules to refuse."""
        role = self._args.role
        if role is not None:
            with suppress(Refusal):
                role = find_role(run.ledger.state["pipeline"], role)
        if self._attestation and self._attestation["actor"]:
            return {"actor": self._attestation["actor"], "role": role, "attested": True}
        declared = self._args.actor or os.environ.get("OVERSIGHT_ACTOR")
        return {"actor": declared or role or default, "role": role}

    def join(self, run: Run) -> None:
        """Having acted in the run, the caller's session belongs to it."""
        attestation = self._attestation
        if attestation and attestation["may_join"] and not run.ledger.state["outcome"]:
            join(self._workspace, attestation["session"], run.id)

    def submit(self, run: Run, kind: str, data: Data) -> Event:
        event = run.submit((kind, {**self.acting(run), **data}))
        self.join(run)
        self._post(run, event["data"].get("role"))
        return event

    def _post(self, run: Run, role: str | None) -> None:
        """A role under a contract binds this very agent. A definer may lead several at once."""
        actor, state = self._attestation and self._attestation["actor"], run.ledger.state
        is_bound = role not in (None, "definer") and "contract" in state["slices"]
        if actor and is_bound and not state["outcome"]:
            post(self._workspace, actor, run.id)
