"""Packets' caps on tokens. None stops any work, so the agent and the boss are told."""

from typing import TYPE_CHECKING

from oversight.core.panels import Check, Checklist
from oversight.core.state import rules_version
from oversight.i18n.formats import show_amount
from oversight.i18n.message import join, msg, term

if TYPE_CHECKING:
    from oversight.features.ministries.rules.packets import Packets


def spent(rules: "Packets", role: str) -> float:
    return rules.state["tokens_by_role"].get(role, 0) - rules.own["packets"][role]["spent_before"]


def cap_text(rules: "Packets", role: str) -> str:
    cap = msg("{0} tokens", show_amount(rules.own["packets"][role]["budget"]))
    is_counted = role in rules.state["tokens_by_role"]
    return msg("{0}, {1} used", cap, show_amount(spent(rules, role))) if is_counted else cap


def excess(rules: "Packets") -> list[str]:
    """Caps that the run's limit cannot cover. They pass, since the boss may raise it."""
    caps = {role: packet["budget"] for role, packet in rules.own["packets"].items()}
    limit, total = rules.state["limits"].get("tokens"), sum(caps.values())
    if limit is None or total <= limit or rules_version(rules.state) < 2:
        return []
    shown, most = show_amount(total), show_amount(limit)
    lines = [msg("The packets' caps come to {0}, above the run's limit of {1}.", shown, most)]
    if alone := [term(role, "role") for role, cap in caps.items() if cap > limit]:
        lines.append(msg("These pass it alone: {0}.", join(", ", alone)))
    return lines


def warnings(rules: "Packets", role: str | None, unheard_by: str | None) -> list[str]:
    packet, run = rules.own["packets"].get(role or ""), rules.state["id"]
    if role in rules.senders() and not unheard_by and not rules.stages_past(rules.terms["stage"]):
        again = msg("Send those packets again with lower caps, or the limit may stop the work.")
        return [join(" ", (*found, again))] if (found := excess(rules)) else []
    if not role or not packet or spent(rules, role) <= packet["budget"]:
        return []
    if rules.state["lock"] is not None or unheard_by in packet.get("warned", ()):
        return []
    return [
        msg(
            "You have used {0} tokens, past your packet's cap of {1}, and the boss can see it. "
            "Run the commands that are due from you. If they need much more work, ask "
            "first: {2}",
            show_amount(spent(rules, role)),
            show_amount(packet["budget"]),
            f"oversight ask {run} --as {role} --reason budget TEXT --wait 100",
        )
    ]


def checklists(rules: "Packets") -> list[Checklist]:
    if rules.state["outcome"] or not excess(rules):
        return []
    total = sum(packet["budget"] for packet in rules.own["packets"].values())
    detail = f"{show_amount(total)}/{show_amount(rules.state['limits']['tokens'])}"
    item = Check(label=msg("caps over the limit"), done=False, detail=detail, failed=True)
    return [Checklist(title=msg("Packets"), items=[item])]
