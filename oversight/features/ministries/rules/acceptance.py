"""Acceptance criteria, computed from the run's facts."""

from typing import TypedDict

from oversight.core.briefing import Briefing, Quotation
from oversight.core.events import Event
from oversight.core.mechanism import Mechanism, Task
from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.core.pipeline import Pipeline, Stage, stage_ids
from oversight.core.stages import current_stage
from oversight.core.state import Request, rules_version
from oversight.core.tables import Table
from oversight.i18n.message import join, msg, term

_DRILL = "Drill: a simulated failure, to try the way through justice"
_ARRANGED = msg(
    "The pilot's trial of the failure loop is arranged for you, and meets any call for one in the "
    "order. It belongs in neither the plan nor the packets, so ask no role to fail."
)
_OVER = msg(
    "The pilot's trial of the failure loop is done. Do not repeat it, even if the order, the plan "
    "or your packet asks for one: this round is the real work."
)


class Criterion(TypedDict):
    label: str
    needs: list[str]


class Acceptance(Mechanism):
    terms: list[Criterion]

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> list[Criterion]:
        table.only("pilot", "criteria")
        criteria = []
        for entry in table.tables("criteria"):
            entry.only("label", "needs", "pilot_only")
            criterion = Criterion(
                label=entry.name("label"), needs=entry.choices("needs", pipeline["facts"])
            )
            if not criterion["needs"]:
                raise entry.error("needs", msg("must name what it needs"))
            if table.flag("pilot") or not entry.flag("pilot_only"):
                criteria.append(criterion)
        return criteria

    def _rows(self) -> list[Row]:
        known, rows = self.shown_facts(), []
        for criterion in self.terms:
            facts = [known[need] for need in criterion["needs"]]
            file = next((fact.file for fact in facts if fact.file), None)
            evidence = join("; ", (fact.evidence for fact in facts))
            is_met = all(fact.done for fact in facts)
            rows.append(row(term(criterion["label"]), evidence, done=is_met, file=file))
        return rows

    def _unmet(self) -> list[Row]:
        """Those that signing the stages which are still to come would not meet."""
        known, ids = self.shown_facts(), stage_ids(self.state["pipeline"])
        coming = {"stages", *(f"stage:{stage}" for stage in ids[self.state["stage"] :])}
        coming |= set() if self.state["stage"] == len(ids) else {"report"}
        return [
            shown
            for criterion, shown in zip(self.terms, self._rows(), strict=True)
            if any(not known[need].done and need not in coming for need in criterion["needs"])
        ]

    def _unmet_lines(self) -> list[str]:
        cells = (each["cells"] for each in self._unmet())
        return [msg("Not met: {0} ({1})", criterion, evidence) for criterion, evidence in cells]

    def _report(self) -> Request | None:
        """The open request that puts the final report to the boss."""
        report = self.state["slices"].get("report", {}).get("report")
        requests = (r for r in self.state["requests"] if report and r["id"] == report["request"])
        return next((request for request in requests if request["status"] == "open"), None)

    def apply(self, event: Event) -> None:
        if event["kind"] != "step" or rules_version(self.state) < 2:
            return
        if self.state["outcome"] == "completed" and self._unmet():
            self.state["outcome"] = "partial"
        elif (request := self._report()) and request["digest"] == event["hash"]:
            request["text"] = join("\n", (*self._unmet_lines(), request["text"]))

    def effect_of(self, request: Request) -> str | None:
        if request is not self._report() or not (unmet := self._unmet()):
            return None
        # Evidence can be lost while the request waits.
        since = [line + ". " for line in self._unmet_lines() if line not in request["text"]]
        effect = msg(
            "Approving picks one, and the run ends with only {0} of {1} criteria met; denying "
            "sends the report back.",
            len(self.terms) - len(unmet),
            len(self.terms),
        )
        return join("", (*since, effect))

    def _pilots_stage(self) -> Stage | None:
        """The stage at work, if the run is a pilot."""
        is_pilot = any("case" in criterion["needs"] for criterion in self.terms)
        return current_stage(self.state) if is_pilot and self.state["lock"] is None else None

    def _is_drilled(self) -> bool:
        """A case that the boss skipped is not redone."""
        cases = self.state["slices"]["failure_loop"]
        return self.shown_facts()["case"].done or any(case["is_overridden"] for case in cases)

    def _driller(self) -> str | None:
        """The role from which the drill is due now."""
        stage = self._pilots_stage()
        if not stage or stage != work_stage(self.state["pipeline"]) or self._is_drilled():
            return None
        facts = self.shown_facts()
        return None if "packets" in facts and not facts["packets"].done else stage["by"][0]

    def _about_the_drill(self, role: str | None) -> list[str]:
        """An order may call for a failure, and a team that knew no better would stage a second."""
        stage, pipeline = self._pilots_stage(), self.state["pipeline"]
        if not stage or role not in stage["by"]:
            return []
        if self._is_drilled():
            return [_OVER] if stage == work_stage(pipeline) else []
        return [_ARRANGED] if stage["id"] in _planning_stages(pipeline) else []

    def tasks(self) -> list[Task]:
        role, run = self._driller(), self.state["id"]
        return [Task(role, f"oversight fail {run} --as {role} --note '{_DRILL}'")] if role else []

    def briefing(self, role: str | None) -> Briefing:
        if role and role == self._driller():
            drill = msg(
                "This round is the pilot's failure drill, so do not finish the work or sign it. "
                "Write a line or two on a simulated failure in {0}, for the rollback to take "
                "away. Then run the command below as it is.",
                f"{(self.state['pipeline']['scope'] or ['.'])[0]}/{self.state['id']}_DRILL.md",
            )
            return Briefing(good=[drill], is_errand=True)
        report = self.state["pipeline"]["mechanisms"].get("report")
        is_reporting = report and not self.stages_past(report)
        unmet = self._unmet() if is_reporting else []
        setback = [Quotation(msg("Not met"), "\n".join(r["cells"])) for r in unmet]
        return Briefing(setback=setback, good=self._about_the_drill(role))

    def warnings(self, role: str | None, unheard_by: str | None = None) -> list[str]:
        return self._unmet_lines() if self.state["outcome"] == "partial" and not unheard_by else []

    def checklists(self) -> list[Checklist]:
        met, wanted = sum(r["mark"] == "done" for r in self._rows()), len(self.terms)
        item = Check(label=msg("criteria"), done=met == wanted, detail=f"{met}/{wanted}")
        if self.state["outcome"] == "partial":
            item["failed"] = True
        return [Checklist(title=msg("Acceptance"), items=[item])]

    def sheets(self) -> list[Sheet]:
        columns = [msg("Criterion"), msg("Evidence")]
        sheets = [Sheet(title=msg("Acceptance"), columns=columns, rows=self._rows())]
        if self.state["outcome"] == "partial":
            rows = [row(*each["cells"], bad=True) for each in self._unmet()]
            sheets.insert(
                0, Sheet(title=msg("Not accepted, for want of"), columns=columns, rows=rows)
            )
        return sheets


def _planning_stages(pipeline: Pipeline) -> list[str]:
    """Where the plan is drafted, where it is first audited, and where packets are sent."""
    tables = pipeline["mechanisms"]
    stages = [tables["packets"]["stage"]] if "packets" in tables else []
    if dual := tables.get("dual_signature"):
        audit = min(dual["signatures"].values(), key=stage_ids(pipeline).index)
        stages += [dual["on"], audit]
    return stages


def work_stage(pipeline: Pipeline) -> Stage:
    """Where the work begins, and so where a drill fails."""
    tables, ids = pipeline["mechanisms"], stage_ids(pipeline)
    after = [
        ids.index(tables[name][key]) + offset
        for name, key, offset in (
            ("boundary", "work_from", 0),
            ("dual_signature", "before", 0),
            ("packets", "stage", 1),
            ("rollback", "snapshot_after", 1),
        )
        if name in tables
    ]
    return pipeline["stages"][max(after, default=0)]
