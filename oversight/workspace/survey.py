"""Looks a whole workspace over, again and again, doing only the work that a change calls for."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from math import ceil
from weakref import WeakKeyDictionary

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError
from oversight.core.events import Action
from oversight.core.progress import Stall, active_at, is_counting, stall_of
from oversight.core.session_limits import limit_changes
from oversight.core.state import ALL, State, blank_state
from oversight.store.connections import was_disconnected
from oversight.store.settings import LiveSettings
from oversight.store.signers import Signers
from oversight.store.snoozes import snoozed_alarms
from oversight.workspace.activity import Resume
from oversight.workspace.alarms import alarm, alarms_of
from oversight.workspace.distrust import trust_problems
from oversight.workspace.evidence import alterations
from oversight.workspace.file_progress import FileProgress
from oversight.workspace.first_use import renewal_alarms, unread_settings_alarms
from oversight.workspace.observation import Source
from oversight.workspace.observed import ObservedRun, Observer
from oversight.workspace.observed_view import observed_view
from oversight.workspace.roll import Roll
from oversight.workspace.run import Run, Surroundings
from oversight.workspace.run_view import as_of, run_view
from oversight.workspace.siblings import Siblings
from oversight.workspace.signals import ReadTurn
from oversight.workspace.turns import unheard_changes
from oversight.workspace.unguarded import Transcripts, Unguarded
from oversight.workspace.views import Alarm, RunView
from oversight.workspace.watched import Watched
from oversight.workspace.workspace import Workspace

# With this many runs more, one more tick passes between two glances, up to a limit.
_RUNS_PER_TICK = 20
_MOST_TICKS = 3
# A glance looks closely at one run in this many, in turn, and at no fewer than this many.
_TURNS = 5
_LEAST_IN_A_TURN = 8


class Survey:
    def __init__(
        self,
        workspace: Workspace,
        sources: Sequence[Source],
        resume: Resume | None,
        read_turn: ReadTurn | None,
        *,
        write: bool,
        transcripts: Transcripts | None = None,
    ) -> None:
        self._resume = resume
        self._read_turn = read_turn
        self.settings = LiveSettings(workspace.root)
        self._were_settings_edited = False
        self.workspace = workspace
        self.observers = [Observer(s, workspace.root, workspace.memory_folder) for s in sources]
        self.roll = Roll(workspace)
        self.is_gradual = False  # a look then reads only one slice of the runs that are new to it
        self.own = Watched(workspace.own)
        self.own_state = blank_state(ALL)
        self.runs: tuple[RunView, ...] = ()
        self.alarms: list[Alarm] = []
        self._write = write
        self._progress = FileProgress(workspace.root)
        self._unguarded = Unguarded(workspace.root, transcripts)
        self._siblings = Siblings()
        self._views: dict[str, RunView] = {}  # the one looked at longest ago comes first
        self._calm: list[RunView] = []  # the resting runs without an alarm, in their order
        self._alarmed: list[RunView] = []
        self._sorted_at: object = None
        self._finished: WeakKeyDictionary[ObservedRun, RunView] = WeakKeyDictionary()
        self._ticks = 0
        self._shared: object = None  # what bears on every run, as of the last look at all of them

    @property
    def _stall_after(self) -> float:
        return self.settings.current.stall_after

    def refresh(self, only: Collection[str] | None = None) -> Surroundings:
        """Look at everything, or `only` at these runs, which are known to have changed."""
        self.roll.wake(only or ())
        if only is not None and all(run_id in self.roll.watched for run_id in only):
            return self._conclude(self._look_at(only))
        self._list_runs(sweep=True)
        self._observe()
        self.roll.wake(self.workspace.surroundings().markers)
        self._views = {}
        around = self._look_at([*self.roll.watched])
        self._shared = self._shared_by_all(around)
        self.read_on()
        while self.roll.loading and not self.is_gradual:
            self.read_on()
        return self._conclude(around)

    def read_on(self) -> None:
        """Read a slice of the runs that are not in view yet. The next look shows them."""
        if run_ids := self.roll.read_slice():
            self._look_at(run_ids)

    def tick(self) -> Stamp:
        """The regular look, which must stay cheap however many runs there are."""
        self._ticks += 1
        if self._ticks > len(self.roll.watched) // _RUNS_PER_TICK or self._ticks >= _MOST_TICKS:
            self._ticks = 0
            return self.glance().now
        return self.workspace.clock()

    def glance(self) -> Surroundings:
        """Finds every new event, run and halt.

        What no journal tells of, such as a stall, a dead process or a false decision file, is
        found when the run's turn comes.
        """
        if self._list_runs(sweep=False):
            return self.refresh()
        self._observe()
        due = self._next_turn()
        for run_id, watched in self.roll.watched.items():
            if watched.has_changed() or run_id not in self._views or self._views[run_id].requests:
                due.add(run_id)
        around = self._look_at(due)
        is_alike = self._shared == self._shared_by_all(around)
        return self._conclude(around) if is_alike else self.refresh()

    def _next_turn(self) -> set[str]:
        live = [run_id for run_id, view in self._views.items() if view.state != "done"]
        done = [run_id for run_id, view in self._views.items() if view.state == "done"]
        return {*live[: max(_LEAST_IN_A_TURN, ceil(len(live) / _TURNS))], *done[:_LEAST_IN_A_TURN]}

    def _shared_by_all(self, around: Surroundings) -> object:
        return around.markers, [*self.own.run.ledger.cursor["file"]]

    def _observe(self) -> None:
        now = self.workspace.clock()
        for observer in self.observers:
            observer.refresh(now)

    def _look_at(self, run_ids: Collection[str]) -> Surroundings:
        for run_id in run_ids:
            self.roll.watched[run_id].look()
        around = self._look_around()
        for run_id in run_ids:
            self._views.pop(run_id, None)
            if (watched := self.roll.watched[run_id]).is_present:
                view = self._view(watched, around)
                if not self.roll.rest(run_id, view):
                    self._views[run_id] = view
        return around

    def _conclude(self, around: Surroundings) -> Surroundings:
        snoozed = snoozed_alarms(self.workspace.place, around.now)
        if self._sorted_at != (self.roll, self.roll.revision):
            self._sorted_at = self.roll, self.roll.revision
            resting = [run.view for run in self.roll.resting.values()]
            self._calm = sorted((view for view in resting if not view.alarms), key=by_need)
            self._alarmed = [view for view in resting if view.alarms]
        ours = self._siblings.compared(self._views, self.roll.watched, around.now.awake)
        views = [*ours, *self._alarmed, *self._observed_views(around)]
        runs = sorted((_with_snoozes(v, snoozed) if v.alarms else v for v in views), key=by_need)
        is_mixed = runs and self._calm and by_need(runs[-1]) > by_need(self._calm[0])
        self.runs = tuple(sorted(runs + self._calm, key=by_need) if is_mixed else runs + self._calm)
        alarms = (*self._own_alarms(), *self._unguarded.alarms(around.now))
        self.alarms = [a._replace(snoozed=a.key in snoozed) for a in alarms]
        return around

    def _list_runs(self, *, sweep: bool) -> bool:
        """Say whether any run must be read afresh or is gone."""
        has_new_settings = self.settings.refresh()
        self._were_settings_edited |= has_new_settings
        old = self.workspace
        if Signers().digest != old.signers.digest:
            self.workspace = Workspace(old.root, clock=old.clock)
            self.own, self.roll = Watched(self.workspace.own), Roll(self.workspace)
        self.own.look()
        sweep |= self.roll.is_stirred()
        self.roll.wake_the_changed(sweep=sweep)
        return (sweep and self.roll.call()) or has_new_settings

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
                    run.record_noticed(noticed)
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
        noticed = [*unheard_changes(state, self._read_turn, now), *alterations(run.root, state)]
        if self._were_settings_edited and not self.settings.mistake:  # else the next hook does
            noticed += limit_changes(state, self.settings.current.session_limits)
        if noticed := noticed + self._file_progress(state, stall, now):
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
        if watched.view.state == "done" and not (state["grants"] or state["exited"]):
            return watched.view
        stall = None if cursor["newer"] else stall
        view = as_of(watched.view, state, stall, now, self._resume, run.root)
        if self._were_hooks_removed(state):
            view = view._replace(reach="cooperative")
        if not is_counting(state):
            return view
        # As of its last whole second, so that the clock moves on evenly.
        return view._replace(timed_at=now.awake - active_at(state, now) % 1)

    def _were_hooks_removed(self, state: State) -> bool:
        runtimes = {session["runtime"] for session in state["sessions"].values() if session["open"]}
        return any(was_disconnected(self.workspace.place, runtime) for runtime in runtimes)

    def _file_progress(self, state: State, stall: Stall | None, now: Stamp) -> list[Action]:
        """A changed file that explains what would otherwise be a stall."""
        if stall is None:
            return []
        scope = state["pipeline"]["scope"]
        change = self._progress.newest(scope, state["id"], stall, self.roll.ids, now.at)
        if change is None:
            return []
        return [("changed", {"path": change.path, "ago": round(max(0.0, now.at - change.at), 3)})]

    def _observed_views(self, around: Surroundings) -> Iterator[RunView]:
        for observer in self.observers:
            for run_id, run in observer.runs.items():
                # A run of ours with the same id is the thing that was being guessed at.
                if not (run.observation["inferred"] and self._is_ours(run_id)):
                    yield self._observed_view(observer.source.NAME, run, around.now)

    def _observed_view(self, source: str, run: ObservedRun, now: Stamp) -> RunView:
        """A finished run's view is made anew only when its files say something else."""
        view = self._finished.get(run)
        if view is None or view.position[0] != run.revision:
            view = observed_view(source, run, now, self._stall_after)
            if view.state == "done" and not any(any(gauge.burn) for gauge in view.gauges):
                self._finished[run] = view
        return view

    def _is_ours(self, run_id: str) -> bool:
        return run_id in self._views or run_id in self.roll.resting

    def failure(self, error: OversightError) -> Alarm:
        return alarm(ALL, "unreadable", f"What is shown is out of date. {error}")

    def _own_alarms(self) -> Iterator[Alarm]:
        if mistake := self.settings.mistake:
            message = f"Every call is denied until this is mended. {mistake}"
            yield alarm(ALL, "bad_settings", message)
        yield from unread_settings_alarms(self.workspace.root, self.settings.current.guard)
        yield from renewal_alarms(self.workspace, self.workspace.clock().at)
        for own in alarms_of(self.own_state, self.own.digests, self.own.run.ledger.cursor["newer"]):
            yield own._replace(message=f"The workspace's own journal: {own.message}")
        for problem in trust_problems(self.workspace):
            yield alarm(ALL, problem["kind"], problem["message"])
        for observer in self.observers:
            for finding in observer.findings:
                yield alarm(observer.source.NAME, finding["kind"], finding["message"])


def _with_snoozes(view: RunView, snoozed: Collection[str]) -> RunView:
    if not any(a.key in snoozed for a in view.alarms):
        return view
    return view._replace(alarms=tuple(a._replace(snoozed=a.key in snoozed) for a in view.alarms))


def by_need(view: RunView) -> tuple[int, float, str]:
    """Requests by age; then locked, alarmed, halted, running, idle and done, newest first."""
    if view.requests:
        return 0, view.requests[0].asked_at, view.key
    is_alarmed = view.alarms and any(not alarm.snoozed for alarm in view.alarms)
    at_rest = 5 if view.why_quiet == "user" else 4
    rank = 2 if is_alarmed else {"halted": 3, "done": 6}.get(view.state, at_rest)
    return 1 if view.state == "failed_locked" else rank, -(view.started_at or 0), view.key
