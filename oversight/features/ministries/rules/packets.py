"""Each of several roles gets a packet of work, and acknowledges it before the next stage."""

from collections.abc import Iterable
from typing import ClassVar, NotRequired, TypedDict

from oversight.core.actors import ACTING, admit_as, same_actor
from oversight.core.briefing import Briefing
from oversight.core.budgets import require_may_work
from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Data, Event, check_present, check_shape
from oversight.core.mechanism import Fact, Mechanism, Task
from oversight.core.panels import Checklist, Sheet, Words, row
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.stages import record_work
from oversight.core.state import Problem, rules_version
from oversight.core.tables import Table
from oversight.features.ministries.rules import packet_caps, packet_outputs
from oversight.features.ministries.rules.packet_briefing import for_checker, for_holder, for_sender
from oversight.features.ministries.rules.records import signature
from oversight.features.ministries.rules.substance import require_words
from oversight.i18n.formats import iso_time, show_amount
from oversight.i18n.message import join, msg, term

PARTS = ("goal", "input", "output", "stop_loss")

_FLAGS = "--goal TEXT --input TEXT --output TEXT --budget TOKENS --stop-loss TEXT --owner NAME"
_PACKET = {"to": "name", "budget": "amount", "owner": "name"} | dict.fromkeys(PARTS, "words")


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
    outputs: NotRequired[list[str]]  # the files that `output` names
    is_delivered: NotRequired[bool]
    warned: NotRequired[list[str]]  # the actors whose hook has said that the cap is passed


class Own(TypedDict):
    packets: dict[str, Packet]
    voided: list[str]  # a line for each earlier round
    former: NotRequired[dict[str, Packet]]  # those of the last round


class Packets(Mechanism):
    shapes: ClassVar = {
        "packet": ACTING | _PACKET,
        "packets": {**ACTING, "packets": "tables"},
        "ack": ACTING,
        "packet-files": ACTING,
    }
    terms: Terms
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("stage", "to")
        to = table.choices("to", pipeline["roles"])
        if not to:
            raise table.error("to", msg("must name the roles that get a packet"))
        pipeline["facts"].append("packets")
        ids = stage_ids(pipeline)
        return Terms(stage=table.stage("stage", ids, ids[:-1], msg("is the last stage")), to=to)

    @staticmethod
    def begin() -> Own:
        return Own(packets={}, voided=[])

    def senders(self) -> list[str]:
        return find_stage(self.state["pipeline"], self.terms["stage"])["by"]

    def _unsent(self) -> list[str]:
        return [role for role in self.terms["to"] if role not in self.own["packets"]]

    def _untaken(self) -> list[str]:
        return [role for role, packet in self.own["packets"].items() if not packet["taker"]]

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        if kind == "ack":
            return "took", msg("the packet for {0}", term(data["role"], "role")), "good"
        if kind == "packet-files":
            return "submitted", msg("the files of {0}'s packet", term(data["role"], "role")), "good"
        if kind == "packets":
            return "sent", msg("packets to {0}", _listed(p["to"] for p in data["packets"])), "plain"
        return "sent", msg("a packet to {0} · {1}", term(data["to"], "role"), data["goal"]), "plain"

    def admit(self, event: Event) -> None:
        kind, past = event["kind"], self.stages_past(self.terms["stage"])
        if kind in self.shapes:
            require_may_work(self.state, event)
        if kind in ("packet", "packets"):
            self._admit_sending(event)
        elif kind == "ack":
            self._admit_taking(event)
        elif kind == "packet-files":
            admit_as(self.state, event, self.terms["to"], msg("Delivering a packet's files"))
            if past < 1 or event["data"]["role"] in (*self._unsent(), *self._untaken()):
                why = msg("Files are delivered once their packet is acknowledged and under way.")
                raise Refusal("no-packet", why, WHAT_IS_DUE)
        elif kind == "step" and past == 0 and (unsent := self._unsent()):
            raise self.refusal("packets", msg("No packet has been sent to {0}.", _listed(unsent)))
        elif kind == "step" and past > 0 and (untaken := self._untaken()):
            raise self.refusal("packets", msg("{0} must still acknowledge.", _listed(untaken)))
        if kind in ("step", "submit", "packet-files"):
            packet_outputs.require_outputs(self, kind, event["data"])

    def _admit_sending(self, event: Event) -> None:
        stage, packets = self.terms["stage"], _packets_in(event)
        admit_as(self.state, event, self.senders(), msg("Sending packets"))
        if self.stages_past(stage):
            raise self.refusal(
                "stage-order", msg("Packets are sent only at {0}.", term(stage, "stage"))
            )
        if not packets:
            raise Refusal("malformed", msg("No packet is given."), WHAT_IS_DUE)
        for packet in packets:
            check_shape("packet", packet, _PACKET)
            check_present("packet", packet, {"outputs": "texts"})
            self._admit_packet(packet, is_from_file=event["kind"] == "packets")

    def _admit_packet(self, packet: Data, *, is_from_file: bool) -> None:
        state, to = self.state, packet["to"]
        if to not in self.terms["to"]:
            why, roles = msg("{0} gets no packet.", term(to, "role")), self.terms["to"]
            raise Refusal("unknown-role", why, msg("Use one of: {0}.", ", ".join(roles)))
        if not packet["budget"]:
            raise Refusal(
                "malformed", msg("A packet needs a budget above zero."), msg("Give --budget.")
            )
        for part in (*PARTS, "owner"):
            name = f"{to}.{part}" if is_from_file else f"--{part.replace('_', '-')}"
            require_words(state, {name: packet[part]}, may_be_none=part in ("input", "output"))
        packet_outputs.require_writable(self, packet)

    def _admit_taking(self, event: Event) -> None:
        data, role = event["data"], term(event["data"]["role"], "role")
        admit_as(self.state, event, self.terms["to"], msg("Acknowledging a packet"))
        packet = self.own["packets"].get(data["role"])
        if packet is None:
            raise self.refusal("no-packet", msg("No packet has been sent to {0}.", role))
        if packet["taker"]:
            raise self.refusal("already-signed", msg("{0} has acknowledged its packet.", role))
        if same_actor(packet["sender"], data["actor"]):
            who = term(data["actor"], "role")
            why = msg("{0} sent this packet, and may not also acknowledge it.", who)
            raise Refusal("separation", why, msg("Have another agent act as {0}.", role))

    def apply(self, event: Event) -> None:
        kind, data, packets = event["kind"], event["data"], self.own["packets"]
        if kind in ("packet", "packets"):
            for sent in _packets_in(event):
                record_work(
                    self.state, event, msg("sent a packet to {0}", term(sent["to"], "role"))
                )
                packets[sent["to"]] = self._packet(sent | {"actor": data["actor"]}, event["at"])
                if sent.get("outputs") and rules_version(self.state) >= 2:
                    packets[sent["to"]]["outputs"] = sent["outputs"]
        elif kind in ("step", "submit", "packet-files"):
            if kind == "packet-files":
                record_work(self.state, event, msg("delivered its packet's files"))
            if packets.get(data["role"], {"outputs": []}).get("outputs") and "absent" in data:
                packets[data["role"]]["is_delivered"] = True
        elif kind == "told" and data.get("warned"):
            if packet := packets.get(self.state["actors"][data["actor"]]["role"] or ""):
                packet["warned"] = [*packet.get("warned", ()), data["actor"]]
        elif kind == "ack":
            record_work(self.state, event, msg("acknowledged its packet"))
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
            line = msg("The packets to {0}, at {1}", _listed(packets), iso_time(self.state["at"]))
            self.own["voided"] = [*self.own["voided"][-19:], line]
            if rules_version(self.state) >= 2:
                self.own["former"] = dict(packets)
            packets.clear()
        for packet in packets.values() if self.stages_past(self.terms["stage"]) == 1 else ():
            packet.pop("is_delivered", None)

    def facts(self) -> dict[str, Fact]:
        wanted = len(self.terms["to"])
        taken = len(self.own["packets"]) - len(self._untaken())
        return {
            "packets": Fact(taken == wanted, msg("{0} of {1} packets acknowledged", taken, wanted))
        }

    def tasks(self) -> list[Task]:
        run, past, sender = self.state["id"], self.stages_past(self.terms["stage"]), self.senders()
        send = [
            Task(sender[0], f"oversight packet send {run} {role} --as {sender[0]} {_FLAGS}")
            for role in (self._unsent() if past == 0 else ())
        ]
        if send and self.state.get("team"):
            send = [Task(sender[0], f"oversight packet send-all {run} PACKETS --as {sender[0]}")]
        take = [Task(r, f"oversight packet ack {run} --as {r}", past > 0) for r in self._untaken()]
        deliver = [
            Task(r, f"oversight packet deliver {run} --as {r}")
            for r in packet_outputs.undelivered(self)
        ]
        return send + take + deliver * (not take)

    def briefing(self, role: str | None) -> Briefing:
        if self.state["lock"] is not None:
            return Briefing()
        sender, is_due = self.senders()[0], not self.stages_past(self.terms["stage"])
        if role in (None, sender) and is_due and (unsent := self._unsent()):
            return for_sender(self, sender, unsent)
        if role in self.own["packets"]:
            return for_holder(self, role)
        return for_checker(self, role)

    def warnings(self, role: str | None, unheard_by: str | None = None) -> list[str]:
        return packet_caps.warnings(self, role, unheard_by)

    def checklists(self) -> list[Checklist]:
        return packet_caps.checklists(self)

    def alarms(self) -> list[Problem]:
        messages = (
            msg("{0} has passed its packet's cap of {1}.", term(role, "role"), show_amount(cap))
            for role, packet in self.own["packets"].items()
            if packet_caps.spent(self, role) > (cap := packet["budget"])
        )
        return [Problem(kind="runaway_budget", message=message) for message in messages]

    def sheets(self) -> list[Sheet]:
        sheets = [self._sheet(role) for role in self.terms["to"] if role in self.own["packets"]]
        if excess := [
            row(msg("Over the limit"), line, bad=True) for line in packet_caps.excess(self)
        ]:
            sheets.insert(0, Sheet(title=msg("Packets' caps"), columns=[], rows=excess))
        if voided := [row(msg("Voided"), line) for line in self.own["voided"]]:
            sheets.append(Sheet(title=msg("Earlier packets"), columns=[], rows=voided))
        return sheets

    def _sheet(self, role: str) -> Sheet:
        packet, spent = self.own["packets"][role], packet_caps.spent(self, role)
        taker, taken_at = packet["taker"], packet["taken_at"]
        taken = taker and taken_at and signature(taker, taker, taken_at)
        sent = signature(packet["sender"], packet["sender"], packet["sent_at"])
        rows = [
            row(msg("Goal"), packet["goal"]),
            row(msg("Input"), packet["input"]),
            row(msg("Output"), packet["output"]),
            row(msg("Budget cap"), packet_caps.cap_text(self, role), bad=spent > packet["budget"]),
            row(msg("Stop-loss"), packet["stop_loss"]),
            row(msg("Owner"), term(role, "role") if packet["owner"] == role else packet["owner"]),
            row(msg("Sent"), sent, done=True),
            row(msg("Acknowledged"), taken or msg("not yet"), done=bool(taken)),
        ]
        return Sheet(title=msg("Packet to {0}", term(role, "role")), columns=[], rows=rows)


def _packets_in(event: Event) -> list[Data]:
    return event["data"]["packets"] if event["kind"] == "packets" else [event["data"]]


def _listed(roles: Iterable[str]) -> str:
    return join(", ", (term(role, "role") for role in roles))
