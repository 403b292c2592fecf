"""Keeps tool calls inside the run's scope, and to paperwork until the work may begin."""

from typing import TypedDict

from oversight.core.briefing import Briefing
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.holds import lock
from oversight.core.mechanism import Mechanism, facts_of
from oversight.core.paths import is_within, name_matches
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.state import rules_version
from oversight.core.tables import Table
from oversight.i18n.message import msg, term

VIOLATIONS = ("outside-scope", "work-before-signature")
_PACKET_FILES = ("*PACKET*.toml", "*PACKET*.json")


class Terms(TypedDict):
    work_from: str
    paperwork: list[str]


class Boundary(Mechanism):
    terms: Terms

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("work_from", "paperwork")
        paperwork = table.names("paperwork") if "paperwork" in table.values else ["*.md", "*.txt"]
        return Terms(work_from=table.choice("work_from", stage_ids(pipeline)), paperwork=paperwork)

    def admit(self, event: Event) -> None:
        data, state = event["data"], self.state
        if event["kind"] != "call" or data["lone"] or state["lock"] is not None:
            return
        scope = state["pipeline"]["scope"]
        for path in data["writes"]:
            if path is not None and not is_within(path, scope):
                why = msg("{0} is outside the scope of {1}.", path, state["id"])
                raise Refusal("outside-scope", why, self._consequence())
        if None in data["writes"]:
            inside = msg("Write only inside {0}, and spell each path out.", ", ".join(scope))
            why = msg("Where this call would write cannot be told.")
            raise Refusal("unclear-write", why, inside)
        if self.stages_past(self.terms["work_from"]) < 0:
            self._admit_paperwork(data)

    def _admit_paperwork(self, data: Data) -> None:
        stage = find_stage(self.state["pipeline"], self.terms["work_from"])
        actor = self.state["actors"].get(data["actor"])
        is_worker = actor is not None and actor["role"] in stage["by"]
        work = [path for path in data["writes"] if is_worker or not self._is_paperwork(path)]
        signature = facts_of(self.state, self.known).get("dual-signature") if work else None
        if signature and not signature.done:
            why = msg("Writing {0} is work, and {1}.", work[0], signature.evidence)
            raise Refusal("work-before-signature", why, self._consequence())
        if work or data["opaque"]:
            until = term(stage["id"], "stage")
            why = msg("Until {0}, agents may only read and write documents.", until)
            raise self.refusal("too-early", why)

    def _is_paperwork(self, path: str) -> bool:
        is_folder = "." not in path.rpartition("/")[2]
        return name_matches(path, ["*"] * is_folder + self._paperwork())

    def _paperwork(self) -> list[str]:
        packets = self.state["pipeline"]["mechanisms"].get("packets")
        is_sending = packets and not self.stages_past(packets["stage"])
        more = _PACKET_FILES if is_sending and rules_version(self.state) >= 2 else ()
        return [*self.terms["paperwork"], *more]

    def _consequence(self) -> str:
        return msg(
            "This is a boundary violation, and locks the run: oversight brief {0}", self.state["id"]
        )

    def briefing(self, role: str | None) -> Briefing:
        if self.state["lock"] is not None:
            return Briefing()
        if role and "team" in self.state and only_judges(self.state["pipeline"], role):
            return Briefing(writes=[msg("Write no file: give your findings with --note.")])
        scope = ", ".join(self.state["pipeline"]["scope"])
        lines = [msg("Write only inside {0}. A write anywhere else locks the run.", scope)]
        if self.stages_past(self.terms["work_from"]) < 0:
            until = term(self.terms["work_from"], "stage")
            names = ", ".join(p for p in self._paperwork() if not p.startswith("!"))
            if role in find_stage(self.state["pipeline"], self.terms["work_from"])["by"]:
                lines.append(msg("Until {0}, only read.", until))
            else:
                lines.append(
                    msg("Until {0}, run no programs, and write only documents ({1}).", until, names)
                )
        return Briefing(writes=lines)

    def apply(self, event: Event) -> None:
        data = event["data"]
        if event["kind"] == "blocked" and data.get("rule") in VIOLATIONS:
            who, rule = term(data["actor"], "role"), term(data["rule"], "rule")
            why = msg("{0} was stopped at `{1}` ({2})", who, data["summary"][:200], rule)
            lock(self.state, event, msg("boundary violation"), why)


def only_judges(pipeline: Pipeline, role: str) -> bool:
    """Whether it gives one of the two signatures, and is never asked for a file."""
    tables = pipeline["mechanisms"]
    if "boundary" not in tables or role not in tables.get("dual_signature", {}).get(
        "signatures", ()
    ):
        return False
    records = tables.get("records", {}).get("records", {}).values()
    authors = [
        *tables.get("packets", {}).get("to", ()),
        *(r["by"] for r in records if not r["file"]),
    ]
    for stage in pipeline["stages"]:
        is_work = stage["id"] in (tables["dual_signature"]["on"], tables["boundary"]["work_from"])
        if is_work or stage["evidence"] or not stage["reject_to"]:
            authors += stage["by"]
    return role not in authors
