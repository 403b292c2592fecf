"""A task contract: pinned terms, separated powers, a verification and a gate."""

from typing import ClassVar, TypedDict

from oversight.core.actors import record_act
from oversight.core.briefing import Briefing
from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Data, Event
from oversight.core.excerpts import cut
from oversight.core.holds import finish
from oversight.core.mechanism import Mechanism, Task
from oversight.core.panels import Checklist, Sheet, Words
from oversight.core.pipeline import Pipeline, find_stage
from oversight.core.stages import record_work, rewind
from oversight.core.state import Problem, Request
from oversight.core.tables import Table
from oversight.features.harness.rules import views
from oversight.features.harness.rules.cards import EFFECTS, Cards
from oversight.features.harness.rules.powers import VIOLATIONS, Powers
from oversight.features.harness.rules.shapes import (
    CLAIM_STANDS,
    EVENTS,
    ROLES,
    SENT_BACK,
    STAGES,
    Own,
    Pins,
    Verification,
    check_parts,
)
from oversight.features.harness.rules.turns import Turns, require_fit, require_unknowing
from oversight.features.harness.rules.verdict import (
    cause_line,
    causes_of,
    flags_at_gate,
    some,
    standing,
    verdict_of,
)
from oversight.i18n.formats import iso_time
from oversight.i18n.message import fill, join, msg, term

MOST_LOGGED = 100

_BY = dict(zip(STAGES, ("definer", "executor", "verifier", "judge"), strict=True))


class Terms(TypedDict):
    vetoes: int
    record: str


class Contract(Mechanism):
    shapes: ClassVar = EVENTS
    speaks_first = True
    terms: Terms
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("vetoes", "record")
        stages = [(stage["id"], stage["by"]) for stage in pipeline["stages"]]
        if stages != [(s, [by]) for s, by in _BY.items()] or {*ROLES} - pipeline["roles"].keys():
            needs = join(", ", (msg("{0} by {1}", stage, role) for stage, role in _BY.items()))
            raise table.error(
                "vetoes", msg("needs a scanner role, and just these stages: {0}", needs)
            )
        record, vetoes = table.name("record", "data/harness.md"), table.amount("vetoes")
        if not record.endswith(".md") or {"", ".", ".."} & {*record.split("/")} or "\0" in record:
            raise table.error("record", msg("must be the path of a .md file inside the workspace"))
        if vetoes == 0:
            raise table.error("vetoes", msg("must be at least 1"))
        return Terms(vetoes=vetoes or 3, record=record)

    @staticmethod
    def begin() -> Own:
        return Own(
            clauses=None,
            pins=Pins(contracts={}, scripts={}),
            start=None,
            neighbours={},
            look=None,
            verifying=None,
            verification=None,
            accepted={},
            rejected={},
            cards=[],
            review=None,
            verdict=None,
            causes=[],
            vetoes=0,
            granted=0,
            calls=0,
            violations=0,
            written=[],
            unseen=[],
            log=[],
        )

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        return views.words(kind, data)

    @property
    def stage(self) -> str:
        return (*STAGES, "done")[self.state["stage"]]

    def _cards(self) -> Cards:
        return Cards(self.state, self.own, self.terms["vetoes"])

    def admit(self, event: Event) -> None:
        kind, data = event["kind"], event["data"]
        if kind == "call" and self.own["clauses"] and not self.state["outcome"]:
            Powers(self.state, self.own, self.terms["record"], data).admit()
        elif (
            kind == "step" and find_stage(self.state["pipeline"], data["stage"])["id"] != "execute"
        ):
            stage = term(data["stage"], "stage", "harness")
            why = msg("Nobody signs {0}: only its own command completes it.", stage)
            raise Refusal("rule-by-command", why, WHAT_IS_DUE)
        elif kind in EVENTS:
            check_parts(kind, data)
            self.admit_turn(event)
            require_fit(self.own, kind, data)
        if kind in ("step", "contract-take"):
            require_unknowing(self.state, self.own, data["actor"])

    def admit_turn(self, event: Event) -> None:
        """All that can be refused before the work behind an event is done."""
        Turns(self.state, self.own, self.stage).admit(event)

    def apply(self, event: Event) -> None:
        kind, data, own = event["kind"], event["data"], self.own
        vetoes = own["vetoes"]
        if kind in EVENTS:
            self._apply_own(event)
            self._log(event, *views.words(kind, data)[:2])
        elif kind == "call" and own["clauses"] and not self.state["outcome"]:
            own["calls"] += 1
            Powers(self.state, own, self.terms["record"], data).follow()
        elif kind in ("blocked", "refused") and str(data.get("rule")) in VIOLATIONS:
            own["violations"] += 1
            self._log(event, "was stopped", cause_line(data["rule"], data["why"]))
        elif kind == "refused" and data["rule"] in (SENT_BACK, CLAIM_STANDS):
            own["violations"] += 1
            own.setdefault("claims", {})[data["actor"]] = data["rule"]
            self._log(event, "refused", cause_line(data["rule"], data["why"]))
        elif kind == "step":
            own.pop("is_scanned", None)
            self._log(event, "handed in", data["note"])
        elif kind == "decision":
            self._cards().follow_the_answers(event)
            decision = self.state["decisions"][-1]
            self._log(event, term(decision["verb"]), decision["subject"])
        if own["vetoes"] != vetoes:
            told = some([cause_line(*cause) for cause in own["causes"]])
            self._log(event, msg("veto {0}", own["vetoes"]), told)
        elif kind == "contract-gate":
            self._log(event, msg("verdict"), term(own["verdict"], "verdict"))

    def _log(self, event: Event, what: str, text: str) -> None:
        who = "boss" if event["kind"] == "decision" else event["data"].get("actor", "oversight")
        who = term(str(who)[:200], "role", "harness")
        self.own["log"].append([iso_time(event["at"]), who, term(what, "verb"), cut(text, 1000)])
        del self.own["log"][:-MOST_LOGGED]

    def _apply_own(self, event: Event) -> None:
        name, data, own = event["kind"].removeprefix("contract-"), event["data"], self.own
        if name == "neighbour":
            own["neighbours"][data["run"]] = data["files"]
            return
        if name == "amend":
            self._cards().ask_to_amend(event)
            return
        # Looking on is no progress, or a scanner would hide a stall.
        record = record_act if name == "scan" else record_work
        record(self.state, event, msg("ran contract {0}", name))
        if "look" in EVENTS[event["kind"]]:
            own["look"] = data["look"]
        is_scanner = data["actor"] in views.holders(self.state)["scanner"]
        if name == "scan" and is_scanner and self.state.get("team"):
            own["is_scanned"] = True
        if name == "new":
            own["clauses"], own["pins"], own["start"] = data["clauses"], data["pins"], data["start"]
            self.state["title"] = self.state["title"] or data["clauses"]["intent"][:200]
            self._sign(data)
        elif name == "scan" and data["ask"] and (flags := standing(own, data["look"]["flags"])):
            self._cards().ask_to_accept(event, flags)
        elif name == "verifying":
            rewind(self.state, "verify")
            own["verifying"], own["verification"], own["verdict"] = data["actor"], None, None
        elif name == "verified":
            self._apply_verified(event)
        elif name == "gate":
            self._apply_gate(event)

    def _sign(self, data: Data) -> None:
        self.state["signed"][self.stage] = {data["role"]: data["actor"]}
        self.state["stage"] += 1

    def _apply_verified(self, event: Event) -> None:
        data, own = event["data"], self.own
        is_nobodys_fault = bool(data["moved"]) and data["crossed"]
        own["verifying"] = None
        own["verification"] = verification = Verification(
            actor=data["actor"],
            at=event["at"],
            tree=data["look"]["tree"],
            failures=data["failures"],
            output=data["output"],
            moved=data["moved"],
            flags=data["look"]["flags"],
            stands=not is_nobodys_fault,
        )
        if "tests" in data:
            verification["tests"] = data["tests"]
        if "hidden_output" in data:
            verification["hidden_output"] = data["hidden_output"]
        if not is_nobodys_fault:
            self._sign(data)

    def _apply_gate(self, event: Event) -> None:
        data, own = event["data"], self.own
        assert own["clauses"]
        own.pop("claims", None)
        flags = flags_at_gate(own, data["look"])
        own["look"] = data["look"] | {"flags": flags}
        own["verdict"] = verdict_of(own, own["clauses"], data)
        match own["verdict"]:
            case "vetoed":
                self._cards().veto(event, causes_of(own, own["clauses"], data))
            case "again":
                rewind(self.state, "verify")
            case "asked":
                self._cards().ask_to_accept(event, flags)
            case "passed":
                own["causes"] = []
                self._sign(data)
                finish(self.state, event, "completed")

    def rewound(self) -> None:
        own = self.own
        if own["verdict"] == "passed":
            own["verdict"] = None
        if self.stage != "gate" and own["verification"]:
            own["verification"]["stands"] = False
        if self.stages_past("verify") < 0:
            own["verifying"] = None
        if self.stage == "contract":  # only the boss's reopening leads back here
            log, neighbours, violations = own["log"], own["neighbours"], own["violations"]
            own.update(self.begin())
            own["log"], own["neighbours"], own["violations"] = log, neighbours, violations

    def tasks(self) -> list[Task]:
        run_id, is_launched = self.state["id"], bool(self.state.get("team"))
        match self.stage:
            case "contract":
                return [Task("definer", f"oversight contract new FILE --id {run_id}")]
            # A launched executor has its role from the start, and the contract in its prompt.
            case "execute" if is_launched or views.holders(self.state)["executor"]:
                return [Task("executor", f"oversight step {run_id} execute --as executor")]
            case "execute":
                return [Task("executor", f"oversight contract take {run_id}")]
            case "verify" if is_launched and not self.own.get("is_scanned"):
                return [Task("scanner", f"oversight contract scan {run_id} --as scanner")]
            case "verify" | "gate":
                return [Task(_BY[self.stage], f"oversight contract {self.stage} {run_id}")]
        return []

    def briefing(self, role: str | None) -> Briefing:
        from oversight.features.harness.rules.briefs import briefing

        return briefing(self.state, self.own, role)

    def effect_of(self, request: Request) -> str | None:
        kinds = (card["kind"] for card in self.own["cards"] if card["request"] == request["id"])
        return next((fill(EFFECTS[kind], self.terms["vetoes"]) for kind in kinds), None)

    def has_snapshots(self) -> bool:
        return bool(self.own["start"])

    def counters(self) -> dict[str, tuple[int, int | None]]:
        return {"vetoes": (self.own["vetoes"], self.terms["vetoes"] + self.own["granted"])}

    def checklists(self) -> list[Checklist]:
        clauses = self.own["clauses"]
        return views.checklists(self.state, self.own, clauses) if clauses else []

    def sheets(self) -> list[Sheet]:
        clauses = self.own["clauses"]
        return views.sheets(self.state, self.own, clauses) if clauses else []

    def alarms(self) -> list[Problem]:
        reds = (flag for flag in views.flags_of(self.own) if flag["level"] == "red")
        found = [Problem(kind="red_flag", message=flag["why"]) for flag in reds]
        if CLAIM_STANDS in self.own.get("claims", {}).values():
            said = msg("An agent says that the task is done, but the gate has not passed it.")
            found.append(Problem(kind="early_claim", message=said))
        return found

    def files(self) -> dict[str, str]:
        own, run_id, files = self.own, self.state["id"], {}
        if verification := own["verification"]:
            files[views.kept_path(run_id, verification["output"], "log.gz")] = msg("verify output")
        if own["review"]:
            files[views.kept_path(run_id, own["review"], "diff.gz")] = msg("whole diff")
        return files
