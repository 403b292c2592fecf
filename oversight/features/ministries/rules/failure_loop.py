"""No bare retry: a failure becomes a case, which three roles must pass before the boss reopens."""

import re
from typing import ClassVar, Literal, TypedDict

from oversight.core.actors import (
    ACTING,
    admit_as,
    mark_heard,
    record_act,
    require_attested,
    same_actor,
)
from oversight.core.briefing import Briefing
from oversight.core.decisions import read_document
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.evidence import admit_evidence, pin_evidence, retire_evidence
from oversight.core.excerpts import cut
from oversight.core.holds import finish, mark_hold_change
from oversight.core.mechanism import Fact, Mechanism, Task, facts_of
from oversight.core.panels import Check, Checklist, Row, Sheet, Words, row
from oversight.core.paths import is_within, name_matches
from oversight.core.pipeline import Pipeline, find_role
from oversight.core.stages import current_stage
from oversight.core.state import BUDGETS, RECOVERY, Problem, remember
from oversight.core.tables import Table
from oversight.features.ministries.rules.case_briefing import of_case
from oversight.features.ministries.rules.records import signature
from oversight.features.ministries.rules.substance import blank_files, require_words
from oversight.i18n.formats import iso_time
from oversight.i18n.message import join, msg, term

Step = Literal["file", "rule", "review", "confirm"]

# Each step in order: the key of the role that takes it, what that role does, and its flags.
_STEPS: dict[Step, tuple[Literal["judge", "reviewer", "confirmer"], str, str]] = {
    "file": ("judge", msg("files the case"), " --responsible ROLE --remedy TEXT --note EVIDENCE"),
    "rule": ("judge", msg("rules on reopening"), " --ruling allow|forbid"),
    "review": ("reviewer", msg("reviews the rollback"), ""),
    "confirm": ("confirmer", msg("confirms"), ""),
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
    is_overridden: bool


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
        match data["step"]:
            case "file":
                against = term(data.get("responsible"), "role")
                did, what = "filed", msg("the case against {0}", against)
            case "rule":
                did, what = "ruled", msg("to {0} reopening", term(data.get("ruling")))
            case "review":
                did, what = "reviewed", msg("the rollback")
            case _:
                did, what = "confirmed", msg("that the run may be reopened")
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
            why = msg("{0} is locked after a failure, so do not retry.", self.state["id"])
            files = ", ".join(patterns)
            rest = msg("Recovery may only read, start agents, and write the case ({0}).", files)
            raise self.refusal("failed-locked", join(" ", (why, rest)))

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
        if step not in due:
            raise self.refusal("case-order", msg("That is done."))
        if step != due[0]:
            raise self.refusal("case-order", msg("First, {0}.", self.before_reopening()[0]))
        require_attested(self.state, event)
        for earlier in _STEPS:
            signed = case["steps"].get(earlier)
            is_other = self._role(earlier) != data["role"]
            if signed and is_other and same_actor(signed["actor"], data["actor"]):
                who, held = term(data["actor"], "role"), term(self._role(earlier), "role")
                why = msg("{0} has acted in this case as {1}.", who, held)
                instead = msg("Have another agent act as {0}.", term(data["role"], "role"))
                raise Refusal("separation", why, instead)
        if step == "file":
            self._admit_filing(event)
        elif step == "rule" and data.get("ruling") not in ("allow", "forbid"):
            raise Refusal("malformed", msg("A ruling is allow or forbid."), msg("Give --ruling."))
        require_words(self.state, {"--note": data["note"]})

    def _admit_filing(self, event: Event) -> None:
        data = event["data"]
        check_shape("case", data, _FILING)
        find_role(self.state["pipeline"], data["responsible"])
        admit_evidence(self.state, event)
        require_words(self.state, {"--remedy": data["remedy"]}, may_be_none=False)
        require_words(self.state, {"--trigger": data["trigger"]})
        # An empty file may be the very failure, but then the note must say so.
        if len(blank_files(self.state, data)) == len(data["evidence"]) and not data["note"].strip():
            raise Refusal(
                "evidence", msg("A case needs evidence."), msg("Give --evidence FILE or --note.")
            )

    def locked(self, event: Event) -> None:
        state, stage = self.state, current_stage(self.state)
        trigger = term(state["trigger"])
        if stage and event["kind"] == "fail":
            trigger = msg("{0} at {1}", trigger, term(stage["id"], "stage"), context="at a stage")
        case = Case(
            number=state["locks"],
            at=event["at"],
            trigger=cut(join(": ", (trigger, state["lock"] or "")), 2000),
            rollback="",
            responsible="",
            remedy="",
            files=[],
            ruling="",
            steps={},
            ending="",
            is_overridden=False,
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
            when, case["is_overridden"] = iso_time(event["at"]), state["decisions"][-1]["departs"]
            how = (
                msg("OVERRIDE by the boss at {0}", when)
                if case["is_overridden"]
                else msg("By the boss at {0}", when)
            )
            case["ending"] = join(": ", filter(None, (how, note[:2000])))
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
        return [
            msg("{0} {1}", term(self._role(step), "role"), _STEPS[step][1], context="who does what")
            for step in self._due()
        ]

    def failure_judge(self) -> str:
        return self.terms["judge"]

    def kept_files(self) -> list[str]:
        return self.terms["case_files"]

    def facts(self) -> dict[str, Fact]:
        needs_rollback = "rollback" in self.state["pipeline"]["mechanisms"]
        for case in reversed(self.own):
            if case["ruling"] and (case["rollback"] or not needs_rollback):
                done = case["rollback"] or msg("ruled")
                words = msg("case {0}: {1}; {2}", case["number"], done, case["remedy"])
                return {"case": Fact(True, words, next(iter(case["files"]), None))}
        return {"case": Fact(False, msg("no failure has been rolled back and ruled on"))}

    def tasks(self) -> list[Task]:
        if self.state["lock"] is None or not self._rollback().done or not (due := self._due()):
            return []
        rollback = self.state["slices"].get("rollback", {})
        if rollback.get("differs"):
            return []
        role, flags = self._role(due[0]), _STEPS[due[0]][2]
        command = f"oversight case {due[0]} {self.state['id']} --as {role}{flags}"
        for path in rollback.get("copies", ())[:3] if due[0] == "file" else ():
            command += f" --evidence {path}" if re.fullmatch(r"\w[\w./-]*", path) else ""
        return [Task(role, command, recovers=True)]

    def briefing(self, role: str | None) -> Briefing:
        if not self.own:
            return Briefing()
        steps = [step for step in self._due() if role in (None, self._role(step))]
        return of_case(self.own[-1], steps if self.state["lock"] is not None else [])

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
        skipped = term("skipped") if rollback.done and not rollback.evidence else ""
        items = [Check(label=msg("rollback"), done=rollback.done, detail=skipped)]
        for step in _STEPS:
            detail = term(case["ruling"]) if step == "rule" else ""
            label = term(step, "case")
            items.append(Check(label=label, done=step in case["steps"], detail=detail))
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
            rows.append(row(msg("Responsible"), term(case["responsible"], "role")))
            rows.append(row(msg("Remedy"), case["remedy"]))
        labels = msg("Filed"), msg("Ruling"), msg("Review"), msg("Confirmed")
        for step, label in zip(_STEPS, labels, strict=True):
            signed, role = steps.get(step), term(self._role(step), "role")
            words = msg("never given") if case["ending"] else msg("awaits {0}", role)
            if signed:
                note = "" if step == "file" else signed["note"]
                words = signature(role, signed["actor"], signed["at"], note)
            if signed and step == "rule":
                words = msg("{0} reopening, {1}", term(case["ruling"]), words)
            if signed or case["ruling"] != "forbid":
                rows.append(row(label, words, done=bool(signed)))
        if case["ending"]:
            rows.append(row(msg("Reopened"), case["ending"], done=True, bad=case["is_overridden"]))
        return rows
