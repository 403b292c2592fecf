"""Each run's store of snapshots, under one cap for the whole workspace."""

import os

from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.store.config.settings import load_settings
from oversight.store.snapshots.repository import Store, stored_bytes

_FOLDER = "snapshots"


def store_folder(run: Run) -> str:
    return os.path.join(run.folder, _FOLDER)


def store_of(workspace: Workspace, run: Run) -> Store:
    def room() -> int:
        folders = (os.path.join(workspace.folder, "runs", r, _FOLDER) for r in workspace.run_ids())
        return load_settings(workspace.root).snapshot_cap - sum(map(stored_bytes, folders))

    return Store(store_folder(run), room)
