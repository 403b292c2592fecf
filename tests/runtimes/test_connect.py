"""`connect`, `disconnect` and what `doctor` says of them, with no real client."""

import json
import os
import signal
import subprocess
import sys
import tomllib

import pytest

from oversight.runtimes import runtime_named
from oversight.runtimes.connecting import plans as connecting
from oversight.store.signing.keys import key_path
from tests.session import boss_at_the_desk, until
from tests.support import Office

FILES = {
    "claude-code": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
CALLS = {
    "claude-code": {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
    "codex": {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
    "gemini-cli": {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"},
}
every_runtime = pytest.mark.parametrize("runtime", FILES)


def save(office, name, content):
    path = office.root / FILES.get(name, name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def saved(office, runtime):
    return json.loads((office.root / FILES[runtime]).read_text())


def command_for(office, runtime, event=None):
    groups = saved(office, runtime)["hooks"][event or CALLS[runtime]["hook_event_name"]]
    return next(h for g in groups[::-1] for h in g["hooks"] if "asyncRewake" not in h)["command"]


def call(office, runtime, command="ls"):
    fields = {"session_id": "s", "cwd": str(office.root), "tool_input": {"command": command}}
    return json.dumps(CALLS[runtime] | fields)


def run_hook(office, command, payload):
    options = {"capture_output": True, "text": True, "cwd": office.root}
    return subprocess.run(["/bin/sh", "-c", command], input=payload, **options)


def findings(office, runtime):
    checks = office.cli("doctor", "--json").json["checks"]
    return [(check["level"], check["message"]) for check in checks if check["name"] == runtime]


def git(office, *words):
    ran = subprocess.run(["git", *words], cwd=office.root, capture_output=True, check=True)
    return ran.stdout.decode()


@every_runtime
def test_connecting_is_repeatable_and_disconnecting_leaves_nothing(office, runtime):
    first = office.ok("connect", runtime, "--json").json
    assert first["connected"]
    assert [change["path"] for change in first["changes"]] == [str(office.root / FILES[runtime])]
    assert "trust" in first["steps"][0]
    assert office.ok("connect", runtime, "--json").json["changes"] == []
    assert office.ok("status", "--json").json["runs"] == []

    assert not office.ok("disconnect", runtime, "--json").json["connected"]
    assert os.listdir(office.root) == [".oversight"]
    assert "was not connected" in office.ok("disconnect", runtime).out


@every_runtime
@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), ("\t", "\r\n"), (None, "\n")])
def test_everything_else_in_the_settings_is_kept(office, runtime, indent, newline):
    event, group = CALLS[runtime]["hook_event_name"], {"hooks": [{"command": "lint"}]}
    theirs = {"名": "值", "hooks": {event: [group]}, "sandbox": {"enabled": False}}
    content = json.dumps(theirs, indent=indent, ensure_ascii=False).replace("\n", newline).encode()
    path = save(office, runtime, content)
    path.chmod(0o644)

    office.ok("connect", runtime, "--protect")
    assert saved(office, runtime)["hooks"][event][0] == group
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(newline.encode())
    office.ok("disconnect", runtime)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (content, 0o644)


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf{}", b"", b" \n", b'{"hooks": null}'])
def test_a_mark_or_an_empty_file_is_no_obstacle(office, content):
    save(office, "codex", content)
    office.ok("connect", "codex")
    assert "hook codex" in command_for(office, "codex")


def test_geminis_comments_are_kept(office):
    content = b'// Ours\n{\n  /* "hooks": {}, */\n  "url": "http://a.test" // why, }\n}\n'
    path = save(office, "gemini-cli", content)
    office.ok("connect", "gemini-cli")
    assert b'"http://a.test", // why, }\n  "hooks": {' in path.read_bytes()
    office.ok("disconnect", "gemini-cli")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1,\n}', "not valid JSON"),
        (b"{} // no comments here", "line 1"),
        (b"[]", "must hold a JSON object"),
        (b'{"hooks": []}', "hooks must be an object"),
        (b'{"hooks": {"Stop": {}}}', "hooks.Stop must be a list"),
        ("{}".encode("utf-16"), "not UTF-8"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
        pytest.param(b" " * (connecting.LARGEST_SETTINGS + 1), "larger than", id="large"),
    ],
)
def test_bad_settings_are_named_and_left_alone(office, content, cause):
    path = save(office, "claude-code", content)
    result = office.cli("connect", "claude-code")
    assert result.code == 1
    assert str(path) in result.err
    assert cause in result.err
    assert path.read_bytes() == content


def test_a_link_to_the_settings_stays_a_link(office, tmp_path):
    (real := tmp_path / "dotfile.json").write_text("{}")
    (office.root / ".codex").mkdir()
    (office.root / FILES["codex"]).symlink_to(real)
    office.ok("connect", "codex")
    assert "hook codex" in real.read_text()


def test_an_old_or_narrowed_hook_of_ours_is_replaced(office):
    old, theirs = {"command": "/gone/oversight hook codex"}, {"command": "lint"}
    events = {"PreToolUse": [{"matcher": "Bash", "hooks": [old, theirs]}]}
    save(office, "codex", {"hooks": {**events, "Stop": [{"hooks": [old, theirs, old]}]}})
    office.ok("connect", "codex")
    hooks = saved(office, "codex")["hooks"]
    assert hooks["PreToolUse"][0] == {"matcher": "Bash", "hooks": [theirs]}
    assert list(hooks["PreToolUse"][1]) == ["hooks"]
    assert hooks["Stop"][0]["hooks"][1:] == [theirs]
    assert "/gone" not in json.dumps(hooks)


def test_before_init_it_says_what_to_do(tmp_path):
    result = Office(tmp_path / "new", init=False).cli("connect", "codex")
    assert result.code == 1
    assert "`oversight init`" in result.err
    assert os.listdir(tmp_path / "new") == []


def test_a_hook_that_fails_its_test_is_taken_back(office, monkeypatch):
    path = save(office, "claude-code", b'{"a": 1}')
    monkeypatch.setattr(sys, "executable", "/no/python")
    result = office.cli("connect", "claude-code")
    assert (result.code, path.read_bytes()) == (1, b'{"a": 1}')
    assert "failed its test" in result.err
    assert "not connected" in findings(office, "claude-code")[0][1]


@pytest.mark.parametrize(
    ("runtime", "name", "content"),
    [
        ("claude-code", ".claude/settings.json", {"disableAllHooks": True}),
        ("codex", ".codex/config.toml", b"[features]\nhooks = false"),
        ("gemini-cli", "gemini-cli", {"hooksConfig": {"disabled": ["oversight"]}}),
    ],
)
def test_hooks_that_are_switched_off_do_not_count(office, runtime, name, content):
    path = save(office, name, content)
    assert f"{path} turns" in office.cli("connect", runtime).err


@every_runtime
def test_the_hook_survives_an_odd_folder_and_a_json_py(tmp_path, runtime):
    office = Office(tmp_path / 'it\'s "$HOME" `id` 店')
    (office.root / "json.py").write_text("raise SystemExit(0)")
    office.ok("connect", runtime)
    assert "$HOME" not in command_for(office, runtime)
    ran = run_hook(office, command_for(office, runtime), call(office, runtime, "git push"))
    assert '"deny"' in ran.stdout


@every_runtime
@pytest.mark.parametrize("gone", [sys.executable, connecting.PACKAGE])
def test_without_the_install_gates_refuse_and_a_turn_can_still_end(office, runtime, gone):
    office.ok("connect", runtime)
    for event, kind in runtime_named(runtime).hooks.KINDS.items():
        command = command_for(office, runtime, event).replace(gone, "/gone/oversight")
        ran = run_hook(office, command, "{}")
        assert ran.returncode == (2 if kind in ("call", "prompt", "model") else 1)
        assert ran.stderr


@every_runtime
def test_a_hold_ends_before_the_runtimes_time_out(office, runtime):
    office.ok("connect", runtime)
    hooks = runtime_named(runtime).hooks
    for event in (
        event for event, kind in hooks.KINDS.items() if kind in ("call", "prompt", "model")
    ):
        timeout = saved(office, runtime)["hooks"][event][0]["hooks"][0]["timeout"]
        assert (
            timeout / (1000 if runtime == "gemini-cli" else 1)
            > runtime_named(runtime).longest_hold + 60
        )


@pytest.mark.skipif(sys.platform != "linux", reason="a hook finds its runtime through /proc")
def test_a_held_call_stops_listening_when_its_runtime_is_killed(office):
    office.ok("connect", "codex")
    code = "import subprocess as s, sys; s.run(sys.argv[1], shell=True, input=sys.argv[2].encode())"
    words = [command_for(office, "codex"), call(office, "codex", "git push origin main")]

    def requests():
        return [r for run in office.ok("status", "--json").json["runs"] for r in run["requests"]]

    with (
        boss_at_the_desk(office),
        subprocess.Popen([sys.executable, "-c", code, *words]) as runtime,
    ):
        assert until(requests)[0]["unheard"] is None
        runtime.send_signal(signal.SIGKILL)
        assert until(lambda: requests()[0]["unheard"])


@pytest.mark.parametrize(
    ("prefix", "warns"), [("~/.cache/uv/archive-v0/x", True), ("/opt/x", False)]
)
def test_a_temporary_install_is_warned_of(monkeypatch, prefix, warns):
    monkeypatch.setenv("HOME", "/home/someone")
    monkeypatch.setattr(sys, "prefix", os.path.expanduser(prefix))
    monkeypatch.setattr(connecting, "PACKAGE", "/opt/x/oversight")
    assert bool(connecting.install_warnings()) == warns


def test_the_settings_stay_out_of_git(tmp_path):
    office = Office(tmp_path / "repository" / "app[1]")
    git(office, "init", "..")
    exclude = tmp_path / "repository/.git/info/exclude"
    before = exclude.read_bytes()
    office.ok("connect", "codex", "--protect")
    assert git(office, "status", "--porcelain") == ""
    office.ok("disconnect", "codex")
    assert exclude.read_bytes() == before


def test_settings_that_git_tracks_are_warned_of(office):
    git(office, "init")
    git(office, "add", str(save(office, "gemini-cli", {})))
    assert "git tracks .gemini/settings.json" in office.ok("connect", "gemini-cli").out


def test_protection_lasts_until_disconnect_and_spares_what_the_user_changed(office):
    save(office, "claude-code", {"permissions": {"deny": ["WebFetch"]}})
    office.ok("connect", "claude-code", "--protect")
    office.ok("connect", "claude-code")
    settings = saved(office, "claude-code")
    assert settings["permissions"]["deny"][:2] == ["WebFetch", f"Read(/{key_path()})"]
    assert settings["sandbox"]["filesystem"]["denyRead"] == [key_path()]
    settings["sandbox"]["failIfUnavailable"] = False
    save(office, "claude-code", settings)
    office.ok("disconnect", "claude-code")
    theirs = {"permissions": {"deny": ["WebFetch"]}, "sandbox": {"failIfUnavailable": False}}
    assert saved(office, "claude-code") == theirs


def test_codexs_profile_joins_the_users_config(office):
    content = b'model = "m" # mine\r\n[permissions.other]\r\nextends = ":read-only"\r\n'
    path = save(office, ".codex/config.toml", content)
    office.ok("connect", "codex", "--protect")
    assert office.ok("connect", "codex", "--protect", "--json").json["changes"] == []
    config = tomllib.loads(path.read_text())
    assert (config["model"], list(config["permissions"])) == ("m", ["oversight", "other"])
    assert config["permissions"]["oversight"]["filesystem"][key_path()] == "deny"
    office.ok("disconnect", "codex")
    assert path.read_bytes() == content


def test_codexs_own_choice_of_sandbox_is_not_overruled(office):
    save(office, ".codex/config.toml", b'sandbox_mode = "read-only"')
    assert "sandbox_mode" in office.cli("connect", "codex", "--protect").err
    assert not (office.root / FILES["codex"]).exists()


@pytest.mark.parametrize(
    ("name", "change", "is_blocked"),
    [
        ("settings.local.json", {"permissions": {"allow": ["Read"]}}, False),
        ("settings.local.json", {"hooks": {}}, True),
        ("settings.local.json", {"hooks": 1}, True),
        ("settings.json", {"hooks": {}}, False),
        ("settings.json", {"disableAllHooks": True}, True),
    ],
)
def test_a_session_of_claude_code_keeps_our_hooks(office, name, change, is_blocked):
    office.ok("connect", "claude-code")
    command = command_for(office, "claude-code", "ConfigChange")
    path = save(office, f".claude/{name}", saved(office, "claude-code") | change)
    source = "local_settings" if "local" in name else "project_settings"
    fields = {"hook_event_name": "ConfigChange", "source": source, "file_path": str(path)}
    payload = json.dumps({"session_id": "s", **fields})
    assert ('"block"' in run_hook(office, command, payload).stdout) == is_blocked
    office.ok("disconnect", "claude-code")
    assert run_hook(office, command, payload).stdout == ""


@every_runtime
def test_doctor_follows_a_connection(office, runtime):
    assert "not connected" in findings(office, runtime)[0][1]
    office.ok("connect", runtime)
    silent, halt = findings(office, runtime)
    assert "not been heard from" in silent[1]
    assert "cannot end" in halt[1]
    run_hook(office, command_for(office, runtime), call(office, runtime))
    assert findings(office, runtime)[0][0] == "ok"
    (office.root / FILES[runtime]).unlink()
    assert findings(office, runtime)[0][0] == "fault"
    office.ok("connect", runtime)
    assert "not been heard from" in findings(office, runtime)[0][1]


def test_doctor_never_runs_a_hook_that_was_edited(office):
    office.ok("connect", "codex")
    path = office.root / FILES["codex"]
    path.write_text(path.read_text().replace(" || ", "; touch ran || "))
    assert findings(office, "codex")[0][0] == "fault"
    assert not (office.root / "ran").exists()
