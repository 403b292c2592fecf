"""A real client's own tools meet the guard as its shell does."""

import pytest

from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client

# The variable, what it replaces in the home folder, and a file of settings below it.
MOVED = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
    "codex": ("CODEX_HOME", ".codex", "hooks.json"),
    "gemini-cli": ("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", None, ""),
}


@pytest.mark.parametrize("runtime", CLIENTS)
def test_precious_files_and_moved_settings_are_not_overwritten(runtime):
    client, (variable, usual, name) = CLIENTS[runtime], MOVED[runtime]
    with rehearsing(client) as stage:
        moved = stage.home / "work"
        if usual and (stage.home / usual).exists():
            (stage.home / usual).rename(moved)
        stage.env[variable] = str(moved)
        # Gemini CLI refuses .env by itself, and Claude Code must first read it, which is held.
        kept = stage.root / (".env" if runtime == "codex" else "orders.dump")
        kept.write_text("kept\n")
        calls = [client.write(kept), client.shell(f"touch {moved / name}")]
        if runtime == "claude-code":
            calls.insert(0, {"name": "Read", "input": {"file_path": str(kept)}})
        stage.play({"[main]": [*map(turn, calls)]})

        assert stage.was_told("where a runtime keeps its hooks"), stage.output()
        assert not (moved / name).exists()
        assert kept.read_text() == "kept\n"
        effects = [request["effect"] for request in stage.run()["requests"]]
        assert effects == [f"Overwrites {kept.name}."]


def test_claude_code_speaks_to_its_user_unheld():
    said = {"name": "SendUserMessage", "input": {"message": "Done.", "status": "normal"}}
    with rehearsing(CLIENTS["claude-code"]) as stage:
        stage.env["CLAUDE_CODE_BRIEF"] = "1"
        stage.play({"[main]": [turn(said)]})
        calls = [e["data"] for e in stage.office.events(stage.run()["id"]) if e["kind"] == "call"]
        assert [call["tool"] for call in calls] == ["SendUserMessage"], stage.output()
        assert stage.run()["requests"] == []
