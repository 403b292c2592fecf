"""Two ways to keep looking at a workspace: a dashboard left open, and repeated `status`."""

import json

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.sources import SOURCES
from oversight.views.run_json import alarms_json, run_json
from tests.support import Office


def contents(root):
    return {
        path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (root, *root.rglob("*"))
    }


def kinds(holder):
    return [alarm["kind"] for alarm in holder["alarms"]]


def sheet(run, title):
    return next([row["cells"] for row in s["rows"]] for s in run["sheets"] if s["title"] == title)


class Looker:
    def __init__(self, root, *, restarts=True):
        self.office = Office(root, init=False)
        self.desk = None if restarts else WorkspaceDesk(str(root), SOURCES)

    def answer(self):
        """As `status --json` has it. Every look is also checked to change no file."""
        before = contents(self.office.root)
        if self.desk:
            view = self.desk.view()
            answer = {"runs": list(map(run_json, view.runs)), "alarms": alarms_json(view.alarms)}
        else:
            answer = self.office.ok("status", "--json").json
        assert contents(self.office.root) == before
        return json.loads(json.dumps(answer))

    def runs(self):
        return {run["id"]: run for run in self.answer()["runs"]}

    def run(self):
        (run,) = self.answer()["runs"]
        return run

    def log(self, run_id):
        events = self.office.ok("log", run_id, "--json").json["events"]
        return [(event["who"], event["what"], event["text"]) for event in events]
