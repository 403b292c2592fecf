"""A small driver: a real workspace on disk, worked through the real command line."""

import contextlib
import io
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from oversight.cli.main import run
from oversight.core.clock import Stamp
from oversight.engine.workspace import Workspace, system_clock
from oversight.store.journals import journal

OVERSIGHT = [sys.executable, "-m", "oversight"]

PACKET_ROLES = ("works", "revenue", "justice", "rites", "personnel")
PACKET = "--goal G --input I --output O --budget 50k --stop-loss S"
REPORT = "--conclusion Works --risks None --option Widen --option Repeat --recommend 1"
# The commands that complete each stage of the ministries pipeline. LOG is the execution log.
MINISTRY = {
    "intake": ["step RUN intake --as state-affairs"],
    "draft": ["step RUN draft --as secretariat"],
    "audit": ["step RUN audit --as chancellery"],
    "guardian-sign": ["step RUN guardian-sign --as war"],
    "dispatch": [
        *(f"packet send RUN {role} --as state-affairs {PACKET}" for role in PACKET_ROLES),
        "step RUN dispatch --as state-affairs",
        *(f"packet ack RUN --as {role}" for role in PACKET_ROLES),
    ],
    "execute": ["step RUN execute --as works --evidence LOG", "submit RUN budget-log --as revenue"],
    "verify": ["step RUN verify --as chancellery", "step RUN verify --as state-affairs"],
    "report": [f"step RUN report --as state-affairs --evidence LOG {REPORT}", "approve REQUEST"],
    "archive": ["step RUN archive --as state-affairs"],
}
RECOVERY = [
    "rollback RUN --as justice",
    "rollback RUN --as justice --yes",
    "case file RUN --as justice --responsible works --remedy Fix --note Logs",
    "case rule RUN --as justice --ruling allow",
    "case review RUN --as chancellery",
    "case confirm RUN --as state-affairs",
]


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class FakeClock:
    def __init__(self, at=1_798_200_000.0):
        self.at, self.awake = at, 1000.0

    def __call__(self):
        return Stamp(self.at, self.awake)

    def advance(self, seconds):
        self.at += seconds
        self.awake += seconds

    def sleep_machine(self, seconds):
        self.at += seconds


class Office:
    def __init__(self, root, *, init=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if init:
            self.ok("init", "--no-passphrase")

    def cli(self, *words):
        """Run a command in this process, which is many times quicker than starting one."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                code = run(["-C", str(self.root), *map(str, words)])
            except SystemExit as exit_:
                code = exit_.code
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *words):
        result = self.cli(*words)
        assert result.code == 0, result
        return result

    def refused(self, *words):
        """The name of the rule that refuses the command."""
        result = self.cli(*words, "--json")
        assert result.code == 3, result
        return result.json["refused"]

    def spawn(self, *words, **options):
        command = [*OVERSIGHT, "-C", str(self.root), *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, **pipes | options)

    def start(self, run_id="R1", *words, pipeline="ministries", at=None):
        self.ok("start", pipeline, "--id", run_id, *words)
        if at:
            self.advance(run_id, to=at)
        return run_id

    def advance(self, run_id, *, to):
        """Sign the ministries' stages from the current one up to `to`, or through "done"."""
        stages = list(MINISTRY)
        first = stages.index(self.status(run_id)["stage"])
        for stage in stages[first : None if to == "done" else stages.index(to)]:
            for line in MINISTRY[stage]:
                self.ok(*self.words(line, run_id))

    def recover(self, run_id="R1"):
        """Take a locked run through its failure loop, up to the boss's reopening."""
        has_snapshot = "justice rolls back" in self.status(run_id)["before_reopening"]
        for line in RECOVERY[0 if has_snapshot else 2 :]:
            self.ok(*self.words(line, run_id))

    def words(self, line, run_id="R1"):
        """One of the lines above, with its capitals filled in."""
        log = f"org/{run_id}_EXECUTION_LOG.md"
        if line.startswith("step RUN execute"):
            self.write(log, "Done.\n")
        if "REQUEST" in line:
            line = line.replace("REQUEST", self.status(run_id)["requests"][0]["id"])
        return shlex.split(line.replace("RUN", run_id).replace(" LOG", f" {log}"))

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def ask(self, run_id="R1", text="send it", *words, role="works", reason="external"):
        asked = self.ok("ask", run_id, "--as", role, "--reason", reason, text, *words, "--json")
        return asked.json["id"]

    def status(self, run_id="R1"):
        return self.ok("status", run_id, "--json").json["runs"][0]

    def alarms(self, run_id="R1"):
        return [alarm["kind"] for alarm in self.status(run_id)["alarms"]]

    def journal(self, run_id="R1"):
        return self.root / ".oversight" / "runs" / run_id / "journal.jsonl"

    def events(self, run_id="R1"):
        return [json.loads(line) for line in self.journal(run_id).read_bytes().splitlines()]

    def forge(self, run_id, kind, data, *, version=None):
        """Append a correctly chained line, as anybody who can write the file could."""
        last = self.events(run_id)[-1]
        with mock.patch("oversight.store.journals.journal.FORMAT", version or journal.FORMAT):
            _, line = journal.seal((kind, data), last["seq"] + 1, last["hash"], system_clock())
        with self.journal(run_id).open("ab") as file:
            file.write(line)

    def workspace(self, clock=system_clock):
        return Workspace(str(self.root), clock=clock)
