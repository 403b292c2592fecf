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
)
from oversight.i18n.message import join, msg, plural, term

LONGEST_PROMPT = 600
STOP = msg("Stop now, and do not wait: you are started again when your turn comes.")


def admit_opening(hearing: HearingState, event: Event) -> None:
    if hearing.stage != "prepare":
        why = msg("{0} is open already, at {1}.", hearing.run, term(hearing.stage, "stage"))
        raise Refusal("already-open", why, msg("To go on with it: {0}", hearing.command("resume")))


def apply_opening(hearing: HearingState, event: Event) -> None:
    data, state = event["data"], hearing.state
    record_work(state, event, msg("opened the hearing"))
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
            msg(
                "{0} is still with the {1}, and speeches may not overlap.",
                turn["id"],
                term(turn["role"], "role"),
            ),
            STOP
            if hearing.has_team
            else msg(
                "Wait for that speech, or give it up with: {0}",
                hearing.command("cancel", "--note TEXT"),
            ),
        )


def admit_dispatch(hearing: HearingState, event: Event) -> None:
    data = event["data"]
    require_no_open_turn(hearing)
    if hearing.stage not in SPOKEN_STAGES:
        raise hearing.refusal(
            "stage-order", msg("Nobody speaks at {0}.", term(hearing.stage, "stage"))
        )
    if not hearing.dispatches_left():
        is_whole = not agenda.still_needed(hearing)
        unfinished = hearing.command("deliver", "--incomplete --note TEXT")
        raise Refusal(
            "dispatch-limit",
            msg(
                "All {0} dispatches are used, cancelled ones included.", hearing.terms["dispatches"]
            ),
            msg("Sign the stage.")
            if is_whole
            else msg("Deliver what there is with: {0}", unfinished),
        )
    if data["to"] is None:
        raise hearing.refusal(
            "nobody-due", msg("{0} needs no more speeches.", term(hearing.stage, "stage"))
        )
    if data["to"] not in SPEAKERS:
        rule = "clerk-speech" if data["to"] == data["role"] else "unknown-role"
        raise Refusal(
            rule,
            msg("The {0} makes no speech.", term(data["to"], "role")),
            suggest(data["to"], SPEAKERS),
        )
    slot = Slot(data["to"], data["issue"])
    _admit_issue(hearing, slot)
    if first := agenda.goes_before(hearing, slot):
        why = msg("At {0}, {1} speaks before {2}.", term(hearing.stage, "stage"), first, slot)
        raise Refusal(
            "speaking-order", why, msg("Next: {0}", agenda.dispatch_command(hearing, first))
        )
    if hearing.spoken("closing", JUDGE):
        raise hearing.refusal("speaking-order", msg("The judge's summing up is the last speech."))
    heard = [turn["id"] for turn in hearing.spoken()]
    for unknown in sorted(set(data["answers"]) - set(heard)):
        raise Refusal(
            "unknown-turn", msg("There is no speech {0}.", unknown), suggest(unknown, heard)
        )
    if len(data["prompt"]) > LONGEST_PROMPT:
        why = msg("A prompt has at most {0} characters.", LONGEST_PROMPT)
        raise Refusal("malformed", why, msg("Say what the turn is about, and argue nothing."))


def _admit_issue(hearing: HearingState, slot: Slot) -> None:
    issues, most = hearing.own["issues"], hearing.terms["exchanges"]
    if hearing.stage != "debate":
        if slot.issue:
            raise Refusal(
                "malformed", msg("An issue is named only at debate."), msg("Leave --issue out.")
            )
    elif slot.issue not in issues and (slot.issue or slot.role != JUDGE):
        why = (
            msg("The judge framed no issue {0}.", slot.issue)
            if slot.issue
            else msg("Name the issue.")
        )
        raise Refusal(
            "unknown-issue", why, msg("Give --issue with one of: {0}.", ", ".join(issues))
        )
    elif slot.issue and slot.role != JUDGE and hearing.argued(slot.issue, slot.role) >= most:
        why = msg(
            "The {0} has had {1} on {2}, the most.",
            term(slot.role, "role"),
            plural("{0} exchange", "{0} exchanges", most),
            slot.issue,
        )
        raise hearing.refusal("exchange-limit", why)


def apply_dispatch(hearing: HearingState, event: Event) -> None:
    data = event["data"]
    slot = Slot(data["to"], data["issue"])
    turn = _open_turn(hearing, slot, data["answers"], event)
    hearing.own["prompt"] = data["prompt"]
    record_work(hearing.state, event, msg("dispatched {0} to {1}", turn["id"], slot))


def pass_the_floor(hearing: HearingState, speech: Event) -> None:
    """In a team, the clerk's dispatch calls every speech that its stage still needs, in turn.

    The rules fix their order anyway, and each return of the clerk would cost a session.
    """
    due = agenda.lacking(hearing, hearing.stage)
    if hearing.has_team and due and hearing.dispatches_left():
        _open_turn(hearing, due[0], [], speech)


def _open_turn(hearing: HearingState, slot: Slot, answers: list[str], event: Event) -> Turn:
    last = hearing.turns[-1] if hearing.turns else None
    is_again = last and last["status"] == "cancelled" and last["stage"] == hearing.stage
    turn = Turn(
        id=f"T{len(hearing.turns) + 1}",
        stage=hearing.stage,
        role=slot.role,
        issue=slot.issue,
        answers=list(dict.fromkeys([*agenda.must_answer(hearing, slot), *answers])),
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
    return turn


def release(turn: Turn) -> None:
    turn["actor"], turn["attested"], turn["unread"] = None, False, None


def admit_cancel(hearing: HearingState, event: Event) -> None:
    if not hearing.open_turn():
        raise hearing.refusal("no-turn", msg("No turn is open, and a recorded speech stands."))


def apply_cancel(hearing: HearingState, event: Event) -> None:
    turn = hearing.turns[-1]
    turn["status"], turn["excerpt"] = "cancelled", excerpt(event["data"]["note"], 100)
    turn["seqs"].append(event["seq"])
    record_work(hearing.state, event, msg("cancelled {0}", turn["id"]))


def admit_resume(hearing: HearingState, event: Event) -> None:
    if not hearing.is_in_session():
        raise hearing.refusal(
            "stage-order", msg("There is nothing to resume at {0}.", term(hearing.stage, "stage"))
        )


def apply_resume(hearing: HearingState, event: Event) -> None:
    """Whoever held the open turn was lost with the interruption, so another may take it."""
    if turn := hearing.open_turn():
        release(turn)
    hearing.own["resumes"] += 1
    record_work(hearing.state, event, msg("resumed the hearing"))


def admit_step(hearing: HearingState, event: Event) -> None:
    stage = hearing.stage
    if event["data"]["evidence"]:  # it would be exported, and might be the case
        why = msg("A hearing's evidence is its speeches, and no file.")
        raise Refusal("evidence", why, msg("Leave --evidence out."))
    if stage not in SPOKEN_STAGES:
        command = hearing.command("open" if stage == "prepare" else "deliver")
        raise Refusal(
            "stage-not-done",
            msg("{0} has a command of its own.", term(stage, "stage")),
            msg("Next: {0}", command),
        )
    require_no_open_turn(hearing)
    if missing := agenda.lacking(hearing, stage):
        raise Refusal(
            "stage-not-done",
            msg(
                "{0} still needs a speech by {1}.",
                term(stage, "stage"),
                join(", and by ", map(str, missing)),
            ),
            msg("Next: {0}", agenda.dispatch_command(hearing, missing[0])),
        )
    if drill := due_drill(hearing):
        raise Refusal(
            "drill", msg("This drill has not tested `{0}`.", drill), drill_advice(hearing)
        )


def due_drill(hearing: HearingState) -> str | None:
    """The recovery that a drill must go through before it leaves the opening."""
    is_drill = (case := hearing.own["case"]) and case["drills"] and hearing.stage == "opening"
    return next(iter(agenda.undrilled(hearing)), None) if is_drill else None


def drill_command(hearing: HearingState) -> str | None:
    """The clerk's next step in a drill, unless that is an ordinary one."""
    drill, turn = due_drill(hearing), hearing.open_turn()
    if drill == "cancel" and turn and hearing.has_team and not turn["replaces"]:
        return hearing.command("cancel", "--note Drill")
    if not drill or turn or agenda.lacking(hearing, hearing.stage):
        return None
    if drill == "resume":
        return hearing.command("resume")
    if not hearing.dispatches_left():
        return hearing.command("deliver", "--incomplete --note TEXT")
    return agenda.dispatch_command(hearing, Slot(JUDGE))


def drill_advice(hearing: HearingState) -> str:
    return msg(
        "During the opening, run `{0}` on one turn and dispatch it again, and run `{1}` once.",
        hearing.command("cancel", "--note Drill"),
        hearing.command("resume"),
    )
