"""Chooses the old runs that are finished or at rest, and archives them. It deletes nothing."""

import os
from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.holds import shown_state
from oversight.core.sessions import is_imported
from oversight.core.state import State
from oversight.core.undo import undoing_of
from oversight.engine.run import LOCK_PATIENCE, Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg, term
from oversight.store.journals.decision_files import DecisionFiles
from oversight.views.alarms import alarms_of
from oversight.views.live.resting import rest_of


class Old(NamedTuple):
    id: str
    title: str
    outcome: str
    last_at: float
    bytes: int


class Kept(NamedTuple):
    id: str
    why: str


class Pruned(NamedTuple):
    runs: list[Old]
    kept: list[Kept]  # finished and old enough, or unreadable, and yet left where they are
    has_failed: bool


def prune(workspace: Workspace, older_than: float, *, for_real: bool) -> Pruned:
    workspace.require_initialised()
    env = workspace.environment()
    before = env.now.at - older_than
    runs, kept, has_failed = [], [], False
    for run in map(workspace.open, workspace.run_ids()):
        try:
            run.is_present()
            state, seen = run.ledger.state, run.ledger.cursor["hash"]
            rest = rest_of(state, env.now)
            if not (state["outcome"] or rest) or state["at"] > before:
                continue
            why = _reason_to_keep(run, run.current(env), "running" if rest else "done")
            size = _size_of(run.folder)
            if why is None and for_real:
                why = _archive(workspace, run, seen)
        except OversightError as error:
            why, has_failed = str(error), for_real
        if why:
            kept.append(Kept(run.id, why))
        else:
            outcome = state["outcome"] or ("dormant" if rest and rest.is_dormant else "dead")
            runs.append(Old(run.id, state["title"], outcome, state["at"], size))
    # All of them, for those that an import or an earlier release archived, or a kill left plain.
    for run_id in workspace.archived_ids() if for_real else ():
        try:
            workspace.run_folders.compress(run_id)
        except OversightError as error:
            kept.append(Kept(run_id, str(error)))
            has_failed = True
    return Pruned(sorted(runs, key=lambda old: old.last_at), kept, has_failed)


def archive_imported(workspace: Workspace, keep: int, repeats: Container[str] = ()) -> None:
    """Of the runs that are nothing but a past transcript, `repeats` and all but the latest."""
    env, past = workspace.environment(), []
    for run in map(workspace.open, workspace.run_ids()):
        with suppress(OversightError):  # it stays in the list, which says what is wrong
            if run.is_present() and is_imported(run.ledger.state) and run.ledger.state["outcome"]:
                past.append(run)
    past.sort(key=lambda run: run.ledger.state["at"], reverse=True)
    listed = [run.id for run in past if run.id not in repeats][:keep]
    for run in past:
        if run.id not in listed and not _reason_to_keep(run, run.current(env)):
            _archive(workspace, run, run.ledger.cursor["hash"], durable=False)


def _reason_to_keep(run: Run, state: State, at_ease: str = "done") -> str | None:
    """Nothing that the boss has yet to see is put out of sight."""
    if shown_state(state) != at_ease:
        return msg("it is {0}", term(shown_state(state)))
    if undoing_of(state)["begun"]:
        return msg("it has an alarm ({0})", term("undo_unfinished"))
    files, is_newer = DecisionFiles(run.folder).digests(), run.ledger.cursor["newer"]
    for alarm in alarms_of(state, files, is_newer):
        if alarm.kind not in ("unknown_price", "snapshot_failed"):
            return msg("it has an alarm ({0})", term(alarm.kind))
    return None


def _archive(workspace: Workspace, run: Run, seen: str, *, durable: bool = True) -> str | None:
    with run.ledger.writing(LOCK_PATIENCE):
        if run.ledger.cursor["hash"] != seen:
            return msg("it has just been written to")
        workspace.run_folders.put_away(run.id, durable=durable)
    return None


def _size_of(folder: str) -> int:
    total = 0
    for inside, _, names in os.walk(folder):
        paths = (os.path.join(inside, name) for name in names)
        total += sum(os.lstat(path).st_size for path in paths if os.path.lexists(path))
    return total
