"""Imports the user's past sessions from where each runtime keeps them."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from oversight.core.errors import OversightError
from oversight.engine.first_use import set_up_unasked
from oversight.engine.workspace import Workspace
from oversight.runtimes import RUNTIMES, Runtime, runtime_named
from oversight.runtimes.importing.importer import NoTranscripts, Outcome, import_folder
from oversight.store.folders import home_folder
from oversight.store.user_state.known_workspaces import known_workspaces
from oversight.views.records.pruning import archive_imported

LISTED = 20  # the older imported runs are archived, or they would bury the live ones


def usual_folders(only: str | None = None) -> list[tuple[Runtime, str]]:
    from oversight.runtimes.transcripts.recent import folders_of  # which a named folder can spare

    found = {}
    for runtime in map(runtime_named, [only] if only else RUNTIMES):
        if runtime.history and runtime.transcript and (files := runtime.transcript.Reader.files):
            for home in folders_of(runtime.name):
                for name in (files.partition("/")[0], *runtime.archive_folders):
                    found[os.path.realpath(os.path.join(home, name))] = runtime
    return [(runtime, folder) for folder, runtime in found.items() if os.path.isdir(folder)]


def workspace_for(root: str) -> Workspace:
    """With none at `root`, the home folder's, which takes the sessions that have no project."""
    if not Workspace(root).own.is_present():
        set_up_unasked(root := home_folder())
    return Workspace(root)


def _listed_elsewhere(workspace: Workspace) -> set[str]:
    """Such sessions are read for what their hooks missed, but are no news and get no second row."""
    runs: set[str] = set()
    for root in {*known_workspaces()} - {workspace.root}:
        with suppress(OversightError):
            runs.update(Workspace(root).run_ids())
    return runs


def import_usual(
    workspace: Workspace, only: str | None, progress: Callable[[str, int, int], None]
) -> Outcome:
    imported, unchanged, problems = [], 0, []
    repeats = _listed_elsewhere(workspace)
    try:
        for runtime, folder in usual_folders(only):
            (bar := partial(progress, runtime.title))(0, 0)
            try:
                outcome = import_folder(workspace, runtime.name, folder, bar)
            except NoTranscripts as error:
                outcome = Outcome([], 0, error.problems)
            imported += (new := [each for each in outcome.imported if each.run not in repeats])
            unchanged += outcome.unchanged + len(outcome.imported) - len(new)
            problems += outcome.problems
    finally:
        archive_imported(workspace, LISTED, repeats)
    return Outcome(imported, unchanged, problems)
