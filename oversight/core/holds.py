"""What keeps a run from working. Holds are independent of each other."""

from typing import Literal

from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.hashing import sha256
from oversight.core.state import RECOVERY, Decision, Halt, Request, State, remember, role_term
from oversight.i18n.message import as_clause, msg, term

Hold = Literal["halted", "failed_locked", "waiting"]


def open_requests(state: State) -> list[Request]:
    if not state["is_asking"]:
        return []
    return [request for request in state["requests"] if request["status"] == "open"]


def is_plainly_running(state: State) -> bool:
    """Under no hold and not done, told at a glance. False says only that one must look closer."""
    return state["lock"] is None and not (
        state["is_asking"] or state["halt"] or state["all_halted"] or state["outcome"]
    )


def holds_of(state: State) -> list[Hold]:
    """The holds in force, strongest first."""
    holds: list[Hold] = []
    if state["halt"] or (state["all_halted"] and not state["outcome"]):
        holds.append("halted")
    if state["lock"] is not None:
        holds.append("failed_locked")
    if open_requests(state):
        holds.append("waiting")
    return holds


def shown_state(state: State) -> Hold | Literal["running", "done"]:
    if is_plainly_running(state):
        return "running"
    holds = holds_of(state)
    return holds[0] if holds else "done" if state["outcome"] else "running"


def halts_in_force(state: State) -> list[Decision]:
    """The decisions that keep the run halted, newest first. Denying a higher limit is one."""
    # Stored states keep the id of an answered request's reason only as the start of `subject`.
    found, is_halted = [], {False: bool(state["halt"]), True: state["all_halted"]}
    for decision in reversed(state["decisions"]):
        verb, is_of_all = decision["verb"], decision["number"] is None
        if verb in ("reopen", "close"):
            is_halted[is_of_all] = False
        elif is_halted[is_of_all] and (
            verb == "halt" or (verb == "deny" and decision["subject"].startswith("budget:"))
        ):
            found.append(decision)
    return found


def is_recovering(state: State) -> bool:
    return state["lock"] is not None and RECOVERY in state["pipeline"]["limits"]


def is_one_time(request: Request) -> bool:
    """Whether its approval is a permission to be used, and not an effect in itself."""
    return not (request["budget"] or request["options"] or request.get("takes_effect"))


def require_not_halted(state: State) -> None:
    if "halted" in holds_of(state):
        halt = state["halt"]
        note = halt["note"] if halt else msg("the boss halted all runs")
        why = msg("{0} is halted: {1}.", state["id"], as_clause(note))
        raise Refusal(
            "halted",
            why if note else msg("{0} is halted by the boss.", state["id"]),
            msg("Stop all work until the boss reopens it."),
        )


def require_not_done(state: State) -> None:
    if state["outcome"]:
        raise Refusal(
            "done",
            msg("{0} is done ({1}).", state["id"], term(state["outcome"])),
            msg("Only the boss can reopen it."),
        )


def require_free(state: State, *, to_recover: bool = False) -> None:
    """Refuse work under any hold that blocks it. A mechanism decides what recovery may do."""
    require_not_halted(state)
    require_not_done(state)
    if state["lock"] is not None and not (to_recover and is_recovering(state)):
        raise Refusal(
            "failed-locked",
            msg("{0} is locked after a failure: {1}.", state["id"], as_clause(state["lock"])),
            msg("Do not retry; the boss must reopen it."),
        )
    for request in open_requests(state):
        if request["budget"] or state["pipeline"]["requests_pause"]:
            what = msg("a passed limit")
            if request["actor"]:
                what = msg("{0}'s request", role_term(state, request["actor"]))
            raise Refusal(
                "waiting",
                msg(
                    "{0} is paused until the boss answers {1} ({2}).",
                    state["id"],
                    what,
                    request["id"],
                ),
                msg("Do no work until `oversight wait {0}` exits with 0.", state["id"]),
            )


def obstacle(state: State, *, to_recover: bool = False) -> Refusal | None:
    """The refusal that any work would meet now."""
    try:
        require_free(state, to_recover=to_recover)
    except Refusal as refusal:
        return refusal
    return None


def mark_hold_change(state: State, cause: str) -> None:
    """Outdate every reopening or closing that was signed before this change."""
    chained = f"{state['hold_digest']} {cause}".encode(errors="backslashreplace")
    state["hold_digest"] = sha256(chained).hexdigest()


def halt(state: State, event: Event, halt_id: str, note: str) -> None:
    """Halt the run. `halt_id` is known before the event is, so a pending halt can be reopened."""
    ids = state["halt"]["ids"] if state["halt"] else []
    remember(ids, halt_id)
    state["halt"] = Halt(note=note, at=event["at"], awake=event["awake"], ids=ids)
    state["halts"] += 1
    mark_hold_change(state, halt_id)
    void_approvals(state, msg("a halt came before it was used"))


def lock(state: State, event: Event, trigger: str, why: str) -> None:
    """Lock the run. A further failure under the same lock belongs to the first."""
    if state["outcome"]:
        return
    if state["lock"] is None:
        state["lock"], state["trigger"], state["locks"] = why, trigger, state["locks"] + 1
        state["counters"].pop(RECOVERY, None)
    mark_hold_change(state, event["hash"])
    void_approvals(state, msg("the run failed before it was used"))


def void_approvals(state: State, why: str) -> None:
    for request in state["requests"]:
        if request["status"] == "approved" and is_one_time(request):
            void_request(state, request, why)


def void_request(state: State, request: Request, why: str) -> None:
    request["status"], request["note"] = "void", why
    for decision in state["decisions"] if request["decision"] else ():
        if decision["number"] == request["decision"]:
            decision["status"] = "void"


def finish(state: State, event: Event, outcome: str) -> None:
    state["outcome"], state["exited"] = outcome, False
    state["grants"].clear()
    state["closed_lock"], state["lock"] = state["lock"] if outcome == "closed" else None, None
    mark_hold_change(state, event["hash"])
    void_approvals(state, msg("the run ended before it was used"))
    for request in open_requests(state):
        request["status"], request["note"] = "void", msg("the run ended before it was answered")
