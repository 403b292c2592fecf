"""The final report: a conclusion, evidence, risks, and next steps of which the boss picks one."""

from typing import NotRequired, TypedDict

from oversight.core.briefing import Briefing, Quotation
from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.excerpts import cut, one_line
from oversight.core.mechanism import Fact, Mechanism, Task
from oversight.core.panels import Sheet, row
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.requests import find_request, open_request
from oversight.core.stages import rewind
from oversight.core.state import remember, rules_version
from oversight.core.tables import Table
from oversight.features.ministries.rules.substance import require_substance, require_words
from oversight.i18n.formats import iso_time
from oversight.i18n.message import join, msg, term

_FLAGS = "--conclusion TEXT --evidence FILE --risks TEXT --option TEXT --option TEXT --recommend 1"
_RECOMMENDED = msg(" (recommended)")
_WORDS = {
    "--conclusion TEXT": msg("whether the goal was reached"),
    "--evidence FILE": msg("an existing file that bears the conclusion out"),
    "--risks TEXT": msg("what may still go wrong"),
    "--option TEXT": msg("a next step for the boss to pick; give two or three"),
}


class Filed(TypedDict):
    conclusion: str
    risks: str
    options: list[str]
    recommend: int
    files: list[str]
    request: str
    pick: int | None


class Own(TypedDict):
    report: Filed | None
    departures: list[list[str]]  # each raised limit and each override
    setbacks: NotRequired[list[list[str]]]  # the latest: when, what, and why
    setback_count: NotRequired[int]


class Report(Mechanism):
    takes_report = True
    terms: str  # the stage that is signed with the report
    own: Own

    @staticmethod
    def parse(table: Table, pipeline: Pipeline) -> str:
        table.only("stage")
        stage = table.choice("stage", stage_ids(pipeline))
        if stage == stage_ids(pipeline)[-1]:
            raise table.error(
                "stage", msg("must not be the last: the run goes on after the boss picks")
            )
        if len(find_stage(pipeline, stage)["by"]) > 1:
            raise table.error("stage", msg("must be a stage that one role signs"))
        pipeline["facts"].append("report")
        return stage

    @staticmethod
    def begin() -> Own:
        return Own(report=None, departures=[])

    def _command(self) -> Task:
        (role,) = find_stage(self.state["pipeline"], self.terms)["by"]
        return Task(role, f"oversight step {self.state['id']} {self.terms} --as {role} {_FLAGS}")

    def admit(self, event: Event) -> None:
        if event["kind"] != "step":
            return
        data, past, report = event["data"], self.stages_past(self.terms), self.own["report"]
        if past == 0:
            self._admit_report(data)
        elif data.get("report"):
            why = msg("The report goes with {0}.", term(self.terms, "stage"))
            raise Refusal("malformed", why, msg("Leave it out here."))
        elif past > 0 and report and not report["pick"]:
            wait = msg("Wait with: oversight wait {0}", report["request"])
            raise Refusal("waiting", msg("The boss has not picked a next step."), wait)

    def _admit_report(self, data: Data) -> None:
        report = data["report"] if isinstance(data.get("report"), dict) else {}
        options = report.get("options")
        numbers = range(1, len(options) + 1 if isinstance(options, list) else 1)
        parts = {
            msg("a conclusion"): report.get("conclusion"),
            term("evidence"): data["evidence"],
            msg("risks"): report.get("risks"),
            msg("two or three next steps"): len(numbers) in (2, 3),
            msg("the number of the one recommended"): report.get("recommend") in numbers,
        }
        if missing := [part for part, given in parts.items() if not given]:
            why = msg("The report lacks {0}.", join(", ", missing))
            raise Refusal("report", why, msg("Next: {0}", self._command().command))
        check_shape("report", report, {"conclusion": "words", "risks": "words"})
        for option in options or ():
            check_shape("report", {"option": option}, {"option": "words"})
            require_words(self.state, {"--option": option}, may_be_none=False)
        require_words(self.state, {"--conclusion": report["conclusion"]}, may_be_none=False)
        require_words(self.state, {"--risks": report["risks"]})
        require_substance(self.state, "step", data)

    def apply(self, event: Event) -> None:
        kind, data, state = event["kind"], event["data"], self.state
        if kind == "step" and find_stage(state["pipeline"], data["stage"])["id"] == self.terms:
            self._put_to_the_boss(event)
        elif kind == "decision":
            decision = state["decisions"][-1]
            if decision["departs"]:
                entry = [iso_time(event["at"]), decision["subject"], decision["note"][:2000]]
                remember(self.own["departures"], entry)
            if decision["verb"] == "deny":
                self._note_setback(event, msg("Denied: {0}", decision["subject"]), decision["note"])
            self._follow_the_answer()
        elif kind == "reject":
            stage, role, note = state["rejection"]
            what = msg("Sent back at {0} by {1}", term(stage, "stage"), term(role, "role"))
            self._note_setback(event, what, note)
        elif kind == "case" and data["step"] == "file":
            self._note_setback(event, msg("Remedy"), data["remedy"])

    def locked(self, event: Event) -> None:
        if event["kind"] != "reject":
            what = msg("Locked: {0}", term(self.state["trigger"]))
            self._note_setback(event, what, self.state["lock"] or "")

    def _note_setback(self, event: Event, what: str, why: str) -> None:
        if rules_version(self.state) >= 2:
            entry = [iso_time(event["at"]), what, cut(why, 500)]
            remember(self.own.setdefault("setbacks", []), entry)
            self.own["setback_count"] = self.own.get("setback_count", 0) + 1

    def _put_to_the_boss(self, event: Event) -> None:
        data, given = event["data"], event["data"]["report"]
        files = [item["path"] for item in data["evidence"]]
        options = list(map(one_line, given["options"]))
        recommend = int(given["recommend"])
        text = [
            msg("Conclusion: {0}", one_line(given["conclusion"])),
            msg("Evidence: {0}", one_line(", ".join(files))),
            msg("Risks: {0}", one_line(given["risks"])),
            *(f"{n}. {o}" + _RECOMMENDED * (n == recommend) for n, o in enumerate(options, 1)),
        ]
        request = open_request(self.state, event, "uncertain", join("\n", text))
        request["actor"], request["role"] = data["actor"], data["role"]
        request["options"], request["choice"] = options, recommend
        self.own["report"] = Filed(
            conclusion=given["conclusion"],
            risks=given["risks"],
            options=options,
            recommend=recommend,
            files=files,
            request=request["id"],
            pick=None,
        )

    def _follow_the_answer(self) -> None:
        report = self.own["report"]
        if not report or report["pick"] or self.state["outcome"]:
            return
        request = find_request(self.state, report["request"])
        if request["status"] == "approved":
            report["pick"] = request["choice"]
        elif request["status"] != "open":
            rewind(self.state, self.terms)

    def rewound(self) -> None:
        report = self.own["report"]
        if report and self.stages_past(self.terms) <= 0:
            self.own["report"] = None
            for request in self.state["requests"]:
                if request["id"] == report["request"] and request["status"] == "open":
                    request["status"], request["note"] = "void", msg("the run went back")

    def facts(self) -> dict[str, Fact]:
        report = self.own["report"]
        if report is None:
            return {"report": Fact(False, msg("there is no final report"))}
        words = msg("reported, with {0} next steps", len(report["options"]))
        return {"report": Fact(True, words, report["files"][0])}

    def tasks(self) -> list[Task]:
        return [self._command()] if self.stages_past(self.terms) == 0 else []

    def briefing(self, role: str | None) -> Briefing:
        report, past = self.own["report"], self.stages_past(self.terms)
        if report and report["pick"]:
            picked = report["options"][report["pick"] - 1]
            return Briefing(task=[Quotation(msg("The boss picked, for after this run"), picked)])
        if past or self.state["lock"] is not None or role not in (None, self._command().role):
            return Briefing()
        setbacks = self.own.get("setbacks", [])[-10:]
        lines = join("\n", (join(": ", filter(None, entry[1:])) for entry in setbacks))
        lead = msg("Setbacks that the report should account for")
        return Briefing(setback=[Quotation(lead, lines)] if lines else [], words=_WORDS)

    def sheets(self) -> list[Sheet]:
        sheets = []
        if report := self.own["report"]:
            rows = [row(msg("Conclusion"), report["conclusion"])]
            rows += [row(msg("Evidence"), path, file=path) for path in report["files"]]
            rows.append(row(msg("Risks"), report["risks"]))
            for number, option in enumerate(report["options"], 1):
                remarks = _RECOMMENDED * (number == report["recommend"])
                remarks += msg(" (picked by the boss)") * (number == report["pick"])
                is_picked = True if number == report["pick"] else None
                rows.append(row(msg("Next step {0}", number), option + remarks, done=is_picked))
            sheets.append(Sheet(title=msg("Final report"), columns=[], rows=rows))
        columns = [msg("Time", context="heading"), msg("What"), msg("Reason")]
        if setbacks := [row(*entry) for entry in self.own.get("setbacks", ())]:
            if earlier := self.own["setback_count"] - len(setbacks):
                setbacks.insert(0, row("", "", msg("{0} earlier rows are left out", earlier)))
            title = msg("Rejections, denials and failures")
            sheets.append(Sheet(title=title, columns=columns, rows=setbacks))
        if departures := [row(*entry) for entry in self.own["departures"]]:
            title = msg("Limits raised and steps overridden by the boss")
            sheets.append(Sheet(title=title, columns=columns, rows=departures))
        return sheets
