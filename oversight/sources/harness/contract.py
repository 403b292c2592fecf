"""One of the engine's JSON contracts. Reading it never runs one of its commands."""

import json
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.i18n.text import name_key
from oversight.sources.fields import Fields
from oversight.sources.files import json_of, text_of
from oversight.sources.wording import gist

MOST_BYTES = 2**20
MOST_ITEMS = 200
COLOURS = {"🔴": "red", "🟠": "orange", "🟡": "yellow"}
# Agents set this field by hand, and the engine never reads it.
_CLAIMS = {name_key(claim): claim for claim in ("pending", "candidate_pass", "blocked")}
_CHECKS = {
    "合约完整性": msg("hash matches"),
    "验收命令全绿": msg("commands green"),
    "无禁区触碰": msg("no red flag"),
    "禁止项已声明": msg("prohibitions declared"),
}


class NotAContract(OversightError):
    """The file is whole, and is something else."""


class Terms(NamedTuple):
    """What was agreed, which no later command of the engine changes."""

    intent: list[str]  # one item, unless it is missing
    acceptance: list[str]
    forbidden: list[str]  # usually prose, not paths
    verify_commands: list[str]  # shell lines, which the engine runs in the contract's own folder


class CommandResult(NamedTuple):
    command: str
    exit_code: int | None  # -1: it timed out or did not start
    passed: bool
    output: str


class GateCheck(NamedTuple):
    check: str
    passed: bool

    @property
    def label(self) -> str:
        return _CHECKS.get(self.check) or gist(self.check, 40)


class Contract(NamedTuple):
    id: str
    name: str
    terms: Terms
    # The rest is what the file claims has happened, and anybody may have written it.
    agent_proposed_status: str
    verifier_status: str
    results: list[CommandResult]
    risk_flags: list[str]
    gate_result: str | None
    gate_checks: list[GateCheck]
    created_at: float | None
    modified_at: float | None  # when it was last verified
    problems: list[str]  # fields of the wrong kind, which read as empty

    @property
    def has_stale_gate(self) -> bool:
        """The second check records whether the status was `pass` when the gate ran."""
        checks = self.gate_checks
        return len(checks) > 1 and checks[1].passed != (self.verifier_status == "pass")

    @property
    def risk_colours(self) -> list[str]:
        flags = "".join(self.risk_flags)
        return sorted(colour for mark, colour in COLOURS.items() if mark in flags)


def parse_contract(content: bytes, file_name: str) -> Contract:
    """Raises OversightError, naming the file and the cause."""
    if len(content) > MOST_BYTES:
        raise OversightError(msg("{0} is larger than {1} bytes", file_name, f"{MOST_BYTES:,}"))
    text = text_of(content, file_name)
    if not text.strip():
        raise OversightError(msg("{0} is empty", file_name))
    values = json_of(text, file_name)
    if not isinstance(values, dict) or not values.keys() & {"intent", "verify_commands"}:
        raise NotAContract(
            msg("{0} is not an object with an intent and verify_commands", file_name)
        )
    for key in (*Terms._fields, "verify_results", "risk_flags", "gate_checks"):
        if isinstance(items := values.get(key), list) and len(items) > MOST_ITEMS:
            why = msg("{0} has more than {1} items in {2}", file_name, MOST_ITEMS, key)
            raise OversightError(why)
    try:
        terms = Terms(*(_items(values.get(key)) for key in Terms._fields))
        flags = sorted(_items(values.get("risk_flags")))
    except RecursionError:
        raise OversightError(msg("{0} is nested too deeply", file_name)) from None
    problems = [msg("{0} is missing", key) for key in Terms._fields if _is_missed(key, values)]
    fields = Fields(values, "", problems)
    claim = fields.text("agent_proposed_status")
    return Contract(
        id=fields.text("id"),
        name=fields.text("name"),
        terms=terms,
        agent_proposed_status=_CLAIMS.get(name_key(claim).rstrip("."), claim),
        verifier_status=fields.word("verifier_status", ("pending", "pass", "fail")) or "pending",
        results=[_result(result) for result in fields.rows("verify_results")],
        risk_flags=flags,
        gate_result=fields.word("gate_result", ("PASS", "FAIL")),
        gate_checks=[
            GateCheck(check.text("check"), check.flag("passed") is True)
            for check in fields.rows("gate_checks")
        ],
        created_at=fields.time("created_at"),
        modified_at=fields.time("modified_at"),
        problems=problems,
    )


def _is_missed(key: str, values: dict[str, object]) -> bool:
    return key != "forbidden" and key not in values


def _items(value: object) -> list[str]:
    """The engine checks no types, so a lone text stands for a list, and an object for its text."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [
        item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, sort_keys=True)
        for item in items
    ]


def _result(result: Fields) -> CommandResult:
    return CommandResult(
        command=result.text("command"),
        exit_code=result.integer("exit_code"),
        passed=result.flag("passed") is True,
        output=result.text("stderr").strip() or result.text("stdout").strip(),
    )
