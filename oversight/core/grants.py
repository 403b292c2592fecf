"""Standing approvals for one class of call in one run."""

from typing import TypedDict

from oversight.core.errors import Refusal
from oversight.core.events import Event, check_shape
from oversight.core.state import Grant, Request, State


class Terms(TypedDict):
    covers: str
    until: float | None


def live_grants(state: State, at: float) -> list[Grant]:
    return [grant for grant in state["grants"] if grant["until"] is None or at < grant["until"]]


def find_grant(state: State, grant_id: str) -> Grant:
    for grant in state["grants"]:
        if grant["id"] == grant_id:
            return grant
    raise Refusal(
        "unknown-grant", f"There is no grant {grant_id}.", "`oversight grant list` shows them."
    )


def admit_grant(request: Request, terms: object) -> None:
    covers = request["call"]["grantable"] if request["call"] else None
    if covers is None or not isinstance(terms, dict) or terms.get("covers") != covers:
        raise Refusal(
            "not-grantable",
            f"{request['id']} is not of a class that a grant can cover.",
            "Approve or deny it by itself.",
        )
    check_shape("grant", terms, {"until": "amount?"})


def add_grant(state: State, event: Event, terms: Terms) -> None:
    grant_id = f"{state['id']}.g{state['decision_count']}"
    grant = Grant(id=grant_id, covers=terms["covers"], until=terms["until"], uses=0)
    state["grants"] = [*live_grants(state, event["at"]), grant]
