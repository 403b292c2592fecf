"""`packet`, `submit` and `case`."""

from oversight.core.commands import Result
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.i18n.message import join, msg, term
from oversight.i18n.text import name_key


def send_packet(
    context: Context, *, run: str, to: str, owner: str | None, **parts: object
) -> Result:
    caller = Caller(context, run)
    to = caller.role_id(to)
    data = {"to": to, "owner": owner or to, **parts}
    return caller.act("packet", data, msg("Sent the packet to {0}.", term(to, "role")))


def send_packets(context: Context, *, run: str, file: str) -> Result:
    from oversight.features.ministries.packet_file import read_packets

    caller = Caller(context, run)
    packets = read_packets(context.path(file), caller.run.ledger.state["pipeline"])
    roles = join(", ", (term(packet["to"], "role") for packet in packets))
    return caller.act("packets", {"packets": packets}, msg("Sent the packets to {0}.", roles))


def deliver(context: Context, *, run: str) -> Result:
    return Caller(context, run).act("packet-files", {}, msg("Delivered."))


def acknowledge(context: Context, *, run: str) -> Result:
    return Caller(context, run).act("ack", {}, msg("Acknowledged."))


def submit(context: Context, *, run: str, record: str, evidence: list[str], note: str) -> Result:
    caller = Caller(context, run)
    terms = caller.run.ledger.state["pipeline"]["mechanisms"].get("records", {})
    names = (name for name in terms.get("records", ()) if name_key(name) == name_key(record))
    name = next(names, record)
    data = {"record": name, "evidence": caller.pinned(evidence), "note": note}
    return caller.act("submit", data, msg("Submitted the {0}.", term(name)))


def file_case(context: Context, *, run: str, evidence: list[str], **parts: str) -> Result:
    from oversight.features.ministries.rollback import Restorer

    caller = Caller(context, run)
    files = Restorer(caller.workspace, caller.run).as_it_failed([*map(context.path, evidence)])
    return _case_step(caller, "file", **parts, evidence=caller.pinned(files))


def rule_on_case(context: Context, *, run: str, ruling: str, note: str) -> Result:
    return _case_step(Caller(context, run), "rule", note, ruling=ruling)


def review_case(context: Context, *, run: str, note: str) -> Result:
    from oversight.features.ministries.rollback import Restorer

    caller = Caller(context, run)
    Restorer(caller.workspace, caller.run).require_restored(("case", caller.acting()))
    return _case_step(caller, "review", note)


def confirm_case(context: Context, *, run: str, note: str) -> Result:
    return _case_step(Caller(context, run), "confirm", note)


def _case_step(caller: Caller, step: str, note: str, **parts: object) -> Result:
    return caller.act("case", {"step": step, "note": note, **parts}, msg("Recorded."))
