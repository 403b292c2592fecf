"""What a replay needs to know about one kind of journal."""

from collections.abc import Iterable
from typing import Any, Protocol

from oversight.core.events import Event
from oversight.i18n.translation import tr
from oversight.store.journals.ledger import Fold, Ledger
from oversight.views.model import RunView, TimelineRow
from oversight.views.replay.index import Index, Mark, MarkKind

_LONGEST_MARK = 160


class Recording(Protocol):
    path: str
    fold: Fold[Any]
    root: str  # where its evidence lies
    index_path: str
    basis: str  # whatever besides the journal an index depends on

    def time_of(self, event: Event) -> float | None:
        """When an event that counts happened, if that is known."""

    def row(self, event: Event | None, counts: bool) -> TimelineRow:
        """A line in words."""

    def is_news(self, event: Event) -> bool:
        """Whether an event that counts has a row in the timeline."""

    def between(self, index: Index, state: Any, line: int, at: float, event: Event) -> list[Mark]:
        """The marks after `line` and `at`, before `event` is folded into `state`."""

    def after(
        self, index: Index, state: Any, event: Event | None, row: TimelineRow, at: float
    ) -> Iterable[tuple[MarkKind, str]]:
        """Follow a folded line in the lanes, and mark it. No event: it did not count."""

    def view(self, ledger: Ledger[Any], since: float, following: Event | None) -> RunView:
        """The run, `since` seconds after the ledger's last line."""


def mark_text(*parts: str) -> str:
    return " ".join(" ".join(map(tr, parts))[: 2 * _LONGEST_MARK].split())[:_LONGEST_MARK]
