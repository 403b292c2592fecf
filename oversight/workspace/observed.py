"""Other tools' runs: read through a source, and remembered in the user's own folder.

Their files are overwritten in place. Our journal of what we saw gives them a history, and
something to show while a file is half-written.
"""

import json
import os
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any, TypedDict, cast

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Action, Event, check_shape
from oversight.store.files import names_in
from oversight.store.ledger import Ledger, Memory
from oversight.workspace.observation import Finding, Moment, Observation, Source
from oversight.workspace.views import TimelineRow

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
            raise Refusal("malformed", "This is no observed event.", "")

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
        self.observation = cast(Observation, {})
        self.progress_seen: Stamp | None = None
        self.revision = 0

    def update(self, observation: Observation, now: Stamp) -> None:
        if observation == self.observation:
            return
        if observation["progress_at"] != self.observation.get("progress_at"):
            self.progress_seen = now
        self.observation = observation
        self.revision += 1
        # Where the user's folder is read-only or full, the run still shows, with less history.
        with suppress(OversightError):
            self.ledger.catch_up()
            if self._news():
                self._record(now)
            self.progress_seen = Stamp(*self.ledger.state["progress_seen"] or now)

    def recall(self) -> bool:
        """Show what was last recorded, if there is any."""
        with suppress(OversightError):
            self.ledger.catch_up()
        record = self.ledger.state
        if record["gone"] or record["seen"].keys() != Observation.__annotations__.keys() - {
            "history"
        }:
            return False
        self.observation = cast(Observation, {**record["seen"], "history": []})
        return True

    def vanish(self, now: Stamp) -> None:
        self.observation = cast(Observation, {})
        with suppress(OversightError):
            self._record(now)

    def _record(self, now: Stamp) -> None:
        with self.ledger.writing(patience=0.2):
            if self.ledger.torn_bytes:
                self.ledger.set_torn_line_aside()
            for action in self._news():
                self.ledger.append(action, now)

    def _news(self) -> list[Action]:
        record = self.ledger.state
        if not self.observation:
            return [] if record["gone"] else [("gone", {})]
        fields = json.loads(json.dumps({**self.observation, "history": None}))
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
        return [TimelineRow(m["at"], m["who"], m["what"], m["text"]) for m in moments[:limit]]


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
        self._read_at: list[object] | None = None

    def refresh(self, now: Stamp) -> None:
        self.inputs = self.source.inputs(self.root)
        versions: list[object] = [_version(path) for path in self.inputs]
        if versions == self._read_at:
            return
        is_first, self._read_at = self._read_at is None, versions
        try:
            reading = self.source.read(self.root)
        except OversightError as error:
            self.findings = [Finding(kind="unreadable", message=str(error))]
            if is_first:
                self._recall()
            return
        self.findings = reading.warnings
        before, self.runs = self.runs, {}
        for observation in reading.runs:
            run_id = observation["id"]
            # The id is another tool's, so it is never used as a path.
            run = before.pop(run_id, None) or ObservedRun(f"{self.folder}/{_digest(run_id)}")
            run.update(observation, now)
            self.runs[run_id] = run
        if is_first:
            self._note_the_vanished(now)
        for run in before.values():
            run.vanish(now)

    def _recall(self) -> None:
        for name in sorted(names_in(self.folder)):
            if (run := ObservedRun(os.path.join(self.folder, name))).recall():
                self.runs[run.observation["id"]] = run

    def _note_the_vanished(self, now: Stamp) -> None:
        for name in set(names_in(self.folder)) - set(map(_digest, self.runs)):
            if (run := ObservedRun(os.path.join(self.folder, name))).recall():
                run.vanish(now)


def _version(path: str) -> object:
    with suppress(OSError):
        status = os.stat(path)
        return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return path
