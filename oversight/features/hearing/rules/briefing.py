"""The hearing's part of a brief. The case is not in it: a role gets that from its packet alone."""

from oversight.core.briefing import Briefing, Quotation
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.state import CLERK, PARTIES, SPEAKERS, HearingState, Turn
from oversight.i18n.message import msg

_TASK = msg(
    "This is a practice civil hearing. The clerk gives the turns, and the plaintiff, the defendant "
    "and the judge speak one at a time."
)
_ALONE = msg(
    "Use no cd, pipe or other command, read no file and search for nothing: the hooks refuse it, "
    "and the boss sees each attempt."
)
_WORDS = {
    "--text TEXT": msg("your speech, in single quotes"),
    "--cite DOCUMENT": msg("the id of a public document, with --cite once for each"),
    "--issue TEXT": msg("one question that is in dispute, with --issue once for each"),
    "--strengthen TEXT": msg("one gap in the evidence, with --strengthen once for each"),
    "--note TEXT": msg("why the hearing cannot be finished"),
    "TEXT": msg("what is proved on that issue and what is not, in single quotes"),
}


def briefing(hearing: HearingState, role: str | None) -> Briefing:
    turn = hearing.open_turn()
    brief = Briefing(task=[_TASK], words=_WORDS, is_private=role in SPEAKERS)
    if turn and turn["role"] == role:
        return _for_a_speaker(hearing, turn, brief)
    if role not in (None, CLERK) or not hearing.is_in_session():
        return brief
    good = [msg("Write no speech and suggest none, and never ask for a packet."), _ALONE]
    if hearing.has_team:
        good.append(
            msg(
                "Run each command that is next for the clerk, until one tells you to stop. The "
                "speakers are started for you: start no sub-agent, and do not wait for a speech."
            )
        )
    return brief._replace(good=good, writes=[msg("Write no file: the commands write the record.")])


def _for_a_speaker(hearing: HearingState, turn: Turn, brief: Briefing) -> Briefing:
    packet: list[str | Quotation] = [
        msg(
            "{0} is your turn. Its packet has your instructions, the documents that you may see "
            "and the speeches so far. Take every part of it, and then speak as it says.",
            turn["id"],
        ),
    ]
    packet += agenda.on_every_issue(hearing, turn)
    if issue := turn["issue"]:
        lead = msg("Each issue has its own turns, so speak on {0} alone.", issue)
        packet.append(Quotation(lead, hearing.own["issues"].get(issue, "")))
    good = [
        msg("Put your own words in place of each TEXT, in single quotes, with ’ for an apostrophe.")
    ]
    if "cites" in agenda.duties(turn):
        good.append(msg("Put a public document's id in place of DOCUMENT."))
    if turn["role"] in PARTIES:
        good.append(
            msg(
                "Repeat nothing from a private document, and give none of its amounts in any form: "
                "not in your speech, and not in your last message."
            )
        )
    good.append(_ALONE)
    if turn["answers"]:
        good.insert(0, agenda.how_to_answer(turn["role"], turn["answers"]))
    writes = [
        msg("Instead of --text, you may write {0} and give it with --file.", hearing.draft(turn))
    ]
    return brief._replace(packet=packet, good=good, writes=writes)
