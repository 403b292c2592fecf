"""The journal's side of a rollback: which snapshot, who may restore it, and whether it finished.

`rollback` is recorded before any file changes and `restored` after the last, so a run whose
rollback was cut short stays held, with the state that it replaced on record.
"""

from typing import ClassVar, NotRequired, TypedDict

from oversight.core.actors import ACTING, admit_as, record_act
from oversight.core.briefing import Briefing
from oversight.core.decisions import read_document
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_present, check_shape
from oversight.core.holds import holds_of, mark_hold_change
from oversight.core.mechanism import Fact, Mechanism, Task
from oversight.core.panels import Sheet, Words, row
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.progress import awaited_roles
from oversight.core.stages import rewind
from oversight.core.state import Problem, remember, rules_version
from oversight.core.tables import Table
from oversight.features.ministries.rules.case_briefing import of_rollback
from oversight.i18n.formats import iso_time
from oversight.i18n.message import msg, plural, term

FAILED_COPIES = "*.failed-[0-9]*.*"


class Terms(TypedDict):
    snapshot_after: str
    by: str
    keep: list[str]


class Snapshot(TypedDict):
    id: str
    at: float


class Restoring(TypedDict):
    undo: bool
    to: str
    replaced: str


class Own(TypedDict):
    snapshot: Snapshot | None
    previewed: str | None  # the digest of the changes that were last shown
    unfinished: Restoring | None
    undoable: list[Restoring]
    result: str  # of this lock's rollback, while it stands
    log: list[list[str]]
    is_full: bool
    failed: NotRequired[Restoring]  # this lock's first rollback, which replaced the failed work
    copies: NotRequired[list[str]]  # of the logs that it took away
    paths: NotRequired[list[str]]  # the first of those that it changed
    differs: NotRequired[bool]  # the review found the files changed again


class Rollback(Mechanism):
    shapes: ClassVar = {
        "previewed": {**ACTING, "digest": "name"},
        "rollback": {**ACTING, "undo": "flag", "replaced": "name", "digest": "name"},
        "restored": {**ACTING, "changed": "amount", "left": "amount"},
    }
    terms: Terms
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        table.only("snapshot_after", "by", "keep")
        ids = stage_ids(pipeline)
        return Terms(
            snapshot_after=table.stage("snapshot_after", ids, ids[:-1], msg("is the last stage")),
            by=table.choice("by", pipeline["roles"]),
            keep=table.names("keep"),
        )

    @staticmethod
    def begin() -> Own:
        return Own(
            snapshot=None,
            previewed=None,
            unfinished=None,
            undoable=[],
            result="",
            log=[],
            is_full=False,
        )

    def is_snapshot_due(self) -> bool:
        """Whether the next signature completes the stage after which the scope is saved."""
        is_there = self.stages_past(self.terms["snapshot_after"]) == 0
        return is_there and len(awaited_roles(self.state)) == 1

    def target(self, undo: bool) -> str:
        """The snapshot that would be restored. Refuses if none may be."""
        own, run = self.own, self.state["id"]
        if unfinished := own["unfinished"]:
            # Undoing a rollback that was cut short is as good a way out as finishing it.
            return unfinished["replaced"] if undo != unfinished["undo"] else unfinished["to"]
        if undo and not own["undoable"]:
            raise Refusal(
                "no-rollback", msg("{0} has no rollback to undo.", run), msg("Nothing was changed.")
            )
        if undo and not self.state["outcome"] and not {*holds_of(self.state)} - {"waiting"}:
            raise Refusal(
                "not-held", msg("{0} is at work.", run), msg("The boss must halt it first.")
            )
        if undo and self.state["outcome"] in ("completed", "partial"):
            why = msg(
                "{0} is complete, and an undo would put failed work into what was accepted.", run
            )
            kept = own["undoable"][-1]["replaced"]
            raise Refusal("done", why, msg("That work is kept as commit {0} in its store.", kept))
        if undo:
            return own["undoable"][-1]["replaced"]
        if self.state["lock"] is None:
            raise Refusal(
                "not-locked", msg("{0} is not locked.", run), msg("Only a failure is rolled back.")
            )
        if own["snapshot"] is None:
            raise Refusal(
                "no-snapshot",
                msg("{0} failed before its snapshot was taken, so the rollback is skipped.", run),
                msg("Go on with: oversight brief {0}", run),
            )
        return own["snapshot"]["id"]

    def _command(self) -> str:
        undo = " --undo" * self._is_undoing()
        return f"oversight rollback {self.state['id']} --as {self.terms['by']}{undo}"

    def _is_undoing(self) -> bool:
        return self.own["unfinished"] is not None and self.own["unfinished"]["undo"]

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        if kind == "restored":
            changed, left = (f"{data[key]:,.0f}" for key in ("changed", "left"))
            return "restored", msg("{0} changed, {1} left alone", changed, left), "good"
        is_undo = kind == "rollback" and data["undo"]
        what = msg("undoing the rollback") if is_undo else msg("the rollback")
        return "began" if kind == "rollback" else "previewed", what, "plain"

    def admit(self, event: Event) -> None:
        kind, data, own = event["kind"], event["data"], self.own
        if kind in self.shapes:
            admit_as(self.state, event, [self.terms["by"]], msg("A rollback"))
        if kind in ("previewed", "rollback"):
            self.target(data.get("undo") is True)
        if kind == "rollback" and not data["undo"] and data["digest"] != own["previewed"]:
            why = msg("These changes are not the ones last previewed.")
            raise Refusal("preview-first", why, msg("See them first with: {0}", self._command()))
        if kind == "restored":
            check_present(kind, data, {"copies": "texts", "paths": "texts"})
        if kind == "restored" and not own["unfinished"]:
            raise Refusal(
                "malformed", msg("No rollback has begun."), msg("Use oversight rollback.")
            )
        if own["unfinished"] and _lets_work_go_on(event):
            why = msg("A rollback was cut short, and the scope is only partly restored.")
            raise Refusal("unfinished-rollback", why, msg("Finish it with: {0}", self._command()))
        if kind == "step" and self.is_snapshot_due():
            check_shape("step", data, {"snapshot": "name"})

    def apply(self, event: Event) -> None:
        kind, data, own = event["kind"], event["data"], self.own
        past = self.stages_past(self.terms["snapshot_after"])
        if kind == "step" and past == 1 and self._is_about_our_stage(data["stage"]):
            own["snapshot"], own["is_full"] = Snapshot(id=data["snapshot"], at=event["at"]), False
            self._log(event, msg("Snapshot taken"))
        elif kind == "refused" and data["rule"] == "snapshot-cap":
            own["is_full"] = True
        elif kind == "refused" and data["rule"] == "rollback-differs":
            own["differs"] = True
        elif kind == "case" and data["step"] == "review":
            own.pop("differs", None)
        elif kind == "previewed":
            own["previewed"] = data["digest"]
        elif kind == "rollback":
            self._begin(event)
        elif kind == "restored":
            self._finish(event)
        if past <= 0 and self.state["lock"] is None and self.state["closed_lock"] is None:
            own["snapshot"] = None

    def _is_about_our_stage(self, typed: str) -> bool:
        return find_stage(self.state["pipeline"], typed)["id"] == self.terms["snapshot_after"]

    def _begin(self, event: Event) -> None:
        data, own, earlier = event["data"], self.own, self.own["unfinished"]
        to = self.target(data["undo"])
        # What counts as replaced is the state before the first try, not a half-restored one.
        first = earlier and (
            earlier["replaced"] if earlier["undo"] == data["undo"] else earlier["to"]
        )
        if data["undo"] and not earlier:
            own["undoable"].pop()
        replaced = first or data["replaced"]
        own["unfinished"] = Restoring(undo=data["undo"], to=to, replaced=replaced)
        own["result"], own["previewed"], own["is_full"] = "", None, False
        own.pop("paths", None)
        own.pop("differs", None)
        if not data["undo"] and rules_version(self.state) >= 2:
            own.setdefault("failed", Restoring(undo=False, to=to, replaced=replaced))
        mark_hold_change(self.state, event["hash"])
        if not data["undo"] and self.stages_past(self.terms["snapshot_after"]) > 0:
            ids = stage_ids(self.state["pipeline"])
            rewind(self.state, ids[ids.index(self.terms["snapshot_after"]) + 1])

    def _finish(self, event: Event) -> None:
        data, own = event["data"], self.own
        done, own["unfinished"] = own["unfinished"], None
        assert done is not None
        words = plural("{0} path restored", "{0} paths restored", round(data["changed"]))
        if data["left"]:
            words = msg("{0}, {1} left to other runs", words, round(data["left"]))
        if not done["undo"]:
            own["result"] = words
            if data.get("copies"):
                own["copies"] = data["copies"]
            if data.get("paths"):
                own["paths"] = data["paths"]
            if data["changed"] or not own["undoable"]:
                remember(own["undoable"], done)
        did = msg("Rollback undone") if done["undo"] else msg("Rolled back")
        record_act(self.state, event, term(did.lower()))
        self._log(event, msg("{0}: {1}", did, words))
        mark_hold_change(self.state, event["hash"])

    def _log(self, event: Event, what: str) -> None:
        who = term(event["data"]["actor"], "role")
        remember(self.own["log"], [iso_time(event["at"]), who, what])

    def locked(self, event: Event) -> None:
        self.own["result"] = ""
        self.own.pop("failed", None)
        self.own.pop("copies", None)
        self.own.pop("differs", None)

    def failed_work(self) -> Restoring | None:
        """Between whose two snapshots the failed work lies, while a case may need it."""
        has_case = self.state["lock"] is not None and "failure_loop" in self.state["slices"]
        return self.own.get("failed") if has_case else None

    def files(self) -> dict[str, str]:
        return dict.fromkeys(self.own.get("copies", ()), msg("failed work"))

    def has_snapshots(self) -> bool:
        return bool(self.own["snapshot"])

    def kept_files(self) -> list[str]:
        return [*self.terms["keep"], *[FAILED_COPIES] * (rules_version(self.state) >= 2)]

    def facts(self) -> dict[str, Fact]:
        own = self.own
        if own["snapshot"] is None and not own["unfinished"]:
            return {"rollback": Fact(True, "")}
        return {"rollback": Fact(bool(own["result"]), own["result"])}

    def before_reopening(self) -> list[str]:
        is_due = self.state["lock"] is not None and not self.facts()["rollback"].done
        if is_due or self.own["unfinished"]:
            return [msg("{0} rolls back", term(self.terms["by"], "role"))]
        return []

    def tasks(self) -> list[Task]:
        if not self.before_reopening() and not (self.own.get("differs") and self.state["lock"]):
            return []
        is_shown = self.own["previewed"] and not self._is_undoing()
        command = self._command() + " --yes" * bool(is_shown)
        return [Task(self.terms["by"], command, recovers=self.state["lock"] is not None)]

    def briefing(self, role: str | None) -> Briefing:
        if self.state["lock"] is None:
            return Briefing()
        return of_rollback(self, role)._replace(read=self.files())

    def alarms(self) -> list[Problem]:
        full = msg("The snapshot store has reached its cap. Raise [snapshots] cap in config.toml.")
        return [Problem(kind="snapshot_cap", message=full)] if self.own["is_full"] else []

    def sheets(self) -> list[Sheet]:
        rows = [row(*entry) for entry in self.own["log"]]
        if self.own["unfinished"]:
            rows.append(row("", "", msg("Not finished. Run: {0}", self._command()), bad=True))
        columns = [msg("Time", context="heading"), msg("Actor"), msg("What")]
        return [Sheet(title=msg("Snapshots"), columns=columns, rows=rows)] * bool(rows)


def _lets_work_go_on(event: Event) -> bool:
    kind, data = event["kind"], event["data"]
    if kind == "decision":
        return read_document(data["document"])["verb"] == "reopen"
    if kind == "call":
        return not data["lone"] and bool(data["writes"] or data["opaque"])
    return kind in ("step", "case")
