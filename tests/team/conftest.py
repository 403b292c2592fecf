import json
import os
import sys
import time
from pathlib import Path

import pytest

from oversight.core.holds import open_requests
from oversight.store.processes import is_running, process_name

_PROGRAM = f"""#!{sys.executable}
import os, sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.team.fake_client import act
act(os.path.dirname(sys.argv[0]))
"""
PAIR = """
name = "pair"
scope = ["notes"]
separate = [{ roles = ["writer", "checker"] }]
stages = [{ id = "write", by = "writer" }, { id = "check", by = "checker", reject_to = "write" }]
roles = { writer = {}, checker = {} }
"""


def until(found, what="it"):
    deadline = time.monotonic() + 240
    while not (value := found()):
        assert time.monotonic() < deadline, f"{what} never came"
        time.sleep(0.05)
    return value


class Team:
    """A connected client that follows its briefs, and the `oversight run` that starts it."""

    def __init__(self, folder, office):
        self.folder, self.office, self.processes = folder, office, []
        self.pipeline = office.write("pair.toml", PAIR)
        self.words = ["pair.toml", "Write a note", "--id", "R1"]
        self.process = None
        (folder / "claude").write_text(_PROGRAM)
        (folder / "claude").chmod(0o755)
        self.plan()

    def plan(self, **roles):
        plan = {role.replace("_", "-"): does for role, does in roles.items()}
        (self.folder / "plan.json").write_text(json.dumps(plan))

    def run(self, *more):
        return self.office.cli("run", *self.words, "--runtime", "claude-code", *more)

    def start(self, *more, **options):
        self.output = self.folder / f"output-{len(self.processes)}.txt"
        with self.output.open("w") as file:
            words = ("run", *self.words, "--runtime", "claude-code", *more)
            self.process = self.office.spawn(*words, **{"stdout": file, "stderr": file} | options)
        self.processes.append(self.process)

    def until(self, found):
        def look():
            has_exited = self.process.poll() is not None
            value = found()
            assert value or not has_exited, self.output.read_text()
            return value

        return until(look)

    def says(self, text):
        self.until(lambda: text in self.output.read_text())

    def status(self):
        return self.process.wait(240)

    def state(self):
        return self.office.workspace().open("R1").read()

    def request(self):
        return self.until(lambda: open_requests(self.state()))[0]

    def log(self, key, role=None):
        path = self.folder / "log.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else ()
        return [e for e in map(json.loads, lines) if key in e and role in (None, e["role"])]

    def prompts(self, role):
        return [entry["prompt"] for entry in self.log("prompt", role)]

    def hanging(self, count=1):
        """The client's process, once it is at work."""
        return process_name(self.until(lambda: self.log("hangs")[count - 1 :])[0]["pid"])

    def endings(self):
        launches = self.state().get("team", {"launches": []})["launches"]
        return [(each["role"], each["ending"]) for each in launches]


def ends(process):
    return until(lambda: not is_running(process), "its end")


@pytest.fixture
def unconnected(office, tmp_path, monkeypatch):
    """No real client can be found from here."""
    folder = tmp_path / "install"
    folder.mkdir()
    for program in ("git", "sh", "grep"):
        found = (Path(each, program) for each in os.get_exec_path())
        (folder / program).symlink_to(next(filter(Path.exists, found)))
    monkeypatch.setenv("PATH", str(folder))
    team = Team(folder, office)
    yield team
    for process in team.processes:
        process.terminate()
        process.wait()


@pytest.fixture
def team(unconnected):
    unconnected.office.ok("connect", "claude-code")
    return unconnected
