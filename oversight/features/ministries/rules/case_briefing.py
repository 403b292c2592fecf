"""What each role is told of a failure: its step of the recovery, and afterwards the remedy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oversight.core.briefing import Briefing, Quotation
from oversight.core.stages import current_stage
from oversight.i18n.message import msg, term

if TYPE_CHECKING:
    from oversight.features.ministries.rules.failure_loop import Case
    from oversight.features.ministries.rules.rollback import Rollback

_GOOD = {
    "file": msg(
        "Read the evidence of the failure, and file the case: what went wrong, whose work it was, "
        "and a remedy that the next round can follow. The case file is written for you."
    ),
    "rule": msg(
        "Allow reopening if the remedy makes another round safe and worth its cost, as it is after "
        "a drill. Forbidding ends the run as failed. Add --note TEXT, with your reason."
    ),
    "review": msg(
        "Check that the failed work is gone, that the plan is as it was signed, and that the case "
        "names its evidence and a remedy. Add --note TEXT, with what you checked."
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


def of_rollback(rules: "Rollback", role: str | None) -> Briefing:
    """For a locked run: what the rollback will do, or what it did."""
    state, own, saved = rules.state, rules.own, term(rules.terms["snapshot_after"], "stage")
    if rules.tasks():
        how = msg(
            "The rollback puts the files back as they were after {0}, whichever role wrote them, "
            "and the later stages are done again. Without --yes it only lists the changes: check "
            "that they are this run's work. Change no file by hand.",
            saved,
        )
        return Briefing(good=[how] if role in (None, rules.terms["by"]) else [])
    if not own["result"] or not (stage := current_stage(state)):
        return Briefing()
    setback: list[str | Quotation] = [
        msg("The rollback has put the run back at {0}.", term(stage["id"], "stage"))
    ]
    loop = state["pipeline"]["mechanisms"].get("failure_loop")
    if not loop or role not in (None, loop["reviewer"]):
        return Briefing(setback=setback)
    if paths := own.get("paths"):
        lead = msg("The paths that it removed (-), reverted (~) or brought back (+), up to 20:")
        setback.append(Quotation(lead, "\n".join(paths)))
    checked = msg(
        "The files are compared for you: the review is refused unless the scope, with any plan in "
        "it, is as it was when {0} was signed. Records, the case's files and paths left to other "
        "runs are not compared.",
        saved,
    )
    return Briefing(setback=setback, good=[checked])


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
        if filed:
            setback.append(msg("The remedy overrules what roles noted before the failure."))
    return Briefing(setback=setback, good=[_GOOD[step] for step in steps], words=_WORDS)
