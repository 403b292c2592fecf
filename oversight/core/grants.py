"""Standing approvals for one class of call in one run."""

from typing import NotRequired, TypedDict

from oversight.core.clock import Stamp, has_run_out
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.state import Grant, Request, State
from oversight.i18n.message import msg


class Seen(TypedDict):
    """The workspace's journal, as it was when a grant for the whole project was decided."""

    seq: int
    holds: str


class Terms(TypedDict):
    covers: str
    until: float | None
    always: NotRequired[Seen]


def live_grants(state: State, at: float) -> list[Grant]:
    """Without a run's copies of the workspace's."""
    return [grant for grant in state["grants"] if is_live(grant, at) and "is_copy" not in grant]


def is_live(grant: Grant, at: float) -> bool:
    return grant["until"] is None or at < grant["until"]


def is_over(grant: Grant, now: Stamp) -> bool:
    return grant["until"] is not None and has_run_out(grant["since"], grant["until"], now)


def find_grant(state: State, grant_id: str) -> Grant:
    for grant in state["grants"]:
        if grant["id"] == grant_id:
            return grant
    raise Refusal(
        "unknown-grant",
        msg("There is no grant {0}.", grant_id),
        msg("`oversight grant list` shows them."),
    )


def classes_of(request: Request) -> list[str]:
    """What it can be granted as, narrowest first."""
    call = request["call"]
    return call.get("classes", [call["grantable"]]) if call and call["grantable"] else []


def admit_grant(request: Request, terms: object) -> None:
    if not isinstance(terms, dict) or terms.get("covers") not in classes_of(request):
        raise Refusal(
            "not-grantable",
            msg("{0} is not of a class that a grant can cover.", request["id"]),
            msg("Approve or deny it by itself."),
        )
    check_shape("grant", terms, {"until": "amount?"})


def covers_of(event_data: Data, terms: Terms) -> str:
    """The signed words. A document holds no Message, so the same may lie beside it as one."""
    beside = event_data.get("covers")
    return beside if isinstance(beside, str) and beside == terms["covers"] else terms["covers"]


def add_grant(state: State, event: Event, terms: Terms) -> None:
    grant_id = f"{state['id']}.g{state['decision_count']}"
    grant = Grant(id=grant_id, covers=covers_of(event["data"], terms), until=terms["until"], uses=0)
    grant["since"] = [event["at"], event["awake"]]
    state["grants"] = [*(each for each in state["grants"] if is_live(each, event["at"])), grant]


def _admit_expired(state: State, event: Event, _: Dependencies) -> None:
    if find_grant(state, event["data"]["grant"])["until"] is None:
        raise Refusal(
            "unknown-grant", msg("That grant lasts for the whole run."), msg("Revoke it.")
        )


def _apply_expired(state: State, event: Event, _: Dependencies) -> None:
    state["grants"].remove(find_grant(state, event["data"]["grant"]))


# An end that is recorded stands, whatever the clock does later.
RULES = {"expired": Rule({"grant": "name"}, _apply_expired, _admit_expired)}
