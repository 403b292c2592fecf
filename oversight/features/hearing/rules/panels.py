"""A hearing as the boss sees it: whose turn it is, the issues, the speeches and the review."""

from oversight.core.excerpts import excerpt
from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.review import review_of
from oversight.features.hearing.rules.state import PARTIES, HearingState, Turn
from oversight.i18n.message import msg, term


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
    lists = {"Turn": _floor(hearing), "Issues": issues, "Review": _verdict(hearing)}
    return [Checklist(title=title, items=items) for title, items in lists.items() if items]


def _floor(hearing: HearingState) -> list[Check]:
    """The last speaker of this stage, and who has the floor now."""
    if not hearing.is_in_session():
        return []
    last = hearing.spoken(hearing.stage)[-1:]
    checks = [Check(label=f"{turn['id']} {turn['role']}", done=True, detail="") for turn in last]
    if turn := hearing.open_turn():
        label = f"{turn['id']} {turn['role']}" + msg(" on {0}", turn["issue"]) * bool(turn["issue"])
        return [*checks, Check(label=label, done=False, detail=_doing(turn))]
    due = agenda.lacking(hearing, hearing.stage)
    task = (
        msg("dispatch {0}", term(due[0], "role"))
        if due
        else msg("sign {0}", term(hearing.stage, "stage"))
    )
    task = "deliver" if hearing.stage == "deliver" else task
    return [*checks, Check(label=msg("clerk"), done=False, detail=msg("is to {0}", task))]


def _doing(turn: Turn) -> str:
    return msg("is speaking") if turn["actor"] else msg("is called")


def _verdict(hearing: HearingState) -> list[Check]:
    if not hearing.own["delivery"]:
        return []
    review = review_of(hearing.state)
    is_accepted, words = review["status"] == "accepted", review["status"].replace("-", " ")
    return [Check(label=review["result"], done=is_accepted, detail=words)]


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
    status, stage = turn["status"], f"{turn['stage']} {turn['issue'] or ''}".strip()
    said = {
        "spoken": excerpt(turn["excerpt"], 80),
        "open": _doing(turn),
        "cancelled": msg("cancelled: {0}", turn["excerpt"]),
        "void": msg("void: the run went back"),
    }
    is_bad = status in ("cancelled", "void")
    return row(turn["id"], stage, turn["role"], said[status], done=status == "spoken", bad=is_bad)


def review_sheet(hearing: HearingState) -> Sheet:
    review, rows = review_of(hearing.state), []
    for point in review["points"]:
        holds = point["holds"]
        rows.append(row(point["label"], point["evidence"], done=bool(holds), bad=holds is False))
        rows += (row(msg("Finding"), finding, bad=True) for finding in point["findings"])
    if review["signer"]:
        words = msg(
            "{0} by {1}", term(review["status"], "stage"), term(review["signer"], "role", "harness")
        ) + msg(": {0}", review["note"]) * bool(review["note"])
        rows.append(row(msg("Signed"), words, done=True, bad=review["status"] == "rejected"))
    return Sheet(title=msg("Review"), columns=[], rows=rows)


def call_index(hearing: HearingState) -> Sheet:
    rows = [
        row(
            turn["id"],
            turn["role"],
            turn["actor"] or msg("nobody"),
            "" if not turn["actor"] else msg("attested") if turn["attested"] else msg("declared"),
            turn["status"] + msg(", replaces {0}", turn["replaces"]) * bool(turn["replaces"]),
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
