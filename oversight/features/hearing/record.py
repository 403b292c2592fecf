"""The public record: each turn that stands, with its speech from the journal."""

from typing import TypedDict

from oversight.core.state import rules_version
from oversight.engine.run import Run
from oversight.features.hearing.case_copy import kept_case
from oversight.features.hearing.rules.case import Case, is_chinese
from oversight.features.hearing.rules.state import HearingState, stage_and_issue
from oversight.i18n.message import join, msg, term


class Speech(TypedDict):
    turn: str
    stage: str
    role: str
    issue: str | None
    answers: list[str]
    uptake: dict[str, str]
    dispatched_at: float
    at: float
    text: str
    cites: list[str]
    issues: dict[str, str]
    findings: dict[str, str]
    strengthen: list[str]


def case_of(run: Run) -> Case:
    hearing = HearingState(run.ledger.state)
    if not (filing := hearing.own["case"]):
        raise hearing.refusal("stage-order", msg("{0} has no case yet.", run.id))
    return kept_case(run.folder, filing["sha256"])


def language_of(run: Run) -> str | None:
    """Of its packets and deliverables, if not the user's. A role's shell may have any locale."""
    return "zh" if rules_version(run.ledger.state) >= 2 and is_chinese(case_of(run)) else None


def speeches_of(run: Run) -> list[Speech]:
    events = {
        event["seq"]: event
        for event, counts in run.ledger.events_forward()
        if counts and event["kind"] in ("dispatch", "speech")
    }
    return [
        Speech(
            turn=turn["id"],
            stage=turn["stage"],
            role=turn["role"],
            issue=turn["issue"],
            answers=turn["answers"],
            uptake=turn["uptake"],
            dispatched_at=events[turn["seqs"][0]]["at"],
            at=speech["at"],
            text=data["text"],
            cites=data["cites"],
            issues={f"I{number}": issue for number, issue in enumerate(data["issues"], 1)},
            findings=data["findings"],
            strengthen=data["strengthen"],
        )
        for turn in HearingState(run.ledger.state).spoken()
        if (speech := events.get(turn["seqs"][-1])) and (data := speech["data"])
    ]


def issues_in(speeches: list[Speech]) -> dict[str, str]:
    """As the judge last framed them."""
    return next((speech["issues"] for speech in reversed(speeches) if speech["issues"]), {})


def heading(speech: Speech) -> str:
    about = (
        speech["turn"],
        term(speech["role"], "role"),
        stage_and_issue(speech["stage"], speech["issue"]),
        msg("answers {0}", ", ".join(speech["answers"])) * bool(speech["answers"]),
        msg("cites {0}", ", ".join(speech["cites"])) * bool(speech["cites"]),
    )
    return join(" · ", filter(None, about))


def rulings(speech: Speech) -> list[str]:
    """What a speech holds besides its text."""
    return [
        *(msg("Issue {0}: {1}", issue, text) for issue, text in speech["issues"].items()),
        *(msg("Finding on {0}: {1}", issue, text) for issue, text in speech["findings"].items()),
        *(msg("To strengthen: {0}", text) for text in speech["strengthen"]),
    ]


def full_text(speech: Speech) -> str:
    return join("\n", [speech["text"], *rulings(speech)])
