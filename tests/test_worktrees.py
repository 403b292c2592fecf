"""Agents in a git worktree belong to their project's workspace."""

import json
import subprocess

import pytest

from oversight.store.folders import find_root
from tests.hooked import git
from tests.support import Office


@pytest.fixture
def worktree(office, tmp_path, monkeypatch):
    office.write("src/app.py", "")
    git(office.root, "init")
    git(office.root, "add", "-A")
    git(office.root, "commit", "-m", "Begin")
    git(office.root, "worktree", "add", tmp_path / "feature")
    return tmp_path / "feature"


def test_commands_find_the_projects_workspace(office, worktree, tmp_path):
    assert find_root(str(worktree / "src")) == str(office.root)
    Office(worktree, init=False).start("R1")
    assert office.status("R1")["state"] == "running"
    git(tmp_path, "clone", office.root, "clone")
    assert find_root(str(tmp_path / "clone")) == str(tmp_path / "clone")


def test_connect_covers_claude_code_in_each_worktree_and_in_later_ones(office, worktree, tmp_path):
    office.ok("connect", "claude-code")
    settings = json.loads((worktree / ".claude/settings.local.json").read_text())
    hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    def answer_to(command):
        call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(worktree)}
        call |= {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "t"}
        options = {"input": json.dumps(call), "text": True, "shell": True, "cwd": worktree}
        return subprocess.run(hook, capture_output=True, **options).stdout

    assert "deny" not in answer_to("mkdir build && rm src/app.py")
    assert "never lets" in answer_to(f"rm {office.root}/.oversight/journal.jsonl")
    assert "needs the boss" in answer_to("git push")
    (run,) = office.ok("status", "--json").json["runs"]
    assert [request["summary"] for request in run["requests"]] == ["git push"]

    git(office.root, "worktree", "add", tmp_path / "later")
    result = office.cli("doctor")
    assert (result.code, "later" in result.out) == (0, False)
    office.ok("disconnect", "claude-code")
    assert list(tmp_path.glob("*/.claude/settings.local.json")) == []
