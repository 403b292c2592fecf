"""The matrix of runtimes by gates: what a workspace's probes show, as things stand now."""

from collections.abc import Sequence
from typing import NamedTuple

from oversight.core.mechanism import Fingerprint
from oversight.core.panels import Row, Sheet, row
from oversight.core.pipeline import Pipeline
from oversight.features.ladder.rules.results import PASSING, Client, Gate, Note, Result, kind_term
from oversight.i18n.message import capitalized, join, msg, term

_DONE = {"ok": True, "open": False, "unknown": False}


class Cell(NamedTuple):
    runtime: str
    label: str  # of its gate
    result: Result
    why: str
    run: str | None = None
    record: Gate | None = None  # which may no longer hold

    @property
    def text(self) -> str:
        is_mixed = self.record and self.record["mixed"] and self.result in PASSING
        return msg("{0} (mixed)", self.result) if is_mixed else self.result

    def sheet(self) -> Sheet:
        has_passed, is_blocked = self.result in PASSING, self.result == "BLOCKED_OR_STALLED"
        rows = [row(msg("Result"), self.why, done=has_passed, bad=is_blocked)]
        if gate := self.record:
            if gate["trouble"]:
                trouble = join(": ", map(kind_term, (gate["trouble"], gate["cause"])))
                rows.append(row(msg("Trouble"), trouble))
            rows += map(_note_row, gate["notes"])
            client = gate["client"]
            bound = [msg("version {0}", version_text(client))] if client["version"] else []
            bound += (i["label"] + f" (sha256 {i['digest'][:12]})" for i in gate["inputs"])
            rows += [row(msg("Holds for"), join("; ", bound))] * bool(bound)
        title = msg("{0} {1}: {2} in {3}", self.runtime, self.label, self.text, self.run)
        return Sheet(title=title, columns=[], rows=rows)


def _note_row(note: Note) -> Row:
    outcome, text = note["outcome"], note["text"]
    return row(
        capitalized(kind_term(note["kind"])),
        msg("Finding: {0}", text) if outcome == "finding" else text,
        done=_DONE.get(outcome),
        bad=outcome == "fault",
        file=note["file"],
    )


def version_text(client: Client) -> str:
    own, package = client["version"] or msg("unknown"), client["package_version"]
    return own if package in (None, own) else msg("{0} (package {1})", own, package)


def labels_of(pipeline: Pipeline) -> dict[str, str]:
    return {stage["id"]: term(stage["label"], "stage") for stage in pipeline["stages"]}


class Probe(NamedTuple):
    run: str
    labels: dict[str, str]  # by gate
    gates: dict[str, Gate]
    review: str | None  # the request that its last gate waits for

    @property
    def first(self) -> Gate:
        return next(iter(self.gates.values()))

    def cell(self, name: str) -> Cell | None:
        """As recorded. None for a gate of which this probe says nothing."""
        runtime, label = self.first["runtime"], self.labels.get(name, name)
        if gate := self.gates.get(name):
            if self.review and name == list(self.gates)[-1]:
                why = msg("It waits for your review, {0}.", self.review)
                return Cell(runtime, label, "NOT_VERIFIED", why, self.run, gate)
            return Cell(runtime, label, gate["result"], gate["summary"], self.run, gate)
        last = list(self.gates.values())[-1]
        if last["result"] in PASSING or last["cause"] == "stopped":
            return None
        return Cell(
            runtime, label, "NOT_RUN", msg("{0} did not pass.", last["gate"].upper()), self.run
        )

    def sheets(self) -> list[Sheet]:
        return [cell.sheet() for cell in map(self.cell, self.gates) if cell]


class Matrix:
    def __init__(
        self, pipeline: Pipeline, probes: Sequence[Probe], fingerprint: Fingerprint
    ) -> None:
        """`probes` are oldest first."""
        self._fingerprint = fingerprint
        runtimes = pipeline["mechanisms"]["ladder"]
        self._probes: dict[str, list[Probe]] = {runtime: [] for runtime in runtimes}
        self.labels = labels_of(pipeline)
        for probe in reversed(probes):
            if probe.gates:
                self._probes.setdefault(probe.first["runtime"], []).append(probe)
        self.cells = {
            runtime: {gate: self._cell(runtime, gate) for gate in self.labels}
            for runtime in self._probes
        }

    def client(self, runtime: str) -> Client | None:
        """As the newest probe found it."""
        return next((probe.first["client"] for probe in self._probes[runtime]), None)

    def _cell(self, runtime: str, gate: str) -> Cell:
        for probe in self._probes[runtime]:
            if cell := probe.cell(gate):
                return self._as_it_stands(cell)
        if self._probes[runtime]:
            return Cell(runtime, self.labels[gate], "NOT_RUN", msg("No probe has gone this far."))
        return Cell(
            runtime, self.labels[gate], "NOT_VERIFIED", msg("It has never been probed here.")
        )

    def _as_it_stands(self, cell: Cell) -> Cell:
        change = cell.record and self._change_since(cell.record)
        if not change or cell.result == "NOT_VERIFIED":
            return cell
        return cell._replace(result="NOT_VERIFIED", why=msg("{0} It was {1}.", change, cell.result))

    def _change_since(self, gate: Gate) -> str | None:
        then, newest = gate["client"], self.client(gate["runtime"]) or gate["client"]
        if version_text(then) != version_text(newest):
            return msg("The client's version is now {0}.", version_text(newest))
        program = newest["program"]
        if program and self._fingerprint(program["path"], "identity") != program["digest"]:
            return msg(
                "{0} has been replaced or removed since it was last probed.", program["path"]
            )
        for given in gate["inputs"]:
            # Results from earlier releases name the built-in files where those lay then.
            moved = given["path"].replace("/oversight/pipelines/", "/oversight/features/hearing/")
            now = self._fingerprint(given["path"], "content") or self._fingerprint(moved, "content")
            if now != given["digest"]:
                if now:
                    return msg("The {0} has changed: {1}.", given["label"], given["path"])
                return msg("The {0} cannot be read: {1}.", given["label"], given["path"])
        return None

    def table(self) -> Sheet:
        clients = map(self.client, self.cells)
        rows = [row(msg("Version"), *(version_text(c) if c else msg("unknown") for c in clients))]
        for gate, label in self.labels.items():
            rows.append(row(label, *(cells[gate].text for cells in self.cells.values())))
        return Sheet(title=msg("Runtimes by gates"), columns=[msg("Gate"), *self.cells], rows=rows)

    def sheets(self, own: Probe) -> list[Sheet]:
        """The matrix, the evidence of one probe, and then that of the other cells."""
        ours = [self._as_it_stands(cell) for cell in map(own.cell, own.gates) if cell]
        cells = (cell for by_gate in self.cells.values() for cell in by_gate.values())
        others = [cell for cell in cells if cell.record and cell.run != own.run]
        return [self.table(), *(cell.sheet() for cell in (*ours, *others))]
