"""Each of several roles gets a packet of work, and acknowledges it before the next stage."""

from typing import ClassVar, TypedDict

from oversight.core.actors import ACTING, admit_as, same_actor
from oversight.core.budgets import require_may_work
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.mechanism import Fact, Mechanism, Task
from oversight.core.panels import Sheet, Words, row
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.stages import record_work
from oversight.core.state import Problem
from oversight.core.tables import Table
from oversight.i18n.formats import iso_time, show_amount

PARTS = ("goal", "input", "output", "stop_loss")

_FLAGS = "--goal TEXT --input TEXT --output TEXT --budget TOKENS --stop-loss TEXT --owner NAME"


class Terms(TypedDict):
    stage: str
    to: list[str]


class Packet(TypedDict):
    goal: str
    input: str
    output: str
    stop_loss: str
    budget: float
    owner: str
    sender: str
    sent_at: float
    spent_before: float  # by its role
    taker: str | None
    taken_at: float | None


class Own(TypedDict):
    packets: dict[str, Packet]
    voided: list[str]  # a line for each earlier round


class Packets(Mechanism):
    shapes: ClassVar = {
        "packet": {**ACTING, "to": "name", "budget": "amount", "owner": "name"}
        | dict.fromkeys(PARTS, "words"),
        "ack": ACTING,
    }
    terms: Terms
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("stage", "to")
        to = table.choices("to", pipeline["roles"])
        if not to:
            raise table.error("to", "must name the roles that get a packet")
        pipeline["facts"].append("packets")
        ids = stage_ids(pipeline)
        return Terms(stage=table.stage("stage", ids, ids[:-1], "is the last stage"), to=to)

    @staticmethod
    def begin() -> Own:
        return Own(packets={}, voided=[])

    def _senders(self) -> list[str]:
        return find_stage(self.state["pipeline"], self.terms["stage"])["by"]

    def _unsent(self) -> list[str]:
        return [role for role in self.terms["to"] if role not in self.own["packets"]]

    def _untaken(self) -> list[str]:
        return [role for role, packet in self.own["packets"].items() if not packet["taker"]]

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        if kind == "ack":
            return "took", f"the packet for {data['role']}", "good"
        return "sent", f"a packet to {data['to']} · {data['goal']}", "plain"

    def admit(self, event: Event) -> None:
        kind, past = event["kind"], self.stages_past(self.terms["stage"])
        if kind in self.shapes:
            require_may_work(self.state, event)
            self._admit_sending(event) if kind == "packet" else self._admit_taking(event)
        elif kind == "step" and past == 0 and (unsent := self._unsent()):
            raise self.refusal("packets", f"No packet has been sent to {', '.join(unsent)}.")
        elif kind == "step" and past > 0 and (untaken := self._untaken()):
            raise self.refusal("packets", f"{', '.join(untaken)} must still acknowledge.")

    def _admit_sending(self, event: Event) -> None:
        data, stage = event["data"], self.terms["stage"]
        admit_as(self.state, event, self._senders(), "Sending packets")
        if self.stages_past(stage):
            raise self.refusal("stage-order", f"Packets are sent only at {stage}.")
        if data["to"] not in self.terms["to"]:
            roles = ", ".join(self.terms["to"])
            raise Refusal("unknown-role", f"{data['to']} gets no packet.", f"Use one of: {roles}.")
        if not data["budget"]:
            raise Refusal("malformed", "A packet needs a budget above zero.", "Give --budget.")

    def _admit_taking(self, event: Event) -> None:
        data = event["data"]
        admit_as(self.state, event, self.terms["to"], "Acknowledging a packet")
        packet = self.own["packets"].get(data["role"])
        if packet is None:
            raise self.refusal("no-packet", f"No packet has been sent to {data['role']}.")
        if packet["taker"]:
            raise self.refusal("already-signed", f"{data['role']} has acknowledged its packet.")
        if same_actor(packet["sender"], data["actor"]):
            raise Refusal(
                "separation",
                f"{data['actor']} sent this packet, and may not also acknowledge it.",
                f"Have another agent act as {data['role']}.",
            )

    def apply(self, event: Event) -> None:
        data = event["data"]
        if event["kind"] == "packet":
            record_work(self.state, event, f"sent a packet to {data['to']}")
            self.own["packets"][data["to"]] = self._packet(data, event["at"])
        elif event["kind"] == "ack":
            record_work(self.state, event, "acknowledged its packet")
            packet = self.own["packets"][data["role"]]
            packet["taker"], packet["taken_at"] = data["actor"], event["at"]

    def _packet(self, data: Data, at: float) -> Packet:
        return Packet(
            goal=data["goal"],
            input=data["input"],
            output=data["output"],
            stop_loss=data["stop_loss"],
            budget=data["budget"],
            owner=data["owner"],
            sender=data["actor"],
            sent_at=at,
            spent_before=self.state["tokens_by_role"].get(data["to"], 0),
            taker=None,
            taken_at=None,
        )

    def rewound(self) -> None:
        packets = self.own["packets"]
        if packets and self.stages_past(self.terms["stage"]) <= 0:
            line = f"The packets to {', '.join(packets)}, at {iso_time(self.state['at'])}"
            self.own["voided"] = [*self.own["voided"][-19:], line]
            packets.clear()

    def _spent(self, role: str) -> float:
        return self.state["tokens_by_role"].get(role, 0) - self.own["packets"][role]["spent_before"]

    def facts(self) -> dict[str, Fact]:
        wanted = len(self.terms["to"])
        taken = len(self.own["packets"]) - len(self._untaken())
        return {"packets": Fact(taken == wanted, f"{taken} of {wanted} packets acknowledged")}

    def tasks(self) -> list[Task]:
        run, past, sender = self.state["id"], self.stages_past(self.terms["stage"]), self._senders()
        send = [
            Task(sender[0], f"oversight packet send {run} {role} --as {sender[0]} {_FLAGS}")
            for role in (self._unsent() if past == 0 else ())
        ]
        take = [Task(r, f"oversight packet ack {run} --as {r}", past > 0) for r in self._untaken()]
        return send + take

    def advice(self, role: str | None) -> list[str]:
        if role is None or role not in self.own["packets"]:
            return []
        rows = self._sheet(role)["rows"][:6]
        return ["Your packet:", *(f"  {': '.join(part['cells'])}" for part in rows)]

    def alarms(self) -> list[Problem]:
        return [
            Problem(
                kind="runaway_budget",
                message=f"{role} has passed its packet's cap of {show_amount(packet['budget'])}.",
            )
            for role, packet in self.own["packets"].items()
            if self._spent(role) > packet["budget"]
        ]

    def sheets(self) -> list[Sheet]:
        sheets = [self._sheet(role) for role in self.terms["to"] if role in self.own["packets"]]
        if voided := [row("Voided", line) for line in self.own["voided"]]:
            sheets.append(Sheet(title="Earlier packets", columns=[], rows=voided))
        return sheets

    def _sheet(self, role: str) -> Sheet:
        packet, spent = self.own["packets"][role], self._spent(role)
        taken = packet["taken_at"] and f"by {packet['taker']} at {iso_time(packet['taken_at'])}"
        cap = f"{show_amount(packet['budget'])} tokens"
        cap += f", {show_amount(spent)} used" if role in self.state["tokens_by_role"] else ""
        rows = [
            row("Goal", packet["goal"]),
            row("Input", packet["input"]),
            row("Output", packet["output"]),
            row("Budget cap", cap, bad=spent > packet["budget"]),
            row("Stop-loss", packet["stop_loss"]),
            row("Owner", packet["owner"]),
            row("Sent", f"by {packet['sender']} at {iso_time(packet['sent_at'])}", done=True),
            row("Acknowledged", taken or "not yet", done=bool(taken)),
        ]
        return Sheet(title=f"Packet to {role}", columns=[], rows=rows)
