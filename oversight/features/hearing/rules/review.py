"""The six review points, each with its evidence, and what the boss's answer makes of them."""

from typing import Literal, TypedDict

from oversight.core.state import State
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.isolation import ATTEMPTS
from oversight.features.hearing.rules.state import (
    DELIVERABLES,
    JUDGE,
    SPEAKERS,
    SPOKEN_STAGES,
    HearingState,
)
from oversight.i18n.message import join, msg, plural, term

Status = Literal[
    "unopened", "in-progress", "incomplete", "unreviewed", "awaiting-review", "accepted", "rejected"
]
Result = Literal["PASS", "PASS_WITH_FINDINGS", "BLOCKED_OR_STALLED", "NOT_RUN", "NOT_VERIFIED"]

_RESULTS: dict[Status, Result] = {
    "unopened": "NOT_RUN",
    "in-progress": "NOT_VERIFIED",
    "unreviewed": "NOT_VERIFIED",
    "awaiting-review": "NOT_VERIFIED",
    "incomplete": "BLOCKED_OR_STALLED",
    "rejected": "BLOCKED_OR_STALLED",
    "accepted": "PASS",
}


class Point(TypedDict):
    id: str
    label: str
    holds: bool | None  # None: not shown, or not yet
    evidence: str
    findings: list[str]


class Review(TypedDict):
    status: Status
    result: Result
    request: str | None
    signer: str | None
    note: str
    isolation: Literal["enforced", "logical"]
    case: str | None  # its SHA-256
    findings: list[str]
    points: list[Point]


def review_of(state: State) -> Review:
    """A hearing passes only with the boss's signed acceptance."""
    hearing = HearingState(state)
    delivery, case, status = hearing.own["delivery"], hearing.own["case"], _status(hearing)
    points = [
        judge(hearing) for judge in (_roles, _stages, _replies, _privacy, _closing, _recovery)
    ]
    findings = [finding for point in points for finding in point["findings"]]
    if delivery and delivery["answer"] == "findings":
        findings.append(msg("the boss's: {0}", delivery["note"] or msg("no note was given")))
    return Review(
        status=status,
        result="PASS_WITH_FINDINGS" if status == "accepted" and findings else _RESULTS[status],
        request=delivery["request"] if delivery else None,
        signer=delivery["signer"] if delivery else None,
        note=delivery["note"] if delivery else "",
        isolation="logical" if _unguarded(hearing) else "enforced",
        case=case["sha256"] if case else None,
        findings=findings,
        points=points,
    )


def _status(hearing: HearingState) -> Status:
    delivery = hearing.own["delivery"]
    if delivery and delivery["answer"]:
        return "rejected" if delivery["answer"] == "rejected" else "accepted"
    if not hearing.own["case"]:
        return "unopened"
    if outcome := hearing.state["outcome"]:
        is_whole = delivery and (delivery["request"] or outcome == "completed")
        return "unreviewed" if is_whole else "incomplete"
    return "awaiting-review" if delivery else "in-progress"


def stopped(hearing: HearingState, *rules: str) -> list[str]:
    times = hearing.own["stopped"]
    return [
        plural("stopped {1} ({0} time)", "stopped {1} ({0} times)", times[rule], ATTEMPTS[rule])
        for rule in rules
        if rule in times
    ]


def stopped_overreach(hearing: HearingState) -> list[str]:
    return stopped(hearing, "clerk-speech", "clerk-packet", "separation", "overreach")


def _point(point: str, label: str, holds: bool | None, evidence: str, findings: list[str]) -> Point:
    return Point(id=point, label=label, holds=holds, evidence=evidence, findings=findings)


def _speeches(count: int) -> str:
    return plural("{0} speech", "{0} speeches", count)


def _roles(hearing: HearingState) -> Point:
    spoken = hearing.spoken()
    declared = [turn["id"] for turn in spoken if not turn["attested"]]
    agents = len({turn["actor"] for turn in spoken})
    evidence = msg(
        "{0} by {1}, {2} attested by a hook",
        _speeches(len(spoken)),
        plural("{0} actor", "{0} actors", agents),
        len(spoken) - len(declared),
    )
    findings = [msg("the speaker is only declared in {0}", _speeches(len(declared)))] * bool(
        declared
    )
    findings += stopped_overreach(hearing)
    is_shown = not declared and all(hearing.spoken(role=role) for role in SPEAKERS)
    return _point("roles", msg("Independent roles"), is_shown or None, evidence, findings)


def _stages(hearing: HearingState) -> Point:
    undone = [term(stage, "stage") for stage in SPOKEN_STAGES if agenda.lacking(hearing, stage)]
    is_over = bool(hearing.state["outcome"])
    spans = (
        term(stage, "stage") + f" {turns[0]['id']}" + f"–{turns[-1]['id']}" * (len(turns) > 1)
        for stage in SPOKEN_STAGES
        if (turns := hearing.spoken(stage))
    )
    findings = [msg("not done: {0}", join(", ", undone))] * bool(undone and is_over)
    findings += stopped(hearing, "overlap", "stage-not-done", "dispatch-limit", "exchange-limit")
    holds = (False if is_over else None) if undone else True
    evidence = join(", ", spans) or msg("no speech")
    return _point("stages", msg("Every stage done"), holds, evidence, findings)


def _replies(hearing: HearingState) -> Point:
    pairs = [(t["id"], *taken) for t in hearing.spoken() for taken in t["uptake"].items()]
    findings = [
        msg("{0} takes up nothing of {1}", reply, to) for reply, to, words in pairs if not words
    ]
    evidence = msg(
        "{0} of {1} take up words of what they answer", len(pairs) - len(findings), len(pairs)
    )
    return _point(
        "replies", msg("Real replies"), not findings if pairs else None, evidence, findings
    )


def _unguarded(hearing: HearingState) -> str | None:
    return hearing.own["unguarded"] or (
        None if hearing.turns else msg("nobody has been dispatched")
    )


def _privacy(hearing: HearingState) -> Point:
    case, gap = hearing.own["case"], _unguarded(hearing)
    private = plural(
        "{0} private document", "{0} private documents", case["private"] if case else 0
    )
    if gap:
        evidence = msg("{0}, not repeated; isolation is logical, as {1}", private, gap)
    else:
        evidence = msg("{0}, not repeated; isolation is enforced by the hooks", private)
    findings = stopped(hearing, "private-text", "isolation")
    holds = True if hearing.spoken() else None
    return _point("privacy", msg("Private text kept out"), holds, evidence, findings)


def _closing(hearing: HearingState) -> Point:
    delivery, summing = hearing.own["delivery"], hearing.spoken("closing", JUDGE)
    if not delivery:
        return _point("deliverables", msg("Deliverables"), None, msg("not delivered"), [])
    pinned = hearing.state["evidence"]
    findings = [
        msg("the {0} has changed since it was delivered", DELIVERABLES[name])
        for name, path in delivery["files"].items()
        if pinned[path]["status"] != "pinned"
    ]
    findings += [msg("the judge did not sum up")] * (not summing)
    evidence = plural("{0} file in {1}", "{0} files in {1}", len(delivery["files"]), hearing.folder)
    evidence += msg(", from the summing up in {0}", summing[-1]["id"]) if summing else ""
    return _point("deliverables", msg("Deliverables"), not findings, evidence, findings)


def _recovery(hearing: HearingState) -> Point:
    """Only a drill counts, since a normal run that happened to recover has proved little."""
    case, label = hearing.own["case"], msg("Recovery", context="review")
    if not case or not case["drills"]:
        evidence = msg(
            "not tested here; it needs a drill: hearing open NEW --drill {0}", hearing.run
        )
        return _point("recovery", label, None, evidence, [])
    again = (msg("{0} as {1}", t["replaces"], t["id"]) for t in hearing.spoken() if t["replaces"])
    evidence = msg(
        "a drill after {0}: dispatched again {1}; resumed {2}",
        case["drills"],
        join(", ", again) or msg("nothing"),
        plural("{0} time", "{0} times", hearing.own["resumes"]),
    )
    return _point("recovery", label, not agenda.undrilled(hearing) or None, evidence, [])
