"""Whose work each changed file is, where runs share a folder."""

from typing import NamedTuple

from oversight.core.paths import is_within, overlap
from oversight.core.sessions import is_imported
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.store.snapshots.trees import folders_above
from oversight.views.live.file_progress import names_run


class Work(NamedTuple):
    paths: set[str]  # given as evidence, or written by a call that a hook saw
    is_all_known: bool


def work_of(run: Run, since: float) -> Work:
    state = run.ledger.state
    paths: set[str] = set()
    is_all_known = bool(state["sessions"])
    for event, counts in run.ledger.events_backward():
        if event["at"] < since:
            break
        data = event["data"]
        if counts and event["kind"] == "call" and not data["lone"]:
            paths.update(filter(None, data["writes"]))
            is_all_known &= not data["opaque"] and None not in data["writes"]
        elif counts and event["kind"] == "attach":
            is_all_known &= data["runtime"] != "exec"
        elif counts and event["kind"] in ("step", "submit"):
            paths.update(item["path"] for item in data["evidence"])
    # Making a folder that is shared claims nothing in it.
    return Work(paths - {".", *state["pipeline"]["scope"]}, is_all_known)


class Ownership:
    """A file is left alone if another run is known to have written it.

    Where another pipeline run may have written anything, only this run's known files are not.
    """

    def __init__(self, workspace: Workspace, run: Run, since: float, also: set[str]) -> None:
        self.run_id = run.id
        self.others: list[str] = []
        self._theirs: set[str] = set()
        self._is_unclear = False
        scope = run.ledger.state["pipeline"]["scope"]
        for other in map(workspace.open, workspace.run_ids()):
            if other.id != run.id and other.is_present():
                self._consider(other, scope, since)
        self._ours = work_of(run, since).paths | also
        self._our_folders = {f for path in self._ours for f in folders_above(path)}

    def _consider(self, other: Run, scope: list[str], since: float) -> None:
        state = other.ledger.state
        is_over = state["outcome"] and state["at"] < since
        if is_over or is_imported(state) or not overlap(scope, state["pipeline"]["scope"]):
            return
        work = work_of(other, since)
        theirs = {path for path in work.paths if is_within(path, scope)}
        is_unclear = bool(state["pipeline"]["stages"]) and not work.is_all_known
        if theirs or is_unclear:
            self.others.append(other.id)
        self._theirs |= theirs
        self._is_unclear |= is_unclear

    def is_left(self, path: str) -> bool:
        lineage = {path, *folders_above(path)}
        if lineage & self._theirs or any(names_run(path, other) for other in self.others):
            return True
        is_ours = lineage & self._ours or path in self._our_folders or names_run(path, self.run_id)
        return self._is_unclear and not is_ours
