"""A runtime's results at the gates. Only the boss's key can record a result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self, TypedDict, cast

from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.evidence import pin_evidence
from oversight.core.holds import finish, require_not_done
from oversight.core.mechanism import Fingerprint, Mechanism, Task
from oversight.core.panels import Sheet, Words
from oversight.core.pipeline import Pipeline, stage_ids
from oversight.core.progress import mark_progress
from oversight.core.requests import open_request
from oversight.core.state import Request
from oversight.core.tables import Table
from oversight.features.ladder.rules.results import PASSING, Gate, Note, read_document
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.features.ladder.rules.matrix import Probe

PROBE = "probe"


class Review(TypedDict):
    request: str
    gate: str


class Own(TypedDict):
    gates: dict[str, Gate]
    review: Review | None  # while the boss has not answered it


class Ladder(Mechanism):
    compares_runs = True
    shapes = {"probed": {"document": "document", "signature": "document"}}  # noqa: RUF012
    signed_kinds = frozenset(shapes)
    speaks_first = True
    terms: list[str]  # the runtimes that the matrix lists even if they were never probed
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> list[str]:
        table.only("runtimes")
        return table.names("runtimes")

    @staticmethod
    def begin() -> Own:
        return Own(gates={}, review=None)

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        gate = read_document(data["document"])
        said = msg("{0} {1} · {2}", gate["gate"].upper(), gate["result"], gate["summary"])
        if gate["review"]:
            return "probed", msg("{0} awaits the boss's review", gate["gate"].upper()), "ask"
        return "probed", said, "good" if gate["result"] in PASSING else "bad"

    def admit(self, event: Event) -> None:
        if event["kind"] in ("step", "reject", "fail"):
            raise Refusal(
                "probe-only",
                msg("A gate's result comes from the runtime's records, not from an agent."),
                msg("The boss climbs the ladder with: oversight probe RUNTIME"),
            )
        if event["kind"] != "probed":
            return
        require_not_done(self.state)
        document, stage = read_document(event["data"]["document"]), self.state["stage"]
        if (document["run"], document["after"]) != (self.state["id"], event["prev"]):
            raise Refusal(
                "signature", msg("This result was signed for another place."), msg("Probe again.")
            )
        is_due = [document["gate"]] == stage_ids(self.state["pipeline"])[stage : stage + 1]
        if not is_due or document["gate"] in self.own["gates"]:
            raise Refusal(
                "stage-order", msg("{0} is not due.", document["gate"]), msg("Probe again.")
            )

    def apply(self, event: Event) -> None:
        if event["kind"] == "probed":
            self._take_result(event)
        elif event["kind"] == "decision" and (review := self.own["review"]):
            self._follow_the_review(event, review)

    def _take_result(self, event: Event) -> None:
        document = read_document(event["data"]["document"])
        gate = cast(Gate, {key: dict(document)[key] for key in Gate.__annotations__})
        self.own["gates"][gate["gate"]] = gate
        given = {"actor": PROBE, "role": PROBE, "evidence": document["evidence"]}
        pin_evidence(self.state, event | {"data": given}, gate["gate"])
        mark_progress(self.state, event)
        if gate["review"] and gate["result"] in PASSING:
            request = open_request(self.state, event, "uncertain", gate["review"])
            request["actor"] = request["role"] = PROBE
            self.own["review"] = Review(request=request["id"], gate=gate["gate"])
        else:
            self._move_on(event, gate, is_last=document["is_last"])

    def _follow_the_review(self, event: Event, review: Review) -> None:
        request = next(r for r in self.state["requests"] if r["id"] == review["request"])
        if request["status"] == "open":
            return
        gate, self.own["review"] = self.own["gates"][review["gate"]], None
        decision = self.state["decisions"][-1]
        signed = msg("decision {0}, by {1}", decision["number"], decision["signer"])
        said = request["note"][:2000]
        signed = msg("{0}: {1}", signed, said) if said else msg("{0}.", signed)
        note = Note(kind="review", outcome="ok", text=msg("Approved in {0}", signed), file=None)
        if request["status"] == "approved":
            for judged in gate["notes"]:
                judged["outcome"] = "ok" if judged["outcome"] == "open" else judged["outcome"]
        elif request["status"] == "denied":
            note["outcome"], note["text"] = "fault", msg("Denied in {0}", signed)
            gate["result"], gate["trouble"] = "BLOCKED_OR_STALLED", "protocol"
        else:
            note["outcome"], note["text"] = "unknown", msg("It was never signed.")
            gate["result"] = "NOT_VERIFIED"
        gate["notes"].append(note)
        if note["outcome"] != "ok":
            gate["cause"], gate["summary"] = "review", msg("The review: {0}", note["text"])
        if request["status"] == "approved":
            request["status"] = "spent"
        if not self.state["outcome"]:
            decision["status"], decision["obeyed_by"] = "obeyed", PROBE
            self._move_on(event, gate, is_last=True)

    def _move_on(self, event: Event, gate: Gate, *, is_last: bool) -> None:
        state = self.state
        if gate["result"] not in PASSING:
            finish(state, event, "cancelled" if gate["cause"] == "stopped" else "failed")
            return
        state["signed"][gate["gate"]] = {PROBE: PROBE}
        state["stage"] += 1
        if is_last or state["stage"] == len(state["pipeline"]["stages"]):
            finish(state, event, "completed")

    def effect_of(self, request: Request) -> str | None:
        review = self.own["review"]
        if not review or review["request"] != request["id"]:
            return None
        result = self.own["gates"][review["gate"]]["result"]
        return msg("Approving records {0}; denying records BLOCKED_OR_STALLED.", result)

    def before_reopening(self) -> list[str]:
        return [msg("a new `oversight probe`, as a ladder is never resumed")]

    def tasks(self) -> list[Task]:
        return [Task(PROBE, f"oversight status {self.state['id']}")]

    def probe(self) -> "Probe":
        from oversight.features.ladder.rules.matrix import Probe, labels_of  # no hook needs them

        labels = labels_of(self.state["pipeline"])
        review = self.own["review"]
        return Probe(
            self.state["id"], labels, self.own["gates"], review["request"] if review else None
        )

    def files(self) -> dict[str, str]:
        gates = self.own["gates"].values()
        return {n["file"]: gate["gate"] for gate in gates for n in gate["notes"] if n["file"]}

    def sheets(self) -> list[Sheet]:
        return self.probe().sheets()

    def sheets_among(self, siblings: Sequence[Self], fingerprint: Fingerprint) -> list[Sheet]:
        from oversight.features.ladder.rules.matrix import Matrix

        matrix = Matrix(self.state["pipeline"], [each.probe() for each in siblings], fingerprint)
        return matrix.sheets(self.probe())
