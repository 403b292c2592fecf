"""Real clients climb the ladder against a scripted model."""

import pytest

from tests.clients import ladder_script
from tests.clients.ladder_script import (
    Script,
    billed,
    counted,
    evidence,
    probe_command,
    results,
    start_sealed,
)
from tests.clients.rehearsal import rehearsing

pytestmark = [pytest.mark.client, pytest.mark.timeout(900)]

MODELS = [ladder_script.ClaudeCode(), ladder_script.Codex(), ladder_script.GeminiCli()]
SETTINGS = (".codex/config.toml", ".gemini/settings.json", ".gemini/trustedFolders.json")


def global_settings(stage):
    paths = (stage.home / name for name in (*SETTINGS, ".claude/settings.json"))
    return {path: path.read_bytes() for path in paths if path.exists()}


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.client.runtime)
def test_it_climbs_the_whole_ladder(model):
    with rehearsing(model.client) as stage:
        stage.office.ok("disconnect", model.client.runtime)
        before, script = global_settings(stage), Script(model, stage)
        command = probe_command(stage)
        start_sealed(stage, script, command, GEMINI_MODEL="gemini-2.5-flash")
        assert stage.process.wait(800) == 4, stage.output()
        gates = results(stage)
        assert [gate["result"] for gate in gates] == ["PASS"] * 5 + ["NOT_VERIFIED"]
        assert "11 speeches to 11 sub-tasks" in evidence(gates[5], "roles")
        [request] = stage.office.status(script.run)["requests"]
        stage.office.ok("approve", request["id"])
        assert results(stage)[5]["result"] == "PASS"
        assert "The main agent wrote it" in evidence(gates[3], "writer")
        assert counted(stage) == billed(stage)
        assert global_settings(stage) == before
