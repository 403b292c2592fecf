"""Fills in the sheets that compare a run with others of its kind."""

from collections.abc import Iterable, Mapping
from functools import cache

from oversight.core.mechanism import Mechanism
from oversight.core.panels import Sheet
from oversight.core.state import State
from oversight.engine.features import mechanisms_in
from oversight.store.snapshots.fingerprints import fingerprint
from oversight.views.live.tracked_run import TrackedRun, compares_runs
from oversight.views.model import RunView

# How long sheets are kept while no journal behind them grows. Then the files are looked at again.
_FRESH_FOR = 3.0


class Siblings:
    def __init__(self) -> None:
        self._basis: object = None
        self._sheets: dict[str, tuple[Sheet, ...]] = {}
        self._shown: dict[str, tuple[RunView, RunView]] = {}  # as given, and as filled in

    def compared(
        self, views: Mapping[str, RunView], tracked: Mapping[str, TrackedRun], awake: float
    ) -> Iterable[RunView]:
        """The views of our own runs. One that has not changed stays the same object."""
        states = {
            run_id: state
            for run_id, view in views.items()
            if view.sheets and compares_runs(state := tracked[run_id].run.ledger.state)
        }
        basis = {run_id: views[run_id].position for run_id in states}, awake // _FRESH_FOR
        if basis != self._basis:
            self._basis, self._sheets = basis, _sheets_of(states.values())
        self._shown = {run_id: self._filled(views[run_id]) for run_id in states}
        return ({**views} | {key: filled for key, (_, filled) in self._shown.items()}).values()

    def _filled(self, view: RunView) -> tuple[RunView, RunView]:
        known, sheets = self._shown.get(view.id), self._sheets[view.id]
        if known and known[0] is view and known[1].sheets == sheets:
            return known
        return view, view._replace(sheets=sheets)


def _sheets_of(states: Iterable[State]) -> dict[str, tuple[Sheet, ...]]:
    oldest_first = sorted(states, key=lambda state: state["started_at"] or 0)
    runs = {state["id"]: mechanisms_in(state) for state in oldest_first}
    kinds: dict[str, list[Mechanism]] = {}
    for mechanisms in runs.values():
        for mechanism in mechanisms:
            kinds.setdefault(mechanism.name, []).append(mechanism)
    look = cache(fingerprint)
    return {
        run_id: tuple(
            sheet for m in reversed(mechanisms) for sheet in m.sheets_among(kinds[m.name], look)
        )
        for run_id, mechanisms in runs.items()
    }
