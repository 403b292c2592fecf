"""Plays Claude Code to the real hook. No model is asked, and no tool call is really run."""

import json
import os
import subprocess
import time
import uuid
from pathlib import Path
from typing import Any

from oversight.demo.agent import OVERSIGHT


class Halted(Exception):
    """The hook ended the turn."""


class Session:
    """A session's main agent or, given a parent, one of its sub-agents."""

    def __init__(self, model: str, parent: "Session | None" = None, label: str = "") -> None:
        self._model = model
        self._id: str = parent._id if parent else str(uuid.uuid4())
        self._who = {"agent_id": uuid.uuid4().hex[:17], "agent_type": label} if parent else {}
        self._transcript = Path(os.environ["XDG_STATE_HOME"], "transcripts", f"{self._id}.jsonl")
        self._context = 14_000
        self.send("SubagentStart" if parent else "SessionStart")

    def send(self, event: str, **fields: object) -> dict[str, Any]:
        where = {"cwd": os.getcwd(), "transcript_path": str(self._transcript)}
        payload = {"hook_event_name": event, "session_id": self._id, **where, **self._who, **fields}
        output = subprocess.run(
            [*OVERSIGHT, "hook", "claude-code", "-C", os.getcwd()],
            input=json.dumps(payload).encode(),
            stdout=subprocess.PIPE,
            env=os.environ | {"CLAUDE_PID": str(os.getpid())},
            check=True,
        ).stdout
        answer: dict[str, Any] = json.loads(output.strip() or "{}")
        if answer.get("continue") is False or answer.get("decision") == "block":
            raise Halted
        return answer

    def call(self, tool: str, seconds: float, **arguments: str) -> bool:
        """Whether the hook let the call through. It then takes `seconds` to do nothing."""
        self._respond()
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
        answer = self.send("PreToolUse", **call).get("hookSpecificOutput", {})
        if answer.get("permissionDecision") == "deny":
            return False
        time.sleep(seconds)
        self.send("PostToolUse", **call)
        return True

    def _respond(self) -> None:
        """Add a model's response to the transcript, which is where usage is read from."""
        usage = {
            "input_tokens": 40,
            "cache_creation_input_tokens": 1_150,
            "cache_read_input_tokens": self._context,
            "output_tokens": 260,
        }
        self._context = min(self._context + 1_450, 150_000)
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": self._model, "usage": usage}
        path = self._transcript
        if self._who:
            path = path.with_suffix("") / "subagents" / f"agent-{self._who['agent_id']}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            print(json.dumps({"type": "assistant", "message": message}), file=file)
