"""Finds the workspace that a command is about, and opens desks on it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import RUNTIMES, resume_command
from oversight.store.config.language import follow_settings_of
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
    from oversight.api.desks.merged import MergedDesk
    from oversight.api.desks.workspace import WorkspaceDesk
    from oversight.views.live.unguarded import Transcripts


def root_of(folder: str | None, *, as_sessions_do: bool = True) -> str:
    """With the user's hooks, a folder with no workspace stands for the one its sessions get."""
    if folder is None:
        with naming(msg("the current folder"), "find"):
            root = find_root(os.getcwd())
    elif os.path.isdir(folder):
        root = project_of(folder)
    else:
        raise OversightError(msg("{0} is not a folder", folder))
    is_guarded = as_sessions_do and not has_workspace(root) and _has_users_hooks()
    return root_for(root) if is_guarded and not _has_foreign_runs(root) else root


def _has_users_hooks() -> bool:
    return any(is_connected_at(USER, runtime) for runtime in RUNTIMES)


def _has_foreign_runs(folder: str) -> bool:
    with suppress(OversightError):
        return bool(foreign_runs(folder))
    return False


def foreign_runs(root: str) -> dict[str, str]:
    """The source of each run that is read from another tool's files."""
    runs = desk_at(root, read_only=True).view().runs
    return {run.id: run.source for run in runs if run.source != "native"}


def follow_language_of(folder: Callable[[], str | None]) -> None:
    """`folder` gives that of -C, and is not asked until something is shown."""
    follow_settings_of(lambda: project_of(named) if (named := folder()) else find_root(os.getcwd()))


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


def desk_for(
    folder: str | None,
    dirs: Sequence[str] = (),
    *,
    everywhere: bool = False,
    read_only: bool = False,
) -> "Desk":
    """Over the folders named, and with --everywhere those known; or else over this workspace."""
    roots = [root_of(each) for each in dirs]
    everywhere = everywhere or (not roots and _is_in_no_project(folder))
    if not everywhere and len({*roots}) < 2:
        return desk_at(roots[0] if roots else root_of(folder), read_only=read_only)
    return merged_desk(roots, everywhere=everywhere, read_only=read_only)


def merged_desk(roots: list[str], *, everywhere: bool, read_only: bool = False) -> "MergedDesk":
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


def _is_in_no_project(folder: str | None) -> bool:
    """An empty desk there would say that nothing needs the boss, while a project may."""
    if folder or not _has_users_hooks():
        return False
    root = root_of(folder)
    if has_workspace(root):
        return root == home_folder() and os.path.exists(automatic_mark(root))
    return not (repository_at(os.getcwd()) or _has_foreign_runs(root))
