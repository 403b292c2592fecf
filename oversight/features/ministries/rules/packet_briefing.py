"""What the sender of packets, and the holder of one, is told."""

from json import dumps
from typing import TYPE_CHECKING

from oversight.core.briefing import Briefing, Lines, Quotation
from oversight.core.stages import current_stage
from oversight.features.ministries.rules.packet_caps import cap_text
from oversight.features.ministries.rules.packet_outputs import has_own_turn, undelivered
from oversight.i18n.formats import show_amount
from oversight.i18n.message import msg, term

if TYPE_CHECKING:
    from oversight.features.ministries.rules.packets import Packets

_WORDS = {
    "--goal TEXT": msg("what the role must achieve"),
    "--input TEXT": msg("what it works from"),
    "--output TEXT": msg("what it hands in; a file that is named here must then be written"),
    "--budget TOKENS": msg("its cap, such as 5k"),
    "--stop-loss TEXT": msg("when it must stop"),
    "--owner NAME": msg("who answers for it, which is usually the role itself"),
}
_FORMAT = ('goal = "…"', 'input = "…"', 'output = "…"', 'budget = "5k"', 'stop_loss = "…"')
_KEYS = ("goal", "input", "output", "budget", "stop_loss", "owner")


def for_sender(rules: "Packets", sender: str, unsent: list[str]) -> Briefing:
    state = rules.state
    file = f"{(state['pipeline']['scope'] or ['.'])[0]}/{state['id']}_PACKETS.toml"
    tables = ", ".join(f"[{role}]" for role in unsent)
    how = [
        msg("Write {0} with a table like this for each of {1}:", file, tables),
        *(f"  {line}" for line in (f"[{unsent[0]}]", *_FORMAT)),
    ]
    if len(former := _former(rules, unsent)) == len(unsent):
        how = [msg("Write {0} with the tables above, changed where need be.", file)]
    if not state.get("team"):
        command = f"oversight packet send-all {state['id']} {file} --as {sender}"
        how.append(msg("Then this takes the place of every `packet send`: {0}", command))
    good = [
        *how,
        msg(
            "A role is called to do its packet only if the output names a file, which must be "
            "inside the scope. With an output in words, it only acknowledges and stands by."
        ),
        msg("Whatever its output, a role is still called for its own stage, record or case."),
    ]
    if limit := state["limits"].get("tokens"):
        left = show_amount(max(0, limit - state["counters"].get("tokens", 0)))
        good.append(msg("Together, the caps should fit the {0} tokens that are left.", left))
    if state["usage"]:
        good.append(msg("A cap counts all that its role's agents use, with their own prompts."))
    duties = [(role, state["pipeline"]["roles"][role]["duty"]) for role in unsent]
    good += [msg("{0}: {1}", role, term(duty)) for role, duty in duties if duty]
    words = _WORDS | {"PACKETS": msg("the file of packets that you wrote: {0}", file)}
    return Briefing(packet=former, good=good, words=words)


def _former(rules: "Packets", unsent: list[str]) -> Lines:
    """As tables to copy, since a rollback takes their file away."""
    former = rules.own.get("former", {})
    return [
        Quotation(
            msg("Your last packet to {0}, to send again or to change:", term(role, "role")),
            "\n".join([f"[{role}]", *(f"{k} = {dumps(v, ensure_ascii=False)}" for k, v in parts)]),
        )
        for role in unsent
        if (parts := [(k, v) for k, v in former.get(role, {}).items() if k in _KEYS])
    ]


def for_holder(rules: "Packets", role: str) -> Briefing:
    packet, good = rules.own["packets"][role], []
    lines: list[str | Quotation] = [
        msg("Your packet:"),
        Quotation(msg("Goal"), packet["goal"]),
        Quotation(msg("Input"), packet["input"]),
        Quotation(msg("Output"), packet["output"]),
        Quotation(msg("Stop-loss"), packet["stop_loss"]),
        msg("{0}: {1}", msg("Budget cap"), cap_text(rules, role)),
    ]
    if packet["owner"] != role:
        lines.append(Quotation(msg("Owner"), packet["owner"]))
    if outputs := packet.get("outputs"):
        lead = msg("Your work counts only once these files exist and are not empty")
        lines.append(Quotation(lead, "\n".join(outputs)))
    if not packet["taker"]:
        good.append(
            msg(
                "Acknowledging says that you can do this packet. Read no file and begin no work "
                "for it. If a further command is then due from you, first run: {0}",
                f"oversight brief {rules.state['id']} --as {role}",
            )
        )
        if not outputs and not has_own_turn(rules, role):
            good.append(msg("This packet asks for no file, so only acknowledge it, and stand by."))
        if rules.stages_past(rules.terms["stage"]) > 0:
            good.append(msg("The run has moved on, but your acknowledgement is still due."))
        fail = f"oversight fail {rules.state['id']} --as {role} --note TEXT"
        good.append(msg("If the packet cannot be done, say why: {0}", fail))
    elif role in undelivered(rules):
        good.append(msg("Do what your packet asks, write its files, and then deliver them."))
    return Briefing(packet=lines, good=good, is_errand=not packet["taker"])


def for_checker(rules: "Packets", role: str | None) -> Briefing:
    """Whoever may send the work back sees what was asked for."""
    stage, packets = current_stage(rules.state), rules.own["packets"]
    if not stage or not stage["reject_to"] or role not in stage["by"]:
        return Briefing()
    read = {
        path: msg("the output of {0}'s packet", term(to, "role"))
        for to, packet in packets.items()
        for path in packet.get("outputs", ())
    }
    goals = [
        Quotation(msg("The goal of {0}'s packet", term(to, "role")), packet["goal"])
        for to, packet in packets.items()
        if packet.get("outputs") or to in rules.state["signed"].get(_before(rules), ())
    ]
    return Briefing(task=goals, read=read)


def _before(rules: "Packets") -> str:
    return rules.state["pipeline"]["stages"][rules.state["stage"] - 1]["id"]
