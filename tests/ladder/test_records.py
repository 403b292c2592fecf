"""Each runtime's reader finds the sub-task in that runtime's own sample records."""

import json
import os
import shutil

import pytest

from oversight.runtimes import runtime_named
from oversight.runtimes.headless import HeadlessTask

# Where the sample goes in HOME, how the client names its session, and what the sub-task did.
SAMPLES = {
    "claude-code": ("subagent-parallel/projects", ".claude/projects", "Done.", "Write", False),
    "codex": ("subagent-parallel/sessions", ".codex/sessions", "Done.", "Bash", True),
    "gemini-cli": ("subagent/chats", ".gemini/tmp/a/chats", "Report written.", "write_file", False),
    "openclaw": ("subagent/agents", ".openclaw/agents", "Report written.", "write", False),
}


@pytest.mark.parametrize("runtime", SAMPLES)
def test_a_sub_task_is_read_without_its_parents_history(shared, home, monkeypatch, runtime):
    source, place, answer, tool, inherits = SAMPLES[runtime]
    for name in list(os.environ):
        if name.startswith(("CLAUDE_", "CODEX_", "GEMINI_", "OPENCLAW_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("oversight.runtimes.openclaw.headless._key", lambda _: "agent:main:main")
    sample = shared / "samples" / runtime / source
    shutil.copytree(sample, home / place)
    name = json.loads((sample.parent / "hooks.jsonl").read_text().splitlines()[0]).get("session_id")
    (home / "output").write_text(json.dumps({"session_id": name, "thread_id": name}) + "\n")

    session = runtime_named(runtime).headless.session(
        HeadlessTask("a", "Go", "/", "/", str(home / "output"))
    )
    [child] = session.subtasks
    assert (child.answer, child.inherits, session.goes_on) == (answer, inherits, False)
    assert tool in [use.call.tool for use in child.uses.values()]
    assert child.is_told_in_cipher == (runtime == "codex")
    assert session.main.began < child.began < child.ended < session.main.ended
    assert all(use.at > child.began for use in child.uses.values())
