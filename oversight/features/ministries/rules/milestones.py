"""Milestones, each reached when its facts hold and so do those before it."""

from oversight.core.mechanism import Fact, Mechanism
from oversight.core.panels import Check, Checklist, Sheet, row
from oversight.core.pipeline import Pipeline
from oversight.core.tables import Table
from oversight.i18n.message import join, msg


class Milestones(Mechanism):
    terms: dict[str, list[str]]

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> dict[str, list[str]]:
        terms = {name: table.choices(name, pipeline["facts"]) for name in table.values}
        for name, needs in terms.items():
            if not needs:
                raise table.error(name, msg("must name what it needs"))
        return terms

    def _progress(self) -> list[tuple[str, bool, list[Fact]]]:
        facts, is_reached, progress = self.shown_facts(), True, []
        for name, needs in self.terms.items():
            found = [facts[need] for need in needs]
            is_reached = is_reached and all(fact.done for fact in found)
            progress.append((name, is_reached, found))
        return progress

    def checklists(self) -> list[Checklist]:
        items = []
        for name, is_reached, facts in self._progress():
            met = sum(fact.done for fact in facts)
            detail = f"{met}/{len(facts)}" if met and not is_reached else ""
            items.append(Check(label=name, done=is_reached, detail=detail))
        return [Checklist(title=msg("Milestones"), items=items)]

    def sheets(self) -> list[Sheet]:
        rows = []
        for name, is_reached, facts in self._progress():
            evidence = join("; ", (fact.evidence for fact in facts))
            file = next((fact.file for fact in facts if fact.file), None)
            rows.append(row(name, evidence, done=is_reached, file=file))
        columns = [msg("Milestone"), msg("Evidence")]
        return [Sheet(title=msg("Milestones"), columns=columns, rows=rows)]
