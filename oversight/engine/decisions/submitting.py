"""Records a decision in its run. The core's rules say whether it counts."""

from contextlib import suppress
from typing import NamedTuple

from oversight.core.budgets import budget_term, end_term, unit_of
from oversight.core.decisions import UNSIGNED_VERBS, Document, file_digest
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data
from oversight.core.grants import classes_of, covers_of, is_for_project
from oversight.core.reopening import has_lost_history
from oversight.core.requests import find_request
from oversight.core.state import ALL, State
from oversight.engine.effects import effects_of
from oversight.engine.run import Run, stem_of
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import show_budget
from oversight.i18n.message import msg
from oversight.store.journals.decision_files import decision_path, digest_at
from oversight.store.journals.markers import clear_marker, set_marker
from oversight.store.user_state.approvals import note_approval

_LOST_HISTORY = msg(
    "Its lost lines may have held a failure or a halt, so this counts as an override."
)
# A halt is in force once its marker is set, so it waits only briefly to be recorded too.
_HALT_PATIENCE = 0.5
# Nor does it wait for more than this many bytes of journal that no checkpoint covers.
_HALT_READS = 2 * 1024 * 1024


class Receipt(NamedTuple):
    message: str
    file: str | None
    signed: bool
    warnings: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()  # of a decision for many places, those where it took no effect


def read_for_halt(run: Run) -> None:
    with suppress(OversightError):
        run.ledger.catch_up(_HALT_READS)


def submit(workspace: Workspace, run: Run, document: Document, decision: Data) -> Receipt:
    """`decision` is the event's data: the text of `document`, and its signature."""
    verb, warnings = document["verb"], list[str]()
    run.is_stopping = verb in (*UNSIGNED_VERBS, "deny", "close")
    if verb == "approve":
        for effects in effects_of(run.read()):
            effects.before_approval(run, document["answers"] or "")
    if verb == "grant" and (terms := document["grant"]):
        offered = classes_of(find_request(run.read(), document["answers"] or ""))
        covers = next((each for each in offered if each == terms["covers"]), None)
        decision = {**decision, "covers": covers}
    if verb == "reopen" and has_lost_history(run.read()):
        warnings.append(_LOST_HISTORY)
    if is_for_project(document):
        _grant_for_project(workspace, run, decision, warnings)
    elif verb != "halt":
        _record(run, decision, lifts_halt=verb in ("reopen", "close"))
    elif not _halt(workspace, run, document["id"], decision, warnings):
        return Receipt(
            _message(document, decision), None, bool(decision["signature"]), tuple(warnings)
        )
    if verb in ("approve", "grant") and "instead" not in document:
        _count_approval(workspace, run, document)
    if run.id == ALL and verb != "revoke":
        _settle_runs(workspace)
    file = file_of(run)
    message = _of_budget(run.ledger.state, verb) or _message(document, decision)
    return Receipt(message, file, bool(decision["signature"]), tuple(warnings))


def _of_budget(state: State, verb: str) -> str:
    key = state.get("budget", "")
    if not key or verb not in ("approve", "deny"):
        return ""
    if verb == "deny":
        return msg("Kept {0}: work is paused until {1}", budget_term(key), end_term(key))
    limit = show_budget(unit_of(key), state["limits"][unit_of(key)])
    return msg("Raised {0} to {1}", budget_term(key), limit)


def _grant_for_project(workspace: Workspace, run: Run, decision: Data, warnings: list[str]) -> None:
    """The workspace's line decides. If we die after it, the run's is pending."""
    action, is_granted = ("decision", decision), False
    try:
        with workspace.own.changing(), run.changing():
            run.check(action)
            workspace.own.record(action)
            is_granted = True
            run.record(action)
    except OversightError as error:
        if not is_granted:
            raise
        warnings.append(msg("The grant stands, and the run's next writer records it. {0}", error))


def _count_approval(workspace: Workspace, run: Run, document: Document) -> None:
    """Counting starts over at a grant for the project, so a revoked one is not urged again."""
    for request in run.ledger.state["requests"]:
        if request["id"] == document["answers"] and (classes := classes_of(request)):
            note_approval(workspace.place, classes[0], starts_over=is_for_project(document))


def file_of(run: Run) -> str | None:
    """The copy of its latest decision, if that could be written."""
    path = decision_path(run.folder, run.ledger.state["decision_count"])
    return path if _is_recorded(run, digest_at(path)) else None


def _is_recorded(run: Run, digest: str | None) -> bool:
    return any(decision["files"][:1] == [digest] for decision in run.ledger.state["decisions"])


def _message(document: Document, decision: Data) -> str:
    name = msg("all runs") if document["run"] == ALL else document["run"]
    if terms := document.get("grant"):
        if "always" in terms:
            return msg("Granted always, in this project: {0}", covers_of(decision, terms))
        return msg("Granted: {0}", covers_of(decision, terms))
    if "instead" in document:
        return msg("Approved your wording of {0}", document["answers"])
    return {
        "approve": msg("Approved {0}", document["answers"]),
        "deny": msg("Denied {0}", document["answers"]),
        "revoke": msg("Revoked {0}", document["answers"]),
        "halt": msg("Halted {0}", name),
        "reopen": msg("Reopened {0}", name),
        "close": msg("Closed {0}", name),
        "say": msg("Wrote to {0}", name),
    }[document["verb"]]


def _record(run: Run, decision: Data, *, lifts_halt: bool) -> None:
    with run.changing():
        if lifts_halt:
            run.check(("decision", decision))
            # Markers go first: if we die in between, the journal still says halted.
            for marker in run.take_markers():
                clear_marker(marker)
        run.record(("decision", decision))


def _halt(
    workspace: Workspace, run: Run, halt_id: str, decision: Data, warnings: list[str]
) -> bool:
    """Whether it is in the journal yet. Fails only if no marker can be written either."""
    if _is_recorded(run, file_digest(decision["document"])):
        raise Refusal("outdated", msg("This halt is recorded already."), msg("Make a new one."))
    try:
        set_marker(workspace.place, stem_of(run.id), halt_id, decision, workspace.clock())
    except OversightError as error:
        warnings.append(msg("The halt has no marker, so only the journal holds it. {0}", error))
        _record(run, decision, lifts_halt=False)
        return True
    try:
        if run.ledger.unread:
            raise OversightError(msg("Its long journal has not been read yet."))
        with run.changing(_HALT_PATIENCE):
            return True
    except OversightError as error:
        cause = error.why if isinstance(error, Refusal) else error
        warnings.append(msg("The halt is in force, and the next writer will record it. {0}", cause))
        return False


def _settle_runs(workspace: Workspace) -> None:
    """Record the halt-all's state now. A busy, unread or broken run obeys it all the same."""
    allowance = _HALT_READS
    for run_id in workspace.run_ids():
        run = workspace.open(run_id)
        with suppress(OversightError):
            run.ledger.catch_up(allowance)
            allowance = max(0, allowance - run.ledger.folded)
            is_read = not run.ledger.unread and run.is_present()
            if is_read and run.needs_settling(workspace.environment()):
                with run.changing(patience=0):
                    pass
