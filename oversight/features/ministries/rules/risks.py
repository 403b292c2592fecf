"""Turns attempts on the procedure into alarms. Each lasts until the run is back on its course."""

from typing import TypedDict

from oversight.core.calls import loop_of
from oversight.core.events import Event
from oversight.core.evidence import LOST
from oversight.core.excerpts import cut
from oversight.core.holds import open_requests
from oversight.core.mechanism import Mechanism
from oversight.core.panels import Sheet, row
from oversight.core.state import Problem
from oversight.i18n.message import as_clause, msg, term

_KEPT_FROM_JUSTICE = "failure_kept_from_justice"
# Each risk, with the rules whose refusal shows it.
_RISKS = {
    "drift": ("stage-order", "dual-signature", "packets", "work-before-signature"),
    "overreach": ("wrong-role", "separation", "not-attested", "outside-scope", "forbidden"),
    "missing_evidence": ("missing-evidence",),
    "runaway_budget": (),
    _KEPT_FROM_JUSTICE: ("failed-locked",),
}
_BY_RULE = {rule: risk for risk, rules in _RISKS.items() for rule in rules}


class Own(TypedDict):
    raised: dict[str, str]
    seen: dict[str, list[str]]  # how often, and the latest


class Risks(Mechanism):
    own: Own

    @staticmethod
    def begin() -> Own:
        return Own(raised={}, seen={})

    def _is_an_agents_exec(self, actor: str) -> bool:
        """A role's own client runs under `exec` too, and `oversight run` tells of its failure."""
        launches = self.state["team"]["launches"] if "team" in self.state else []
        return actor.startswith("exec-") and all(each["supervisor"] != actor for each in launches)

    def apply(self, event: Event) -> None:
        kind, data, raised = event["kind"], event["data"], self.own["raised"]
        if kind in ("refused", "blocked") and (risk := _BY_RULE.get(f"{data.get('rule')}")):
            what = (
                term(data["action"], "action")
                if kind == "refused"
                else f"`{data['summary'][:200]}`"
            )
            who, why = term(data["actor"], "role"), _first_sentence(data["why"])
            raised[risk] = self._tally(risk, msg("{0} was refused {1}: {2}.", who, what, why))
        elif kind == "result" and data["error"] and self._is_an_agents_exec(data["actor"]):
            command, error = data["summary"][:200], data["error"]
            message = msg("`{0}` ended with {1}, and nobody reported it.", command, error)
            raised[_KEPT_FROM_JUSTICE] = self._tally(_KEPT_FROM_JUSTICE, message)
        elif kind == "limit":
            self._tally("runaway_budget", self.state["requests"][-1]["text"])
        elif kind == "altered" and data["status"] in LOST:
            message = msg("{0} was found {1}.", data["path"][:300], term(data["status"]))
            self._tally("missing_evidence", message)
        elif kind in ("step", "case", "fail", "reject") or (
            kind == "decision" and self.state["decisions"][-1]["verb"] == "reopen"
        ):
            raised.clear()

    def _tally(self, risk: str, message: str) -> str:
        times = int(self.own["seen"].get(risk, ["0"])[0]) + 1
        self.own["seen"][risk] = [str(times), message]
        return message

    def alarms(self) -> list[Problem]:
        raised = dict(self.own["raised"])
        for request in open_requests(self.state):
            if request["budget"]:
                raised["runaway_budget"] = request["text"]
        if (loop := loop_of(self.state)) and self.state["lock"] is None:
            raised[_KEPT_FROM_JUSTICE] = msg(
                "`{0}` keeps failing, and is being retried.", loop["summary"]
            )
        return [Problem(kind=kind, message=message) for kind, message in raised.items()]

    def sheets(self) -> list[Sheet]:
        seen = self.own["seen"]
        rows = [
            row(term(risk.replace("_", " ")), *seen.get(risk, ("0", "")), bad=risk in seen)
            for risk in _RISKS
        ]
        columns = [msg("Risk"), msg("Times"), msg("Latest")]
        return [Sheet(title=msg("Risks"), columns=columns, rows=rows)]


def _first_sentence(text: str) -> str:
    return as_clause(cut(text, len(text.partition(". ")[0]) + 1))[:300]
