"""The clerk's actions: opening, dispatching, cancelling, resuming and signing a stage."""

from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.excerpts import excerpt
from oversight.core.stages import record_work
from oversight.core.tables import suggest
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.agenda import Slot
from oversight.features.hearing.rules.state import (
    JUDGE,
    SPEAKERS,
    SPOKEN_STAGES,
    Filing,
    HearingState,
    Turn,
    counted,
)

LONGEST_PROMPT = 600


def admit_opening(hearing: HearingState, event: Event) -> None:
    if hearing.stage != "prepare":
        why = f"{hearing.run} is open already, at {hearing.stage}."
        raise Refusal("already-open", why, f"To go on with it: {hearing.command('resume')}")


def apply_opening(hearing: HearingState, event: Event) -> None:
    data, state = event["data"], hearing.state
    record_work(state, event, "opened the hearing")
    hearing.own["case"] = Filing(
        sha256=data["sha256"],
        documents=data["documents"],
        private=int(data["private"]),
        drills=data["drills"],
    )
    state["title"] = state["title"] or data["title"]
    state["signed"]["prepare"] = {data["role"]: data["actor"]}
    state["stage"] += 1


def require_no_open_turn(hearing: HearingState) -> None:
    if turn := hearing.open_turn():
        raise Refusal(
            "overlap",
            f"{turn['id']} is still with the {turn['role']}, and speeches may not overlap.",
            f"Wait for that speech, or give it up with: {hearing.command('cancel', '--note TEXT')}",
        )


def admit_dispatch(hearing: HearingState, event: Event) -> None:
    data = event["data"]
    require_no_open_turn(hearing)
    if hearing.stage not in SPOKEN_STAGES:
        raise hearing.refusal("stage-order", f"Nobody speaks at {hearing.stage}.")
    if not hearing.dispatches_left():
        is_whole = not agenda.still_needed(hearing)
        unfinished = hearing.command("deliver", "--incomplete --note TEXT")
        raise Refusal(
            "dispatch-limit",
            f"All {hearing.terms['dispatches']} dispatches are used, cancelled ones included.",
            "Sign the stage." if is_whole else f"Deliver what there is with: {unfinished}",
        )
    if data["to"] is None:
        raise hearing.refusal("nobody-due", f"{hearing.stage} needs no more speeches.")
    if data["to"] not in SPEAKERS:
        rule = "clerk-speech" if data["to"] == data["role"] else "unknown-role"
        raise Refusal(rule, f"The {data['to']} makes no speech.", suggest(data["to"], SPEAKERS))
    slot = Slot(data["to"], data["issue"])
    _admit_issue(hearing, slot)
    if first := agenda.goes_before(hearing, slot):
        why = f"At {hearing.stage}, {first} speaks before {slot}."
        raise Refusal("speaking-order", why, f"Next: {agenda.dispatch_command(hearing, first)}")
    if hearing.spoken("closing", JUDGE):
        raise hearing.refusal("speaking-order", "The judge's summing up is the last speech.")
    heard = [turn["id"] for turn in hearing.spoken()]
    for unknown in sorted(set(data["answers"]) - set(heard)):
        raise Refusal("unknown-turn", f"There is no speech {unknown}.", suggest(unknown, heard))
    if len(data["prompt"]) > LONGEST_PROMPT:
        why = f"A prompt has at most {LONGEST_PROMPT} characters."
        raise Refusal("malformed", why, "Say what the turn is about, and argue nothing.")


def _admit_issue(hearing: HearingState, slot: Slot) -> None:
    issues, most = hearing.own["issues"], hearing.terms["exchanges"]
    if hearing.stage != "debate":
        if slot.issue:
            raise Refusal("malformed", "An issue is named only at debate.", "Leave --issue out.")
    elif slot.issue not in issues and (slot.issue or slot.role != JUDGE):
        why = f"The judge framed no issue {slot.issue}." if slot.issue else "Name the issue."
        raise Refusal("unknown-issue", why, f"Give --issue with one of: {', '.join(issues)}.")
    elif slot.issue and slot.role != JUDGE and hearing.argued(slot.issue, slot.role) >= most:
        why = f"The {slot.role} has had {counted(most, 'exchange')} on {slot.issue}, the most."
        raise hearing.refusal("exchange-limit", why)


def apply_dispatch(hearing: HearingState, event: Event) -> None:
    data, last = event["data"], hearing.turns[-1] if hearing.turns else None
    slot = Slot(data["to"], data["issue"])
    is_again = last and last["status"] == "cancelled" and last["stage"] == hearing.stage
    turn = Turn(
        id=f"T{len(hearing.turns) + 1}",
        stage=hearing.stage,
        role=slot.role,
        issue=slot.issue,
        answers=list(dict.fromkeys([*agenda.must_answer(hearing, slot), *data["answers"]])),
        replaces=last["id"]
        if last and is_again and slot == (last["role"], last["issue"])
        else None,
        status="open",
        actor=None,
        attested=False,
        unread=None,
        seqs=[event["seq"]],
        excerpt="",
        uptake={},
    )
    hearing.turns.append(turn)
    hearing.own["prompt"] = data["prompt"]
    record_work(hearing.state, event, f"dispatched {turn['id']} to {slot}")


def admit_cancel(hearing: HearingState, event: Event) -> None:
    if not hearing.open_turn():
        raise hearing.refusal("no-turn", "No turn is open, and a recorded speech stands.")


def apply_cancel(hearing: HearingState, event: Event) -> None:
    turn = hearing.turns[-1]
    turn["status"], turn["excerpt"] = "cancelled", excerpt(event["data"]["note"], 100)
    turn["seqs"].append(event["seq"])
    record_work(hearing.state, event, f"cancelled {turn['id']}")


def admit_resume(hearing: HearingState, event: Event) -> None:
    if not hearing.is_in_session():
        raise hearing.refusal("stage-order", f"There is nothing to resume at {hearing.stage}.")


def apply_resume(hearing: HearingState, event: Event) -> None:
    """Whoever held the open turn was lost with the interruption, so another may take it."""
    if turn := hearing.open_turn():
        turn["actor"], turn["attested"], turn["unread"] = None, False, None
    hearing.own["resumes"] += 1
    record_work(hearing.state, event, "resumed the hearing")


def admit_step(hearing: HearingState, event: Event) -> None:
    stage = hearing.stage
    if event["data"]["evidence"]:  # it would be exported, and might be the case
        why = "A hearing's evidence is its speeches, and no file."
        raise Refusal("evidence", why, "Leave --evidence out.")
    if stage not in SPOKEN_STAGES:
        command = hearing.command("open" if stage == "prepare" else "deliver")
        raise Refusal("stage-not-done", f"{stage} has a command of its own.", f"Next: {command}")
    require_no_open_turn(hearing)
    if missing := agenda.lacking(hearing, stage):
        raise Refusal(
            "stage-not-done",
            f"{stage} still needs a speech by {', and by '.join(map(str, missing))}.",
            f"Next: {agenda.dispatch_command(hearing, missing[0])}",
        )
    if drill := due_drill(hearing):
        raise Refusal("drill", f"This drill has not tested `{drill}`.", drill_advice(hearing))


def due_drill(hearing: HearingState) -> str | None:
    """The recovery that a drill must go through before it leaves the opening."""
    is_drill = (case := hearing.own["case"]) and case["drills"] and hearing.stage == "opening"
    return next(iter(agenda.undrilled(hearing)), None) if is_drill else None


def drill_advice(hearing: HearingState) -> str:
    return (
        f"During the opening, run `{hearing.command('cancel', '--note Drill')}` on one turn and "
        f"dispatch it again, and run `{hearing.command('resume')}` once."
    )
