"""Finds any one run to look back on, without reading the others, and writes nothing to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from oversight.core.errors import OversightError
from oversight.core.fold import RunFold
from oversight.core.holds import open_requests
from oversight.core.progress import stall_of
from oversight.core.state import ALL, State, blank_state
from oversight.core.tables import suggest
from oversight.engine.evidence import alterations
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.config.settings import usable_settings
from oversight.store.journals.decision_files import DecisionFiles
from oversight.store.journals.ledger import Ledger
from oversight.store.user_state.read_marks import read_marks
from oversight.views.alarms import alarms_of, undo_alarms
from oversight.views.comparisons import Siblings
from oversight.views.live.resting import at_rest, rest_of
from oversight.views.live.tracked_run import TrackedRun, compares_runs
from oversight.views.model import RunView
from oversight.views.observed.observation import Source
from oversight.views.observed.observer import ObservedRun, Observer
from oversight.views.observed.view import observed_key, observed_view
from oversight.views.run_view import as_of, request_view, run_view
from oversight.views.turns import with_marks

if TYPE_CHECKING:
    from oversight.views.records.opened_export import Export

NATIVE = "native"


class Found(NamedTuple):
    workspace: Workspace
    id: str
    source: str
    run: Run | None  # one of ours, or else:
    observed: ObservedRun | None = None
    export: "Export | None" = None
    mirrored: RunView | None = None  # of a linked machine's run, whose files are not here

    @property
    def ledger(self) -> Ledger[Any]:
        owner = self.run or self.observed
        assert owner is not None
        return owner.ledger

    @property
    def stall_after(self) -> float:
        return usable_settings(self.workspace.root)[0].stall_after

    def refolded(self, fold: RunFold) -> "Found":
        """The same run of ours, to be read from its first line by a fold that takes notes."""
        run = self.workspace.open(self.id)
        run.ledger = Ledger(run.ledger.path, fold, run.ledger.memory._replace(checkpoint=None))
        return self._replace(run=run)

    def state(self) -> State:
        """With whatever is pending, as the next writer will find it."""
        assert self.run is not None
        self.run.is_present()
        is_away = self.export or self.mirrored
        noticed = [] if is_away else alterations(self.run.root, self.run.ledger.state)
        return self.run.current(self.workspace.environment(), noticed)

    def damage(self, state: State | None = None) -> str | None:
        """A warning to put before the figures of a journal that has just been read."""
        cursor = self.ledger.cursor
        if cursor["newer"]:
            return msg("A newer oversight has written this journal, so these figures may be wrong.")
        findings = self.export and self.export.manifest["findings"]
        if not (cursor["skipped"] or findings or (state and state["losses"])):
            return None
        warning = msg("This run's record is damaged, so these figures may be wrong.")
        return warning if self.observed else msg("{0} Run oversight check to see where.", warning)

    def view(self, state: State | None = None) -> RunView:
        if self.mirrored:
            return self.mirrored
        now = self.workspace.clock()
        if self.observed:
            return observed_view(self.source, self.observed, now, self.stall_after)
        assert self.run is not None
        files = DecisionFiles(self.run.folder).digests()
        state, cursor = state or self.state(), self.ledger.cursor
        own = self.workspace.environment().workspace or blank_state(ALL)
        alarms = alarms_of(state, files, cursor["newer"])
        alarms += () if self.export else undo_alarms(self.workspace, state)
        view = run_view(state, own, (cursor["seq"], cursor["hash"]), alarms, now)
        view = with_marks(view, read_marks(self.workspace.place))
        if self.export:  # its processes were another machine's, so nothing is asked of them
            return view._replace(
                requests=tuple(request_view(state, r) for r in open_requests(state))
            )
        rest = rest_of(state, now)
        stall = None if rest else stall_of(state, now, self.stall_after)
        view = as_of(view, state, stall, now, None, self.run.root)
        return self._compared(at_rest(view, state, rest, None) if rest else view)

    def _compared(self, view: RunView) -> RunView:
        """With the sheets that set it beside the workspace's other runs, if it has such."""
        assert self.run is not None
        if not compares_runs(self.ledger.state):
            return view
        tracked = {
            run_id: TrackedRun(self.workspace.open(run_id)) for run_id in self.workspace.run_ids()
        }
        for other in tracked.values():
            other.refresh()
        tracked[self.id] = TrackedRun(self.run)
        views = {run_id: view._replace(id=run_id) for run_id in tracked}
        return next(v for v in Siblings().compared(views, tracked, 0) if v.id == self.id)


def find_run(root: str, name: str, sources: Sequence[Source]) -> Found:
    """By id or SOURCE:ID: ours before another tool's, exactly before in any letter case."""
    workspace = Workspace(root)
    try:
        run = workspace.run(name)
    except OversightError:
        if found := _observed(workspace, name, sources):
            return found
        raise
    return Found(workspace.home_of(run.id), run.id, NATIVE, run)


def _observed(workspace: Workspace, name: str, sources: Sequence[Source]) -> Found | None:
    known: dict[str, Found] = {}
    for source in sources:
        observer = Observer(source, workspace.root, workspace.memory_folder)
        observer.refresh(workspace.clock())
        for run_id, run in observer.runs.items():
            found = Found(workspace, run_id, source.NAME, None, run)
            known[observed_key(source.NAME, run_id)] = found
            known.setdefault(run_id, found)
    alike = (found for key, found in known.items() if key.lower() == name.lower())
    match = known.get(name) or next(alike, None)
    if known and not match and not workspace.own.is_present():
        hint = suggest(name, sorted({found.id for found in known.values()}))
        raise OversightError(
            msg("There is no run {0} in {1}. {2}", repr(name), workspace.root, hint)
        )
    return match
