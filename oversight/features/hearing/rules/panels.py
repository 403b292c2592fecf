"""A hearing as the boss sees it: whose turn it is, the issues, the speeches and the review."""

from oversight.core.excerpts import excerpt
from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.docket import PARTIES, Docket, Turn
from oversight.features.hearing.rules.review import review_of


def checklists(docket: Docket) -> list[Checklist]:
    most = docket.terms["exchanges"]
    issues = [
        Check(
            label=issue,
            done=all(docket.argued(issue, party) for party in PARTIES),
            detail=f"{docket.exchanges(issue)}/{most}",
        )
        for issue in docket.own["issues"]
    ]
    lists = {"Turn": _floor(docket), "Issues": issues, "Review": _verdict(docket)}
    return [Checklist(title=title, items=items) for title, items in lists.items() if items]


def _floor(docket: Docket) -> list[Check]:
    """The last speaker of this stage, and who has the floor now."""
    if not docket.is_in_session():
        return []
    last = docket.spoken(docket.stage)[-1:]
    checks = [Check(label=f"{turn['id']} {turn['role']}", done=True, detail="") for turn in last]
    if turn := docket.open_turn():
        label = f"{turn['id']} {turn['role']}" + f" on {turn['issue']}" * bool(turn["issue"])
        return [*checks, Check(label=label, done=False, detail=_doing(turn))]
    due = agenda.lacking(docket, docket.stage)
    task = f"dispatch {due[0]}" if due else f"sign {docket.stage}"
    task = "deliver" if docket.stage == "deliver" else task
    return [*checks, Check(label="clerk", done=False, detail=f"is to {task}")]


def _doing(turn: Turn) -> str:
    return "is speaking" if turn["actor"] else "is called"


def _verdict(docket: Docket) -> list[Check]:
    if not docket.own["delivery"]:
        return []
    review = review_of(docket.state)
    is_accepted, words = review["status"] == "accepted", review["status"].replace("-", " ")
    return [Check(label=review["result"], done=is_accepted, detail=words)]


def sheets(docket: Docket) -> list[Sheet]:
    if not docket.own["case"]:
        return []
    speeches = [_speech(turn) for turn in docket.turns]
    issues = [row(*issue) for issue in docket.own["issues"].items()]
    shown = [
        Sheet(title="Speeches", columns=["Turn", "Stage", "Role", "Said"], rows=speeches),
        Sheet(title="Issues", columns=[], rows=issues),
        review_sheet(docket),
        call_index(docket),
    ]
    return [sheet for sheet in shown if sheet["rows"]]


def _speech(turn: Turn) -> Row:
    status, stage = turn["status"], f"{turn['stage']} {turn['issue'] or ''}".strip()
    said = {
        "spoken": excerpt(turn["excerpt"], 80),
        "open": _doing(turn),
        "cancelled": f"cancelled: {turn['excerpt']}",
        "void": "void: the run went back",
    }
    is_bad = status in ("cancelled", "void")
    return row(turn["id"], stage, turn["role"], said[status], done=status == "spoken", bad=is_bad)


def review_sheet(docket: Docket) -> Sheet:
    review, rows = review_of(docket.state), []
    for point in review["points"]:
        holds = point["holds"]
        rows.append(row(point["label"], point["evidence"], done=bool(holds), bad=holds is False))
        rows += (row("Finding", finding, bad=True) for finding in point["findings"])
    if review["signer"]:
        words = f"{review['status']} by {review['signer']}" + f": {review['note']}" * bool(
            review["note"]
        )
        rows.append(row("Signed", words, done=True, bad=review["status"] == "rejected"))
    return Sheet(title="Review", columns=[], rows=rows)


def call_index(docket: Docket) -> Sheet:
    rows = [
        row(
            turn["id"],
            turn["role"],
            turn["actor"] or "nobody",
            "" if not turn["actor"] else "attested" if turn["attested"] else "declared",
            turn["status"] + f", replaces {turn['replaces']}" * bool(turn["replaces"]),
            ", ".join(map(str, turn["seqs"])),
        )
        for turn in docket.turns
    ]
    columns = ["Turn", "Role", "Agent", "Known as", "Status", "Journal lines"]
    return Sheet(title="Call index", columns=columns, rows=rows)
