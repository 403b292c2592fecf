"""A session whose payloads go to real hook processes, by any of the lines that we write."""

import json
import subprocess
import uuid
from pathlib import Path

from oversight.engine.sessions.membership import session_run_id
from tests.session import heard
from tests.support import OVERSIGHT, Office

USER = ("--user",)


def git(folder, *words):
    options = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always")
    command = ["git", *(word for option in options for word in ("-c", option)), *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def repository(folder):
    (folder / "src").mkdir(parents=True)
    (folder / "src/app.py").touch()
    git(folder, "init")
    git(folder, "add", "src")
    git(folder, "commit", "-m", "Begin")
    return folder


def office_at(folder):
    return Office(folder, init=False)


def runs_at(folder):
    return {run["id"]: run for run in office_at(folder).ok("status", "--json").json["runs"]}


class Hooked:
    def __init__(self, cwd, *lines, starts=True):
        self.cwd, self.lines, self.id = cwd, lines or [USER], uuid.uuid4().hex
        self.run = session_run_id("claude-code", self.id)
        self.transcript = Path.home() / f"{self.id}.jsonl"
        self.transcript.touch()
        if starts:
            self.send("SessionStart", source="startup")

    def begin(self, event, **fields):
        """Starts every hook at once, as clients do. Gives a function that waits for them."""
        payload = {"session_id": self.id, "hook_event_name": event, "cwd": str(self.cwd), **fields}
        payload["transcript_path"] = str(self.transcript)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        commands = ([*OVERSIGHT, "hook", "claude-code", *map(str, line)] for line in self.lines)
        hooks = [subprocess.Popen(command, text=True, **pipes) for command in commands]
        for hook in hooks:
            hook.stdin.write(json.dumps(payload))
            hook.stdin.close()
            hook.stdin = None
        return lambda: [heard(*hook.communicate(timeout=120), hook.returncode) for hook in hooks]

    def send(self, event, **fields):
        return self.begin(event, **fields)()

    def begin_call(self, command, call_id=None):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.begin("PreToolUse", **call, tool_use_id=call_id or uuid.uuid4().hex)

    def call(self, command="ls", call_id=None):
        """The answer, in which all its hooks must agree."""
        first, *rest = self.begin_call(command, call_id)()
        assert all(other.action == first.action for other in rest), (first, rest)
        return first

    def cd(self, folder):
        self.cwd = folder
        return self
