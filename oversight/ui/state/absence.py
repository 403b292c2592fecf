"""Notices that the boss has been away, whether the dashboard was closed or left open."""

from functools import partial

from oversight.api.desk import Desk
from oversight.api.model import Absence, DeskView, Look, absence, look_at
from oversight.ui.background import Jobs

AWAY_AFTER = 600.0  # seconds without a key or a click
_SUMMED_EVERY = 5.0
_SAVED_EVERY = 60.0


class AbsenceTracker:
    """Is given only the live views that the boss could see."""

    def __init__(self, desk: Desk, jobs: Jobs) -> None:
        self.absence: Absence | None = None
        self.is_news = False  # the banner shows
        self._desk = desk
        self._jobs = jobs
        self._looked_at: DeskView | None = None  # on opening, and then at the last key or click
        self._left: Look | None = None  # the look that an absence under way is measured from
        self._summed_at = 0.0
        self._saved: DeskView | None = None

    def follow(self, view: DeskView) -> bool:
        """Say whether the summary has changed."""
        if view.loading:
            return False
        if self._looked_at is None:
            self._looked_at, self._left = view, self._desk.last_look()
        elif view.now - self._looked_at.now < AWAY_AFTER:
            self._save_now_and_then(view.now)
            return False
        elif view.now - self._summed_at < _SUMMED_EVERY:
            return False
        else:
            self._left = self._left or look_at(self._looked_at)
        before, self._summed_at = self.absence, view.now
        if self._left and (found := absence(self._left, view)).changes:
            self.absence, self.is_news = found, True
        return self.absence is not before

    def pressed(self, view: DeskView) -> None:
        if self._looked_at and not view.loading:
            self._looked_at, self._left = view, None

    def _save_now_and_then(self, now: float) -> None:
        """A closed terminal gives no chance to save."""
        seen, saved = self._looked_at, self._saved
        if seen and seen is not saved and (not saved or now - saved.now >= _SAVED_EVERY):
            self._saved = seen
            self._jobs.start(partial(self._desk.keep_look, seen), _ignore, _ignore)

    def leave(self) -> None:
        if self._looked_at:
            self._desk.keep_look(self._looked_at)


def _ignore(_: object) -> None:
    pass
