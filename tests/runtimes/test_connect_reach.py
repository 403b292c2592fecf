"""Where a runtime would not read a project's hooks, and what `connect` and `doctor` do about it."""

import json
import os
import subprocess

import pytest

from tests.runtimes.test_connect import FILES, call, every_runtime, findings, git
from tests.runtimes.test_connect_user import USER_FILES, faults, is_blocked, line_in, put
from tests.support import Office

LOCAL = FILES["claude-code"]


def repository(office, at="."):
    git(office, "init", at)
    git(office, "-c", "user.name=T", "-c", "user.email=t@a.test", "commit", "--allow-empty", "-m.")


@pytest.fixture
def app(tmp_path):
    """A workspace that is a repository's subfolder."""
    office = Office(tmp_path / "it's all" / "app [1]")
    repository(office, "..")
    office.ok("connect", "claude-code")
    return office


def answer_from(office, start, line):
    start.mkdir(exist_ok=True)
    payload = json.loads(call(office, "claude-code", "git push")) | {"cwd": str(start)}
    options = {"env": os.environ | {"CLAUDE_PROJECT_DIR": str(start)}, "text": True, "shell": True}
    return subprocess.run(line, input=json.dumps(payload), capture_output=True, **options).stdout


def test_the_hook_at_a_repositorys_top_is_for_the_workspace_alone(app):
    top = app.root.parent
    line = line_in(top / LOCAL)
    assert answer_from(app, top, line) == answer_from(app, top / "app [1]x", line) == ""
    assert '"deny"' in answer_from(app, app.root / "deep", line)
    assert (git(app, "status", "--porcelain"), faults(app)) == ("", [])


def test_workspaces_share_the_settings_at_the_top(app):
    top, web = app.root.parent, Office(app.root.parent / "web")
    web.ok("connect", "claude-code")
    assert faults(app) == faults(web) == []
    app.ok("disconnect", "claude-code")
    assert (git(app, "status", "--porcelain"), faults(web)) == ("", [])
    web.ok("disconnect", "claude-code")
    assert not (top / ".claude").exists()
    assert "oversight" not in (top / ".git/info/exclude").read_text()


def test_losing_the_hook_at_the_top_is_tampering_and_a_fault(app):
    path, line = app.root.parent / LOCAL, line_in(app.root / LOCAL, "ConfigChange")
    assert not is_blocked(app, line, "local_settings", path)
    put(path, {})
    assert is_blocked(app, line, "local_settings", path)
    assert f"{path} lacks our hook" in faults(app)[0]


@pytest.mark.parametrize(
    ("runtime", "is_guarded"), [("claude-code", True), ("codex", False), ("gemini-cli", False)]
)
def test_a_new_worktree_is_a_fault_only_if_it_is_unguarded(office, tmp_path, runtime, is_guarded):
    repository(office)
    warned = f"oversight connect {runtime} --user" in office.ok("connect", runtime).out
    assert warned == ("added later" in office.ok("doctor").out) == (not is_guarded)
    git(office, "worktree", "add", str(tmp_path / "new"))
    assert [str(tmp_path / "new") in fault for fault in faults(office)] == [True] * (not is_guarded)
    office.ok("connect", runtime, "--user")
    assert "added later" not in office.ok("doctor").out


def test_codex_guards_a_worktree_that_has_its_folder(office, tmp_path):
    repository(office)
    office.ok("connect", "codex")
    git(office, "worktree", "add", str(tmp_path / "new"))
    put(tmp_path / "new/.codex/config.toml", "")
    assert faults(office) == []


def test_a_worktrees_own_settings_may_change_without_our_hooks(office, tmp_path):
    repository(office)
    office.ok("connect", "claude-code")
    git(office, "worktree", "add", str(tmp_path / "new"))
    path = put(tmp_path / "new" / LOCAL, {"permissions": {"allow": ["Read"]}})
    line = line_in(office.root / LOCAL, "ConfigChange")
    assert not is_blocked(office, line, "local_settings", path)


@every_runtime
def test_outside_a_repository_only_the_users_hooks_guard_subfolders(office, runtime):
    assert "in a folder below" in office.ok("connect", runtime, "--json").json["warnings"][0]


def test_only_the_users_hooks_guard_a_submodule(office):
    repository(office)
    put(office.root / ".gitmodules", "")
    assert "in a submodule" in office.ok("connect", "claude-code", "--json").json["warnings"][0]


def test_disconnect_all_goes_on_past_a_worktrees_broken_file(office, tmp_path):
    repository(office)
    git(office, "worktree", "add", str(tmp_path / "new"))
    office.ok("connect", "claude-code")
    broken = put(tmp_path / "new" / LOCAL, "{")
    assert f"{broken}: it is not valid JSON" in office.cli("disconnect", "--all").out
    assert not (office.root / LOCAL).exists()


MISTYPED = [
    ("claude-code", {"cleanupPeriodDays": "30"}, "cleanupPeriodDays"),
    ("claude-code", {"cleanupPeriodDays": 0}, "cleanupPeriodDays"),
    ("claude-code", {"includeCoAuthoredBy": "false"}, "includeCoAuthoredBy"),
    ("claude-code", {"permissions": {"allow": "Bash"}}, "permissions.allow"),
    ("claude-code", {"sandbox": {"excludedCommands": [1]}}, "sandbox.excludedCommands[0]"),
    ("claude-code", {"statusLine": {"command": "date"}}, "statusLine"),
    ("claude-code", {"env": ["A=1"]}, "env"),
    ("claude-code", {"attribution": {"commit": False}}, "attribution.commit"),
]


@pytest.mark.parametrize("scope", [[], ["--user"]])
@pytest.mark.parametrize(("runtime", "value", "name"), MISTYPED)
def test_a_value_that_voids_the_file_is_named(office, home, scope, runtime, value, name):
    path = put(home / USER_FILES[runtime] if scope else office.root / FILES[runtime], value)
    result = office.cli("connect", runtime, *scope)
    assert (result.code, json.loads(path.read_text())) == (1, value)
    assert f"ignores all of {path}" in result.err
    assert f"`{name}`" in result.err

    put(path, {})
    office.ok("connect", runtime, *scope)
    put(path, json.loads(path.read_text()) | value)
    assert f"`{name}`" in faults(office)[0]
    office.ok("disconnect", runtime, *scope)
    assert json.loads(path.read_text()) == value


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_another_hook_that_voids_the_file_is_named(office, runtime):
    theirs = {"type": "command", "command": "lint", "timeout": "5"}
    put(office.root / FILES[runtime], {"hooks": {"PreToolUse": [{"hooks": [theirs]}]}})
    assert "hooks.PreToolUse[0].hooks[0].timeout" in office.ok("connect", runtime).out
    assert "ignores all of" in faults(office)[0]


@pytest.mark.parametrize(
    ("runtime", "value", "name"),
    [
        ("claude-code", {"permissions": {"defaultMode": "yolo"}}, "permissions.defaultMode"),
        ("codex", {"version": 1}, "its key version"),
    ],
)
def test_what_a_later_client_may_accept_is_warned_of(office, runtime, value, name):
    put(office.root / FILES[runtime], value)
    assert name in office.ok("connect", runtime, "--json").json["warnings"][0]
    [(level, message), *_] = findings(office, runtime)
    assert (level, name in message) == ("fault", True)


def test_values_that_claude_code_forgives_are_no_obstacle(office):
    put(office.root / LOCAL, {"env": {"A": 1}, "theme": 3, "new": [], "disableWorkflows": None})
    office.ok("connect", "claude-code")
    assert faults(office) == []
