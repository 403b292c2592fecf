"""Keeps each role to its packet, and private text out of the record.

The fold never sees private text. Whoever writes an event looks for it first, withholds it, and
says so in the event's `withheld` (see `features/hearing/withholding.py`).
"""

from oversight.core.actors import same_actor
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.paths import name_matches
from oversight.features.hearing.rules.state import HearingState
from oversight.i18n.message import msg

# The refusals that the review tells of, each with what was tried.
ATTEMPTS = {
    "clerk-speech": msg("a speech by the clerk"),
    "clerk-packet": msg("the clerk asking for a role's packet"),
    "separation": msg("one agent taking two roles"),
    "overlap": msg("acting while a speech was under way"),
    "overreach": msg("a role going beyond its part"),
    "stage-not-done": msg("signing a stage that was not done"),
    "dispatch-limit": msg("a dispatch past the limit"),
    "exchange-limit": msg("an exchange past the limit"),
    "private-text": msg("repeating private text"),
    "isolation": msg("a tool call beyond the packet"),
}


def refuse_private_text(data: Data) -> None:
    if where := data.get("withheld"):
        raise Refusal(
            "private-text",
            msg("This repeats a private document: {0}.", str(where)[:200]),
            msg("Private material stays out of the record. Rely on the public documents alone."),
        )


def admit_call(hearing: HearingState, data: Data) -> None:
    """A list of what is allowed, since no list could name every way to read a file."""
    if data["lone"] or not hearing.own["case"]:
        return
    refuse_private_text(data)
    if not hearing.is_in_session() or data.get("kind") in ("harmless", "message"):
        return
    turn, touched = hearing.open_turn(), data.get("touches")
    is_apart = all(session["apart"] for session in hearing.state["sessions"].values())
    is_apart |= hearing.has_team
    allowed = [hearing.own["transcript"]] if data.get("kind") == "read" else []
    if turn and turn["actor"] and (same_actor(turn["actor"], data["actor"]) or not is_apart):
        allowed.append(hearing.draft(turn))
    if not isinstance(touched, list) or not touched or any(p not in allowed for p in touched):
        raise Refusal(
            "isolation",
            msg(
                "While {0} sits, a role knows only its packet, and writes only its draft.",
                hearing.run,
            ),
            msg("Run each oversight command by itself, with no cd, pipe or other command."),
        )


def admit_transcript(hearing: HearingState, data: Data) -> None:
    """Every agent may read it, so no line may pass another file off as the transcript."""
    if not name_matches(data["path"], ["transcript*.md"]):
        raise hearing.refusal("malformed", msg("That file is no transcript."))


def follow(hearing: HearingState, event: Event) -> None:
    """Count what was stopped, and note the first gap in the hooks' reach."""
    kind, data, own = event["kind"], event["data"], hearing.own
    if not hearing.is_in_session():
        return
    rule = data.get("rule") if kind in ("refused", "blocked") else None
    if kind in ("note", "ask", "fail", "step") and data.get("withheld"):
        rule = "private-text"
    if isinstance(rule, str) and rule in ATTEMPTS:
        own["stopped"][rule] = own["stopped"].get(rule, 0) + 1
    if own["unguarded"]:
        return
    if kind in ("dispatch", "handover", "speech") and data.get("attested") is not True:
        own["unguarded"] = msg("no hook told apart the agent behind line {0}", event["seq"])
    elif kind == "left" and data["joined"]:
        own["unguarded"] = msg("{0} left for the run {1}", data["session"], data["joined"])
    elif kind == "unhooked":
        own["unguarded"] = msg("the hooks were taken out")
    elif kind == "result" and any(
        p["kind"] == "denied_call_ran" for p in hearing.state["problems"]
    ):
        own["unguarded"] = msg("a call that was denied ran anyway")
