"""Which run is selected and which request is on the card, as views come and go."""

from oversight.api.model import DeskView, RequestView, RunView, with_marks
from oversight.i18n.message import term
from oversight.i18n.text import name_key
from oversight.i18n.translation import tr
from oversight.ui.draw.status import status_of


class Cursor:
    def __init__(self, view: DeskView) -> None:
        self.filter = ""
        self.runs: list[RunView] = []  # those that pass the filter
        self.index = 0
        self._run_key: str | None = None
        self._request_id: str | None = None
        self._texts: dict[int, tuple[RunView, str]] = {}
        self._read: set[str] = set()  # the marks of turns read here, which a view may not know yet
        self._kept_in_place: str | None = None
        self.follow(view)

    @property
    def run(self) -> RunView | None:
        return self.runs[self.index] if self.runs else None

    @property
    def request(self) -> RequestView | None:
        """The selected run's request if it has one, or else the oldest of all."""
        if self.run and self.run.requests:
            own = self.run.requests
            return next((r for r in own if r.id == self._request_id), own[0])
        return self.inbox[0] if self.inbox else None

    def owner_of(self, request: RequestView) -> RunView:
        return next(run for run in self.view.runs for own in run.requests if own.key == request.key)

    def follow(self, view: DeskView) -> None:
        """Take in a new view. The selection stays on its run, wherever that has moved to."""
        if self._read and any(t.mark in self._read for run in view.unread for t in run.turns):
            view = view._replace(runs=tuple(with_marks(run, self._read) for run in view.runs))
        self.view = view
        self.inbox = view.requests
        words = [name_key(word) for word in self.filter.split()]
        self.runs = self._matching(view.runs, words) if words else [*view.runs]
        keys = [run.key for run in self.runs]
        if self._run_key not in keys:
            self._go(self.index)
        elif self._run_key == self._kept_in_place:
            self.runs.insert(self.index, self.runs.pop(keys.index(self._run_key)))
            self._go(self.index)
        else:
            self._go(keys.index(self._run_key))

    def mark_read(self, run: RunView) -> None:
        """It sinks only once the selection leaves it, so that the next run down stays the next."""
        self._read.update(turn.mark for turn in run.turns)
        self._kept_in_place = run.key
        self.follow(self.view)

    def _matching(self, runs: tuple[RunView, ...], words: list[str]) -> list[RunView]:
        """Most runs are the very ones of the last view, so their text is kept, by identity."""
        self._texts = {id(r): self._texts.get(id(r)) or (r, _searched_text(r)) for r in runs}
        found = [*self._texts.values()]
        for word in words:
            found = [(run, text) for run, text in found if word in text]
        return [run for run, _ in found]

    def set_filter(self, text: str) -> None:
        self.filter = text
        self.index = 0
        self.follow(self.view)

    def move(self, rows: int) -> None:
        self._go(self.index + rows)

    def select(self, key: str) -> None:
        self._run_key = key
        self.follow(self.view)

    def prefer(self, request_id: str | None) -> None:
        self._request_id = request_id

    def step_request(self, step: int) -> None:
        """Go through the inbox, selecting each request's run so that every key acts on it."""
        if self.request is None:
            return
        request = self.inbox[(self.inbox.index(self.request) + step) % len(self.inbox)]
        owner = self.owner_of(request)
        if owner not in self.runs:
            self.filter = ""
        self._request_id = request.id
        self.select(owner.key)

    def _go(self, index: int) -> None:
        self.index = max(0, min(index, len(self.runs) - 1))
        if self.run:
            self._run_key = self.run.key
        if self._run_key != self._kept_in_place:
            self._kept_in_place = None


def _searched_text(run: RunView) -> str:
    fields = run.workspace, run.id, run.title, run.pipeline, run.source, run.stage or "", run.state
    about = run.branch, run.latest_prompt, "unread" if run.unread else ""
    status, stage = status_of(run).word, [s.label for s in run.stages if s.status == "current"]
    return "\n".join(map(name_key, (*fields, *about, status, tr(term(status)), *stage)))
