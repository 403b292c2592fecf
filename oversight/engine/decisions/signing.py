"""Turns what the boss saw and chose into a signed decision on disk."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from oversight.core.decisions import (
    UNSIGNED_VERBS,
    Document,
    Position,
    has_lost_history,
    hold_to_reopen,
    read_document,
)
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import FORMAT, LONGEST_TEXT, Data
from oversight.core.grants import Terms
from oversight.core.requests import find_request
from oversight.core.state import ALL
from oversight.engine.decisions.submitting import Receipt as Receipt
from oversight.engine.effects import effects_of
from oversight.engine.run import Run, stem_of
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import iso_time
from oversight.store.journals.decision_files import decision_path, digest_at
from oversight.store.journals.markers import clear_marker, set_marker
from oversight.store.signing.keys import Key

# A halt is in force once its marker is set, so it waits only briefly to be recorded too.
_LOST_HISTORY = "Its lost lines may have held a failure or a halt, so this counts as an override."
_HALT_PATIENCE = 0.5
# Nor does it wait for more than this many bytes of journal that no checkpoint covers.
_HALT_READS = 2 * 1024 * 1024


class Seen(NamedTuple):
    """What was in front of the boss."""

    position: tuple[int, str]
    digest: str


def seen_now(run: Run) -> Seen:
    digest = run.read()["hold_digest"]
    return Seen((run.ledger.cursor["seq"], run.ledger.cursor["hash"]), digest)


class Boss:
    def __init__(self, workspace: Workspace, key: Key | None) -> None:
        self.workspace = workspace
        self.key = key
        self._signed = False  # whether the latest decision was

    def answer(
        self, run: Run, request_id: str, verb: str, seen: Seen, note: str, choice: int | None = None
    ) -> Receipt:
        """Where the request has options, approving with no choice picks the recommended one."""
        if verb == "approve":
            for effects in effects_of(run.read()):
                effects.before_approval(run, request_id)
        if verb == "approve" and choice is None:
            choice = find_request(run.read(), request_id)["choice"]
        _record(run, self._decide(run, verb, seen, note, answers=request_id, choice=choice))
        return self._receipt(run, f"{'Approved' if verb == 'approve' else 'Denied'} {request_id}")

    def grant(
        self,
        run: Run,
        request_id: str,
        covers: str | None,
        seconds: float | None,
        seen: Seen,
        note: str,
    ) -> Receipt:
        """Approve a held call, and with it later calls of its class."""
        until = None if seconds is None else round(self.workspace.clock().at + seconds)
        terms = Terms(covers=covers or "", until=until)
        _record(run, self._decide(run, "grant", seen, note, answers=request_id, grant=terms))
        return self._receipt(run, f"Granted: {terms['covers']}")

    def revoke(self, run: Run, grant_id: str, seen: Seen, note: str) -> Receipt:
        _record(run, self._decide(run, "revoke", seen, note, answers=grant_id))
        return self._receipt(run, f"Revoked {grant_id}")

    def reopen(
        self, run: Run, seen: Seen, note: str, stage: str | None = None, *, override: bool = False
    ) -> Receipt:
        state = run.read()
        hold, warnings = hold_to_reopen(state), (_LOST_HISTORY,) * has_lost_history(state)
        terms = self._decide(
            run, "reopen", seen, note, answers=hold, stage=stage, override=override
        )
        self._lift(run, terms)
        if run.id == ALL:
            self._tell_runs()
        return self._receipt(run, f"Reopened {_name(run)}")._replace(warnings=warnings)

    def close(self, run: Run, seen: Seen, note: str) -> Receipt:
        run.ledger.catch_up()
        self._lift(run, self._decide(run, "close", seen, note))
        return self._receipt(run, f"Closed {run.id}")

    def _lift(self, run: Run, decision: Data) -> None:
        with run.changing():
            run.check(("decision", decision))
            # Markers go first: if we die in between, the journal still says halted.
            for marker in run.take_markers():
                clear_marker(marker)
            run.record(("decision", decision))

    def halt(self, run: Run, seen: Seen, note: str) -> Receipt:
        """Fails only if neither the marker nor the journal can be written."""
        with suppress(OversightError):
            run.ledger.catch_up(_HALT_READS)
        decision = self._decide(run, "halt", seen, note[:LONGEST_TEXT])
        halt_id = read_document(decision["document"])["id"]
        place, now = self.workspace.place, self.workspace.clock()
        message, warnings, is_marked = f"Halted {_name(run)}", [], False
        try:
            set_marker(place, stem_of(run.id), halt_id, decision, now)
            is_marked = True
        except OversightError as error:
            warnings.append(f"The halt has no marker, so only the journal holds it. {error}")
        try:
            if is_marked and run.ledger.unread:
                raise OversightError("Its long journal has not been read yet.")
            with run.changing(_HALT_PATIENCE) if is_marked else run.changing():
                if not is_marked:
                    run.record(("decision", decision))
        except OversightError as error:
            if not is_marked:
                raise
            cause = error.why if isinstance(error, Refusal) else error
            warnings.append(f"The halt is in force, and the next writer will record it. {cause}")
            return Receipt(message, None, self._signed, tuple(warnings))
        if run.id == ALL:
            self._tell_runs()
        return self._receipt(run, message)._replace(warnings=tuple(warnings))

    def halt_all(self, note: str) -> Receipt:
        self.workspace.require_initialised()
        return self.halt(self.workspace.own, seen_now(self.workspace.own), note)

    def _tell_runs(self) -> None:
        """Record the halt-all's state now. A busy, unread or broken run obeys it all the same."""
        allowance = _HALT_READS
        for run_id in self.workspace.run_ids():
            run = self.workspace.open(run_id)
            with suppress(OversightError):
                run.ledger.catch_up(allowance)
                allowance = max(0, allowance - run.ledger.folded)
                is_read = not run.ledger.unread and run.is_present()
                if is_read and run.needs_settling(self.workspace.surroundings()):
                    with run.changing(patience=0):
                        pass

    def _decide(
        self,
        run: Run,
        verb: str,
        seen: Seen,
        note: str,
        *,
        answers: str | None = None,
        stage: str | None = None,
        grant: Terms | None = None,
        choice: int | None = None,
        override: bool = False,
    ) -> Data:
        """Signs before any lock is taken, since a key may wait for its owner to confirm."""
        document = Document(
            format=FORMAT,
            id=os.urandom(8).hex(),
            workspace=run.ledger.state["workspace"],
            place=self.workspace.place,
            run=run.id,
            verb=verb,
            answers=answers,
            digest=seen.digest,
            stage=stage,
            grant=grant,
            choice=choice,
            override=override,
            seen=Position(seq=seen.position[0], hash=seen.position[1]),
            time=iso_time(self.workspace.clock().at),
            note=note,
        )
        text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
        sign = self.key and (self.key.at_once if verb in UNSIGNED_VERBS else self.key)
        signature = sign(text) if sign else ""
        self._signed = bool(signature)
        key_trust = run.ledger.memory.key_trust
        if self.key and key_trust and verb not in UNSIGNED_VERBS:
            key_trust.note((self.key.public, text))
        run.is_stopping = verb in (*UNSIGNED_VERBS, "deny", "close")
        return {"document": text, "signature": signature}

    def _receipt(self, run: Run, message: str) -> Receipt:
        path = decision_path(run.folder, run.ledger.state["decision_count"])
        digest = digest_at(path)
        is_its_copy = any(d["files"][:1] == [digest] for d in run.ledger.state["decisions"])
        return Receipt(message, path if is_its_copy else None, self._signed)


def _record(run: Run, decision: Data) -> None:
    with run.changing():
        run.record(("decision", decision))


def _name(run: Run) -> str:
    return "all runs" if run.id == ALL else run.id
