"""Other tools' runs: read through a source, and remembered in the user's own folder.

Their files are overwritten in place. Our journal of what we saw gives them a history,
something to show while a file is half-written, and a memory that an edit cannot reach.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any, TypedDict, cast

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Action, Event, check_shape
from oversight.core.panels import Words
from oversight.i18n.message import msg
from oversight.i18n.stored import json_copy
from oversight.store.files import names_in
from oversight.store.journals.ledger import Ledger, Memory
from oversight.views.model import TimelineRow
from oversight.views.observed.observation import (
    Finding,
    Moment,
    Observation,
    Past,
    Remembered,
    Source,
    blank_observation,
    version_of,
)
from oversight.views.timeline import worded_row

_MOST_KNOWN_MOMENTS = 20_000


class Record(TypedDict):
    seen: dict[str, Any]  # the last Observation, without its history
    known: list[str]  # a short digest of each moment recorded
    gone: bool
    progress_seen: list[float]  # our own Stamp from when we first saw the newest progress


class RecordFold:
    def blank(self) -> Record:
        return Record(seen={}, known=[], gone=False, progress_seen=[])

    def knows(self, event: Event) -> bool:
        return True

    def admit(self, state: Record, event: Event) -> None:
        if event["kind"] == "seen":
            check_shape("seen", event["data"], {"changes": "table"})
        elif event["kind"] == "told":
            check_shape("told", event["data"], {"moment": "table"})
        elif event["kind"] != "gone":
            raise Refusal("malformed", msg("This is no observed event."), "")

    def apply(self, state: Record, event: Event) -> None:
        state["gone"] = event["kind"] == "gone"
        if event["kind"] == "seen":
            state["seen"] |= event["data"]["changes"]
            if "progress_at" in event["data"]["changes"]:
                state["progress_seen"] = [event["at"], event["awake"]]
        elif event["kind"] == "told":
            state["known"].append(_digest(event["data"]["moment"]))
            del state["known"][:-_MOST_KNOWN_MOMENTS]

    def ignored(self, state: Record, why: str) -> None:
        """Nothing is decided from these journals, and the next reading fills any gap."""

    def broken(self, state: Record, event: Event, why: str) -> None:
        self.ignored(state, why)

    def accounts_for(self, state: Record, lost_hash: str) -> bool:
        return True


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class ObservedRun:
    def __init__(self, folder: str) -> None:
        memory = Memory(os.path.join(folder, "checkpoint"), None)
        self.ledger = Ledger(os.path.join(folder, "journal.jsonl"), RecordFold(), memory)
        self.observation = cast(Observation, {})  # empty while the run is gone
        self.progress_seen: Stamp | None = None
        self.revision = 0
        self.was_overtaken = False  # another process recorded while we read, so read again
        self._unrecorded: Observation | None = None
        self._recalled_at = 0

    def recall(self) -> Remembered | None:
        """The latest observation by any process, or our own where that could not be recorded."""
        with suppress(OversightError):
            self.ledger.catch_up()
        record, seq = self.ledger.state, self.ledger.cursor["seq"]
        if seq != self._recalled_at:
            self._unrecorded, self._recalled_at = None, seq
        if self._unrecorded:
            return Remembered(self._unrecorded, not self.observation)
        if "id" not in record["seen"]:
            return None
        run = {**blank_observation("", ""), **record["seen"]}
        return Remembered(cast(Observation, run), record["gone"])

    def update(self, observation: Observation, now: Stamp) -> None:
        if observation != self.observation:
            if observation["progress_at"] != self.observation.get("progress_at"):
                self.progress_seen = now
            self.observation = observation
            self.revision += 1
        elif not self.was_overtaken:
            return
        self._unrecorded = observation
        if self._record(now):
            self.progress_seen = Stamp(*self.ledger.state["progress_seen"] or now)

    def vanish(self, now: Stamp) -> None:
        self.observation = cast(Observation, {})
        self._record(now)

    def _record(self, now: Stamp) -> bool:
        """Where the user's folder is read-only or full, the run still shows, with less history."""
        self.was_overtaken = False
        try:
            if self._news():
                with self.ledger.writing(patience=0.2):
                    self._append_news(now)
        except OversightError:
            return False
        self._unrecorded = None
        return not self.was_overtaken

    def _append_news(self, now: Stamp) -> None:
        # What the other process saw may be newer, and a source's memory must never go back.
        self.was_overtaken = self.ledger.cursor["seq"] != self._recalled_at
        if self.was_overtaken:
            return
        if self.ledger.torn_bytes:
            self.ledger.set_torn_line_aside()
        for kind, data in self._news():
            try:
                self.ledger.append((kind, data), now)
            except Refusal:  # too long for one line: keep each field that fits
                for name, value in data.get("changes", {}).items():
                    with suppress(Refusal):
                        self.ledger.append((kind, {"changes": {name: value}}), now)
        self._recalled_at = self.ledger.cursor["seq"]

    def _news(self) -> list[Action]:
        record = self.ledger.state
        if not self.observation:
            return [("gone", {})] if record["seen"] and not record["gone"] else []
        fields = json_copy({**self.observation, "history": None})
        del fields["history"]
        changes = {k: v for k, v in fields.items() if record["seen"].get(k, ...) != v}
        news: list[Action] = [("told", {"moment": moment}) for moment in self._untold()]
        return [*news, ("seen", {"changes": changes})] if changes or record["gone"] else news

    def _untold(self) -> list[Moment]:
        known = set(self.ledger.state["known"])
        moments = {_digest(m): m for m in self.observation["history"][-_MOST_KNOWN_MOMENTS // 2 :]}
        return [moment for digest, moment in moments.items() if digest not in known]

    def timeline(self, limit: int) -> list[TimelineRow]:
        """The newest moments, also those that the other tool has since dropped."""
        told = (e["data"]["moment"] for e, ok in self.ledger.events_backward() if ok and _told(e))
        moments = [*reversed(self._untold()), *islice(told, limit)]
        moments.sort(key=lambda moment: moment["at"] or 0, reverse=True)
        return [moment_row(moment, self.observation["pipeline"]) for moment in moments[:limit]]


def moment_row(moment: Moment, pipeline: str) -> TimelineRow:
    words: Words = moment["what"], moment["text"], "plain"
    return worded_row(moment["at"], moment["who"], words, pipeline)


def _told(event: Event) -> bool:
    return event["kind"] == "told"


class Observer:
    """Follows one source in one workspace."""

    def __init__(self, source: Source, root: str, memory_folder: str) -> None:
        self.source = source
        self.root = root
        self.folder = os.path.join(memory_folder, "observed", source.NAME)
        self.runs: dict[str, ObservedRun] = {}
        self.findings: list[Finding] = []
        self.inputs: list[str] = []
        self._followed: Sequence[str] = ()
        self._known: dict[str, ObservedRun] = {}  # by folder name, also those that are gone
        self._read_at: list[object] | None = None

    def refresh(self, now: Stamp) -> None:
        own_inputs = self.source.inputs(self.root)
        self.inputs = [*own_inputs, *self._followed]
        versions: list[object] = [version_of(path) for path in self.inputs]
        if versions == self._read_at:
            return
        is_first, self._read_at = self._read_at is None, versions
        # The past before the files, so that they are never older than what is remembered.
        past = self._recall()
        try:
            reading = self.source.read(self.root, past)
        except OversightError as error:
            self.findings = [Finding(kind="unreadable", message=str(error))]
            if is_first:
                self._show(past)
            return
        # A newly followed file makes the next refresh read again, so no change slips between.
        self.findings, self._followed = reading.warnings, reading.followed
        self.inputs = [*own_inputs, *self._followed]
        self.runs = {}
        for observation in reading.runs:
            run = self.runs[observation["id"]] = self._run(_digest(observation["id"]))
            run.update(observation, now)
        for run_id in past.keys() - self.runs.keys():
            self._run(_digest(run_id)).vanish(now)
        if any(run.was_overtaken for run in self._known.values()):
            self._read_at = [None]

    def _run(self, name: str) -> ObservedRun:
        """`name` is a digest of the id, which is another tool's and never used as a path."""
        if name not in self._known:
            self._known[name] = ObservedRun(os.path.join(self.folder, name))
        return self._known[name]

    def _recall(self) -> Past:
        with suppress(OversightError):
            for name in sorted(names_in(self.folder)):
                self._run(name)
        recalled = (run.recall() for run in self._known.values())
        return {earlier.run["id"]: earlier for earlier in recalled if earlier}

    def _show(self, past: Past) -> None:
        for run_id, earlier in past.items():
            if not earlier.is_gone:
                run = self.runs[run_id] = self._run(_digest(run_id))
                run.observation = earlier.run
