"""The files that a packet asks for must be there before its role's work counts.

The writer of an event lists those that are not, as its `absent`.
"""

from typing import TYPE_CHECKING

from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Data, check_present
from oversight.core.paths import is_within
from oversight.core.pipeline import stage_ids
from oversight.core.stages import current_stage
from oversight.core.state import rules_version
from oversight.i18n.message import msg, term

if TYPE_CHECKING:
    from oversight.features.ministries.rules.packets import Packets


def _gate(rules: "Packets") -> int:
    """How many stages after the packets' own their work is checked."""
    ids = stage_ids(rules.state["pipeline"])
    return min(2, len(ids) - 1 - ids.index(rules.terms["stage"]))


def has_own_turn(rules: "Packets", role: str) -> bool:
    """Whether it hands its work in by signing a later stage, or by submitting a record."""
    pipeline = rules.state["pipeline"]
    later = pipeline["stages"][stage_ids(pipeline).index(rules.terms["stage"]) + 1 :]
    records = pipeline["mechanisms"].get("records", {}).get("records", {}).values()
    return any(role in stage["by"] for stage in later) or any(r["by"] == role for r in records)


def undelivered(rules: "Packets") -> list[str]:
    """The roles that owe files, and have no other way to hand them in than `deliver`."""
    packets = (
        rules.own["packets"] if rules.stages_past(rules.terms["stage"]) == _gate(rules) else {}
    )
    return [
        role
        for role, packet in packets.items()
        if packet.get("outputs") and not packet.get("is_delivered")
        if not has_own_turn(rules, role)
    ]


def outputs_due(rules: "Packets", kind: str, role: object) -> dict[str, str]:
    """The files that must exist for this role's action to count, each with who owes it."""
    stage, packets = current_stage(rules.state), rules.own["packets"]
    if (
        kind not in ("step", "submit", "packet-files")
        or rules.stages_past(rules.terms["stage"]) < 1
    ):
        return {}
    owing = [each for each in packets if each == role]
    if kind == "step":
        owing += undelivered(rules)
        if stage and stage["reject_to"]:  # a check of the work, which can send it back
            owing += [each for each, packet in packets.items() if packet.get("is_delivered")]
    return {path: each for each in owing for path in packets[each].get("outputs", ())}


def require_outputs(rules: "Packets", kind: str, data: Data) -> None:
    check_present(kind, data, {"absent": "texts"})
    for path, role in outputs_due(rules, kind, data["role"]).items():
        if path not in data.get("absent", [path]):
            continue
        why = msg("{0}'s packet asks for {1}, which is missing or empty.", term(role, "role"), path)
        then = msg("Write it first, then repeat the command.")
        if role != data["role"]:
            then = WHAT_IS_DUE
            if role not in undelivered(rules):
                reject = f"oversight reject {rules.state['id']} --as {data['role']} --note TEXT"
                then = msg("If it cannot be put back, send the work back: {0}", reject)
        raise Refusal("packet-output", why, then)


def require_writable(rules: "Packets", packet: Data) -> None:
    state, to = rules.state, packet["to"]
    scope = state["pipeline"]["scope"]
    for path in packet.get("outputs", ()) if rules_version(state) >= 2 else ():
        if "<" in path or "{" in path:
            why = msg("{0} is a placeholder for a path.", path)
            raise Refusal("placeholder", why, msg("Repeat the command with your own words."))
        if "boundary" in state["slices"] and not is_within(path, scope):
            why = msg(
                "{0} could not write {1}, which is outside the scope.", term(to, "role"), path
            )
            raise Refusal("packet-output", why, msg("Name a file inside {0}.", ", ".join(scope)))
