"""Our journal of what we observed of another tool's run, as a recording.

The tool's own history reaches back before our first look. For that time the timeline is known,
and the figures are not.
"""

import os
from collections.abc import Iterator
from typing import Any, cast

from oversight.core.clock import Stamp
from oversight.core.events import Event
from oversight.i18n.message import msg, term
from oversight.store.journals.ledger import Fold, Ledger
from oversight.views.model import Gauge, RunView, TimelineRow
from oversight.views.observed.observation import Observation
from oversight.views.observed.observer import ObservedRun, Record, moment_row
from oversight.views.observed.view import observed_view
from oversight.views.replay import lanes
from oversight.views.replay.index import Index, Mark, MarkKind
from oversight.views.replay.recording import mark_text
from oversight.views.timeline import ignored_row, worded_row

_UNSEEN = ((msg("Not yet observed"), msg("only the tool's own history tells of this time")),)


class ObservedRecording:
    def __init__(self, root: str, run: ObservedRun, present: RunView, stall_after: float) -> None:
        self._folder = os.path.dirname(run.ledger.path)
        self.path = run.ledger.path
        self.fold: Fold[Any] = run.ledger.fold
        self.root = root
        self.index_path = os.path.join(self._folder, "replay")
        self.basis = ""
        self._fields = run.observation.keys() - {"history"}
        self._present = present
        self._stall_after = stall_after

    def time_of(self, event: Event) -> float | None:
        if event["kind"] != "told":
            # One that was over at our first look ended with its history, however long before.
            changes = event["data"].get("changes", {})
            return None if "id" in changes and changes.get("state") == "done" else event["at"]
        at: float | None = event["data"]["moment"]["at"]
        return at and min(at, event["at"])

    def row(self, event: Event | None, counts: bool) -> TimelineRow:
        if event is None or not counts:
            return ignored_row(None, msg("a damaged line"))
        if event["kind"] == "told":
            return moment_row(event["data"]["moment"], self._present.pipeline)
        changes = event["data"].get("changes", {})
        stage = term(changes.get("stage") or "", "stage", self._present.pipeline)
        now = changes.get("source_state") or stage or msg("its files change")
        text = now if changes else msg("it vanish")
        return worded_row(event["at"], "oversight", ("saw", text, "plain"))

    def is_news(self, event: Event) -> bool:
        return event["kind"] == "told"

    def between(
        self, index: Index, state: Record, line: int, at: float, event: Event
    ) -> list[Mark]:
        return []

    def after(
        self, index: Index, state: Record, event: Event | None, row: TimelineRow, at: float
    ) -> Iterator[tuple[MarkKind, str]]:
        if event and event["kind"] == "told" and row.who:
            lanes.note_act(index.lanes, row.who, at)
        if not event or event["kind"] != "seen" or not self._is_whole(state):
            return
        seen, changes = state["seen"], event["data"]["changes"]
        due = {seen["working"]: "due"} if seen["working"] and seen["state"] == "running" else {}
        lanes.follow(index.lanes, {lanes.RUN: seen["state"], **due}, at)
        if changes.get("state") == "failed_locked" or changes.get("outcome") == "failed":
            yield "failure", mark_text(msg("failed: {0}", seen["source_state"] or seen["title"]))
        warnings = {warning["kind"]: warning["message"] for warning in seen["warnings"]}
        known, index.carried["alarms"] = index.carried.get("alarms", []), [*warnings]
        yield from (("alarm", mark_text(warnings[name])) for name in warnings if name not in known)

    def _is_whole(self, state: Record) -> bool:
        return self._fields <= state["seen"].keys()

    def view(self, ledger: Ledger[Record], since: float, following: Event | None) -> RunView:
        state, present, position = ledger.state, self._present, (ledger.cursor["seq"], "")
        if not self._is_whole(state):
            unknown = tuple(Gauge(name, None, None, "inferred") for name in ("tokens", "seconds"))
            bare = RunView(*present[:6], "running", position, present.unavailable)
            return bare._replace(inferred=True, gauges=unknown, facts=_UNSEEN)
        last = next(event for event, counts in ledger.events_backward() if counts)
        began = self.time_of(last) or last["at"]
        now = Stamp(began + since, last["awake"] + began + since - last["at"])
        run = ObservedRun(self._folder)
        run.observation = cast(Observation, {**state["seen"], "history": []})
        run.progress_seen = Stamp(*state["progress_seen"] or now)
        view = observed_view(present.source, run, now, self._stall_after)
        return view._replace(position=position)
