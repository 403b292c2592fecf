"""No bare retry: a failure becomes a case, which three roles must pass before the boss reopens."""

from typing import ClassVar, Literal, TypedDict

from oversight.core.actors import (
    ACTING,
    admit_as,
    mark_heard,
    record_act,
    require_attested,
    same_actor,
)
from oversight.core.decisions import read_document
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.evidence import admit_evidence, pin_evidence, retire_evidence
from oversight.core.holds import finish, mark_hold_change
from oversight.core.mechanism import Fact, Mechanism, Task, facts_of
from oversight.core.panels import Check, Checklist, Row, Sheet, Words, row
from oversight.core.paths import is_within, name_matches
from oversight.core.pipeline import Pipeline, find_role
from oversight.core.stages import current_stage
from oversight.core.state import BUDGETS, RECOVERY, Problem, remember
from oversight.core.tables import Table
from oversight.i18n.formats import iso_time
from oversight.i18n.message import join, msg, term

Step = Literal["file", "rule", "review", "confirm"]

# Each step in order: the key of the role that takes it, what that role does, and its flags.
_STEPS: dict[Step, tuple[Literal["judge", "reviewer", "confirmer"], str, str]] = {
    "file": ("judge", "files the case", " --responsible ROLE --remedy TEXT --note EVIDENCE"),
    "rule": ("judge", "rules on reopening", " --ruling allow|forbid"),
    "review": ("reviewer", "reviews the rollback", ""),
    "confirm": ("confirmer", "confirms", ""),
}
_FILING = {"responsible": "name", "remedy": "words", "trigger": "text", "evidence": "evidence"}


class Terms(TypedDict):
    judge: str
    reviewer: str
    confirmer: str
    case_files: list[str]


class Signed(TypedDict):
    actor: str
    at: float
    note: str


class Case(TypedDict):
    number: int
    at: float
    trigger: str
    rollback: str  # what it did; empty where it was skipped
    responsible: str
    remedy: str
    files: list[str]
    ruling: str
    steps: dict[str, Signed]
    ending: str  # how the run was reopened; empty while the case is open


class FailureLoop(Mechanism):
    shapes: ClassVar = {"case": {**ACTING, "step": "name", "note": "text"}}
    terms: Terms
    own: list[Case]

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("judge", "reviewer", "confirmer", "allowance", "stop_losses", "case_files")
        if not pipeline["failure_locks"]:
            raise table.error("judge", msg('a failure loop needs fail = "locks"'))
        judge, reviewer, confirmer = (
            table.choice(key, pipeline["roles"]) for key in ("judge", "reviewer", "confirmer")
        )
        allowance = table.amount("allowance")
        pipeline["limits"][RECOVERY] = 10_000 if allowance is None else allowance
        is_named = "stop_losses" in table.values
        pipeline["stop_losses"] = table.choices("stop_losses", BUDGETS) if is_named else [*BUDGETS]
        pipeline["facts"].append("case")
        case_files = table.names("case_files") if "case_files" in table.values else ["*CASE*.md"]
        return Terms(judge=judge, reviewer=reviewer, confirmer=confirmer, case_files=case_files)

    @staticmethod
    def begin() -> list[Case]:
        return []

    def _open_case(self) -> Case | None:
        return self.own[-1] if self.own and not self.own[-1]["ending"] else None

    def _due(self) -> list[Step]:
        case = self._open_case()
        return [step for step in _STEPS if step not in case["steps"]] if case else []

    def _role(self, step: Step) -> str:
        return self.terms[_STEPS[step][0]]

    def _rollback(self) -> Fact:
        return facts_of(self.state, self.known).get("rollback", Fact(True, ""))

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        did, what = {
            "file": ("filed", msg("the case against {0}", term(data.get("responsible"), "role"))),
            "rule": ("ruled", msg("to {0} reopening", term(data.get("ruling")))),
            "review": ("reviewed", msg("the rollback")),
            "confirm": ("confirmed", msg("that the run may be reopened")),
        }[data["step"]]
        tone: Literal["bad", "plain"] = "bad" if data.get("ruling") == "forbid" else "plain"
        return did, join(" · ", filter(None, (what, data["note"]))), tone

    def admit(self, event: Event) -> None:
        if event["kind"] == "case":
            self._admit_step(event)
        elif event["kind"] == "call" and self.state["lock"] is not None:
            self._admit_recovery(event["data"])

    def _admit_recovery(self, call: Data) -> None:
        scope, patterns = self.state["pipeline"]["scope"], self.terms["case_files"]
        is_for_the_case = not call["opaque"] and all(
            path is not None and is_within(path, scope) and name_matches(path, patterns)
            for path in call["writes"]
        )
        if not call["lone"] and not is_for_the_case:
            raise self.refusal(
                "failed-locked",
                msg(
                    "{0} is locked after a failure, so do not retry. Recovery may only read, "
                    "start agents, and write the case ({1}).",
                    self.state["id"],
                    ", ".join(patterns),
                ),
            )

    def _admit_step(self, event: Event) -> None:
        data, case, due = event["data"], self._open_case(), self._due()
        step = data["step"]
        if step not in _STEPS:
            raise Refusal(
                "malformed", msg("A case has no step {0}.", repr(step)), msg("Use oversight case.")
            )
        if case is None or self.state["lock"] is None:
            raise self.refusal(
                "not-locked", msg("{0} is not locked by a failure.", self.state["id"])
            )
        admit_as(self.state, event, [self._role(step)], f"`case {step}`")
        if not self._rollback().done:
            raise self.refusal("case-order", msg("The rollback comes first."))
        if due[:1] != [step]:
            first = (
                msg("First, {0}.", self.before_reopening()[0])
                if step in due
                else msg("That is done.")
            )
            raise self.refusal("case-order", first)
        require_attested(self.state, event)
        for earlier in _STEPS:
            signed = case["steps"].get(earlier)
            is_other = self._role(earlier) != data["role"]
            if signed and is_other and same_actor(signed["actor"], data["actor"]):
                raise Refusal(
                    "separation",
                    msg(
                        "{0} has acted in this case as {1}.",
                        term(data["actor"], "role"),
                        term(self._role(earlier), "role"),
                    ),
                    msg("Have another agent act as {0}.", term(data["role"], "role")),
                )
        if step == "file":
            self._admit_filing(event)
        elif step == "rule" and data.get("ruling") not in ("allow", "forbid"):
            raise Refusal("malformed", msg("A ruling is allow or forbid."), msg("Give --ruling."))

    def _admit_filing(self, event: Event) -> None:
        data = event["data"]
        check_shape("case", data, _FILING)
        find_role(self.state["pipeline"], data["responsible"])
        admit_evidence(self.state, event)
        if not data["evidence"] and not data["note"].strip():
            raise Refusal(
                "evidence", msg("A case needs evidence."), msg("Give --evidence FILE or --note.")
            )

    def locked(self, event: Event) -> None:
        state, stage = self.state, current_stage(self.state)
        where = msg(" at {0}", stage["id"]) if stage and event["kind"] == "fail" else ""
        case = Case(
            number=state["locks"],
            at=event["at"],
            trigger=msg("{0}{1}: {2}", state["trigger"], where, state["lock"])[:2000],
            rollback="",
            responsible="",
            remedy="",
            files=[],
            ruling="",
            steps={},
            ending="",
        )
        remember(self.own, case)

    def apply(self, event: Event) -> None:
        kind, case, state = event["kind"], self._open_case(), self.state
        if case is None:
            return
        if kind == "case":
            self._take_step(event, case)
        elif kind in ("rollback", "restored"):
            # What was reviewed is no longer what is there.
            case["rollback"] = self._rollback().evidence
            case["steps"] = {s: v for s, v in case["steps"].items() if s in ("file", "rule")}
        elif kind == "decision" and state["lock"] is None and not state["outcome"]:
            note = read_document(event["data"]["document"])["note"]
            how = (
                msg("OVERRIDE by the boss")
                if state["decisions"][-1]["departs"]
                else msg("By the boss")
            )
            case["ending"] = msg(
                "{0} at {1}{2}", how, iso_time(event["at"]), msg(": {0}", note[:2000]) * bool(note)
            )
            retire_evidence(state, ["case"])

    def _take_step(self, event: Event, case: Case) -> None:
        data, state = event["data"], self.state
        record_act(state, event, _STEPS[data["step"]][1])
        mark_heard(state, data["actor"])
        mark_hold_change(state, event["hash"])
        note = data["note"][:2000]
        case["steps"][data["step"]] = Signed(actor=data["actor"], at=event["at"], note=note)
        if data["step"] == "file":
            case["responsible"] = find_role(state["pipeline"], data["responsible"])
            case["remedy"], case["files"] = data["remedy"], pin_evidence(state, event, "case")
            case["trigger"] += msg(" ({0})", data["trigger"][:2000]) if data["trigger"] else ""
        elif data["step"] == "rule":
            case["ruling"] = data["ruling"]
            if data["ruling"] == "forbid":
                finish(state, event, "failed")

    def before_reopening(self) -> list[str]:
        case = self._open_case()
        if case and case["ruling"] == "forbid":
            return [msg("{0} has forbidden it", term(self.terms["judge"], "role"))]
        return [f"{self._role(step)} {_STEPS[step][1]}" for step in self._due()]

    def failure_judge(self) -> str:
        return self.terms["judge"]

    def kept_files(self) -> list[str]:
        return self.terms["case_files"]

    def facts(self) -> dict[str, Fact]:
        needs_rollback = "rollback" in self.state["pipeline"]["mechanisms"]
        for case in reversed(self.own):
            if case["ruling"] and (case["rollback"] or not needs_rollback):
                words = msg(
                    "case {0}: {1}; {2}",
                    case["number"],
                    case["rollback"] or msg("ruled"),
                    case["remedy"],
                )
                return {"case": Fact(True, words, next(iter(case["files"]), None))}
        return {"case": Fact(False, msg("no failure has been rolled back and ruled on"))}

    def tasks(self) -> list[Task]:
        if self.state["lock"] is None or not self._rollback().done:
            return []
        return [
            Task(
                role,
                f"oversight case {step} {self.state['id']} --as {role}{_STEPS[step][2]}",
                recovers=True,
            )
            for step in self._due()[:1]
            for role in [self._role(step)]
        ]

    def advice(self, role: str | None) -> list[str]:
        if self.state["lock"] is None:
            return []
        if not self._due() and self._rollback().done:
            return [msg("The case is complete. Wait for the boss to reopen the run.")]
        return [
            msg("Until the boss reopens it, agents may only read, start agents and write the case.")
        ]

    def alarms(self) -> list[Problem]:
        if self.state["lock"] is None or self._due() or not self._rollback().done:
            return []
        message = msg(
            "Case {0} is complete, and waits for you to reopen the run.", self.state["locks"]
        )
        return [Problem(kind="ready_to_reopen", message=message)]

    def checklists(self) -> list[Checklist]:
        case = self._open_case()
        if case is None:
            return []
        rollback = self._rollback()
        skipped = "skipped" if rollback.done and not rollback.evidence else ""
        items = [Check(label=msg("rollback"), done=rollback.done, detail=skipped)]
        for step in _STEPS:
            detail = case["ruling"] if step == "rule" else ""
            items.append(Check(label=step, done=step in case["steps"], detail=detail))
        return [Checklist(title=msg("Case {0}", case["number"]), items=items)]

    def sheets(self) -> list[Sheet]:
        return [
            Sheet(title=msg("Case {0}", case["number"]), columns=[], rows=self._rows(case))
            for case in reversed(self.own)
        ]

    def _rows(self, case: Case) -> list[Row]:
        steps = case["steps"]
        is_due = case is self._open_case() and not self._rollback().done
        rolled = case["rollback"] or (msg("not yet") if is_due else msg("none"))
        rows = [
            row(msg("Trigger"), msg("{0} ({1})", case["trigger"], iso_time(case["at"])), bad=True),
            row(msg("Rollback"), rolled, done=not is_due and bool(case["rollback"] or steps)),
        ]
        if "file" in steps:
            rows += [row(msg("Evidence"), note) for note in [steps["file"]["note"]] if note]
            rows += [row(msg("Evidence"), path, file=path) for path in case["files"]]
            rows += [
                row(msg("Responsible"), case["responsible"]),
                row(msg("Remedy"), case["remedy"]),
            ]
        for step, label in zip(
            _STEPS, (msg("Filed"), msg("Ruling"), msg("Review"), msg("Confirmed")), strict=True
        ):
            signed, role = steps.get(step), self._role(step)
            words = (
                msg("awaits {0}", term(role, "role")) if not case["ending"] else msg("never given")
            )
            if signed:
                ruling = msg("{0} reopening, ", case["ruling"]) * (step == "rule")
                note = msg(": {0}", signed["note"]) * bool(signed["note"] and step != "file")
                actor = msg(" ({0})", signed["actor"]) * (signed["actor"] != role)
                words = msg(
                    "{0}by {1}{2} at {3}{4}", ruling, role, actor, iso_time(signed["at"]), note
                )
            if signed or case["ruling"] != "forbid":
                rows.append(row(label, words, done=bool(signed)))
        if case["ending"]:
            is_override = case["ending"].startswith("OVERRIDE")
            rows.append(row(msg("Reopened"), case["ending"], done=True, bad=is_override))
        return rows
