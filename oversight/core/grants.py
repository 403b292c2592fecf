"""Standing approvals for one class of call, in one run or in every session of a workspace.

One for the whole project counts from its line in the workspace's journal, which alone says whether
it still stands. A run keeps a copy, so that its own journal explains what was let through.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NotRequired, TypedDict

from oversight.core.clock import Stamp, has_run_out
from oversight.core.errors import Refusal
from oversight.core.events import Action, Data, Event, check_shape
from oversight.core.holds import open_requests, void_request
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.progress import mark_progress
from oversight.core.requests import find_request
from oversight.core.state import ALL, Decision, Grant, Request, State, remember
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.core.decisions import Document

MOST_GRANTS = 200  # of a workspace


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


def is_for_project(document: "Document") -> bool:
    terms = document.get("grant")
    return document["verb"] == "grant" and isinstance(terms, dict) and "always" in terms


def grants_for(state: State, workspace: State | None) -> list[Grant]:
    """A run that was copied in from another workspace gets none."""
    return workspace["grants"] if workspace and workspace["workspace"] == state["workspace"] else []


def admit_in_workspace(state: State, event: Event, document: "Document") -> None:
    """Every such grant and every loss of history outdates all that were signed before it.

    So a copy of its line cannot bring a revoked one back, even after the journal was cut.
    """
    terms = document["grant"]
    assert terms is not None
    check_shape("grant", {**terms}, {"covers": "text", "always": "table"})
    seen = terms["always"]
    check_shape("grant", {**seen}, {"seq": "amount", "holds": "text"})
    is_current = state["granted_seq"] <= seen["seq"] < event["seq"]
    if not is_current or seen["holds"] != state["hold_digest"] or state["started_at"] is None:
        why = msg("The workspace has changed since this grant was decided.")
        raise Refusal("outdated", why, msg("Look again, then decide."))
    if len(state["grants"]) >= MOST_GRANTS:
        why = msg("This project has {0} grants.", MOST_GRANTS)
        raise Refusal("too-many", why, msg("Revoke one first."))


def add_project_grant(state: State, event: Event, document: "Document", decision: Decision) -> None:
    terms = document["grant"]
    assert terms is not None
    covers = covers_of(event["data"], terms)
    grant = Grant(id=id_of(document), covers=covers, until=None, uses=0, is_copy=True)
    if state["id"] == ALL:
        del grant["is_copy"]
        grant["request"] = document["answers"] or ""
        grant["signed"] = {key: event["data"][key] for key in ("document", "signature")}
        state["granted_seq"] = event["seq"]
    state["grants"] = [*(g for g in state["grants"] if g["id"] != grant["id"]), grant]
    decision["subject"] = msg("always, in this project: {0}", covers)


def id_of(document: "Document") -> str:
    """With no dot, unlike the id of a run's own grant."""
    return f"always-{document['id'][:8]}"


def adoption(state: State, grant: Grant) -> list[Action]:
    """What a run must record before it relies on one of the workspace's grants."""
    is_known = any(each["id"] == grant["id"] for each in state["grants"])
    return [] if is_known else [("adopted", {**grant["signed"], "covers": grant["covers"]})]


def releases(state: State, workspace: State) -> Iterator[Action]:
    """What the workspace's grants mean for a run's held calls. Apply each before the next."""
    for grant in grants_for(state, workspace):
        if any(request["id"] == grant["request"] for request in open_requests(state)):
            # The boss's command died between the two journals.
            yield "decision", {**grant["signed"], "covers": grant["covers"]}
        for request in open_requests(state):
            if grant["covers"] in classes_of(request):
                yield from adoption(state, grant)
                yield "covered", {"request": request["id"], "grant": grant["id"]}


def _admit_adopted(state: State, event: Event, deps: Dependencies) -> None:
    from oversight.core.decisions import read_document, require_signed_here

    document = read_document(event["data"]["document"])
    if state["id"] == ALL or not is_for_project(document):
        raise Refusal("malformed", msg("This is not a decision."), msg("Use the boss's commands."))
    require_signed_here(state, event, document, deps)
    check_shape("grant", {**(document["grant"] or {})}, {"covers": "text"})


def _apply_adopted(state: State, event: Event, deps: Dependencies) -> None:
    from oversight.core.decisions import new_decision, read_document

    data, decision = event["data"], new_decision(event, "grant")
    add_project_grant(state, event, read_document(data["document"]), decision)
    decision["signer"] = deps.signer_of(data["document"], data["signature"])
    decision["status"] = "obeyed"
    remember(state["decisions"], decision)


def _admit_covered(state: State, event: Event, _: Dependencies) -> None:
    request = find_request(state, event["data"]["request"])
    grant = find_grant(state, event["data"]["grant"])
    if request["status"] != "open" or grant["covers"] not in classes_of(request):
        why = msg("{0} is not of a class that a grant can cover.", request["id"])
        raise Refusal("not-grantable", why, msg("Approve or deny it by itself."))


def _apply_covered(state: State, event: Event, _: Dependencies) -> None:
    """It is not approved, so its call goes on only for as long as the grant stands."""
    request = find_request(state, event["data"]["request"])
    void_request(state, request, msg("the grant {0} covers it", event["data"]["grant"]))
    if call := request["call"]:
        call.pop("preview", None)
        call["covered_by"] = event["data"]["grant"]
    mark_progress(state, event)


def _apply_used(state: State, event: Event, _: Dependencies) -> None:
    """The grant may have been revoked since the call was let through."""
    for grant in state["grants"]:
        grant["uses"] += grant["id"] == event["data"]["grant"]


RULES = {
    # An end that is recorded stands, whatever the clock does later.
    "expired": Rule({"grant": "name"}, _apply_expired, _admit_expired),
    "adopted": Rule(
        {"document": "document", "signature": "document"}, _apply_adopted, _admit_adopted
    ),
    "covered": Rule({"request": "name", "grant": "name"}, _apply_covered, _admit_covered),
    "used": Rule({"grant": "name", "run": "name"}, _apply_used),
}
