"""Files given as evidence, and what has become of them since."""

from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.state import Evidence, Problem, State, role_term, stage_term
from oversight.i18n.message import fill, msg

MOST_EVIDENCE = 1000
INTACT = ("pinned", "grown")  # what was given is still there, perhaps with more after it
_LOSSES = {
    "rewritten": msg("{0}, given by {1} for {2}, has been rewritten."),
    "vanished": msg("{0}, given by {1} for {2}, has vanished."),
}
LOST = tuple(_LOSSES)


def admit_evidence(state: State, event: Event) -> None:
    paths = {item["path"] for item in event["data"]["evidence"]}
    if paths and len(paths | state["evidence"].keys()) > MOST_EVIDENCE:
        raise Refusal(
            "too-many",
            msg("A run holds at most {0} files of evidence.", MOST_EVIDENCE),
            msg("Give fewer."),
        )


def pin_evidence(state: State, event: Event, stage: str) -> list[str]:
    """Only the role that gave a file can pin it anew, so citing a changed one hides nothing."""
    data = event["data"]
    for item in data["evidence"]:
        known = state["evidence"].get(item["path"])
        is_watched = known is not None and known["status"] != "past"
        if known and is_watched and known["role"] != data["role"]:
            continue
        state["evidence"][item["path"]] = Evidence(
            stage=known["stage"] if known and is_watched else stage,
            actor=data["actor"],
            role=data["role"],
            sha256=item["sha256"],
            size=item["size"],
            stamp=item["stamp"],
            status="pinned",
        )
    return [item["path"] for item in data["evidence"]]


def retire_evidence(state: State, stages: list[str]) -> None:
    """It belongs to work that no longer counts, so it may change."""
    for item in state["evidence"].values():
        if item["stage"] in stages:
            item["status"] = "past"


def evidence_problems(state: State) -> list[Problem]:
    problems = []
    for path, item in state["evidence"].items():
        if item["status"] in LOST:
            given = role_term(state, item["role"]), stage_term(state, item["stage"])
            message = fill(_LOSSES[item["status"]], path, *given)
            problems.append(Problem(kind="missing_evidence", message=message))
    return problems


def _admit_altered(state: State, event: Event, _: Dependencies) -> None:
    data = event["data"]
    item = state["evidence"].get(data["path"])
    is_news = item and item["sha256"] == data["sha256"] and item["status"] != data["status"]
    if not item or not is_news or item["status"] == "past" or data["status"] not in INTACT + LOST:
        raise Refusal("malformed", msg("That is no news of any evidence."), msg("Look again."))


def _apply_altered(state: State, event: Event, _: Dependencies) -> None:
    state["evidence"][event["data"]["path"]]["status"] = event["data"]["status"]


RULES = {
    "altered": Rule(
        {"path": "text", "sha256": "name", "status": "name"}, _apply_altered, _admit_altered
    )
}
