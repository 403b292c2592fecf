"""Limits: what has been used, how fast, and the question that passing one raises."""

import math

from oversight.core.actors import admit_role, record_act
from oversight.core.clock import Stamp
from oversight.core.errors import Refusal
from oversight.core.events import Event, stamp_of
from oversight.core.holds import holds_of, open_requests
from oversight.core.mechanism import Given, Rule
from oversight.core.progress import active_at
from oversight.core.requests import open_request
from oversight.core.state import State
from oversight.core.units import show_budget

BURN_WINDOW = 300.0
_BURN_GRAIN = 2.0


def used(state: State, name: str, now: Stamp) -> float | None:
    if state["started_at"] is None:
        return None
    return int(active_at(state, now)) if name == "seconds" else state["counters"].get(name)


def passed_limits(state: State, now: Stamp) -> list[str]:
    """The limits that are passed, and about which the boss should now be asked."""
    if state["outcome"] or "halted" in holds_of(state):
        return []
    asked = {request["budget"] for request in open_requests(state)}
    return [
        name
        for name, limit in state["limits"].items()
        if name not in asked and (used(state, name, now) or 0) > limit
    ]


def require_within_limits(state: State, now: Stamp) -> None:
    for name in passed_limits(state, now):
        raise Refusal("limit", f"The limit on {name} is passed.", "The boss must raise it.")


def _raised_limit(state: State, name: str, spent: float) -> float:
    """The limit after one raise, or after as many as it takes to leave room for half of one."""
    limit = state["limits"][name]
    step = state["pipeline"]["raise_by"].get(name) or math.ceil(state["first_limits"][name] / 2)
    step = max(step, 1)
    return limit + step * max(1, math.ceil((spent + step // 2 - limit) / step))


def _admit_limit(state: State, event: Event, _: Given) -> None:
    if event["data"]["budget"] not in passed_limits(state, stamp_of(event)):
        raise Refusal("limit", "That limit has not been passed.", "Go on with the work.")


def _apply_limit(state: State, event: Event, _: Given) -> None:
    name = event["data"]["budget"]
    spent = used(state, name, stamp_of(event)) or 0
    exact = show_budget if name == "seconds" else lambda _, amount: f"{amount:,.0f}"
    text = (
        f"{'Time' if name == 'seconds' else name.capitalize()} passed the limit: "
        f"{exact(name, spent)} of {exact(name, state['limits'][name])}."
    )
    request = open_request(state, event, "budget", text)
    request["budget"], request["raise_to"] = name, _raised_limit(state, name, spent)


def _admit_spend(state: State, event: Event, given: Given) -> None:
    if event["data"]["role"] is not None:
        admit_role(state, event, given)


def _apply_spend(state: State, event: Event, _: Given) -> None:
    tokens = event["data"]["tokens"]
    actor = record_act(state, event, "reported usage")
    actor["tokens"] = (actor["tokens"] or 0) + tokens
    state["counters"]["tokens"] = state["counters"].get("tokens", 0) + tokens
    burn, active = state["burn"], state["active"]
    if burn and active - burn[-1][0] < _BURN_GRAIN:
        burn[-1][1] += tokens
    else:
        burn.append([active, tokens])
        while burn[0][0] < active - BURN_WINDOW:
            del burn[0]


RULES = {
    "spend": Rule(
        {"actor": "name", "role": "name?", "tokens": "amount"}, _apply_spend, _admit_spend
    ),
    "limit": Rule({"budget": "name"}, _apply_limit, _admit_limit),
}
