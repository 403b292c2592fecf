"""What each role is told of a failure: its step of the recovery, and afterwards the remedy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oversight.core.briefing import Briefing, Quotation
from oversight.i18n.message import msg, term

if TYPE_CHECKING:
    from oversight.features.ministries.rules.failure_loop import Case

_GOOD = {
    "file": msg(
        "Read the evidence of the failure, and file the case: what went wrong, whose work it was, "
        "and a remedy that the next round can follow. The case file is written for you."
    ),
    "rule": msg(
        "Allow reopening if the remedy makes another round safe and worth its cost, as it is after "
        "a drill. Forbidding ends the run as failed. Give your reason with --note."
    ),
    "review": msg(
        "Check that the failed work is gone, that the plan is as it was signed, and that the case "
        "names its evidence and a remedy. Say what you checked with --note."
    ),
    "confirm": msg(
        "Confirm once the case is filed, reopening is allowed and the rollback is reviewed. Only "
        "the boss reopens the run, so do not begin the next round."
    ),
}
_WORDS = {
    "--responsible ROLE": msg("the role whose work failed"),
    "--remedy TEXT": msg("what must be done differently in the next round"),
    "--note EVIDENCE": msg("what shows the failure, in your own words"),
    "allow|forbid": msg("one of the two"),
}


def of_case(case: "Case", steps: Sequence[str]) -> Briefing:
    """`steps` are the reader's, which it may take one after another on this one brief."""
    setback: list[str | Quotation] = []
    if case["ending"]:  # until then the brief opens with it
        setback.append(Quotation(msg("Failure {0}", case["number"]), case["trigger"]))
    if case["rollback"] and not case["ending"]:
        setback.append(msg("Rolled back: {0}.", case["rollback"]))
    if filed := case["steps"].get("file"):
        if filed["note"]:
            setback.append(Quotation(msg("Evidence"), filed["note"]))
        against = term(case["responsible"], "role")
        lead = msg("The remedy to follow, from the case against {0}", against)
        setback.append(Quotation(lead, case["remedy"]))
    if (ruled := case["steps"].get("rule")) and not case["ending"]:
        ruling = msg("The ruling is to {0} reopening", term(case["ruling"]))
        setback.append(Quotation(ruling, ruled["note"]) if ruled["note"] else ruling)
    if case["ending"]:
        setback.append(msg("The boss has reopened the run, so this failure is dealt with."))
    return Briefing(setback=setback, good=[_GOOD[step] for step in steps], words=_WORDS)
