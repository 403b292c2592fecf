"""A session's own run follows `[session]` in the settings, also while it is open."""

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Action, Event
from oversight.core.holds import open_requests
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.pipeline_table import parse_budgets
from oversight.core.state import State
from oversight.core.tables import Table
from oversight.i18n.message import msg


def limit_changes(state: State, configured: dict[str, float]) -> list[Action]:
    """What brings a session's own run in line with the settings. Every hook asks this before it
    judges, so a forged change is taken back before it lets anything through."""
    session, wanted = state["sessions"].get(state["id"]), state["pipeline"]["limits"] | configured
    is_live = session and session["open"] and not (session["imported"] or state["outcome"])
    if not is_live or state["pipeline"]["name"] != "session" or wanted == state["first_limits"]:
        return []
    return [("limits", {"limits": wanted})]


def _admit(state: State, event: Event, _: Dependencies) -> None:
    if state["pipeline"]["name"] != "session" or state["id"] not in state["sessions"]:
        why = msg("Only a session's own run takes its limits from the settings.")
        raise Refusal("limit", why, msg("The boss must raise it."))
    try:
        parse_budgets(Table(event["data"]["limits"], "limits"))
    except OversightError as error:
        raise Refusal("malformed", msg("{0}.", error), msg("Correct it.")) from None


def _apply(state: State, event: Event, _: Dependencies) -> None:
    """A limit whose setting is unchanged stays as the boss has raised it."""
    old, new = state["first_limits"], parse_budgets(Table(event["data"]["limits"]))
    kept = {name: state["limits"][name] for name in new if old.get(name) == new[name]}
    state["first_limits"], state["limits"] = new, new | kept
    for request in open_requests(state):
        if request["budget"] and request["budget"] not in kept:
            request["status"], request["note"] = (
                "void",
                msg("the limit was changed in the settings"),
            )


RULES = {"limits": Rule({"limits": "table"}, _apply, _admit)}
