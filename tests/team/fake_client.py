"""Stands in for `claude -p`: calls the hooks as that does, and runs what its brief says is next.

`plan.json` beside the program maps a role to what its sessions do, in order: each is the name of
a method here and its arguments. After those, a role `follows` its briefs.
"""

import contextlib
import io
import json
import os
import re
import shlex
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from oversight.api.hook import answer
from oversight.cli.main import run
from tests.team.filling import filled

TOKENS = 100  # of each response


class Session:
    def __init__(self, folder, prompt):
        self.folder, self.prompt, self.id = folder, prompt, str(uuid.uuid4())
        self.role, self.run = re.match(
            r"You are (\S+) in the oversight run (\S+)\.", prompt
        ).groups()
        self.transcript = Path.home() / f".claude/projects/fake/{self.id}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.has_hooks = True

    def log(self, **entry):
        with (self.folder / "log.jsonl").open("a") as file:
            print(json.dumps({"role": self.role, "pid": os.getpid(), **entry}), file=file)

    def _write(self, kind, **message):
        record = {"type": kind, "timestamp": datetime.now(UTC).isoformat(), "cwd": os.getcwd()}
        with self.transcript.open("a") as file:
            print(json.dumps(record | {"message": message}), file=file)

    def _respond(self, part):
        usage = {"input_tokens": TOKENS - 10, "output_tokens": 10}
        self._write("assistant", id=uuid.uuid4().hex, model="fake", usage=usage, content=[part])

    def hook(self, event, **more):
        """Why it was refused, if it was."""
        if not self.has_hooks:
            return None
        common = {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": os.getcwd(),
        }
        payload = json.dumps({"hook_event_name": event, **common, **more})
        out, error, status = answer("claude-code", os.getcwd(), payload.encode())
        reply = json.loads(out or "{}")
        if reply.get("continue") is False:
            self.log(halted=reply.get("stopReason"))
            sys.exit(0)
        decision = reply.get("hookSpecificOutput", {})
        is_denied = decision.get("permissionDecision") == "deny"
        return error if status else decision.get("permissionDecisionReason") if is_denied else None

    def _use(self, tool, given, do):
        use = {"tool_name": tool, "tool_input": given, "tool_use_id": uuid.uuid4().hex}
        self._respond({"type": "tool_use", "id": use["tool_use_id"], "name": tool, "input": given})
        if refusal := self.hook("PreToolUse", **use):
            outcome = None, refusal
        else:
            outcome = do()
            self.hook("PostToolUse", **use, tool_response={})
        self.log(used=given.get("command") or given["file_path"], status=outcome[0], out=outcome[1])
        return outcome

    def shell(self, command):
        """Only our own commands really run."""
        words = shlex.split(command)
        return self._use("Bash", {"command": command}, lambda: self.unhooked(words))

    def unhooked(self, words):
        with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(out):
            return run(words[1:]) if words[0] == "oversight" else 0, out.getvalue()

    def write(self, name, text):
        def do():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
            return 0, ""

        self._use("Write", {"file_path": os.path.abspath(name), "content": text}, do)
        return name

    def begin(self):
        print(json.dumps({"type": "system", "session_id": self.id}), flush=True)
        self.hook("SessionStart", source="startup")
        self.hook("UserPromptSubmit", prompt=self.prompt)
        self._write("user", content=self.prompt)

    def says(self, text="Done."):
        self._respond({"type": "text", "text": text})
        self.hook("Stop", last_assistant_message=text)
        self.hook("SessionEnd", reason="other")

    def follows(self):
        brief = self.prompt
        while due := re.findall(r"(?m)^Next: (oversight .*)$", brief):
            self._may_hang(brief, due[0])
            if self.shell(filled(self, due[0]))[0] not in (0, 1):  # 1 is a failed check
                return self.says(f"I could not run {due[0]}")
            brief = self.shell(f"oversight brief {self.run} --as {self.role}")[1]
        return self.says()

    def _may_hang(self, brief, command):
        """Once at each stage, for a test that kills `run` there. A speaker has its packet."""
        stage = (
            "locked" if "is failed_locked" in brief else re.search(r", at (\w+[\w-]*)\.", brief)[1]
        )
        if " hearing dispatch " not in command and " hearing packet " not in command:
            with contextlib.suppress(FileNotFoundError, FileExistsError):
                (self.folder / "hang" / stage).mkdir()
                self.hangs(stage)

    def runs(self, *commands):
        for command in commands:
            self.shell(command.replace("RUN", self.run))
        self.says()

    def runs_from_a_script(self, command):
        status, out = self.unhooked(shlex.split(command.replace("RUN", self.run)))
        self.log(used=command, status=status, out=out)
        self.follows()

    def hangs(self, where=True):
        self._respond({"type": "text", "text": "Thinking."})
        self.log(hangs=where)
        time.sleep(600)

    def meets(self, other):
        """Goes on only once the other role is at work too."""
        (self.folder / self.role).touch()
        while not (self.folder / other).exists():
            time.sleep(0.02)
        self.follows()

    def chatters(self, after=None):
        if after:
            self.shell(after.replace("RUN", self.run))
        while True:
            self._respond({"type": "text", "text": "And another thing."})
            time.sleep(0.02)

    def fails(self, error):
        print(json.dumps({"type": "result", "is_error": True, "result": error}))
        sys.exit(1)

    def retries(self, status):
        retry = {"subtype": "api_retry", "error_status": status, "error": "rate_limit"}
        print(json.dumps({"type": "system", **retry}), flush=True)
        time.sleep(600)

    def is_denied(self, command):
        self._respond(
            {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}}
        )
        print(json.dumps({"type": "system", "subtype": "permission_denied", "tool_use_id": "1"}))
        self.says("I need permission.")


def act(folder):
    folder = Path(folder)
    session, log = Session(folder, sys.stdin.read()), folder / "log.jsonl"
    entries = map(json.loads, log.read_text().splitlines()) if log.exists() else ()
    earlier = sum(entry["role"] == session.role and "prompt" in entry for entry in entries)
    plan = json.loads((folder / "plan.json").read_text())
    name, *given = [*plan.get(session.role, [])[earlier:], ["follows"]][0]
    session.log(prompt=session.prompt, words=sys.argv[1:])
    session.has_hooks = plan.get("hooks", True)
    session.begin()
    getattr(session, name)(*given)
