"""The paper trail: which records a run keeps, who submits each, and when one must be there."""

import re
from typing import ClassVar, TypedDict

from oversight.core.actors import ACTING, admit_as
from oversight.core.briefing import Briefing
from oversight.core.budgets import require_may_work
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event
from oversight.core.evidence import INTACT, admit_evidence, pin_evidence
from oversight.core.holds import lock
from oversight.core.mechanism import Fact, Mechanism, Task, mechanisms_of
from oversight.core.panels import Row, Sheet, Words, row
from oversight.core.paths import is_within, name_matches
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.stages import current_stage, record_work
from oversight.core.state import rules_version
from oversight.core.tables import Table, suggest
from oversight.features.ministries.rules.boundary import only_judges
from oversight.features.ministries.rules.rollback import FAILED_COPIES
from oversight.features.ministries.rules.substance import require_substance, require_words
from oversight.i18n.formats import iso_time
from oversight.i18n.message import join, msg, term

_FILE_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
_KEYS = ("file", "shows", "by", "stage", "with_step", "needed_for")
# Shown in a record although their tables are read after this one.
_LATER = ("milestones", "acceptance", "risks")


class Record(TypedDict):
    file: str | None  # rendered from the journal; otherwise it is its submitter's own file
    shows: list[str]
    by: str | None
    stage: str | None  # from when it may be submitted
    with_step: bool  # signing that stage submits it
    needed_for: str | None


class Terms(TypedDict):
    prefix: str | None
    records: dict[str, Record]


class Submission(TypedDict):
    actor: str
    at: float
    note: str
    files: list[str]
    stands: bool  # false once the run has gone back


class Own(TypedDict):
    submitted: dict[str, Submission]
    paths: dict[str, str]  # where each rendered record lies


class Records(Mechanism):
    bookkeeping_kinds = frozenset({"rendered"})
    shapes: ClassVar = {
        "submit": {**ACTING, "record": "name", "evidence": "evidence", "note": "text"},
        "rendered": {"record": "name", "path": "text"},
    }
    terms: Terms
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> Terms:
        names = [name for name in table.values if name != "prefix"]
        records = {name: _record(table.table(name), pipeline) for name in names}
        pipeline["facts"] += [f"record:{name}" for name in names if records[name]["by"]]
        return Terms(prefix=_file_name(table, "prefix"), records=records)

    @staticmethod
    def begin() -> Own:
        return Own(submitted={}, paths={})

    def _submitted_by_someone(self) -> dict[str, Record]:
        return {name: record for name, record in self.terms["records"].items() if record["by"]}

    def _lack(self, name: str) -> str | None:
        """Why a record does not count, if it does not."""
        submission = self.own["submitted"].get(name)
        if not submission or not submission["stands"]:
            by = term(self.terms["records"][name]["by"], "role")
            return msg("{0} has not submitted the {1}", by, term(name))
        for path in submission["files"]:
            if (status := self.state["evidence"][path]["status"]) == "vanished":
                return msg("the {0}, {1}, has vanished", term(name), path)
            if status not in INTACT:
                return msg("the {0}, {1}, is {2}", term(name), path, term(status))
        return None

    def _is_needed(self, record: Record) -> bool:
        return record["needed_for"] is not None and self.stages_past(record["needed_for"]) >= 0

    @staticmethod
    def words(kind: str, data: Data) -> Words:
        record = term(data["record"])
        if kind == "rendered":
            return "wrote", msg("{0} to {1}", record, data["path"], context="written"), "plain"
        return "submitted", join(" · ", filter(None, (record, data["note"]))), "good"

    def admit(self, event: Event) -> None:
        if event["kind"] == "submit":
            self._admit_submission(event)
        elif event["kind"] == "step":
            needed = (name for name, r in self.terms["records"].items() if self._is_needed(r))
            if lacks := [lack for lack in map(self._lack, needed) if lack]:
                why, run = msg("Key evidence is missing: {0}.", join("; ", lacks)), self.state["id"]
                then = msg("That is a stop-loss, and locks the run: oversight brief {0}", run)
                raise Refusal("missing-evidence", why, then)
            for name in self._given_with(event["data"]):
                self._require_own_file(name, event["data"])
        if event["kind"] == "step" and not self._rests_on_files(event["data"]):
            require_words(self.state, {"--note": event["data"]["note"]})
        elif event["kind"] in ("submit", "step", "reject"):
            require_substance(self.state, event["kind"], event["data"])

    def _rests_on_files(self, step: Data) -> bool:
        """Elsewhere a file is only an attachment, and earns nothing."""
        stage = find_stage(self.state["pipeline"], step["stage"])
        return bool(stage["evidence"] or self._given_with(step))

    def _given_with(self, step: Data) -> list[str]:
        signed = find_stage(self.state["pipeline"], step["stage"])["id"], step["role"]
        records = self.terms["records"].items()
        return [name for name, r in records if r["with_step"] and (r["stage"], r["by"]) == signed]

    def _own_files(self, data: Data) -> list[str]:
        """Those in the scope that neither we rendered nor another role gave."""
        scope, known = self.state["pipeline"]["scope"], self.state["evidence"]
        paths = (item["path"] for item in data["evidence"])
        return [
            path
            for path in paths
            if is_within(path, scope) and path not in self.own["paths"].values()
            if rules_version(self.state) < 2 or not name_matches(path, [FAILED_COPIES])
            if path not in known
            or known[path]["role"] == data["role"]
            or known[path]["status"] == "past"
        ]

    def _require_own_file(self, name: str, data: Data) -> None:
        if not self.terms["records"][name]["file"] and not self._own_files(data):
            role, scope = term(data["role"], "role"), ", ".join(self.state["pipeline"]["scope"])
            why = msg("The {0} is {1}'s own file, inside {2}.", term(name), role, scope)
            raise Refusal("evidence", why, msg("Write it, and give it with --evidence FILE."))

    def _admit_submission(self, event: Event) -> None:
        data, records = event["data"], self._submitted_by_someone()
        name = data["record"]
        if name not in records:
            raise Refusal(
                "unknown-record", msg("No {0} is submitted.", repr(name)), suggest(name, records)
            )
        record = records[name]
        require_may_work(self.state, event)
        admit_as(self.state, event, [f"{record['by']}"], msg("The {0}", term(name)))
        admit_evidence(self.state, event)
        if self.stages_past(f"{record['stage']}") < 0:
            stage = term(record["stage"], "stage")
            why = msg("The {0} cannot be submitted before {1}.", term(name), stage)
            raise Refusal("stage-order", why, msg("See: oversight brief {0}", self.state["id"]))
        self._require_own_file(name, data)

    def apply(self, event: Event) -> None:
        kind, data = event["kind"], event["data"]
        if kind == "submit":
            record_work(self.state, event, msg("submitted the {0}", term(data["record"])))
            pin_evidence(self.state, event, f"{self.terms['records'][data['record']]['stage']}")
            self._submit(data["record"], data, event["at"])
        elif kind == "step":
            for name in self._given_with(data):
                self._submit(name, data, event["at"])
        elif kind == "rendered" and self.terms["records"].get(data["record"], {"file": ""})["file"]:
            self.own["paths"][data["record"]] = data["path"]
        elif kind == "refused" and data["rule"] == "missing-evidence":
            lock(self.state, event, "stop-loss", data["why"])

    def _submit(self, name: str, data: Data, at: float) -> None:
        given = [item["path"] for item in data["evidence"]]
        files = given if self.terms["records"][name]["file"] else self._own_files(data)
        note = data["note"][:2000]
        self.own["submitted"][name] = Submission(
            actor=data["actor"], at=at, note=note, files=files, stands=True
        )

    def rewound(self) -> None:
        for name, submission in self.own["submitted"].items():
            if self.stages_past(f"{self.terms['records'][name]['stage']}") <= 0:
                submission["stands"] = False

    def prefix(self) -> str:
        return self.terms["prefix"] or re.sub(r"[-_]\d+$", "", self.state["id"])

    def kept_files(self) -> list[str]:
        return [f"*_{r['file']}*.md" for r in self.terms["records"].values() if r["file"]]

    def _file_of(self, name: str) -> str | None:
        return self.own["paths"].get(name) or next(iter(self.own["submitted"][name]["files"]), None)

    def facts(self) -> dict[str, Fact]:
        facts = {}
        for name, record in self._submitted_by_someone().items():
            lack = self._lack(name)
            file = None if lack else self._file_of(name)
            by = term(record["by"], "role")
            words = lack or msg("{0} from {1}", term(name), by, context="record")
            facts[f"record:{name}"] = Fact(not lack, words, file)
        # A record is the best evidence of what it is chiefly about.
        about = {self.terms["records"][n]["shows"][0]: p for n, p in self.own["paths"].items()}
        for mechanism in mechanisms_of(self.state, self.known):
            if mechanism.name in about and mechanism.name != self.name:
                linked = mechanism.facts().items()
                facts |= {key: fact._replace(file=about[mechanism.name]) for key, fact in linked}
        return facts

    def files(self) -> dict[str, str]:
        return {path: term(name) for name, path in self.own["paths"].items()}

    def tasks(self) -> list[Task]:
        tasks = []
        for name, record in self._submitted_by_someone().items():
            past = self.stages_past(f"{record['stage']}")
            if (past > 0 or self._is_needed(record)) and self._lack(name):
                flags = " --note TEXT" if record["file"] else " --evidence FILE"
                command = f"oversight submit {self.state['id']} {name} --as {record['by']}{flags}"
                tasks.append(Task(f"{record['by']}", command, self._is_needed(record)))
        return tasks

    def briefing(self, role: str | None) -> Briefing:
        state, good, words = self.state, [], {}
        for name, record in self._submitted_by_someone().items():
            is_due = self.stages_past(f"{record['stage']}") >= 0 and self._lack(name)
            if not is_due or role not in (None, record["by"]) or state["lock"] is not None:
                continue
            if not record["file"]:
                folder, stem = state["pipeline"]["scope"][0], name.upper().replace("-", "_")
                path = f"{folder}/{self.prefix()}_{stem}.md"
                good.append(msg("Write the {0} as {1}.", term(name), path))
                words["--evidence FILE"] = msg("the {0} that you wrote", term(name))
            elif not record["with_step"] and self.stages_past(f"{record['stage']}") > 0:
                good.append(msg("The {0} is written for you when you submit it.", term(name)))
                words["--note TEXT"] = msg("your finding, in a sentence or two")
            elif record["with_step"] and self.stages_past(f"{record['stage']}") == 0:
                good.append(msg("Your step submits the {0}, which is written for you.", term(name)))
        rendered = [r["file"] for r in self.terms["records"].values() if r["file"]]
        names = ", ".join(f"{self.prefix()}_{file}.md" for file in rendered)
        may_write = not (role and only_judges(state["pipeline"], role))
        writes = [msg("Do not write these, which come from the journal: {0}.", names)]
        # Only who checks the work or reports on it needs them: the others have their packets.
        stage, is_locked = current_stage(state), state["lock"] is not None
        is_checker = bool(stage and stage["reject_locks"] and role in stage["by"])
        is_reader = (
            role is None
            or is_checker
            or any(
                r["with_step"]
                and r["file"]
                and stage
                and r["stage"] == stage["id"]
                and role in stage["by"]
                for r in self.terms["records"].values()
            )
        )
        read = {
            path: term(name)
            for name, path in self.own["paths"].items()
            if ("failure_loop" in self.terms["records"][name]["shows"] if is_locked else is_reader)
        }
        return Briefing(
            read=read, good=good, writes=writes * (bool(names) and may_write), words=words
        )

    def sheets(self) -> list[Sheet]:
        rows = [self._row(name) for name in self._submitted_by_someone()]
        columns = [msg("Record"), msg("Submitted")]
        return [Sheet(title=msg("Records"), columns=columns, rows=rows)] * bool(rows)

    def _row(self, name: str) -> Row:
        if lack := self._lack(name):
            return row(term(name), lack, done=False)
        given, role = self.own["submitted"][name], self.terms["records"][name]["by"]
        words = signature(f"{role}", given["actor"], given["at"], given["note"])
        return row(term(name), words, done=True, file=self._file_of(name))

    def documents(self) -> dict[str, list[Sheet]]:
        """Each rendered record that is due: submitted, or with news to tell."""
        shown = {m.name: m.sheets() for m in mechanisms_of(self.state, self.known)}
        documents = {}
        for name, record in self.terms["records"].items():
            sheets = [sheet for part in record["shows"] for sheet in shown.get(part, ())]
            if record["by"] and name in self.own["submitted"]:
                head = Sheet(title=msg("Submission"), columns=[], rows=[self._row(name)])
                documents[name] = [head, *sheets]
            elif not record["by"] and shown.get(record["shows"][0]):
                documents[name] = sheets
        return {n: sheets for n, sheets in documents.items() if self.terms["records"][n]["file"]}


def signature(role: str, actor: str, at: float, note: str = "") -> str:
    who = term(role, "role") if actor == role else msg("{0} ({1})", term(role, "role"), actor)
    return join(": ", filter(None, (msg("by {0} at {1}", who, iso_time(at)), note)))


def _file_name(table: Table, key: str) -> str | None:
    name = table.name(key) if key in table.values else None
    if name is not None and not re.fullmatch(_FILE_NAME, name):
        raise table.error(key, msg("may hold only letters, digits, - and _, with no .md"))
    return name


def _record(table: Table, pipeline: Pipeline) -> Record:
    table.only(*_KEYS)
    ids = stage_ids(pipeline)
    record = Record(
        file=_file_name(table, "file"),
        shows=table.choices("shows", [*pipeline["mechanisms"], "records", *_LATER]),
        by=None,
        stage=None,
        with_step=table.flag("with_step"),
        needed_for=None,
    )
    if bool(record["file"]) != bool(record["shows"]):
        raise table.error("shows" if record["file"] else "file", msg("file and shows go together"))
    if record["file"] and table.values.keys() <= {"file", "shows"}:
        return record
    by = record["by"] = table.choice("by", pipeline["roles"])
    stage = record["stage"] = table.choice("stage", ids)
    signers = find_stage(pipeline, stage)
    if record["with_step"] and by not in signers["by"]:
        raise table.error(
            "with_step", msg("{0} is not among the roles that complete {1}", by, stage)
        )
    if record["with_step"] and not record["file"] and not signers["evidence"]:
        raise table.error("with_step", msg("needs evidence = 1 on the stage {0}", stage))
    if "needed_for" in table.values:
        later = ids[ids.index(stage) + record["with_step"] :]
        record["needed_for"] = table.choice("needed_for", later)
    return record
