"""Plays Claude Code to the real hook, and keeps its transcript. No model is asked."""

import json
import os
import subprocess
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oversight.demo.agent import OVERSIGHT, Agent

# The prompt that Claude Code makes of what a hook wakes it with.
_WOKEN = (
    "<task-notification><summary>A message from the boss</summary></task-notification>"
    "<system-reminder>[oversight] {0}</system-reminder>"
)


class Halted(Exception):
    """The hook ended the turn."""


class Session:
    """A session's main agent or, given a parent, one of its sub-agents."""

    def __init__(
        self, model: str, folder: Path, parent: "Session | None" = None, label: str = ""
    ) -> None:
        self.folder = folder
        self._model = model
        self._id: str = parent._id if parent else str(uuid.uuid4())
        self._who = {"agent_id": uuid.uuid4().hex[:17], "agent_type": label} if parent else {}
        self._transcript = Path(os.environ["XDG_STATE_HOME"], "transcripts", f"{self._id}.jsonl")
        self._context = 14_000
        self.send("SubagentStart" if parent else "SessionStart")

    def payload(self, event: str, fields: dict[str, object]) -> str:
        about = {"hook_event_name": event, "session_id": self._id, "cwd": str(self.folder)}
        return json.dumps(
            {**about, "transcript_path": str(self._transcript), **self._who, **fields}
        )

    def _hook(self, event: str, *flags: str, **fields: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*OVERSIGHT, "hook", "claude-code", "-C", os.getcwd(), *flags],
            input=self.payload(event, fields),
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"CLAUDE_PID": str(os.getpid())},
        )

    def send(self, event: str, **fields: object) -> dict[str, Any]:
        if (done := self._hook(event, **fields)).returncode:
            raise SystemExit(done.stderr)
        answer: dict[str, Any] = json.loads(done.stdout.strip() or "{}")
        is_blocked = answer.get("decision") == "block" and event != "Stop"
        if is_blocked or answer.get("continue") is False:
            raise Halted
        return answer

    def prompt(self, text: str) -> None:
        self.send("UserPromptSubmit", prompt=text)
        self._transcribe("user", {"content": text})

    def say(self, text: str) -> None:
        self._respond({"type": "text", "text": text})

    def call(self, tool: str, run: Callable[[], str], **arguments: object) -> bool:
        """Whether the hook let the call through. Only then does `run` give its output."""
        use = uuid.uuid4().hex
        self._respond({"type": "tool_use", "id": use, "name": tool, "input": arguments})
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": use}
        answer = self.send("PreToolUse", **call).get("hookSpecificOutput", {})
        is_denied = answer.get("permissionDecision") == "deny"
        output = answer["permissionDecisionReason"] if is_denied else run()
        result = {"tool_use_id": use, "content": output, "is_error": is_denied}
        self._transcribe("user", {"content": [{"type": "tool_result", **result}]})
        if not is_denied:
            self.send("PostToolUse", **call)
        return not is_denied

    def pretend(self, command: str, seconds: float, output: str) -> bool:
        def run() -> str:
            time.sleep(seconds)
            return output

        return self.call("Bash", run, command=command)

    def write(self, name: str, text: str) -> None:
        def run() -> str:
            Agent.write(path, text)
            return f"Wrote {name}."

        self.call("Write", run, file_path=(path := str(self.folder / name)), content=text)

    def plan(self, steps: tuple[str, ...], done: int) -> None:
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
        todos = [{"content": a, "status": b} for a, b in zip(steps, statuses, strict=False)]
        self.call("TodoWrite", lambda: "The list is updated.", todos=todos)

    def end_turn(self, words: str) -> str | None:
        """Gives a message from the boss, if one is waiting."""
        self._respond({"type": "text", "text": words}, "end_turn")
        return self.send("Stop", last_assistant_message=words).get("reason")

    def await_message(self, words: str) -> None:
        """Ends the turn with these words, and returns once the boss has written."""
        if heard := self.end_turn(words):
            self._transcribe("user", {"content": heard}, isMeta=True)
            return
        while not (heard := self._hook("Stop", "--listen").stderr):
            time.sleep(3)
        self.prompt(_WOKEN.format(heard))

    def _respond(self, part: dict[str, object], stop_reason: str = "tool_use") -> None:
        usage = {
            "input_tokens": 40,
            "cache_creation_input_tokens": 1_150,
            "cache_read_input_tokens": self._context,
            "output_tokens": 260,
        }
        self._context = min(self._context + 1_450, 150_000)
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": self._model, "usage": usage}
        self._transcribe("assistant", {**message, "content": [part], "stop_reason": stop_reason})

    def _transcribe(self, kind: str, message: dict[str, object], **fields: object) -> None:
        path, at = self._transcript, datetime.fromtimestamp(time.time(), UTC).isoformat()
        if self._who:
            path = path.with_suffix("") / "subagents" / f"agent-{self._who['agent_id']}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        about = {"uuid": str(uuid.uuid4()), "sessionId": self._id, "cwd": str(self.folder)}
        record = {"type": kind, "timestamp": at, "message": message, **about, **fields}
        with path.open("a") as file:
            print(json.dumps(record), file=file)
