"""Verifies journals from their first line, trusting no checkpoint."""

import os
from typing import NamedTuple

from oversight.core.decisions import file_digest
from oversight.core.errors import OversightError
from oversight.core.events import Event
from oversight.core.fold import RunFold
from oversight.core.mechanism import Dependencies
from oversight.core.state import State
from oversight.engine.features import mechanisms_in
from oversight.engine.run import Run
from oversight.engine.snapshot_stores import store_folder
from oversight.i18n.message import msg
from oversight.store.files import naming
from oversight.store.journals.decision_files import DecisionFiles, parts_of, write_part
from oversight.store.journals.journal import LONGEST_LINE, open_journal, unseal
from oversight.store.journals.ledger import Ledger, Memory
from oversight.store.signing.key_trust import NOT_TRUSTED
from oversight.store.snapshots.repository import stored_bytes


class Checked(NamedTuple):
    id: str
    journal: str
    events: int
    signed: int
    unsigned: int  # halts, which need no signature
    problems: list[str]
    notes: list[str]  # worth knowing, and no fault
    damage: dict[str, int] | None = None  # the first bad line: its `line`, `start` and `end`


class _Audit(RunFold):
    """The ordinary fold, which also keeps every finding instead of only the recent ones."""

    def __init__(self, run_id: str, deps: Dependencies, path: str, memory: Memory) -> None:
        super().__init__(run_id, deps)
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.decisions: list[Event] = []
        self.signed = 0
        self.doubted = 0
        self.damage: dict[str, int] | None = None
        self.repeats: set[str] = set()  # faults that only follow from one in `problems`
        self._last_fault = 0, ""
        self.ledger = Ledger(path, self, memory._replace(checkpoint=None))

    def apply(self, state: State, event: Event) -> None:
        RunFold.apply(self, state, event)
        if event["kind"] in ("decision", "lost", "torn"):
            self._note(state, event)
        elif event["kind"] == "adopted":
            grant, signer = state["grants"][-1], state["decisions"][-1]["signer"]
            said = msg("It relied on the project's grant {0}, signed by {1}", grant["id"], signer)
            self.notes.append(msg("{0}: {1}", said, grant["covers"]))

    def _note(self, state: State, event: Event) -> None:
        if event["kind"] == "decision":
            self.decisions.append(event)
            signer = state["decisions"][-1]["signer"]
            if signer and signer != NOT_TRUSTED:
                self.signed += 1
            elif signer:
                self.doubted += 1
            elif event["data"]["signature"]:
                self.problems.append(
                    msg("The halt at event {0} has a false signature.", event["seq"])
                )
        elif event["kind"] == "lost":
            self.problems.append(event["data"]["what"])
        elif event["kind"] == "torn":
            self.notes.append(state["problems"][-1]["message"])

    def ignored(self, state: State, why: str) -> None:
        super().ignored(state, why)
        cursor = self.ledger.cursor
        start, end = cursor["skipped"][-1]
        line = cursor["lines"]
        fault = why.replace(str(line), "", 1)  # the same for the same fault on any line
        # Without its first line a journal has no rules, and so admits hardly any other.
        lacks_start = state["started_at"] is None and not cursor["after_damage"]
        if self.damage and (lacks_start or self._last_fault == (line - 1, fault)):
            self.repeats.add(why)
        else:
            self.problems.append(why)
        self.damage = self.damage or {"line": line, "start": start, "end": end}
        self._last_fault = line, fault

    def broken(self, state: State, event: Event, why: str) -> None:
        super().broken(state, event, why)
        self.problems.append(why)


def check_run(run: Run, deps: Dependencies, *, has_files: bool = True) -> Checked:
    """Without `has_files`, the journal is all that there is, as in an export."""
    audit = _Audit(run.id, deps, run.ledger.path, run.ledger.memory)
    run.ledger = ledger = audit.ledger
    try:
        files = DecisionFiles(run.folder).digests()
        ledger.catch_up()
        is_unended = bool(ledger.torn_bytes) and _lacks_only_its_end(ledger)
    except OversightError as error:
        return Checked(run.id, ledger.path, 0, 0, 0, [str(error)], [])
    if audit.repeats:
        count = len(audit.repeats)
        audit.problems.append(
            msg("{0} later line(s) have no effect for the same reason.", f"{count:,}")
        )
    if ledger.doubted_key and ledger.memory.key_trust:
        audit.problems.append(str(ledger.memory.key_trust.refusal(ledger.doubted_key)))
    if loss := run.unrecorded_loss(ledger.state):
        audit.problems.append(loss["what"])
    if audit.doubted and not ledger.doubted_key:
        audit.problems.append(
            msg("{0} halt(s) were signed by a key not trusted here.", f"{audit.doubted:,}")
        )
    if is_unended:
        line, start = ledger.cursor["lines"] + 1, ledger.cursor["offset"]
        audit.problems.append(
            msg("Line {0} of the journal has another byte for its line break.", line)
        )
        audit.damage = audit.damage or {
            "line": line,
            "start": start,
            "end": start + ledger.torn_bytes,
        }
    elif ledger.torn_bytes:
        audit.notes.append(
            msg(
                "The last line is torn ({0} bytes) and was never acknowledged. The next writer "
                "sets it aside.",
                ledger.torn_bytes,
            )
        )
    if ledger.cursor["newer"]:
        audit.problems.append(msg("A newer oversight has written here. Upgrade to check it."))
    elif has_files:
        _compare_files(run, audit, files)
        _look_for_snapshots(run, audit)
    # What the journal truly records, such as a denied call that ran, is no fault of the journal.
    told = {*audit.problems, *audit.notes, *audit.repeats}
    audit.notes += (p["message"] for p in ledger.state["problems"] if p["message"] not in told)
    unsigned = len(audit.decisions) - audit.signed - audit.doubted
    return Checked(
        run.id,
        ledger.path,
        ledger.cursor["seq"],
        audit.signed,
        unsigned,
        audit.problems,
        audit.notes,
        audit.damage,
    )


def _lacks_only_its_end(ledger: Ledger[State]) -> bool:
    """A writer that dies leaves less than a line, and never a whole one with a wrong last byte."""
    with naming(ledger.path, "read"), open_journal(ledger.path) as file:
        file.seek(ledger.cursor["offset"])
        tail = file.read(min(ledger.torn_bytes, LONGEST_LINE))
    return unseal(tail[:-1] + b"\n") is not None


def _look_for_snapshots(run: Run, audit: _Audit) -> None:
    """Only that they are there: restoring one verifies whatever it reads."""
    state = run.ledger.state
    folder = store_folder(run)
    if any(m.has_snapshots() for m in mechanisms_in(state)) and not stored_bytes(folder):
        findings = audit.notes if state["outcome"] else audit.problems
        findings.append(msg("The snapshots in {0} are gone.", folder))


def _compare_files(run: Run, audit: _Audit, files: dict[str, str | None]) -> None:
    for number, event in enumerate(audit.decisions, 1):
        for path, content in parts_of(run.folder, number, event["data"]).items():
            name = os.path.basename(path)
            if name in files:
                if files.pop(name) != file_digest(content):
                    audit.problems.append(msg("decisions/{0} differs from the journal.", name))
            else:
                audit.notes.extend(_rebuild(run, path, content))
    audit.problems.extend(
        msg("decisions/{0} is not in the journal.", name) for name in sorted(files)
    )


def _rebuild(run: Run, path: str, content: str) -> list[str]:
    missing = msg("decisions/{0} was missing", os.path.basename(path))
    try:
        with run.ledger.writing(patience=1):
            if os.path.lexists(path):
                return []
            write_part(path, content)
    except OversightError as error:
        return [msg("{0}, and could not be rebuilt. {1}", missing, error)]
    return [msg("{0}, and has been rebuilt from the journal.", missing)]
