"""When a run may be reopened or closed, and what a reopening changes."""

from typing import Literal

from oversight.core import holds
from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.mechanism import Mechanisms, mechanisms_of
from oversight.core.pipeline import find_stage, stage_ids
from oversight.core.progress import mark_progress
from oversight.core.stages import rewind
from oversight.core.state import ALL, State, label_of, rules_version, stage_term
from oversight.i18n.message import join, msg

_REOPENED = {
    "halted": msg("after a halt"),
    "failed_locked": msg("after a failure"),
    "done": msg("after its end"),
}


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


def has_lost_history(state: State) -> bool:
    """Whether the halt in force is for lost lines, which may have held a failure too."""
    return bool(state["halt"] and {*state["halt"]["ids"]} & {*state["losses"]})


def steps_before_reopening(state: State, known: Mechanisms) -> list[str]:
    """A halt is the boss's own, so lifting it needs nobody else. Nor does undoing a close."""
    if state["halt"] or state["closed_lock"] is not None:
        return []
    return [step for m in mechanisms_of(state, known) for step in m.before_reopening()]


def require_steps_or_override(
    state: State, is_override: bool, note: str, known: Mechanisms
) -> None:
    missing = steps_before_reopening(state, known)
    if missing and not (is_override and note.strip()):
        stage = " --stage STAGE" * bool(state["outcome"])
        lead = msg("An override needs its reason") if is_override else msg("To skip that")
        raise Refusal(
            "reopening-steps",
            msg("{0} cannot be reopened yet: {1}.", state["id"], join("; ", missing)),
            msg("{0}: oversight reopen {1}{2} --override --note REASON", lead, state["id"], stage),
        )


def admit_reopening(state: State, stage: str | None) -> None:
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


def reopen(state: State, event: Event, stage: str | None) -> str:
    hold = hold_to_reopen(state)
    if hold == "halted":
        state["halt"] = None
    elif hold == "failed_locked":
        if rules_version(state) >= 2:
            state["lifted"] = state["lock"] or ""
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
