"""The last stage: the deliverables, the review card, and the boss's answer to it."""

from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.evidence import admit_evidence, pin_evidence
from oversight.core.holds import finish
from oversight.core.requests import open_request
from oversight.core.stages import record_work
from oversight.features.hearing.rules.clerking import require_no_open_turn
from oversight.features.hearing.rules.docket import CLERK, DELIVERABLES, Delivery, Docket
from oversight.features.hearing.rules.review import review_of

EFFECT = "Approving signs the review: 1 accepts, 2 adds your note as a finding. Denying fails it."

_OPTIONS = ["Accept the hearing", "Accept it with the finding in my note"]
QUESTIONS = (
    "Does each reply meet the point?",
    "Is any fact invented?",
    "Is anything private paraphrased?",
    "Did the clerk put words in a role's mouth?",
    "Do the deliverables follow from the speeches?",
)
_MARKS = {True: "✓", False: "✗", None: "?"}


def admit_delivery(docket: Docket, event: Event) -> None:
    data = event["data"]
    if not docket.is_in_session():
        why = "It is delivered already." if docket.own["delivery"] else "The hearing is not open."
        raise docket.refusal("stage-order", why)
    require_no_open_turn(docket)
    if docket.stage != "deliver" and not data["incomplete"]:
        raise Refusal(
            "stage-not-done",
            f"{docket.run} is only at {docket.stage}.",
            f"Go on, or end it with: {docket.command('deliver', '--incomplete --note TEXT')}",
        )
    if data["incomplete"] and not data["note"].strip():
        raise Refusal("malformed", "An incomplete hearing needs its reason.", "Give --note TEXT.")
    if len({item["path"] for item in data["evidence"]}) != len(DELIVERABLES):
        raise Refusal("evidence", "A hearing has three deliverables.", docket.command("deliver"))
    admit_evidence(docket.state, event)


def apply_delivery(docket: Docket, event: Event) -> None:
    data, state = event["data"], docket.state
    record_work(state, event, "delivered")
    files = dict(zip(DELIVERABLES, pin_evidence(state, event, "deliver"), strict=False))
    delivery = Delivery(files=files, request=None, answer=None, signer=None, note="")
    docket.own["delivery"] = delivery
    if data["incomplete"]:
        delivery["note"] = data["note"][:2000]
        finish(state, event, "failed")
        return
    if not docket.terms["review"]:
        _complete(docket, event, data["actor"])
        return
    request = open_request(state, event, "uncertain", _card(docket, files))
    request["actor"], request["role"] = data["actor"], data["role"]
    request["options"], request["choice"] = list(_OPTIONS), 1
    delivery["request"] = request["id"]


def _card(docket: Docket, files: dict[str, str]) -> str:
    lines = [f"Review the hearing. Read {', '.join(files.values())}."]
    for point in review_of(docket.state)["points"]:
        lines.append(f"{_MARKS[point['holds']]} {point['label']}: {point['evidence']}")
        lines += (f"  ! {finding}" for finding in point["findings"])
    lines.append(f"Only you can judge these. {' '.join(QUESTIONS)}")
    return "\n".join([*lines, *(f"{n}. {option}" for n, option in enumerate(_OPTIONS, 1))])


def follow_the_answer(docket: Docket, event: Event) -> None:
    """The answer ends the run by itself, since the clerk may be long gone."""
    state, delivery = docket.state, docket.own["delivery"]
    decision = state["decisions"][-1]
    for request in state["requests"]:
        is_ours = delivery and request["id"] == delivery["request"]
        if not delivery or not is_ours or request["decision"] != decision["number"]:
            continue
        delivery["signer"], delivery["note"] = decision["signer"], request["note"][:2000]
        decision["status"] = "obeyed"
        if request["status"] == "denied":
            delivery["answer"], decision["subject"] = "rejected", "the hearing, rejected"
            finish(state, event, "failed")
        else:
            delivery["answer"] = "accepted" if request["choice"] == 1 else "findings"
            _complete(docket, event, request["actor"] or CLERK)


def _complete(docket: Docket, event: Event, clerk: str) -> None:
    docket.state["signed"]["deliver"] = {CLERK: clerk}
    docket.state["stage"] += 1
    finish(docket.state, event, "completed")


def withdraw(docket: Docket) -> None:
    """The run has gone back, so what was delivered no longer stands."""
    delivery, docket.own["delivery"] = docket.own["delivery"], None
    for request in docket.state["requests"]:
        if delivery and request["id"] == delivery["request"] and request["status"] == "open":
            request["status"], request["note"] = "void", "the run went back"
