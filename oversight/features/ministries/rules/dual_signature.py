"""Two roles, held by two different actors, must both sign before the work may begin."""

from typing import NotRequired, TypedDict

from oversight.core.actors import require_attested, same_actor
from oversight.core.briefing import Briefing, Quotation
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.holds import lock
from oversight.core.mechanism import Fact, Mechanism
from oversight.core.panels import Check, Checklist, Sheet, row
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.stages import current_stage, rewind
from oversight.core.state import Problem, rules_version
from oversight.core.tables import Table
from oversight.features.ministries.rules.substance import require_substance
from oversight.i18n.formats import iso_time
from oversight.i18n.message import join, msg, term

_MOST_WRITTEN = 200


class Terms(TypedDict):
    signatures: dict[str, str]  # role: the stage at which it signs
    before: str
    on: str | None  # the stage whose evidence the signatures cover


class Own(TypedDict):
    files: list[str]
    given: dict[str, list[str]]  # role: when, and its note
    voided: str  # why, until the draft is given again
    drafters: NotRequired[list[str]]  # the actors behind any draft of the run
    writers: NotRequired[dict[str, list[str]]]  # by path, while a draft is due


class DualSignature(Mechanism):
    speaks_first = True
    terms: Terms
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("signatures", "before", "on")
        ids = stage_ids(pipeline)
        before = table.choice("before", ids)
        earlier = ids[: ids.index(before)]
        signatures = table.table("signatures")
        signatures.only(*pipeline["roles"])
        if len(signatures.values) != 2:
            raise table.error(
                "signatures", msg("must give two roles, each with the stage it signs")
            )
        stages = {}
        for role in signatures.values:
            stage = stages[role] = signatures.stage(
                role, ids, earlier, msg("must come earlier than before = {0}", repr(before))
            )
            if role not in find_stage(pipeline, stage)["by"]:
                raise signatures.error(
                    role, msg("{0} is not among the roles that complete {1}", role, stage)
                )
        first = min(map(ids.index, stages.values()))
        on = (
            table.stage("on", ids, ids[: first + 1], msg("comes after a signature"))
            if "on" in table.values
            else None
        )
        pipeline["facts"].append("dual-signature")
        return Terms(signatures=stages, before=before, on=on)

    @staticmethod
    def begin() -> Own:
        return Own(files=[], given={}, voided="")

    def _signers(self) -> dict[str, str | None]:
        return {
            role: self.state["signed"].get(stage, {}).get(role)
            for role, stage in self.terms["signatures"].items()
        }

    def admit(self, event: Event) -> None:
        if event["kind"] != "step":
            return
        data, signers, state = event["data"], self._signers(), self.state
        ids = stage_ids(state["pipeline"])
        stage = find_stage(state["pipeline"], data["stage"])["id"]
        missing = [role for role, actor in signers.items() if actor is None]
        if missing and ids.index(stage) >= ids.index(self.terms["before"]):
            due, who = term(stage, "stage"), _both(missing)
            why = msg("{0} needs the dual signature, and {1} must still sign.", due, who)
            raise self.refusal("dual-signature", why)
        if stage == self.terms["on"] and not self.stages_past(stage):
            require_substance(state, "step", data)
            if self._is_drafting(data) and rules_version(state) >= 2:
                require_attested(state, event)  # or the drafter could go unnamed
        if self.terms["signatures"].get(data["role"]) != stage:
            return
        require_attested(state, event)
        instead = msg("Have another agent sign as {0}.", term(data["role"], "role"))
        if any(same_actor(actor, data["actor"]) for actor in self.own.get("drafters", ())):
            who = term(data["actor"], "role")
            why = msg("{0} has drafted in this run, and so gives neither signature.", who)
            raise Refusal("separation", why, instead)
        for role, actor in signers.items():
            if role != data["role"] and actor is not None and same_actor(actor, data["actor"]):
                who, held = term(actor, "role"), term(role, "role")
                why = msg(
                    "{0} has signed as {1}, and one actor cannot give both signatures.", who, held
                )
                raise Refusal("dual-signature", why, instead)

    def _is_drafting(self, step: Data) -> bool:
        stage = find_stage(self.state["pipeline"], step["stage"])["id"]
        return stage == self.terms["on"] and self.terms["signatures"].get(step["role"]) != stage

    def _follow_drafters(self, kind: str, data: Data) -> None:
        """Whoever puts a draft up has drafted, and so has whoever a hook saw write it."""
        own, found = self.own, []
        for path in filter(None, data["writes"]) if kind == "call" else ():
            if path in own["files"]:
                found.append(data["actor"])
            elif self.stages_past(f"{self.terms['on']}") <= 0:
                writers = own.setdefault("writers", {})
                writers[path] = [*dict.fromkeys([*writers.pop(path, ()), data["actor"]])]
                own["writers"] = dict([*writers.items()][-_MOST_WRITTEN:])
        if kind == "step" and self._is_drafting(data):
            writers = own.get("writers", {})
            found += [
                data["actor"],
                *(a for e in data["evidence"] for a in writers.get(e["path"], ())),
            ]
        if found:
            own["drafters"] = [*dict.fromkeys([*own.get("drafters", ()), *found])]

    def apply(self, event: Event) -> None:
        data, own = event["data"], self.own
        if (
            event["kind"] in ("step", "call")
            and self.terms["on"]
            and rules_version(self.state) >= 2
        ):
            self._follow_drafters(event["kind"], data)
        if event["kind"] == "step":
            stage = find_stage(self.state["pipeline"], data["stage"])["id"]
            if stage == self.terms["on"]:
                own["files"] += [item["path"] for item in data["evidence"]]
                own["voided"] = ""
            if self.terms["signatures"].get(data["role"]) == stage:
                own["given"][data["role"]] = [iso_time(event["at"]), data["note"][:2000]]
        elif event["kind"] == "altered" and data["path"] in own["files"] and self.terms["on"]:
            why = msg("{0} changed after it was put up for signing", data["path"])
            # Work may have been done on the strength of signatures that are now void.
            if self.stages_past(self.terms["before"]) > 0:
                missing = msg("{0}, so the dual signature is missing", why)
                lock(self.state, event, "stop-loss", missing)
            rewind(self.state, self.terms["on"])
            due = term(self.terms["on"], "stage")
            own["voided"] = msg("{0}. Its signatures are void, and {1} is due again.", why, due)

    def rewound(self) -> None:
        if self.terms["on"] and self.stages_past(self.terms["on"]) <= 0:
            self.own["files"] = []

    def needs_draft(self, stage_id: str) -> bool:
        return stage_id == self.terms["on"]

    def frozen_files(self) -> list[str]:
        return self.own["files"]

    def facts(self) -> dict[str, Fact]:
        missing = [role for role, actor in self._signers().items() if actor is None]
        who = _both(missing or list(self.terms["signatures"]))
        words = msg("{0} must still sign", who) if missing else msg("signed by {0}", who)
        return {"dual-signature": Fact(not missing, words, next(iter(self.own["files"]), None))}

    def briefing(self, role: str | None) -> Briefing:
        on, state, stage = self.terms["on"], self.state, current_stage(self.state)
        is_checker = stage and stage["reject_to"] and role in stage["by"]
        if is_checker and state["lock"] is None and self.stages_past(self.terms["before"]) > 0:
            signed = [
                msg("On record: {0} signed the plan at {1}.", term(by, "role"), given[0])
                for by, given in self.own["given"].items()
                if self._signers()[by]
            ]
            return Briefing(task=signed)
        if not on or state["lock"] is not None or self.stages_past(on):
            return Briefing()
        if role not in (None, *find_stage(state["pipeline"], on)["by"]):
            return Briefing()
        good = [msg("Once the plan is given, any change to it voids the signatures.")]
        if state["order"]:
            good.append(
                msg(
                    "The order counts as the plan. Add a file of your own, with --evidence FILE, "
                    "for whatever it leaves open or was sent back for."
                )
            )
        past = (p for p, e in state["evidence"].items() if e["stage"] == on and p != state["order"])
        voided = self.own["voided"]
        return Briefing(
            read=dict.fromkeys(past, msg("the earlier draft")),
            setback=[Quotation(msg("The draft is due again"), voided)] if voided else [],
            good=good,
            words={"--evidence FILE": msg("the plan that you wrote")},
        )

    def alarms(self) -> list[Problem]:
        voided = self.own["voided"]
        return [Problem(kind="missing_evidence", message=voided)] if voided else []

    def checklists(self) -> list[Checklist]:
        items = [
            Check(label=term(role, "role"), done=bool(by), detail=by if by and by != role else "")
            for role, by in self._signers().items()
        ]
        return [Checklist(title=msg("Dual sign"), items=items)]

    def sheets(self) -> list[Sheet]:
        signed = next(iter(self.own["files"]), None)
        rows = []
        for role, actor in self._signers().items():
            cells = [term(actor, "role"), *self.own["given"][role]] if actor else [""] * 3
            file = signed if actor else None
            rows.append(row(term(role, "role"), *cells, done=bool(actor), file=file))
        columns = [msg("Role"), msg("Actor"), msg("Time", context="heading"), msg("Note")]
        return [Sheet(title=msg("Dual signature"), columns=columns, rows=rows)]


def _both(roles: list[str]) -> str:
    return join(" and ", (term(role, "role") for role in roles))
