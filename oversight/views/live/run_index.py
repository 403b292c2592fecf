"""Which runs there are: those not read yet, those being followed, and the finished ones at rest."""

import os
from collections.abc import Iterable
from heapq import nlargest
from itertools import islice

from oversight.core.state import State
from oversight.engine.workspace import Workspace
from oversight.store.journals.ledger import Ledger
from oversight.views.live.tracked_run import FinishedRun, TrackedRun, identity_at
from oversight.views.model import Loading, RunView

# One slice of reading: so many runs, or so many bytes that no checkpoint covers.
SLICE_RUNS = 24
SLICE_BYTES = 256 * 1024
_RESTING_IN_A_TURN = 16
_MOST_EXITED_WATCHED = 100  # sessions that may resume at any moment


class RunIndex:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.ids: list[str] = []
        self.watched: dict[str, TrackedRun] = {}
        self.resting: dict[str, FinishedRun] = {}  # the one looked at longest ago comes first
        self.revision = 0  # of `resting`
        self._unread: dict[str, TrackedRun | None] = {}  # in the order of reading
        self._sizes: dict[str, int] = {}  # what is left of each
        self._size = 0
        self._signs: object = None
        self._resumable: tuple[int, list[str]] = (0, [])

    def has_changed(self) -> bool:
        """Whether a run may have come, gone or resumed. Every writer replaces a checkpoint."""
        workspace = self.workspace
        places = (
            os.path.join(workspace.folder, "runs"),
            os.path.join(workspace.memory_folder, "checkpoints"),
            workspace.own.ledger.path,
        )
        before, self._signs = self._signs, [identity_at(path) for path in places]
        return self._signs != before

    def call(self) -> bool:
        """Find out which runs there are, and say whether any must be read afresh or is gone."""
        self.ids = self.workspace.run_ids()
        absent = [run_id for run_id, watched in self.watched.items() if not watched.is_present]
        known = {*self.watched, *self.resting, *self._unread}
        gone = known.difference(self.ids).union(absent)
        for run_id in gone:
            for place in (self.watched, self.resting, self._unread, self._sizes):
                place.pop(run_id, None)
        self.revision += bool(gone)
        self._enter(new := {*self.ids} - (known - gone))
        return bool(gone or new)

    def _enter(self, run_ids: Iterable[str]) -> None:
        """What changed last is read first, since it is likeliest to need the boss."""
        runs, changed_at = os.path.join(self.workspace.folder, "runs"), {}
        for run_id in run_ids:
            _, size, changed_at[run_id], _ = (
                identity_at(f"{runs}/{run_id}/journal.jsonl") or [0] * 4
            )
            self._sizes[run_id] = size
            self._size += size
        newest_first = sorted(changed_at, key=changed_at.__getitem__, reverse=True)
        self._unread = dict.fromkeys(newest_first) | self._unread

    def read_slice(self) -> list[str]:
        """Read on, and name the runs that are now followed. A long journal lets the others by."""
        read: list[str] = []
        spent = 0
        while self._unread and len(read) < SLICE_RUNS and spent < SLICE_BYTES * (1 if read else 2):
            run_id = next(iter(self._unread))
            watched = self._unread.pop(run_id) or TrackedRun(self.workspace.open(run_id))
            ledger, before = watched.run.ledger, watched.run.ledger.folded
            watched.has_changed(SLICE_BYTES)
            spent += ledger.folded - before
            if ledger.unread:
                self._unread[run_id], self._sizes[run_id] = watched, ledger.unread
            else:
                self.watched[run_id] = watched
                del self._sizes[run_id]
                read.append(run_id)
        return read

    @property
    def loading(self) -> Loading | None:
        if not self._unread:
            return None
        return Loading(len(self._unread), max(0, 1 - sum(self._sizes.values()) / (self._size or 1)))

    def rest(self, run_id: str, view: RunView) -> bool:
        if resting := self.watched[run_id].at_rest(view):
            del self.watched[run_id]
            self.resting[run_id] = resting
            self.revision += 1
        return resting is not None

    def wake(self, run_ids: Iterable[str]) -> None:
        for run_id in [*run_ids]:
            if self.resting.pop(run_id, None):
                self.watched[run_id] = TrackedRun(self.workspace.open(run_id))
                self.revision += 1

    def wake_the_changed(self, *, sweep: bool) -> None:
        """Look closely at the few whose turn it is and, in a sweep, at every journal."""
        turn = [*islice(self.resting, _RESTING_IN_A_TURN)]
        for run_id in turn:
            self.resting[run_id] = self.resting.pop(run_id)
        self.wake(run_id for run_id in turn if self.resting[run_id].has_changed(closely=True))
        if sweep:
            self.wake(key for key, run in self.resting.items() if run.has_changed(closely=False))

    def ledger_of(self, run_id: str) -> Ledger[State] | None:
        """For reading its events back, which needs no state."""
        if resting := self.resting.get(run_id):
            ledger = self.workspace.open(run_id).ledger
            ledger.cursor = resting.cursor
            return ledger
        return self.watched[run_id].run.ledger if run_id in self.watched else None

    def folders(self) -> list[str]:
        """Those of the runs whose next event should show at once."""
        if self._resumable[0] != self.revision:
            exited = ((r.exited_at, r.journal) for r in self.resting.values() if r.exited_at)
            recent = nlargest(_MOST_EXITED_WATCHED, exited)
            self._resumable = self.revision, [os.path.dirname(path) for _, path in recent]
        states = (
            (watched.run.folder, watched.run.ledger.state) for watched in self.watched.values()
        )
        live = [folder for folder, state in states if not state["outcome"] or state["exited"]]
        return live + self._resumable[1]
