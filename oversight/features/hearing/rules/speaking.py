"""A role's actions: taking the packet of its turn, and speaking."""

from oversight.core.actors import admit_role, same_actor
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.excerpts import excerpt
from oversight.core.stages import record_work
from oversight.core.tables import suggest
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.state import CLERK, PARTIES, HearingState, Turn, counted

MOST_PARTS = 5000
MOST_ITEMS = 20


def _require_turn(hearing: HearingState, event: Event, rule: str, what: str) -> Turn:
    data, turn = event["data"], hearing.open_turn()
    actor, role = data["actor"], data["role"]
    clerks = (name for name, known in hearing.state["actors"].items() if CLERK in known["roles"])
    if role == CLERK or any(same_actor(name, actor) for name in clerks):
        advice = (
            f"Tell a sub-agent: {agenda.handover(hearing, turn)}" if turn else "Dispatch a role."
        )
        raise Refusal(rule, f"{actor} is the clerk, who {what}.", advice)
    admit_role(hearing.state, event)
    if turn is None or turn["role"] != role:
        whose = f"{turn['id']} is the {turn['role']}'s" if turn else "No turn is open"
        advice = "Stop, and wait until the clerk dispatches you."
        raise Refusal(
            "overlap" if turn else "no-turn", f"{whose}, so the {role} must wait.", advice
        )
    if turn["actor"] and not same_actor(turn["actor"], actor):
        why = f"{turn['actor']} has taken {turn['id']}, and speeches may not overlap."
        raise Refusal("overlap", why, "Stop. If that agent is lost, the clerk resumes or cancels.")
    return turn


def admit_taking(hearing: HearingState, event: Event) -> None:
    _require_turn(hearing, event, "clerk-packet", "may see no role's packet")
    part, parts = event["data"]["part"], event["data"]["parts"]
    if (part is not None and not 1 <= part <= parts) or not 1 <= parts <= MOST_PARTS:
        raise Refusal("malformed", f"The packet has {counted(parts, 'part')}.", "Ask for one.")


def apply_taking(hearing: HearingState, event: Event) -> None:
    data, turn = event["data"], hearing.turns[-1]
    turn["actor"], turn["attested"] = data["actor"], data.get("attested") is True
    unread = range(1, int(data["parts"]) + 1) if turn["unread"] is None else turn["unread"]
    turn["unread"] = [part for part in unread if data["part"] not in (None, part)]
    record_work(hearing.state, event, f"took the packet of {turn['id']}")


def admit_speech(hearing: HearingState, event: Event) -> None:
    from oversight.features.hearing.rules.checks import is_dictated

    data = event["data"]
    turn = _require_turn(hearing, event, "clerk-speech", "records speeches and makes none")
    if turn["unread"] != []:
        part = ["--part", f"{turn['unread'][0]}"] if turn["unread"] else []
        command = hearing.command("packet", "--as", turn["role"], *part)
        why = f"The {turn['role']} has not had all of the packet of {turn['id']}."
        raise Refusal("packet-unread", why, f"Next: {command}")
    again = f"Next: {agenda.speak_command(hearing, turn)}"
    if not data["text"].strip():
        raise Refusal("malformed", "The speech is empty.", again)
    if is_dictated(data["text"], hearing.own["prompt"]):
        why = "This speech is the clerk's prompt, handed back."
        raise Refusal("clerk-speech", why, "Speak in your own words.")
    _admit_parts(hearing, turn, data, again)


def _admit_parts(hearing: HearingState, turn: Turn, data: Data, again: str) -> None:
    duties, case = agenda.duties(turn), hearing.own["case"]
    for key in ("issues", "findings", "strengthen"):
        items = [*data[key].values()] if key == "findings" else data.get(key)
        if not isinstance(items, list) or len(items) > MOST_ITEMS:
            raise Refusal("malformed", f"The {key} must be at most {MOST_ITEMS} texts.", again)
        for item in items:
            check_shape("speech", {key: item}, {key: "words"})
    for key, flag in (("issues", "--issue"), ("findings", "--finding")):
        if data[key] and key not in duties:
            raise Refusal(
                "overreach", f"{flag} is not for the {turn['role']} at this stage.", again
            )
    check_shape("speech", data["uptake"], dict.fromkeys(turn["answers"], "text"))
    public = case["documents"] if case else []
    if unknown := [cited for cited in data["cites"] if cited not in public]:
        # It is not repeated, since it may be the id of a private one.
        why = f"Citation {data['cites'].index(unknown[0]) + 1} is no public document."
        raise Refusal("citation", why, suggest("", public))
    if missing := [duty for duty in duties if not data[duty]]:
        options = " and ".join(f"--{duty.removesuffix('s')}" for duty in missing)
        raise Refusal("speech-lacks", f"This speech needs {options}.", again)
    if data["findings"] and data["findings"].keys() != hearing.own["issues"].keys():
        why = f"Give one finding on each issue: {', '.join(hearing.own['issues'])}."
        raise Refusal("speech-lacks", why, again)
    if data["issues"]:
        _admit_issues(hearing, turn, len(data["issues"]))


def _admit_issues(hearing: HearingState, turn: Turn, count: int) -> None:
    others = agenda.still_needed(hearing, 0) - len(agenda.lacking(hearing, turn["stage"]))
    room = max(1, (hearing.dispatches_left() - others) // len(PARTIES))
    if count > room:
        why = f"The dispatches that are left can hear {counted(room, 'issue')}, not {count}."
        raise Refusal("too-many", why, "Merge some, or leave some out.")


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
    record_work(hearing.state, event, f"spoke in {turn['id']}")
