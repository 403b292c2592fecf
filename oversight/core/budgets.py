"""Limits: what has been used, how fast, and the question that passing one raises."""

import math

from oversight.core.actors import admit_role, book_to_role, record_act
from oversight.core.clock import Stamp
from oversight.core.errors import Refusal
from oversight.core.events import Event, stamp_of
from oversight.core.holds import (
    finish,
    holds_of,
    is_plainly_running,
    is_recovering,
    open_requests,
    require_free,
)
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.progress import active_at
from oversight.core.requests import open_request
from oversight.core.state import RECENT, RECOVERY, Actor, State
from oversight.i18n.formats import show_budget
from oversight.i18n.message import msg, term

# The limits of `[budget]`, and by scope the runs that hold their requests.
PERIOD_LIMITS = ("usd_per_day", "usd_per_week", "tokens_per_day")
USERS_BUDGET = "user-budget"
BUDGET_RUNS = {"user": USERS_BUDGET, "workspace": "workspace-budget"}

WARN_FROM = 0.8
BURN_WINDOW = 300.0
_BURN_GRAIN = 2.0


def used(state: State, name: str, now: Stamp) -> float | None:
    if state["started_at"] is None:
        return None
    return int(active_at(state, now)) if name == "seconds" else state["counters"].get(name)


def passed_limits(state: State, now: Stamp) -> list[str]:
    """The limits that are passed, and about which the boss should now be asked."""
    if not state["limits"] or state["outcome"] or "halted" in holds_of(state):
        return []
    asked = {request["budget"] for request in open_requests(state)}
    return [
        name
        for name, limit in state["limits"].items()
        if name not in asked and (name == RECOVERY) == is_recovering(state)
        if (used(state, name, now) or 0) > limit
    ]


def require_may_work(state: State, event: Event, *, to_recover: bool = False) -> None:
    if not is_plainly_running(state):
        require_free(state, to_recover=to_recover)
    for name in passed_limits(state, stamp_of(event)) if state["limits"] else ():
        raise Refusal(
            "limit", msg("The limit on {0} is passed.", term(name)), msg("The boss must raise it.")
        )


def _raised_limit(state: State, name: str, spent: float) -> float:
    """The limit after one raise, or after as many as it takes to leave room for half of one."""
    limit = state["limits"][name]
    grain = 0.01 if name == "usd" else 1
    half = math.ceil(round(state["first_limits"][name] / grain / 2, 6)) * grain
    step = max(state["pipeline"]["raise_by"].get(name) or half, grain)
    room = step / 2 if step > grain else 0
    return round(limit + step * max(1, math.ceil((spent + room - limit) / step)), 2)


def _admit_limit(state: State, event: Event, _: Dependencies) -> None:
    if event["data"]["budget"] not in passed_limits(state, stamp_of(event)):
        raise Refusal("limit", msg("That limit has not been passed."), msg("Go on with the work."))


def _apply_limit(state: State, event: Event, _: Dependencies) -> None:
    name = event["data"]["budget"]
    spent = used(state, name, stamp_of(event)) or 0
    amount, limit = (
        f"{n:,.0f}" if name in ("tokens", RECOVERY) else show_budget(name, n)
        for n in (spent, state["limits"][name])
    )
    label = {"seconds": "Time", "usd": "Cost", RECOVERY: "Recovery's tokens"}.get(name)
    text = msg("{0} passed the limit: {1} of {2}.", term(label or name.capitalize()), amount, limit)
    request = open_request(state, event, "budget", text)
    request["budget"], request["raise_to"] = name, _raised_limit(state, name, spent)


def _admit_spend(state: State, event: Event, deps: Dependencies) -> None:
    if event["data"]["role"] is not None:
        admit_role(state, event, deps)


def _apply_spend(state: State, event: Event, _: Dependencies) -> None:
    state["self_reported"] = True
    count_tokens(state, record_act(state, event, msg("reported usage")), event["data"]["tokens"])


def count_tokens(state: State, actor: Actor, tokens: float) -> None:
    actor["tokens"] = (actor["tokens"] or 0) + tokens
    book_to_role(state, actor, tokens)
    if is_recovering(state):
        state["counters"][RECOVERY] = state["counters"].get(RECOVERY, 0) + tokens
        state["recovered"] += tokens
        return
    state["counters"]["tokens"] = state["counters"].get("tokens", 0) + tokens
    burn, active = state["burn"], state["active"]
    if burn and active - burn[-1][0] < _BURN_GRAIN:
        burn[-1][1] += tokens
    else:
        burn.append([active, tokens])
        while burn[0][0] < active - BURN_WINDOW:
            del burn[0]


def unit_of(name: str) -> str:
    return name.partition("_")[0]


def budget_key(name: str, period: str, setting: float) -> str:
    """A raise or a denial holds for one period, and while the setting is the same."""
    return f"{name} {period} {float(setting)}"


def raised_budget(state: State, key: str) -> float | None:
    if state.get("budget") == key:
        return state["limits"].get(unit_of(key))
    return state.get("raised", {}).get(key)


def reached_text(scope: str, name: str, spent: float, limit: float) -> str:
    unit = unit_of(name)
    amount, most = (
        f"{n:,.0f}" if unit == "tokens" else show_budget(unit, n) for n in (spent, limit)
    )
    if scope == "user":
        return msg("The budget of all workspaces is used up: {0} of {1} ({2}).", amount, most, name)
    return msg("This workspace's budget is used up: {0} of {1} ({2}).", amount, most, name)


def budget_term(name: str) -> str:
    """`name` is a limit's, or its key."""
    return msg("this week's budget") if "_week" in name else msg("today's budget")


def end_term(name: str) -> str:
    return msg("Monday") if "_week" in name else msg("midnight")


def _admit_budget(state: State, event: Event, _: Dependencies) -> None:
    is_its_run = state["pipeline"]["name"] == "budget" and state["id"] in BUDGET_RUNS.values()
    if not is_its_run or event["data"].get("name", PERIOD_LIMITS[0]) not in PERIOD_LIMITS:
        raise Refusal(
            "malformed", msg("{0} holds no such budget.", state["id"]), msg("Correct it.")
        )


def _apply_within(state: State, event: Event, _: Dependencies) -> None:
    """Anybody may write this, and it lets nothing through: only a signed raise lifts a limit."""
    if (key := state.pop("budget", None)) and unit_of(key) in state["limits"]:
        raised = state.get("raised", {}) | {key: state["limits"][unit_of(key)]}
        state["raised"] = dict([*raised.items()][-RECENT:])
    for request in open_requests(state):
        request["status"], request["note"] = "void", msg("its period ended or its setting changed")
    for decision in state["decisions"]:
        if decision["status"] == "written":
            decision["status"] = "obeyed"
    state["halt"], state["limits"], state["counters"] = None, {}, {"retries": 0}
    finish(state, event, "completed")


def _apply_over(state: State, event: Event, deps: Dependencies) -> None:
    _apply_within(state, event, deps)
    name, setting, spent = (event["data"][field] for field in ("name", "setting", "used"))
    key, unit = budget_key(name, event["data"]["period"], setting), unit_of(name)
    limit = raised_budget(state, key) or setting
    state["outcome"], state["budget"], state["counters"][unit] = None, key, spent
    state["first_limits"], state["limits"] = {unit: setting}, {unit: limit}
    scope = "user" if state["id"] == USERS_BUDGET else "workspace"
    request = open_request(state, event, "budget", reached_text(scope, name, spent, limit))
    request["budget"], request["raise_to"] = unit, _raised_limit(state, unit, spent)


RULES = {
    "over_budget": Rule(
        {"name": "name", "period": "name", "setting": "amount", "used": "amount"},
        _apply_over,
        _admit_budget,
    ),
    "within_budget": Rule({}, _apply_within, _admit_budget),
    "spend": Rule(
        {"actor": "name", "role": "name?", "tokens": "amount"}, _apply_spend, _admit_spend
    ),
    "limit": Rule({"budget": "name"}, _apply_limit, _admit_limit),
}
