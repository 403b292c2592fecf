"""The stores of snapshots, one for each run and one for all sessions, under a single cap."""

import os
import time

from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.store.config.settings import load_settings
from oversight.store.folders import SESSION_SNAPSHOTS
from oversight.store.snapshots.repository import Store, stored_bytes
from oversight.store.snapshots.sessions import SessionStore

_FOLDER = "snapshots"
_PATIENCE = 60


def store_folder(run: Run) -> str:
    return os.path.join(run.folder, _FOLDER)


def store_of(workspace: Workspace, run: Run) -> Store:
    """Nothing is ever dropped from it. The sessions' snapshots make room instead."""
    sessions = session_store(workspace)

    def make_room(needed: int) -> None:
        if (left := sessions.room() - needed) >= 0:
            with sessions.writing(time.monotonic() + _PATIENCE):
                sessions.shrink(left)

    return Store(store_folder(run), lambda: sessions.room() - sessions.size(), make_room)


def session_store(workspace: Workspace) -> SessionStore:
    def room() -> int:
        folders = (os.path.join(workspace.folder, "runs", r, _FOLDER) for r in workspace.run_ids())
        return load_settings(workspace.root).snapshot_cap - sum(map(stored_bytes, folders))

    return SessionStore(os.path.join(workspace.folder, SESSION_SNAPSHOTS), room)
