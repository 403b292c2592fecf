"""Acceptance criteria, computed from the run's facts."""

from typing import TypedDict

from oversight.core.mechanism import Mechanism
from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.core.pipeline import Pipeline
from oversight.core.tables import Table
from oversight.i18n.message import join, msg, term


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

    def advice(self, role: str | None) -> list[str]:
        if self.state["locks"] or not any("case" in c["needs"] for c in self.terms):
            return []
        command = f"oversight fail {self.state['id']} --as ROLE --note 'drill: WHAT FAILED'"
        due = msg("A failure drill is due once the work has begun, and before it is signed")
        return [join(": ", (due, command))]

    def checklists(self) -> list[Checklist]:
        met, wanted = sum(r["mark"] == "done" for r in self._rows()), len(self.terms)
        item = Check(label=msg("criteria"), done=met == wanted, detail=f"{met}/{wanted}")
        return [Checklist(title=msg("Acceptance"), items=[item])]

    def sheets(self) -> list[Sheet]:
        columns = [msg("Criterion"), msg("Evidence")]
        return [Sheet(title=msg("Acceptance"), columns=columns, rows=self._rows())]
