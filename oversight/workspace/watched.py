"""One of our journals as a survey follows it, and what was last made of it."""

from oversight.core.clock import Stamp, awake_between
from oversight.core.errors import OversightError
from oversight.core.progress import is_counting
from oversight.core.state import State
from oversight.store.decision_files import DecisionFiles
from oversight.workspace.run import Run
from oversight.workspace.views import Gauge, RunView


class Watched:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.files = DecisionFiles(run.folder)
        self.digests: dict[str, str | None] = {}
        self.error: str | None = None
        self.is_present = False
        self.view: RunView | None = None  # without what changes by itself
        self.view_basis: object = None
        self._clock: tuple[float, Stamp] | None = None  # its own time at a moment, while it runs

    def look(self) -> None:
        # Files before the journal, since they are written after it: a new one is never a stray.
        try:
            self.digests = self.files.digests()
            self.is_present, self.error = self.run.is_present(), None
        except OversightError as error:
            self.is_present, self.error = True, str(error)

    def has_changed(self) -> bool:
        try:
            return self.run.ledger.catch_up()
        except OversightError:
            return True

    def set_clock(self, state: State) -> None:
        last_event = Stamp(state["at"], state["awake"])
        self._clock = (state["active"], last_event) if is_counting(state) else None

    def ticked(self, view: RunView, now: Stamp) -> RunView:
        """The view with its time moved on."""
        if self._clock is None:
            return view
        active, since = self._clock
        tokens, time, *others = view.gauges
        used = int(active + awake_between(since, now))
        left = None if time.limit is None else max(0.0, time.limit - used)
        time = Gauge(time.name, used, time.limit, time.basis, (), left)
        return view._replace(gauges=(tokens, time, *others))
