"""A hearing as the boss sees it: whose turn it is, the issues, the speeches and the review."""

from oversight.core.excerpts import excerpt
from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.review import review_of
from oversight.features.hearing.rules.state import (
    PARTIES,
    HearingState,
    Turn,
    stage_and_issue,
    status_term,
)
from oversight.i18n.message import join, msg, term

_FINDING = msg("Finding", context="review")


def checklists(hearing: HearingState) -> list[Checklist]:
    most = hearing.terms["exchanges"]
    issues = [
        Check(
            label=issue,
            done=all(hearing.argued(issue, party) for party in PARTIES),
            detail=f"{hearing.exchanges(issue)}/{most}",
        )
        for issue in hearing.own["issues"]
    ]
    lists = {msg("Turn"): _floor(hearing), msg("Issues"): issues, msg("Review"): _verdict(hearing)}
    return [Checklist(title=title, items=items) for title, items in lists.items() if items]


def _floor(hearing: HearingState) -> list[Check]:
    """The last speaker of this stage, and who has the floor now."""
    if not hearing.is_in_session():
        return []
    last = hearing.spoken(hearing.stage)[-1:]
    checks = [Check(label=_speaker(turn), done=True, detail="") for turn in last]
    if turn := hearing.open_turn():
        label = _speaker(turn) + msg(" on {0}", turn["issue"]) * bool(turn["issue"])
        return [*checks, Check(label=label, done=False, detail=_doing(turn))]
    due = agenda.lacking(hearing, hearing.stage)
    if hearing.stage == "deliver":
        task = msg("is to deliver")
    elif due:
        task = msg("is to dispatch {0}", due[0])
    else:
        task = msg("is to sign {0}", term(hearing.stage, "stage"))
    return [*checks, Check(label=term("clerk", "role"), done=False, detail=task)]


def _speaker(turn: Turn) -> str:
    return join(" ", (turn["id"], term(turn["role"], "role")))


def _doing(turn: Turn) -> str:
    return msg("is speaking") if turn["actor"] else msg("is called")


def _verdict(hearing: HearingState) -> list[Check]:
    if not hearing.own["delivery"]:
        return []
    review = review_of(hearing.state)
    is_accepted, words = review["status"] == "accepted", review["status"].replace("-", " ")
    return [Check(label=review["result"], done=is_accepted, detail=status_term(words))]


def sheets(hearing: HearingState) -> list[Sheet]:
    if not hearing.own["case"]:
        return []
    speeches = [_speech(turn) for turn in hearing.turns]
    issues = [row(*issue) for issue in hearing.own["issues"].items()]
    shown = [
        Sheet(
            title=msg("Speeches"),
            columns=[msg("Turn"), msg("Stage"), msg("Role"), msg("Said")],
            rows=speeches,
        ),
        Sheet(title=msg("Issues"), columns=[], rows=issues),
        review_sheet(hearing),
        call_index(hearing),
    ]
    return [sheet for sheet in shown if sheet["rows"]]


def _speech(turn: Turn) -> Row:
    status, stage = turn["status"], stage_and_issue(turn["stage"], turn["issue"])
    said = {
        "spoken": excerpt(turn["excerpt"], 80),
        "open": _doing(turn),
        "cancelled": msg("cancelled: {0}", turn["excerpt"]),
        "void": msg("void: the run went back"),
    }
    role, is_bad = term(turn["role"], "role"), status in ("cancelled", "void")
    return row(turn["id"], stage, role, said[status], done=status == "spoken", bad=is_bad)


def review_sheet(hearing: HearingState) -> Sheet:
    review, rows = review_of(hearing.state), []
    for point in review["points"]:
        holds = point["holds"]
        rows.append(row(point["label"], point["evidence"], done=bool(holds), bad=holds is False))
        rows += (row(_FINDING, finding, bad=True) for finding in point["findings"])
    if review["signer"]:
        words = msg("{0} by {1}", status_term(review["status"]), review["signer"], context="review")
        words = join(": ", filter(None, (words, review["note"])))
        rows.append(row(msg("Signed"), words, done=True, bad=review["status"] == "rejected"))
    return Sheet(title=msg("Review"), columns=[], rows=rows)


def call_index(hearing: HearingState) -> Sheet:
    rows = [
        row(
            turn["id"],
            term(turn["role"], "role"),
            turn["actor"] or msg("nobody"),
            "" if not turn["actor"] else msg("attested") if turn["attested"] else msg("declared"),
            status_term(turn["status"])
            + msg(", replaces {0}", turn["replaces"]) * bool(turn["replaces"]),
            ", ".join(map(str, turn["seqs"])),
        )
        for turn in hearing.turns
    ]
    columns = [
        msg("Turn"),
        msg("Role"),
        msg("Agent"),
        msg("Known as"),
        msg("Status"),
        msg("Journal lines"),
    ]
    return Sheet(title=msg("Call index"), columns=columns, rows=rows)
