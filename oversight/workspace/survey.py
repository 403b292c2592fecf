"""Looks a whole workspace over, again and again, doing only the work that a change calls for."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError
from oversight.core.events import Action
from oversight.core.progress import Stall, stall_of
from oversight.core.state import ALL, State, blank_state
from oversight.store.decision_files import DecisionFiles
from oversight.store.signers import Signers
from oversight.store.snoozes import snoozed_alarms
from oversight.workspace.activity import Resume, quiet_exits
from oversight.workspace.alarms import alarm, alarms_of
from oversight.workspace.file_progress import FileProgress
from oversight.workspace.observation import Source
from oversight.workspace.observed import Observer
from oversight.workspace.observed_view import observed_view
from oversight.workspace.run import Run, Surroundings
from oversight.workspace.run_view import as_of, run_view
from oversight.workspace.views import Alarm, RunView
from oversight.workspace.workspace import Workspace


class Watched:
    """One of our journals, and what was last made of it."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.files = DecisionFiles(run.folder)
        self.digests: dict[str, str | None] = {}
        self.error: str | None = None
        self.is_present = False
        self.view: RunView | None = None
        self.view_basis: object = None

    def look(self) -> None:
        # Files before the journal, since they are written after it: a new one is never a stray.
        try:
            self.digests = self.files.digests()
            self.is_present, self.error = self.run.is_present(), None
        except OversightError as error:
            self.is_present, self.error = True, str(error)


class Survey:
    def __init__(
        self,
        workspace: Workspace,
        sources: Sequence[Source],
        stall_after: float,
        resume: Resume | None,
        *,
        write: bool,
    ) -> None:
        self._resume = resume
        self.workspace = workspace
        self.observers = [Observer(s, workspace.root, workspace.memory_folder) for s in sources]
        self.watched: dict[str, Watched] = {}
        self.own = Watched(workspace.own)
        self.own_state = blank_state(ALL)
        self.runs: list[RunView] = []
        self.alarms: list[Alarm] = []
        self._stall_after = stall_after
        self._write = write
        self._progress = FileProgress(workspace.root)
        self._views: dict[str, RunView] = {}

    def refresh(self, only: Collection[str] | None = None) -> Surroundings:
        """Look at everything, or `only` at these runs, which are known to have changed."""
        if only is None or not all(run_id in self.watched for run_id in only):
            only = self._list_runs()
            now = self.workspace.clock()
            for observer in self.observers:
                observer.refresh(now)
            self._views = {}
        for run_id in only:
            self.watched[run_id].look()
        around = self._look_around()
        for run_id in only:
            if (watched := self.watched[run_id]).is_present:
                self._views[run_id] = self._view(watched, around)
        snoozed = snoozed_alarms(self.workspace.place, around.now.at)
        views = [*self._views.values(), *self._observed_views(around)]
        self.runs = sorted((_with_snoozes(view, snoozed) for view in views), key=_need)
        self.alarms = [a._replace(snoozed=a.key in snoozed) for a in self._own_alarms()]
        return around

    def _list_runs(self) -> list[str]:
        old = self.workspace
        if Signers().digest != old.signers.digest:
            self.workspace = Workspace(old.root, clock=old.clock)
            self.own, self.watched = Watched(self.workspace.own), {}
        self.own.look()
        self.watched = {
            run_id: known
            if (known := self.watched.get(run_id)) and known.is_present
            else Watched(self.workspace.open(run_id))
            for run_id in self.workspace.run_ids()
        }
        return list(self.watched)

    def _look_around(self) -> Surroundings:
        around = self.workspace.surroundings()
        if self._settle(self.own.run, around):
            around = self.workspace.surroundings()
        self.own_state = around.workspace or self.own_state
        return around

    def _settle(self, run: Run, around: Surroundings, noticed: Sequence[Action] = ()) -> bool:
        """Record what is pending if that can be done at once, and say whether it was."""
        if self._write and (noticed or run.needs_settling(around)):
            with suppress(OversightError):
                with run.changing(patience=0):
                    for action in noticed:
                        run.record(action)
                return True
        return False

    def _view(self, watched: Watched, around: Surroundings) -> RunView:
        run, now = watched.run, around.now
        state = run.current(around)
        is_recorded = state is run.ledger.state
        if (not is_recorded or run.ledger.torn_bytes) and self._settle(run, around):
            around = self.workspace.surroundings()
            state = run.current(around)
        stall = stall_of(state, now, self._stall_after)
        if noticed := [*quiet_exits(state), *self._file_progress(state, stall, now)]:
            state = run.current(around, () if self._settle(run, around, noticed) else noticed)
            stall = stall_of(state, now, self._stall_after)
        cursor = run.ledger.cursor
        basis = (cursor["file"], watched.digests, watched.error)
        if watched.view is None or state is not run.ledger.state or basis != watched.view_basis:
            alarms = alarms_of(state, watched.digests, cursor["newer"])
            if watched.error:
                alarms += (alarm(run.id, "unreadable", watched.error),)
            position = (cursor["seq"], cursor["hash"])
            watched.view = run_view(state, self.own_state, position, alarms, now)
            watched.view_basis = basis if state is run.ledger.state else None
        if watched.view.state == "done" and not state["grants"]:
            return watched.view
        return as_of(watched.view, state, None if cursor["newer"] else stall, now, self._resume)

    def _file_progress(self, state: State, stall: Stall | None, now: Stamp) -> list[Action]:
        """A changed file that explains what would otherwise be a stall."""
        if stall is None:
            return []
        scope = state["pipeline"]["scope"]
        change = self._progress.newest(scope, state["id"], stall.since_seq, self.watched, now.at)
        if change is None or (ago := max(0.0, now.at - change.at)) > stall.quiet_for - 0.5:
            return []
        return [("changed", {"path": change.path, "ago": round(ago, 3)})]

    def _observed_views(self, around: Surroundings) -> Iterator[RunView]:
        for observer in self.observers:
            for run_id, run in observer.runs.items():
                # A run of ours with the same id is the thing that was being guessed at.
                if not (run.observation["inferred"] and run_id in self._views):
                    yield observed_view(observer.source.NAME, run, around.now, self._stall_after)

    def failure(self, error: OversightError) -> Alarm:
        return alarm(ALL, "unreadable", f"What is shown is out of date. {error}")

    def _own_alarms(self) -> Iterator[Alarm]:
        for own in alarms_of(self.own_state, self.own.digests, self.own.run.ledger.cursor["newer"]):
            yield own._replace(message=f"The workspace's own journal: {own.message}")
        for observer in self.observers:
            for finding in observer.findings:
                yield alarm(observer.source.NAME, finding["kind"], finding["message"])


def _with_snoozes(view: RunView, snoozed: Collection[str]) -> RunView:
    if not any(a.key in snoozed for a in view.alarms):
        return view
    return view._replace(alarms=tuple(a._replace(snoozed=a.key in snoozed) for a in view.alarms))


def _need(view: RunView) -> tuple[int, float, str]:
    """Requests by age; then locked, alarmed, halted, running and done, the newest first."""
    if view.requests:
        return 0, view.requests[0].asked_at, view.key
    is_alarmed = any(not alarm.snoozed for alarm in view.alarms)
    rank = 2 if is_alarmed else {"halted": 3, "done": 5}.get(view.state, 4)
    return 1 if view.state == "failed_locked" else rank, -(view.started_at or 0), view.key
