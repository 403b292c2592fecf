"""One of our journals as the monitor follows it, and what was last made of it."""

import os
import sys
from functools import cache
from math import inf
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.state import RECENT, State
from oversight.core.undo import undoing_of
from oversight.engine.features import MECHANISMS
from oversight.engine.run import Run
from oversight.store.journals.decision_files import DecisionFiles
from oversight.store.journals.ledger import Cursor, identity_of
from oversight.views.live.resting import Rest
from oversight.views.model import RunView


def identity_at(path: str) -> list[int] | None:
    try:
        return identity_of(os.stat(path))
    except OSError:
        return None


def compares_runs(state: State) -> bool:
    return _compare_runs(*state["slices"])


@cache
def _compare_runs(*names: str) -> bool:
    return any(MECHANISMS[name].compares_runs for name in names)


class FinishedRun(NamedTuple):
    """A run that is finished or at rest, without its state. Its view lasts as its files do."""

    view: RunView
    journal: str
    cursor: Cursor
    files: DecisionFiles
    digests: dict[str, str | None]
    unread_to: int
    exited_at: float | None  # set if it may resume by itself
    until: float = inf  # when its view changes all the same

    def has_changed(self, *, closely: bool) -> bool:
        try:
            is_same = identity_at(self.journal) == self.cursor["file"]
            return not is_same or (closely and self.files.digests(self.unread_to) != self.digests)
        except OversightError:
            return True


class TrackedRun:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.files = DecisionFiles(run.folder)
        self.digests: dict[str, str | None] = {}
        self.error: str | None = None
        self.is_present = False
        self.view: RunView | None = None  # without what changes by itself
        self.view_basis: object = None
        self.rest: Rest | None = None
        self.spans_tried: set[str] = set()

    def refresh(self) -> None:
        # Files before the journal, since they are written after it: a new one is never a stray.
        try:
            unread_to = self._unread_to()
            self.digests = self.files.digests(unread_to)
            self.is_present, self.error = self.run.is_present(), None
            if self._unread_to() < unread_to:  # the journal was cut back
                self.digests = self.files.digests()
        except OversightError as error:
            self.is_present, self.error = True, str(error)

    def _unread_to(self) -> int:
        """The state keeps nothing to compare an older decision's files with."""
        return self.run.ledger.state["decision_count"] - RECENT

    def has_changed(self, most: int = sys.maxsize) -> bool:
        try:
            return self.run.ledger.catch_up(most)
        except OversightError:
            self.run.ledger.unread = 0  # `refresh` will tell why
            return True

    def as_finished(self, view: RunView) -> FinishedRun | None:
        """None while its view can change though its files do not."""
        ledger = self.run.ledger
        state = ledger.state
        has_timer = any(grant["until"] is not None for grant in state["grants"])
        if has_timer or self.error or ledger.torn_bytes or view.requests:
            return None
        sessions = state["sessions"].values()
        is_over = view.state == "done" and not any(s["open"] and s["process"] for s in sessions)
        if not (is_over or (self.rest and not state["evidence"])):
            return None
        if compares_runs(state) or undoing_of(state)["begun"]:
            return None
        exited_at = state["at"] if state["exited"] or self.rest else None
        files = ledger.path, ledger.cursor, self.files, self.digests, self._unread_to()
        return FinishedRun(view, *files, exited_at, self.rest.until if self.rest else inf)
