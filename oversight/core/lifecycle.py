"""A journal's first line, and what reaches a run from outside it."""

import re

from oversight.core import holds
from oversight.core.decisions import new_decision, record_decision
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Event, check_present
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.pipeline_table import parse_budgets, parse_pipeline
from oversight.core.progress import mark_progress
from oversight.core.state import ALL, Problem, State, remember
from oversight.core.tables import Table
from oversight.i18n.message import msg

# A run folds for ever under the version that it started with. A change to what a released line
# does needs a new version here, and the old behaviour kept for the old one.
RULES_VERSION = 2
# For journals that follow no procedure: the workspace's, a budget's and a session's. Their rules
# have not changed, so the hooks of an older install in the same project can still read them.
PLAIN_RULES_VERSION = 1


def is_run_id(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", text) is not None


def report(state: State, kind: str, message: str) -> None:
    """Raise an alarm that stays until the boss reopens or closes the run."""
    remember(state["problems"], Problem(kind=kind, message=message))


def lose_history(state: State, event: Event, mark: str, what: str) -> None:
    """Lost lines may have held a halt or spent an approval, so only the boss can go on."""
    remember(state["losses"], mark)
    report(state, "tampering", what)
    state["grants"].clear()
    holds.halt(state, event, mark, msg("its journal is not as it was"))


def _admit_first(state: State, event: Event, _: Dependencies) -> None:
    if event["seq"] != 1 or event["data"].get("run", ALL) != state["id"]:
        raise Refusal(
            "exists", msg("{0} has begun already.", state["id"]), msg("Choose another id.")
        )


def _apply_first(state: State, event: Event, _: Dependencies) -> None:
    state["workspace"], state["place"] = event["data"]["workspace"], event["data"]["place"]
    state["started_at"] = event["at"]
    holds.mark_hold_change(state, event["hash"])


def _admit_start(state: State, event: Event, deps: Dependencies) -> None:
    _admit_first(state, event, deps)
    check_present("start", event["data"], {"sentence": "words"})
    try:
        pipeline = parse_pipeline(event["data"]["pipeline"], deps.mechanisms)
        parse_budgets(Table(event["data"]["limits"], "limits"), *pipeline["limits"])
    except OversightError as error:
        raise Refusal("malformed", msg("{0}.", error), msg("Correct it.")) from None


def _apply_start(state: State, event: Event, deps: Dependencies) -> None:
    data = event["data"]
    _apply_first(state, event, deps)
    if data["rules"] > 1:
        state["rules"] = int(data["rules"])
    state["title"], state["order"] = data["title"], data["order"]
    if "sentence" in data:
        state["sentence"] = data["sentence"]
    state["pipeline"] = parse_pipeline(data["pipeline"], deps.mechanisms)
    state["slices"] = {n: deps.mechanisms[n].begin() for n in state["pipeline"]["mechanisms"]}
    limits = state["pipeline"]["limits"]
    state["limits"] = limits | parse_budgets(Table(data["limits"]), *limits)
    state["first_limits"] = dict(state["limits"])
    state["stall_after"] = data["stall"] or None
    state["all_halts"] = data["all_halts"]
    mark_progress(state, event)


def _admit_created(state: State, event: Event, _: Dependencies) -> None:
    if state["id"] != ALL or not is_run_id(event["data"]["run"]):
        raise Refusal(
            "malformed", msg("No such run can be created here."), msg("Use oversight start.")
        )


def _apply_created(state: State, event: Event, _: Dependencies) -> None:
    state["runs"][event["data"]["run"]] = event["data"]["pipeline"]


def _apply_all(state: State, event: Event, _: Dependencies) -> None:
    """Echo the workspace's halt-all, so that a run's journal alone explains its state."""
    data = event["data"]
    if data["halted"] and not state["all_halted"] and data["halts"] <= state["all_halts"]:
        report(state, "tampering", msg("A line lifted the halt of all runs without the boss."))
    if data["halted"] or data["halts"] != state["all_halts"]:
        holds.void_approvals(state, msg("a halt came before it was used"))
    state["all_halted"], state["all_halts"] = data["halted"], data["halts"]
    decision = new_decision(event, "halt" if data["halted"] else "reopen")
    decision["subject"], decision["echoes"] = msg("all runs"), data["decision"]
    record_decision(state, decision)
    mark_progress(state, event)


def _apply_moved(state: State, event: Event, _: Dependencies) -> None:
    former, place, count = state["former_places"], event["data"]["place"], state["decision_count"]
    if former.get(place, count) < count:
        what = msg("The journal holds decisions that were made in a copy of this workspace.")
        lose_history(state, event, f"{state['place']} {count}", what)
    former[state["place"] or ""] = count
    state["place"] = place
    state["grants"].clear()
    holds.void_approvals(state, msg("the workspace was copied or moved"))


def _apply_lost(state: State, event: Event, _: Dependencies) -> None:
    lose_history(state, event, event["data"]["mark"], event["data"]["what"])


def _apply_torn(state: State, event: Event, _: Dependencies) -> None:
    data = event["data"]
    message = msg(
        "An unfinished last line of {0} bytes is set aside in {1}.", data["bytes"], data["file"]
    )
    report(state, "torn_line", message)


_FIRST = {"workspace": "name", "place": "name", "rules": "amount"}
_START = {
    **_FIRST,
    "run": "name",
    "title": "text",
    "order": "text?",
    "pipeline": "table",
    "limits": "table",
    "stall": "amount",
    "all_halts": "amount",
}

RULES = {
    "init": Rule(_FIRST, _apply_first, _admit_first, needs_start=False),
    "start": Rule(_START, _apply_start, _admit_start, needs_start=False),
    "created": Rule(
        {"run": "name", "pipeline": "name"}, _apply_created, _admit_created, needs_start=False
    ),
    "all": Rule({"halted": "flag", "halts": "amount", "decision": "amount"}, _apply_all),
    "moved": Rule({"place": "name"}, _apply_moved),
    "lost": Rule({"mark": "name", "what": "text"}, _apply_lost, needs_start=False),
    "torn": Rule({"bytes": "amount", "file": "name"}, _apply_torn, needs_start=False),
}
