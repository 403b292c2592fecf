"""Which runs there are: those not read yet, those being followed, and those finished or at rest."""

import os
from collections.abc import Iterable
from heapq import nlargest
from itertools import islice
from math import inf

from oversight.core.state import State
from oversight.engine.workspace import Workspace
from oversight.store.journals.ledger import Ledger
from oversight.views.live.tracked_run import FinishedRun, TrackedRun, identity_at
from oversight.views.model import Loading, RunView

# One slice of reading: so many runs, or so many bytes that no checkpoint covers.
SLICE_RUNS = 24
SLICE_BYTES = 256 * 1024
WORTH_SAVING = 20  # runs at rest that had to be read
_FINISHED_PER_POLL = 16
_MOST_EXITED_WATCHED = 100  # sessions that may resume at any moment


class RunIndex:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.checkpoints = os.path.join(workspace.memory_folder, "checkpoints")
        self.ids: list[str] = []
        self.tracked: dict[str, TrackedRun] = {}
        self.finished: dict[str, FinishedRun] = {}  # the one looked at longest ago comes first
        self.revision = 0  # of `finished`
        self._unread: dict[str, TrackedRun | None] = {}  # in the order of reading
        self._sizes: dict[str, int] = {}  # what is left of each
        self._size = 0
        self._identities: object = None
        self._next_change = inf  # of a view in `finished`, with time alone
        self._conditions = ""  # under which runs have come to rest
        self._saved_path = os.path.join(workspace.memory_folder, "resting")
        self._restored, self._is_saved = 0, False
        self._resumable: tuple[int, list[str]] = (0, [])

    def has_changed(self) -> bool:
        """Whether a run may have come, gone or resumed. Every writer replaces a checkpoint."""
        workspace = self.workspace
        paths = (
            os.path.join(workspace.folder, "runs"),
            self.checkpoints,
            workspace.own.ledger.path,
        )
        before, self._identities = self._identities, [identity_at(path) for path in paths]
        return self._identities != before

    def rescan(self) -> bool:
        """Find out which runs there are, and say whether any must be read afresh or is gone."""
        self.ids = self.workspace.run_ids()
        absent = [run_id for run_id, tracked in self.tracked.items() if not tracked.is_present]
        known = {*self.tracked, *self.finished, *self._unread}
        gone = known.difference(self.ids).union(absent)
        for run_id in gone:
            for table in (self.tracked, self.finished, self._unread, self._sizes):
                table.pop(run_id, None)
        self.revision += bool(gone)
        self._queue(new := {*self.ids} - (known - gone))
        return bool(gone or new)

    def _queue(self, run_ids: Iterable[str]) -> None:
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
            tracked = self._unread.pop(run_id) or TrackedRun(self.workspace.open(run_id))
            ledger, before = tracked.run.ledger, tracked.run.ledger.folded
            tracked.has_changed(SLICE_BYTES)
            spent += ledger.folded - before
            if ledger.unread:
                self._unread[run_id], self._sizes[run_id] = tracked, ledger.unread
            else:
                self.tracked[run_id] = tracked
                del self._sizes[run_id]
                read.append(run_id)
        return read

    @property
    def loading(self) -> Loading | None:
        if not self._unread:
            return None
        return Loading(len(self._unread), max(0, 1 - sum(self._sizes.values()) / (self._size or 1)))

    def retire(self, run_id: str, view: RunView) -> bool:
        if finished := self.tracked[run_id].as_finished(view):
            del self.tracked[run_id]
            self._put_to_rest(run_id, finished)
        return finished is not None

    def _put_to_rest(self, run_id: str, run: FinishedRun) -> None:
        self.finished[run_id] = run
        self._next_change = min(self._next_change, run.until)
        self.revision += 1

    def reload(self, run_ids: Iterable[str]) -> None:
        for run_id in [*run_ids]:
            if self.finished.pop(run_id, None):
                self.tracked[run_id] = TrackedRun(self.workspace.open(run_id))
                self.revision += 1

    def _at_rest(self) -> dict[str, FinishedRun]:
        return {key: run for key, run in self.finished.items() if run.view.state != "done"}

    def rest_under(self, conditions: str) -> None:
        """At first, take those that were saved under these. On a change, read all afresh."""
        before, self._conditions = self._conditions, conditions
        if before and before != conditions:
            self.reload(self._at_rest())
        elif not before and os.path.exists(self._saved_path):
            from oversight.views.live.saved_runs import load_runs

            now = self.workspace.clock().at
            for run_id, run in load_runs(self._saved_path, conditions).items():
                is_due = run_id in self._unread and now < run.until
                if is_due and not run.has_changed(closely=True):
                    del self._unread[run_id], self._sizes[run_id]
                    self._put_to_rest(run_id, run)
                    self._restored += 1

    def save_once_loaded(self) -> None:
        if self._unread or self._is_saved:
            return
        self._is_saved = True
        runs = {key: run for key, run in self._at_rest().items() if not run.cursor["doubts"]}
        if len(runs) >= self._restored + WORTH_SAVING:
            from oversight.views.live.saved_runs import save_runs

            save_runs(self._saved_path, self._conditions, runs)

    def reload_changed(self, *, sweep: bool) -> None:
        """Look closely at the few whose turn it is and, in a sweep, at every journal."""
        turn = [*islice(self.finished, _FINISHED_PER_POLL)]
        for run_id in turn:
            self.finished[run_id] = self.finished.pop(run_id)
        self.reload(run_id for run_id in turn if self.finished[run_id].has_changed(closely=True))
        if (now := self.workspace.clock().at) >= self._next_change:
            self.reload(key for key, run in self.finished.items() if now >= run.until)
            self._next_change = min((run.until for run in self.finished.values()), default=inf)
        if sweep:
            self.reload(key for key, run in self.finished.items() if run.has_changed(closely=False))

    def ledger_of(self, run_id: str) -> Ledger[State] | None:
        """For reading its events back, which needs no state."""
        if finished := self.finished.get(run_id):
            ledger = self.workspace.open(run_id).ledger
            ledger.cursor = finished.cursor
            return ledger
        return self.tracked[run_id].run.ledger if run_id in self.tracked else None

    def folders(self) -> list[str]:
        """Those of the runs whose next event should show at once."""
        if self._resumable[0] != self.revision:
            exited = ((r.exited_at, r.journal) for r in self.finished.values() if r.exited_at)
            recent = nlargest(_MOST_EXITED_WATCHED, exited)
            self._resumable = self.revision, [os.path.dirname(path) for _, path in recent]
        states = (
            (tracked.run.folder, tracked.run.ledger.state) for tracked in self.tracked.values()
        )
        live = [folder for folder, state in states if not state["outcome"] or state["exited"]]
        return live + self._resumable[1] + [self.checkpoints] * bool(self._resumable[1])
