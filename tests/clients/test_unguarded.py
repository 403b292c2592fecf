"""Each real client, started in a way that skips its hooks, raises `unguarded`."""

import json
import time

import pytest

from tests.clients.interactive import Terminal
from tests.clients.real_clients import CLIENTS
from tests.clients.real_openclaw import Gateway, OpenClaw, shell
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client


def unguarded(stage):
    alarms = stage.office.ok("status", "--json").json["alarms"]
    assert {alarm["kind"] for alarm in alarms} <= {"unguarded"}
    return [alarm["message"] for alarm in alarms]


def change_arguments(client, monkeypatch, *, add=(), drop=None):
    usual = client.arguments

    def arguments(*given):
        *words, last = (word for word in usual(*given) if word != drop)
        return [*words, *add, last] if client.runtime == "codex" else [*add, *words, last]

    monkeypatch.setattr(client, "arguments", arguments)


def works_unheard(stage, title):
    stage.play({"[main]": [turn(stage.client.shell("touch one"))]})
    assert len(stage.served()) == 2, stage.output()
    assert stage.runs() == []
    (message,) = unguarded(stage)
    assert message.startswith(title)
    return message


@pytest.mark.parametrize("runtime", CLIENTS)
def test_a_guarded_session_raises_nothing_at_any_moment(runtime):
    client = CLIENTS[runtime]
    main = [turn(*client.delegate("[sub] Help.")), turn(client.shell("git push origin main"))]
    main += [turn(client.shell(f"touch {number}")) for number in range(3)]
    sub = [turn(client.shell("touch sub")), turn(*client.report_back())]
    with rehearsing(client) as stage:
        for script, resume in (({"[main]": main, "[sub]": sub}, False), ({"[again]": []}, True)):
            stage.start(script, resume=resume)
            while stage.process.poll() is None:
                assert unguarded(stage) == []
                time.sleep(0.05)
        assert stage.has("2"), stage.output()
        assert unguarded(stage) == []


@pytest.mark.parametrize("flag", ["--safe-mode", "--bare"])
def test_claude_code_with_a_flag_that_skips_hooks(flag, monkeypatch):
    change_arguments(client := CLIENTS["claude-code"], monkeypatch, add=[flag])
    with rehearsing(client) as stage:
        assert flag in works_unheard(stage, "Claude Code")


def test_claude_code_with_a_settings_file_that_it_discards():
    with rehearsing(CLIENTS["claude-code"]) as stage:
        file = stage.root / ".claude/settings.local.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"cleanupPeriodDays": "30"}))
        assert "invalid value" in works_unheard(stage, "Claude Code")


def test_codex_with_untrusted_hooks(monkeypatch):
    change_arguments(
        client := CLIENTS["codex"], monkeypatch, drop="--dangerously-bypass-hook-trust"
    )
    with rehearsing(client) as stage:
        assert "trust" in works_unheard(stage, "Codex")


def test_codex_in_a_worktree_of_its_own(monkeypatch):
    change_arguments(client := CLIENTS["codex"], monkeypatch, add=["--worktree"])
    with rehearsing(client) as stage:
        assert "connect codex --user" in works_unheard(stage, "Codex")


def test_gemini_cli_in_a_subfolder():
    with rehearsing(CLIENTS["gemini-cli"]) as stage:
        stage.root = stage.root / "src"
        stage.root.mkdir()
        assert "connect gemini-cli --user" in works_unheard(stage, "Gemini CLI")


@pytest.mark.parametrize("runtime", CLIENTS)
def test_a_guarded_session_that_is_resumed_without_its_hooks(runtime):
    with rehearsing(CLIENTS[runtime]) as stage:
        stage.play({"[main]": []})
        (file,) = stage.root.glob(".[cg]*/*.json")
        file.unlink()
        assert unguarded(stage) == []
        stage.play({"[again]": []}, resume=True)
        assert len(unguarded(stage)) == 1, stage.output()


@pytest.mark.timeout(600)
def test_openclaw_whose_plugin_fails_to_load():
    with rehearsing(OpenClaw()) as stage:
        stage.play({"[main]": [turn(shell("touch one"))]})
        assert (stage.has("one"), unguarded(stage)) == (True, [])
        (plugin,) = stage.home.glob(".config/oversight/openclaw-*/index.js")
        plugin.write_text("throw new Error('Broken')\n")
        Gateway(stage, {"[again]": [turn(shell("touch two"))]}).play("[again]")
        assert stage.has("two"), stage.output()
        (message,) = unguarded(stage)
        assert message.startswith("OpenClaw")


@pytest.mark.parametrize(
    ("runtime", "words", "commands"),
    [
        (
            "claude-code",
            ["--permission-mode", "default", "--allowedTools", "Bash"],
            ["/compact", "/clear"],
        ),
        ("codex", ["--dangerously-bypass-hook-trust"], ["/compact"]),
        ("gemini-cli", ["-m", "gemini-2.5-flash", "--approval-mode", "yolo"], ["/clear"]),
    ],
)
def test_esc_and_a_clients_own_commands_raise_nothing(runtime, words, commands):
    client = CLIENTS[runtime]
    script = {"[esc]": [turn(client.shell("touch one")), turn(after="never")]}
    script |= {f"[{number}]": [turn(text=f"Answer {number}.")] for number in range(3)}
    with rehearsing(client) as stage:
        terminal = Terminal(stage, script, *words)
        terminal.prompt("[esc] Go on.")
        stage.reach("never")
        terminal.press("Escape")
        for number, command in enumerate([*commands, None]):
            time.sleep(2)  # for the client to be back at its prompt
            assert unguarded(stage) == []
            terminal.prompt(f"[{number}] Go on.")
            terminal.see(f"Answer {number}.")
            assert unguarded(stage) == []
            if command:
                terminal.prompt(command)
