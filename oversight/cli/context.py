"""Works out the workspace, run and actor that a command is about."""

import os
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data, Event
from oversight.core.pipeline import find_role
from oversight.core.requests import run_of
from oversight.engine.run import Run
from oversight.engine.sessions.assignments import post
from oversight.engine.sessions.attestation import claim
from oversight.engine.sessions.membership import join
from oversight.engine.workspace import Workspace
from oversight.runtimes import RUNTIMES, resume_command
from oversight.store.files import naming
from oversight.store.folders import (
    automatic_mark,
    find_root,
    has_workspace,
    home_folder,
    project_of,
    repository_at,
    root_for,
)
from oversight.store.user_state.connections import USER, is_connected_at

if TYPE_CHECKING:
    from oversight.api.desk import Desk
    from oversight.api.desks.workspace import WorkspaceDesk
    from oversight.views.live.unguarded import Transcripts


def root_of(args: Namespace, *, as_sessions_do: bool = True) -> str:
    """With the user's hooks, a folder with no workspace stands for the one its sessions get."""
    if args.folder is None:
        with naming("the current folder", "find"):
            root = find_root(os.getcwd())
    elif os.path.isdir(args.folder):
        root = project_of(args.folder)
    else:
        raise OversightError(f"{args.folder} is not a folder")
    is_guarded = as_sessions_do and not has_workspace(root) and _has_users_hooks()
    return root_for(root) if is_guarded and not _has_foreign_runs(root) else root


def _has_users_hooks() -> bool:
    return any(is_connected_at(USER, runtime) for runtime in RUNTIMES)


def _has_foreign_runs(folder: str) -> bool:
    with suppress(OversightError):
        return any(run.source != "native" for run in desk_at(folder, read_only=True).view().runs)
    return False


def typed_path(args: Namespace, workspace: Workspace, typed: str) -> str:
    """Relative to the workspace with -C, as in git; otherwise to where the command was typed."""
    return os.path.join(workspace.root, typed) if args.folder else typed


def desk_at(
    root: str, *, read_only: bool = False, transcripts: "Transcripts | None" = None
) -> "WorkspaceDesk":
    from oversight.api.desks.workspace import WorkspaceDesk
    from oversight.runtimes.transcripts.recent import RecentTranscripts
    from oversight.runtimes.transcripts.turns import read_turn
    from oversight.sources import SOURCES

    transcripts = transcripts or RecentTranscripts()
    return WorkspaceDesk(
        root,
        SOURCES,
        read_only=read_only,
        resume=resume_command,
        read_turn=read_turn,
        transcripts=transcripts,
    )


def desk_for(args: Namespace, *, read_only: bool = False) -> "Desk":
    """Over the folders named, and with --everywhere those known; or else over this workspace."""
    roots = [root_of(Namespace(folder=folder)) for folder in args.dirs]
    everywhere = args.everywhere or (not roots and _is_in_no_project(args))
    if not everywhere and len({*roots}) < 2:
        return desk_at(roots[0] if roots else root_of(args), read_only=read_only)
    from oversight.api.desks.merged import MergedDesk
    from oversight.runtimes.transcripts.recent import RecentTranscripts
    from oversight.store.user_state.known_workspaces import known_workspaces
    from oversight.views.live.unguarded import Unguarded

    transcripts = RecentTranscripts()
    elsewhere = Unguarded(None, transcripts)

    def wanted() -> list[str]:
        return roots + (known_workspaces() + elsewhere.roots() if everywhere else [])

    def open_desk(root: str) -> "WorkspaceDesk":
        return desk_at(root, read_only=read_only, transcripts=transcripts)

    return MergedDesk(wanted, open_desk, read_only, everywhere=everywhere)


def _is_in_no_project(args: Namespace) -> bool:
    """An empty desk there would say that nothing needs the boss, while a project may."""
    if args.folder or not _has_users_hooks():
        return False
    root = root_of(args)
    if has_workspace(root):
        return root == home_folder() and os.path.exists(automatic_mark(root))
    return not (repository_at(os.getcwd()) or _has_foreign_runs(root))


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
