"""The last stage: the deliverables, the review card, and the boss's answer to it."""

from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.evidence import admit_evidence, pin_evidence
from oversight.core.holds import finish
from oversight.core.requests import open_request
from oversight.core.stages import record_work
from oversight.features.hearing.rules.clerking import require_no_open_turn
from oversight.features.hearing.rules.review import review_of
from oversight.features.hearing.rules.state import CLERK, DELIVERABLES, Delivery, HearingState
from oversight.i18n.message import join, msg, term

EFFECT = msg(
    "Approving signs the review: 1 accepts, 2 adds your note as a finding. Denying fails it."
)

_OPTIONS = [msg("Accept the hearing"), msg("Accept it with the finding in my note")]
QUESTIONS = (
    msg("Does each reply meet the point?"),
    msg("Is any fact invented?"),
    msg("Is anything private paraphrased?"),
    msg("Did the clerk put words in a role's mouth?"),
    msg("Do the deliverables follow from the speeches?"),
)
_MARKS = {True: "✓", False: "✗", None: "?"}


def admit_delivery(hearing: HearingState, event: Event) -> None:
    data = event["data"]
    if not hearing.is_in_session():
        why = (
            msg("It is delivered already.")
            if hearing.own["delivery"]
            else msg("The hearing is not open.")
        )
        raise hearing.refusal("stage-order", why)
    require_no_open_turn(hearing)
    if hearing.stage != "deliver" and not data["incomplete"]:
        raise Refusal(
            "stage-not-done",
            msg("{0} is only at {1}.", hearing.run, term(hearing.stage, "stage")),
            msg(
                "Go on, or end it with: {0}", hearing.command("deliver", "--incomplete --note TEXT")
            ),
        )
    if data["incomplete"] and not data["note"].strip():
        raise Refusal(
            "malformed", msg("An incomplete hearing needs its reason."), msg("Give --note TEXT.")
        )
    if len({item["path"] for item in data["evidence"]}) != len(DELIVERABLES):
        raise Refusal(
            "evidence", msg("A hearing has three deliverables."), hearing.command("deliver")
        )
    admit_evidence(hearing.state, event)


def apply_delivery(hearing: HearingState, event: Event) -> None:
    data, state = event["data"], hearing.state
    record_work(state, event, term("delivered", "verb"))
    files = dict(zip(DELIVERABLES, pin_evidence(state, event, "deliver"), strict=False))
    delivery = Delivery(files=files, request=None, answer=None, signer=None, note="")
    hearing.own["delivery"] = delivery
    if data["incomplete"]:
        delivery["note"] = data["note"][:2000]
        finish(state, event, "failed")
        return
    if not hearing.terms["review"]:
        _complete(hearing, event, data["actor"])
        return
    request = open_request(state, event, "uncertain", _card(hearing, files))
    request["actor"], request["role"] = data["actor"], data["role"]
    request["options"], request["choice"] = list(_OPTIONS), 1
    delivery["request"] = request["id"]


def _card(hearing: HearingState, files: dict[str, str]) -> str:
    lines = [msg("Review the hearing. Read {0}.", ", ".join(files.values()))]
    for point in review_of(hearing.state)["points"]:
        lines.append(f"{_MARKS[point['holds']]} " + join(": ", (point["label"], point["evidence"])))
        lines += (msg("  ! {0}", finding) for finding in point["findings"])
    lines.append(msg("Only you can judge these. {0}", join(" ", QUESTIONS)))
    return join("\n", [*lines, *(f"{n}. " + option for n, option in enumerate(_OPTIONS, 1))])


def follow_the_answer(hearing: HearingState, event: Event) -> None:
    """The answer ends the run by itself, since the clerk may be long gone."""
    state, delivery = hearing.state, hearing.own["delivery"]
    decision = state["decisions"][-1]
    for request in state["requests"]:
        is_ours = delivery and request["id"] == delivery["request"]
        if not delivery or not is_ours or request["decision"] != decision["number"]:
            continue
        delivery["signer"], delivery["note"] = decision["signer"], request["note"][:2000]
        decision["status"] = "obeyed"
        if request["status"] == "denied":
            delivery["answer"], decision["subject"] = "rejected", msg("the hearing, rejected")
            finish(state, event, "failed")
        else:
            delivery["answer"] = "accepted" if request["choice"] == 1 else "findings"
            _complete(hearing, event, request["actor"] or CLERK)


def _complete(hearing: HearingState, event: Event, clerk: str) -> None:
    hearing.state["signed"]["deliver"] = {CLERK: clerk}
    hearing.state["stage"] += 1
    finish(hearing.state, event, "completed")


def withdraw(hearing: HearingState) -> None:
    """The run has gone back, so what was delivered no longer stands."""
    delivery, hearing.own["delivery"] = hearing.own["delivery"], None
    for request in hearing.state["requests"]:
        if delivery and request["id"] == delivery["request"] and request["status"] == "open":
            request["status"], request["note"] = "void", msg("the run went back")
