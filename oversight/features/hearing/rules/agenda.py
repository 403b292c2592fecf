"""Which speeches each stage needs, in what order, and what each must answer."""

from typing import NamedTuple

from oversight.features.hearing.rules.state import (
    CLERK,
    DEFENDANT,
    JUDGE,
    PARTIES,
    PLAINTIFF,
    SPOKEN_STAGES,
    HearingState,
    Turn,
    opponent,
)
from oversight.i18n.message import join, msg, term

_NEEDED = {
    "opening": PARTIES,
    "issues": (JUDGE,),
    "evidence": PARTIES,
    "debate": (JUDGE,),
    "closing": (*PARTIES, JUDGE),
}


class Slot(NamedTuple):
    role: str
    issue: str | None = None

    def __str__(self) -> str:
        role = term(self.role, "role")
        return msg("the {0} on {1}", role, self.issue) if self.issue else msg("the {0}", role)


def lacking(hearing: HearingState, stage: str) -> list[Slot]:
    """The speeches without which the stage is not done."""
    slots = [Slot(role) for role in _NEEDED.get(stage, ()) if not hearing.spoken(stage, role)]
    if stage == "debate":
        slots += (
            Slot(party, issue)
            for issue in hearing.own["issues"]
            for party in PARTIES
            if hearing.argued(issue, party) < max(1, hearing.exchanges(issue))
        )
    return slots


def still_needed(hearing: HearingState, issues: int | None = None) -> int:
    """The fewest speeches that complete the hearing, if it has so many issues."""
    framed = len(hearing.own["issues"])
    more = (max(1, framed) if issues is None else issues) - framed
    return sum(len(lacking(hearing, stage)) for stage in SPOKEN_STAGES) + more * len(PARTIES)


def fewest_sessions() -> list[str]:
    """The role of each session of a team that hears one issue."""
    speakers = _NEEDED | {"debate": (JUDGE, *PARTIES)}
    return [*(role for roles in speakers.values() for role in (CLERK, *roles)), CLERK]


def goes_before(hearing: HearingState, slot: Slot) -> Slot | None:
    """Who must speak before this slot may be dispatched."""
    missing = lacking(hearing, hearing.stage)
    if hearing.stage in ("opening", "evidence"):
        first = [Slot(PLAINTIFF)] if slot.role == DEFENDANT else []
    elif hearing.stage == "closing":
        first = list(map(Slot, PARTIES)) if slot.role == JUDGE else []
    elif slot.role == JUDGE:
        first = []
    else:
        first = [Slot(JUDGE), *[Slot(opponent(slot.role), slot.issue)] * (slot not in missing)]
    return next((other for other in first if other in missing), None)


def must_answer(hearing: HearingState, slot: Slot) -> list[str]:
    """The rules choose these, so that the clerk cannot spare a role an answer."""
    stage, role = hearing.stage, slot.role

    def last(of_stage: str, speaker: str) -> list[Turn]:
        turns = hearing.spoken(of_stage, speaker)
        return [turn for turn in turns if turn["issue"] in (None, slot.issue)][-1:]

    if role == JUDGE:
        heard = {"issues": "opening", "closing": "closing"}.get(stage)
        turns = [turn for party in PARTIES for turn in last(heard, party)] if heard else []
    elif stage == "closing":
        turns = []
    else:
        turns = last(stage, JUDGE) * (stage in ("issues", "debate")) + last(stage, opponent(role))
    answered = {
        earlier
        for turn in hearing.spoken(stage, role)
        if turn["issue"] == slot.issue
        for earlier in turn["answers"]
    }
    return [turn["id"] for turn in turns if turn["id"] not in answered]


def duties(turn: Turn) -> tuple[str, ...]:
    """The parts that this speech must have besides its text, by their keys in the event."""
    if turn["role"] != JUDGE:
        return ("cites",) if turn["stage"] == "evidence" else ()
    return {"issues": ("issues",), "closing": ("findings", "strengthen")}.get(turn["stage"], ())


def how_to_answer(role: str, answers: list[str]) -> str:
    turns = join(" and ", answers)
    if role == JUDGE:
        return msg("Take up {0}: say what it shows and what it leaves open.", turns)
    return msg("Answer {0}: quote the point, and then meet it.", turns)


def on_every_issue(hearing: HearingState, turn: Turn) -> list[str]:
    """For a turn of the debate that the clerk gave no issue."""
    if turn["stage"] != "debate" or turn["issue"]:
        return []
    return [msg("This turn is about every issue: {0}.", ", ".join(hearing.own["issues"]))]


def speak_command(hearing: HearingState, turn: Turn) -> str:
    flags = {
        "cites": "--cite DOCUMENT",
        "issues": "--issue TEXT",
        "findings": " ".join(f"--finding {issue}=TEXT" for issue in hearing.own["issues"]),
        "strengthen": "--strengthen TEXT",
    }
    parts = (flags[duty] for duty in duties(turn))
    return hearing.command("speak", "--as", turn["role"], "--text TEXT", *parts)


def packet_command(hearing: HearingState, turn: Turn) -> str:
    """For the first part that the role has yet to take."""
    part = ["--part", f"{turn['unread'][0]}"] if turn["unread"] else []
    return hearing.command("packet", "--as", turn["role"], *part)


def dispatch_command(hearing: HearingState, slot: Slot) -> str:
    return hearing.command("dispatch", slot.role, *(("--issue", slot.issue) if slot.issue else ()))


def handover(hearing: HearingState, turn: Turn) -> str:
    """All that the clerk tells a role's sub-agent."""
    role = turn["role"]
    return msg(
        "You are the {0} in the hearing {1}, turn {2}. Run `{3}` and do what it says. Run each "
        "oversight command by itself. When your speech is recorded, reply only: done.",
        term(role, "role"),
        hearing.run,
        turn["id"],
        hearing.command("packet", "--as", role),
    )


def undrilled(hearing: HearingState) -> list[str]:
    """The recoveries that this hearing has not been through."""
    is_replaced = any(turn["replaces"] for turn in hearing.spoken())
    return ["cancel"] * (not is_replaced) + ["resume"] * (not hearing.own["resumes"])
