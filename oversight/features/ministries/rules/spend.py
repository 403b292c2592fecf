"""Where the tokens and the time went, by role and by phase, beside what was estimated."""

from collections.abc import Callable
from typing import NotRequired, TypedDict

from oversight.core.briefing import Briefing
from oversight.core.events import Event
from oversight.core.mechanism import Mechanism
from oversight.core.panels import Row, Sheet, row
from oversight.core.pipeline import Pipeline, stage_ids
from oversight.core.stages import current_stage
from oversight.core.state import remember, rules_version
from oversight.core.tables import Table
from oversight.i18n.formats import iso_time, show_amount, show_budget, show_clock
from oversight.i18n.message import join, msg, term


class Phase(TypedDict):
    stages: list[str]  # none: the whole run
    tokens: list[float]  # the low and the high estimate, or nothing
    seconds: list[float]


class Own(TypedDict):
    stage: str | None  # where what comes next is booked
    seen: list[float]  # the tokens and seconds booked so far
    by_stage: dict[str, list[float]]
    retried: NotRequired[float]  # the retries booked so far
    retries: NotRequired[list[list[str]]]  # when, and why


class Spend(Mechanism):
    terms: list[Phase]
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> list[Phase]:
        table.only("phases")
        phases = []
        for entry in table.tables("phases"):
            entry.only("stages", "tokens", "seconds")
            stages = entry.choices("stages", stage_ids(pipeline))
            tokens, seconds = entry.range("tokens"), entry.range("seconds")
            phases.append(Phase(stages=stages, tokens=tokens, seconds=seconds))
        covered = {stage for phase in phases for stage in phase["stages"]}
        rest = [stage for stage in stage_ids(pipeline) if stage not in covered]
        return phases + [Phase(stages=[stage], tokens=[], seconds=[]) for stage in rest]

    @staticmethod
    def begin() -> Own:
        return Own(stage=None, seen=[0, 0], by_stage={})

    def apply(self, event: Event) -> None:
        state, own = self.state, self.own
        now = [state["counters"].get("tokens", 0), state["active"]]
        if own["stage"] and now != own["seen"]:
            booked = own["by_stage"].setdefault(own["stage"], [0, 0])
            booked[:] = (
                round(b + n - s, 3) for b, n, s in zip(booked, now, own["seen"], strict=True)
            )
        stage = current_stage(state)
        own["stage"], own["seen"] = stage["id"] if stage else own["stage"], now
        if state["counters"]["retries"] > own.get("retried", 0) and rules_version(state) >= 2:
            own["retried"], why = state["counters"]["retries"], msg("reopened after a failure")
            if event["kind"] == "reject":
                at, by, _ = state["rejection"]
                why = msg("Sent back at {0} by {1}", term(at, "stage"), term(by, "role"))
            remember(own.setdefault("retries", []), [iso_time(event["at"]), why])

    def briefing(self, role: str | None) -> Briefing:
        """The figures, for whoever is about to submit a record that shows them."""
        tables = self.state["pipeline"]["mechanisms"]
        if not any(
            record["by"] == role and record["shows"][:1] == [self.name]
            for record in tables.get("records", {}).get("records", {}).values()
            if record["stage"] and self.stages_past(record["stage"]) > 0
        ):
            return Briefing()
        good = [
            msg(
                "Compare the tokens, the time and the retries with their estimates and limits, and "
                "name any that is passed or close:"
            )
        ]
        for each in self._phases():
            name, tokens, tokens_due, time, time_due = each["cells"]
            spent, took = _against(tokens, tokens_due), _against(time, time_due)
            good.append("  " + msg("{0}: {1} tokens, {2}", name, spent, took))
        return Briefing(good=good)

    def sheets(self) -> list[Sheet]:
        columns = [msg("Phase"), msg("Tokens"), msg("Estimate"), msg("Time"), msg("Estimate")]
        rows = self._phases()
        if recovered := self.state["recovered"]:
            name = msg("recovery, on its own allowance")
            rows.append(row(name, show_amount(recovered), "", "", ""))
        sheets = [Sheet(title=msg("Spend by phase"), columns=columns, rows=rows)]
        if roles := self._roles():
            columns = [msg("Role"), msg("Tokens")]
            sheets.append(Sheet(title=msg("Spend by role"), columns=columns, rows=roles))
        if rules_version(self.state) >= 2:
            columns = [msg("What"), msg("Used"), msg("Limit")]
            sheets.append(
                Sheet(title=msg("Spend and retries"), columns=columns, rows=self._totals())
            )
        return sheets

    def _totals(self) -> list[Row]:
        """Against the limits that the run began with, so that a raise hides no overrun."""
        state, rows = self.state, []
        used = {"seconds": state["active"], **state["counters"]}
        labels = {"tokens": msg("Tokens"), "seconds": msg("Time"), "retries": msg("Retries")}
        for name, label in labels.items():
            first, now = state["first_limits"].get(name), state["limits"].get(name)
            limit = msg("none") if first is None else show_budget(name, first)
            if now is not None and now != first:
                limit = msg("{0} raised to {1}", limit, show_budget(name, now))
            amount = show_budget(name, used[name]) if name in used else msg("unknown")
            rows.append(
                row(label, amount, limit, bad=first is not None and used.get(name, 0) > first)
            )
        retries = self.own.get("retries", [])
        numbered = enumerate(retries, int(used["retries"]) - len(retries) + 1)
        return rows + [row(msg("Retry {0}", n), join(" · ", entry), "") for n, entry in numbered]

    def _phases(self) -> list[Row]:
        no_estimate = Phase(stages=[], tokens=[], seconds=[])
        whole = next((p for p in self.terms if not p["stages"]), no_estimate)
        return [self._phase(phase) for phase in (*(p for p in self.terms if p["stages"]), whole)]

    def _phase(self, phase: Phase) -> Row:
        stages, by_stage = phase["stages"], self.own["by_stage"]
        tokens, seconds = (
            sum(by_stage.get(s, (0, 0))[n] for s in stages or by_stage) for n in (0, 1)
        )
        name = term(stages[0], "stage") if stages else msg("whole run")
        if stages and stages[0] != stages[-1]:
            name = msg("{0} to {1}", name, term(stages[-1], "stage"), context="stages")
        is_over = any(
            estimate and used > estimate[1]
            for used, estimate in ((tokens, phase["tokens"]), (seconds, phase["seconds"]))
        )
        return row(
            name,
            show_amount(tokens) if tokens or self.state["usage"] else msg("unknown"),
            _estimate(phase["tokens"], show_amount),
            show_clock(seconds),
            _estimate(phase["seconds"], show_clock),
            bad=is_over,
        )

    def _roles(self) -> list[Row]:
        state = self.state
        by_role = state["tokens_by_role"]
        roles = (role for role in state["pipeline"]["roles"] if role in by_role)
        rows = [row(term(role, "role"), show_amount(by_role[role])) for role in roles]
        total = state["counters"].get("tokens", 0) + state["recovered"]
        if rest := total - sum(by_role.values()):
            rows.append(row(msg("no role yet"), show_amount(rest)))
        if state["recovered"]:
            rows.append(row(msg("of all these, recovery"), show_amount(state["recovered"])))
        if prompts := state["prompt_tokens"]:
            part = f"{prompts / max(total, prompts):.0%}"
            share = msg("{0} ({1}, inferred)", show_amount(prompts), part)
            rows.append(row(msg("of all these, the runtimes' own prompts"), share))
        return rows


def _against(used: str, estimate: str) -> str:
    return msg("{0} (estimate {1})", used, estimate) if estimate else used


def _estimate(span: list[float], show: Callable[[float], str]) -> str:
    return "–".join(dict.fromkeys(map(show, span)))
