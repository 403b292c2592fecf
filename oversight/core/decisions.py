"""The boss's decisions: the signed document, when it counts, and what it changes.

A decision counts only if all of these hold, and they are checked in this order:

1. It names this run, this workspace and the place where the workspace now is.
2. A trusted key signed these exact bytes. Only a halt or a revocation may be unsigned.
3. It carries the digest of a request that is still open, or of the holds as they now stand.
   Answering changes both, so no decision can count twice.
"""

import json
from typing import Literal, TypedDict, cast

from oversight.core import grants, holds
from oversight.core.errors import Refusal
from oversight.core.events import Event, check_shape
from oversight.core.excerpts import cut
from oversight.core.grants import Terms, add_grant, admit_grant, find_grant
from oversight.core.hashing import sha256
from oversight.core.mechanism import Dependencies, Mechanisms, Rule, mechanisms_of
from oversight.core.pipeline import find_stage, stage_ids
from oversight.core.progress import mark_progress
from oversight.core.requests import find_request, has_run
from oversight.core.stages import rewind
from oversight.core.state import ALL, Decision, Request, State, label_of, remember, stage_term
from oversight.i18n.formats import show_budget
from oversight.i18n.message import join, msg, term

VERBS = ("approve", "deny", "halt", "reopen", "close", "grant", "revoke")
UNSIGNED_VERBS = ("halt", "revoke")  # they count with any signature, or none

_ANSWERS = ("approve", "deny", "grant")
_REOPENED = {
    "halted": msg("after a halt"),
    "failed_locked": msg("after a failure"),
    "done": msg("after its end"),
}


class Position(TypedDict):
    seq: int
    hash: str


class Document(TypedDict):
    format: int
    id: str
    workspace: str | None
    place: str
    run: str
    verb: str
    answers: str | None  # a request's id, or the name of a hold
    digest: str
    stage: str | None
    grant: Terms | None
    choice: int | None  # which of a request's options an approval picks
    override: bool  # a reopening that skips the pipeline's steps, for the reason in `note`
    seen: Position
    time: str
    note: str


_DOCUMENT_SHAPE = {
    "id": "name",
    "workspace": "name?",
    "place": "name",
    "run": "name",
    "verb": "name",
    "answers": "name?",
    "digest": "text",
    "stage": "name?",
    "seen": "table",
    "note": "text",
}


def read_document(text: str) -> Document:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("verb") not in VERBS:
        raise Refusal("malformed", msg("This is not a decision."), msg("Use the boss's commands."))
    check_shape("decision", document, _DOCUMENT_SHAPE)
    return cast(Document, document)


def hold_to_reopen(state: State) -> Literal["halted", "failed_locked", "done"]:
    """The one thing that a reopening would lift now: the strongest of the run's own."""
    if state["started_at"] is None and state["id"] != ALL:
        raise Refusal(
            "lost-start",
            msg("The first line of {0}'s journal is lost, and its rules with it.", state["id"]),
            msg("Restore the journal, or close the run."),
        )
    if state["halt"]:
        return "halted"
    if state["lock"] is not None:
        return "failed_locked"
    if state["outcome"]:
        return "done"
    if state["all_halted"]:
        raise Refusal("halted-all", msg("All runs are halted."), msg("Reopen all to lift that."))
    raise Refusal(
        "not-held", msg("{0} is not halted.", label_of(state)), msg("There is nothing to reopen.")
    )


def require_closable(state: State) -> None:
    if state["id"] == ALL or holds.shown_state(state) == "done":
        raise Refusal(
            "done", msg("{0} is not open.", label_of(state)), msg("There is nothing to close.")
        )


def _admit(state: State, event: Event, deps: Dependencies) -> None:
    text, signature = event["data"]["document"], event["data"]["signature"]
    document = read_document(text)
    verb = document["verb"]
    if document["run"] != state["id"]:
        raise _forged(msg("This {0} was made for {1}, another run.", term(verb), document["run"]))
    if verb == "revoke":
        find_grant(state, document["answers"] or "")
    if verb in UNSIGNED_VERBS:
        return
    # A journal that lost its first line knows neither, and its digest is unique anyway.
    ours = (state["workspace"] or document["workspace"], state["place"] or document["place"])
    if (document["workspace"], document["place"]) != ours:
        raise _forged(msg("This {0} was made in another workspace.", term(verb)))
    if not signature:
        raise _forged(msg("This {0} is not signed.", term(verb)))
    if deps.signer_of(text, signature) is None:
        raise _forged(
            msg(
                "This {0} was edited, or signed by a key that is not in allowed_signers.",
                term(verb),
            )
        )
    if verb in _ANSWERS:
        _admit_answer(state, document)
    else:
        _admit_hold_change(state, document, deps)


def _forged(why: str) -> Refusal:
    return Refusal("signature", why, msg("Only the boss's own key can decide, in this workspace."))


def require_unanswered(request: Request) -> None:
    if request["status"] != "open":
        was = "approved" if request["status"] == "spent" else request["status"]
        raise Refusal(
            "already-answered",
            msg("{0} is already {1}.", request["id"], term(was)),
            msg("The first answer stands."),
        )


def _admit_answer(state: State, document: Document) -> None:
    request = find_request(state, document["answers"] or "")
    require_unanswered(request)
    if document["digest"] != request["digest"]:
        raise _forged(msg("This {0} is for another request.", term(document["verb"])))
    if document["verb"] == "grant":
        admit_grant(request, document.get("grant"))
    choice, count = document.get("choice"), len(request["options"])
    is_due = count and document["verb"] == "approve"
    if (type(choice) is not int or not 0 < choice <= count) if is_due else choice is not None:
        advice = msg("Choose from 1 to {0}.", count) if is_due else msg("Leave the choice out.")
        raise Refusal(
            "no-such-option", msg("{0} has no option {1}.", request["id"], choice), advice
        )


def _admit_hold_change(state: State, document: Document, deps: Dependencies) -> None:
    if document["verb"] == "close":
        require_closable(state)
    else:
        _admit_reopening(state, document["stage"])
        _require_steps_or_override(state, document, deps)
    if document["digest"] != state["hold_digest"]:
        raise Refusal(
            "outdated",
            msg(
                "{0} has changed since this {1} was decided.",
                label_of(state),
                term(document["verb"]),
            ),
            msg("Look again, then decide."),
        )


def has_lost_history(state: State) -> bool:
    """Whether the halt in force is for lost lines, which may have held a failure too."""
    return bool(state["halt"] and {*state["halt"]["ids"]} & {*state["losses"]})


def steps_before_reopening(state: State, known: Mechanisms) -> list[str]:
    """A halt is the boss's own, so lifting it needs nobody else. Nor does undoing a close."""
    if state["halt"] or state["closed_lock"] is not None:
        return []
    return [step for m in mechanisms_of(state, known) for step in m.before_reopening()]


def _require_steps_or_override(state: State, document: Document, deps: Dependencies) -> None:
    missing = steps_before_reopening(state, deps.mechanisms)
    if missing and not (document.get("override") is True and document["note"].strip()):
        stage = " --stage STAGE" * bool(state["outcome"])
        lead = (
            msg("An override needs its reason") if document.get("override") else msg("To skip that")
        )
        raise Refusal(
            "reopening-steps",
            msg("{0} cannot be reopened yet: {1}.", state["id"], join("; ", missing)),
            msg("{0}: oversight reopen {1}{2} --override --note REASON", lead, state["id"], stage),
        )


def _admit_reopening(state: State, stage: str | None) -> None:
    hold = hold_to_reopen(state)
    reached = stage_ids(state["pipeline"])[: state["stage"] + 1]
    options = msg("Name one of these with --stage: {0}.", ", ".join(reached))
    if stage is None:
        if hold == "done" and reached:
            raise Refusal("needs-stage", msg("{0} is done.", state["id"]), options)
    elif find_stage(state["pipeline"], stage)["id"] not in reached:
        raise Refusal(
            "stage-order",
            msg("{0} has not reached {1}.", state["id"], stage_term(state, stage)),
            options,
        )
    elif state["outcome"] and hold != "done":
        raise Refusal(
            "halted", msg("{0} is halted.", state["id"]), msg("First reopen it without a stage.")
        )


def _apply(state: State, event: Event, deps: Dependencies) -> None:
    text, signature = event["data"]["document"], event["data"]["signature"]
    document = read_document(text)
    state["decision_count"] += 1
    decision = new_decision(event, document["verb"])
    decision["number"] = state["decision_count"]
    decision["note"] = document["note"]
    decision["signer"] = deps.signer_of(text, signature) if signature else None
    decision["files"] = [file_digest(text), file_digest(signature)]
    if document["verb"] in _ANSWERS:
        _answer(state, event, document, decision)
    elif document["verb"] == "revoke":
        grant = find_grant(state, document["answers"] or "")
        state["grants"].remove(grant)
        # The guard enforces it from this line on, so no agent needs to hear of it.
        decision["subject"], decision["status"] = grant["covers"], "obeyed"
    elif document["verb"] == "halt":
        holds.halt(state, event, document["id"], document["note"])
    elif document["verb"] == "reopen":
        skipped = steps_before_reopening(state, deps.mechanisms)
        if has_lost_history(state):
            skipped = [msg("whatever hold the lost history contained")]
        decision["subject"] = _reopen(state, event, document["stage"])
        if skipped:
            decision["subject"] = msg("override of: {0}", join("; ", skipped))
            decision["departs"] = True
    else:
        state["halt"] = None
        state["problems"].clear()
        holds.finish(state, event, (not state["exited"] and state["outcome"]) or "closed")
    record_decision(state, decision)


def file_digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def new_decision(event: Event, verb: str) -> Decision:
    return Decision(
        number=None,
        echoes=None,
        verb=verb,
        subject=msg("the run"),
        note="",
        at=event["at"],
        signer=None,
        files=[],
        awaits="go" if verb in ("approve", "reopen") else "stop",
        status="written",
        obeyed_by=None,
        is_defied=False,
        departs=False,
    )


def record_decision(state: State, decision: Decision) -> None:
    """Add a decision. A reopening voids each stop that it lifted before any agent heard it."""
    if decision["verb"] == "reopen" and holds.shown_state(state) not in ("halted", "done"):
        for earlier in state["decisions"]:
            if earlier["status"] == "written" and earlier["awaits"] == "stop":
                earlier["status"] = "void"
    remember(state["decisions"], decision)
    state["is_unheard"] = True


def _answer(state: State, event: Event, document: Document, decision: Decision) -> None:
    request = find_request(state, document["answers"] or "")
    approved = document["verb"] != "deny"
    request["status"] = "approved" if approved else "denied"
    request["note"], request["decision"] = document["note"], decision["number"]
    decision["is_defied"] = document["verb"] == "deny" and has_run(request)
    decision["subject"] = msg("{0}: {1}", term(request["reason"]), cut(request["text"], 200))
    budget, raise_to = request["budget"], request["raise_to"]
    if request["options"]:
        choice = request["choice"] = document.get("choice")
        decision["subject"], decision["awaits"] = msg("the report, sent back"), "go"
        if choice:
            picked = request["options"][choice - 1][:200]
            decision["subject"] = msg("picked {0}: {1}", choice, picked)
    elif budget is None or raise_to is None:
        decision["awaits"] = "answer"
    elif approved:
        state["limits"][budget] = raise_to
        decision["subject"] = msg("{0} raised to {1}", term(budget), show_budget(budget, raise_to))
        decision["departs"] = True
    if document["verb"] == "grant" and document["grant"]:
        add_grant(state, event, document["grant"])
        decision["subject"] = state["grants"][-1]["covers"]
    if budget in state["pipeline"]["stop_losses"] and not approved:
        holds.lock(state, event, "stop-loss", request["text"])
        decision["awaits"] = "lock"
    elif request["reason"] == "budget" and not approved:
        holds.halt(state, event, document["id"], msg("more budget was denied"))
    mark_progress(state, event)


def _reopen(state: State, event: Event, stage: str | None) -> str:
    hold = hold_to_reopen(state)
    if hold == "halted":
        state["halt"] = None
    elif hold == "failed_locked":
        state["lock"] = None
        state["counters"]["retries"] += 1
    else:
        state["outcome"], state["exited"] = None, False
        state["lock"], state["closed_lock"] = state["closed_lock"], None
    if stage is not None:
        rewind(state, find_stage(state["pipeline"], stage)["id"])
    state["problems"].clear()
    holds.mark_hold_change(state, event["hash"])
    mark_progress(state, event)
    why = _REOPENED[hold]
    return msg("{0}, at {1}", why, stage_term(state, stage)) if stage else why


RULES = {
    "decision": Rule(
        {"document": "document", "signature": "document"}, _apply, _admit, needs_start=False
    ),
    **grants.RULES,
}
