"""A role's actions: taking the packet of its turn, and speaking."""

from oversight.core.actors import admit_role, same_actor
from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.excerpts import excerpt
from oversight.core.stages import record_work
from oversight.core.tables import suggest
from oversight.features.hearing.rules import agenda, clerking
from oversight.features.hearing.rules.state import CLERK, PARTIES, HearingState, Turn
from oversight.i18n.message import join, msg, plural, term

MOST_PARTS = 5000
MOST_ITEMS = 20


def _require_turn(hearing: HearingState, event: Event, rule: str, what: str) -> Turn:
    data, turn = event["data"], hearing.open_turn()
    actor, role = data["actor"], data["role"]
    clerks = (name for name, known in hearing.state["actors"].items() if CLERK in known["roles"])
    if role == CLERK or any(same_actor(name, actor) for name in clerks):
        advice = msg("Dispatch a role.")
        if turn and hearing.has_team:
            advice = clerking.STOP
        elif turn:
            advice = msg("Tell a sub-agent: {0}", agenda.handover(hearing, turn))
        raise Refusal(rule, msg("{0} is the clerk, who {1}.", actor, what), advice)
    admit_role(hearing.state, event)
    if turn is None or turn["role"] != role:
        whose = (
            msg("{0} is the {1}'s", turn["id"], term(turn["role"], "role"))
            if turn
            else msg("No turn is open")
        )
        wait = msg("Stop, and wait until the clerk dispatches you.")
        advice = clerking.STOP if hearing.has_team else wait
        raise Refusal(
            "overlap" if turn else "no-turn",
            msg("{0}, so the {1} must wait.", whose, term(role, "role")),
            advice,
        )
    if turn["actor"] and not same_actor(turn["actor"], actor):
        why = msg("{0} has taken {1}, and speeches may not overlap.", turn["actor"], turn["id"])
        raise Refusal(
            "overlap", why, msg("Stop. If that agent is lost, the clerk resumes or cancels.")
        )
    return turn


def admit_taking(hearing: HearingState, event: Event) -> None:
    _require_turn(hearing, event, "clerk-packet", msg("may see no role's packet"))
    part, parts = event["data"]["part"], event["data"]["parts"]
    if (part is not None and not 1 <= part <= parts) or not 1 <= parts <= MOST_PARTS:
        why = plural("The packet has {0} part.", "The packet has {0} parts.", parts)
        raise Refusal("malformed", why, msg("Ask for one."))


def apply_taking(hearing: HearingState, event: Event) -> None:
    data, turn = event["data"], hearing.turns[-1]
    turn["actor"], turn["attested"] = data["actor"], data.get("attested") is True
    unread = range(1, int(data["parts"]) + 1) if turn["unread"] is None else turn["unread"]
    turn["unread"] = [part for part in unread if data["part"] not in (None, part)]
    record_work(hearing.state, event, msg("took the packet of {0}", turn["id"]))


def admit_speech(hearing: HearingState, event: Event) -> None:
    from oversight.features.hearing.rules.checks import is_dictated

    data = event["data"]
    turn = _require_turn(hearing, event, "clerk-speech", msg("records speeches and makes none"))
    if turn["unread"] != []:
        why = msg(
            "The {0} has not had all of the packet of {1}.", term(turn["role"], "role"), turn["id"]
        )
        raise Refusal("packet-unread", why, WHAT_IS_DUE)
    again = msg("Next: {0}", agenda.speak_command(hearing, turn))
    if not data["text"].strip():
        raise Refusal("malformed", msg("The speech is empty."), again)
    if is_dictated(data["text"], hearing.own["prompt"]):
        why = msg("This speech is the clerk's prompt, handed back.")
        raise Refusal("clerk-speech", why, msg("Speak in your own words."))
    _admit_parts(hearing, turn, data, again)


def _admit_parts(hearing: HearingState, turn: Turn, data: Data, again: str) -> None:
    duties, case = agenda.duties(turn), hearing.own["case"]
    for key in ("issues", "findings", "strengthen"):
        items = [*data[key].values()] if key == "findings" else data.get(key)
        if not isinstance(items, list) or len(items) > MOST_ITEMS:
            raise Refusal(
                "malformed", msg("The {0} must be at most {1} texts.", key, MOST_ITEMS), again
            )
        for item in items:
            check_shape("speech", {key: item}, {key: "words"})
    for key, flag in (("issues", "--issue"), ("findings", "--finding")):
        if data[key] and key not in duties:
            raise Refusal(
                "overreach",
                msg("{0} is not for the {1} at this stage.", flag, term(turn["role"], "role")),
                again,
            )
    check_shape("speech", data["uptake"], dict.fromkeys(turn["answers"], "text"))
    public = case["documents"] if case else []
    if unknown := [cited for cited in data["cites"] if cited not in public]:
        # It is not repeated, since it may be the id of a private one.
        why = msg("Citation {0} is no public document.", data["cites"].index(unknown[0]) + 1)
        raise Refusal("citation", why, suggest("", public))
    if missing := [duty for duty in duties if not data[duty]]:
        options = join(" and ", (f"--{duty.removesuffix('s')}" for duty in missing))
        raise Refusal("speech-lacks", msg("This speech needs {0}.", options), again)
    if data["findings"] and data["findings"].keys() != hearing.own["issues"].keys():
        why = msg("Give one finding on each issue: {0}.", ", ".join(hearing.own["issues"]))
        raise Refusal("speech-lacks", why, again)
    if data["issues"]:
        _admit_issues(hearing, turn, len(data["issues"]))


def _admit_issues(hearing: HearingState, turn: Turn, count: int) -> None:
    others = agenda.still_needed(hearing, 0) - len(agenda.lacking(hearing, turn["stage"]))
    room = max(1, (hearing.dispatches_left() - others) // len(PARTIES))
    if count > room:
        issues = plural("{0} issue", "{0} issues", room)
        why = msg("The dispatches that are left can hear {0}, not {1}.", issues, count)
        raise Refusal("too-many", why, msg("Merge some, or leave some out."))


def apply_speech(hearing: HearingState, event: Event) -> None:
    data, turn = event["data"], hearing.turns[-1]
    turn["status"], turn["excerpt"] = "spoken", excerpt(data["text"], 100)
    turn["attested"] &= data.get("attested") is True
    turn["uptake"] = {earlier: data["uptake"][earlier][:100] for earlier in turn["answers"]}
    turn["seqs"].append(event["seq"])
    hearing.own["prompt"] = ""
    if data["issues"]:
        issues = enumerate(data["issues"], 1)
        hearing.own["issues"] = {f"I{number}": excerpt(issue, 160) for number, issue in issues}
    record_work(hearing.state, event, msg("spoke in {0}", turn["id"]))
    clerking.pass_the_floor(hearing, event)


def follow_the_sessions(hearing: HearingState) -> None:
    """A session that took the packet has ended without speaking, so the next takes it afresh."""
    turn, team = hearing.open_turn(), hearing.state.get("team")
    if turn and turn["actor"] and team:
        at_work = [launch["session"] for launch in team["launches"] if not launch["ending"]]
        if turn["actor"].partition("/")[0] not in at_work:
            clerking.release(turn)
