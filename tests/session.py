"""A scripted Claude Code session, which speaks to the real hook."""

import json
import os
import shlex
import subprocess
import time
import uuid
from datetime import UTC, datetime
from typing import NamedTuple

from oversight.api.hook import answer
from oversight.engine.sessions.membership import session_run_id
from oversight.store.user_state.presence import watching
from tests.support import OVERSIGHT

MODEL = "claude-sonnet-4-5"


class Heard(NamedTuple):
    action: str  # pass, allow, deny or halt
    message: str


def heard(out, err, status):
    said = json.loads(out) if out.strip() else {}
    own = said.get("hookSpecificOutput", {})
    if said.get("continue") is False or said.get("decision") == "block":
        return Heard("halt", said.get("stopReason") or said["reason"])
    if status or own.get("permissionDecision") == "deny":
        return Heard("deny", own.get("permissionDecisionReason", err))
    return Heard(own.get("permissionDecision", "pass"), own.get("additionalContext", ""))


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def boss_at_the_desk(office):
    return watching(office.workspace().place)


class Session:
    def __init__(self, office, name="s1", *, prompt="Fix the login", agent=None):
        self.office, self.id, self.agent = office, name, agent
        self.run = session_run_id("claude-code", name)
        self.transcript = office.root.parent / f"{name}.jsonl"
        if agent is None:
            self.transcript.touch()
            self.first = self.send("SessionStart", source="startup")
            self.prompt(prompt)

    def sub_agent(self, name):
        child = Session(self.office, self.id, agent=name)
        child.first = child.send("SubagentStart")
        return child

    def payload(self, event, **fields):
        who = {"agent_id": self.agent, "agent_type": self.agent} if self.agent else {}
        where = {"transcript_path": str(self.transcript), "cwd": str(self.office.root)}
        return {"session_id": self.id, "hook_event_name": event, **where, **who, **fields}

    def send(self, event, **fields):
        given = json.dumps(self.payload(event, **fields)).encode()
        return heard(*answer("claude-code", str(self.office.root), given))

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def fields(self, command, tool="Bash"):
        given = {"command": command} if isinstance(command, str) else command
        self.last = {"tool_name": tool, "tool_input": given, "tool_use_id": uuid.uuid4().hex}
        return self.last

    def call(self, command, tool="Bash"):
        return self.send("PreToolUse", **self.fields(command, tool))

    def finish_call(self, error=None):
        if error:
            return self.send("PostToolUseFailure", **self.last, error=error)
        return self.send("PostToolUse", **self.last)

    def write(self, path, text="text"):
        """The Write tool: the file changes only if the hook lets the call through."""
        path = self.office.root / path
        said = self.call({"file_path": str(path), "content": text}, "Write")
        if said.action in ("pass", "allow"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            self.finish_call()
        return said

    def oversight(self, line):
        """One of our commands, as a shell call that the hook sees first."""

        words = ["-C", str(self.office.root), *shlex.split(line)]
        said = self.call(shlex.join(["oversight", *words]))
        assert said.action == "pass", said
        result = self.office.cli(*words[2:])
        self.finish_call()
        return result

    def call_in_a_process(self, command):
        """Returns a function that waits for the hook's answer."""
        process = subprocess.Popen(
            [*OVERSIGHT, "hook", "claude-code", "-C", str(self.office.root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ,
        )
        process.stdin.write(json.dumps(self.payload("PreToolUse", **self.fields(command))))
        process.stdin.close()
        process.stdin = None
        return lambda: heard(*process.communicate(timeout=60), process.returncode)

    def respond(self, tokens, cache_read=0, model=MODEL):
        """Add a model's response to the transcript."""
        usage = {
            "input_tokens": tokens - 1,
            "output_tokens": 1,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": cache_read,
        }
        mark = uuid.uuid4().hex
        message = {"id": f"msg_{mark}", "model": model, "role": "assistant", "usage": usage}
        line = {"type": "assistant", "sessionId": self.id, "requestId": mark, "message": message}
        path = self.transcript
        if self.agent:
            line |= {"agentId": self.agent, "isSidechain": True}
            path = path.with_suffix("") / "subagents" / f"agent-{self.agent}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(json.dumps(line, separators=(",", ":")) + "\n")

    def transcribe(self, **record):
        """Add any record to the agent's transcript."""
        record.setdefault("timestamp", datetime.now(UTC).isoformat())
        with self.transcript.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def status(self):
        return self.office.status(self.run)

    def request(self):
        (request,) = self.status()["requests"]
        return request
