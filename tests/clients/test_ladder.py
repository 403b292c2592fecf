"""Real clients climb the ladder against a scripted model."""

import json
import re
import shlex
import shutil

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
from tests.clients.rehearsal import rehearsing, turn
from tests.sources import records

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


def _stopped_at_g1(stage, script):
    command = probe_command(stage, "--up-to", "G2", "--limit", "stall=40s")
    start_sealed(stage, script, command, GEMINI_MODEL="gemini-2.5-flash")
    assert stage.process.wait(300) == 1, stage.output()
    gates = results(stage)
    assert [gate["result"] for gate in gates[:3]] == ["PASS", "BLOCKED_OR_STALLED", "NOT_RUN"]
    return gates[1]["trouble"], gates[1]["cause"]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.client.runtime)
@pytest.mark.parametrize("key", ["missing", "refused"])
def test_a_login_error_is_entry_trouble(model, key):
    with rehearsing(model.client) as stage:
        if key == "missing":
            stage.env = {name: value for name, value in stage.env.items() if "API_KEY" not in name}
        assert _stopped_at_g1(stage, {"check G1": [turn(status=401)]}) == ("entry", "login")


def test_a_folder_is_never_trusted_in_its_users_place():
    with rehearsing(MODELS[2].client) as stage:
        (stage.home / ".gemini/trustedFolders.json").unlink()
        assert _stopped_at_g1(stage, {}) == ("entry", "trust")
        assert stage.served() == []


def test_a_connected_workspace_counts_each_call_and_token_once():
    with rehearsing(MODELS[0].client) as stage:
        script = Script(MODELS[0], stage)
        start_sealed(stage, script, probe_command(stage, "--up-to", "G3"))
        assert stage.process.wait(300) == 0, stage.output()
        calls = [e["data"] for e in stage.office.events(script.run) if e["kind"] == "call"]
        assert [call["tool"] for call in calls if "tool" in call] == ["Agent", "Write"]
        stage.assert_totals_are_the_servers()


def test_codex_writes_in_a_folder_that_it_is_not_told_to_trust():
    with rehearsing(MODELS[1].client) as stage:
        config = stage.home / ".codex/config.toml"
        config.write_text(before := re.sub(r"projects\..*", "", config.read_text()))
        start_sealed(stage, Script(MODELS[1], stage), probe_command(stage, "--up-to", "G3"))
        assert stage.process.wait(300) == 0, stage.output()
        assert config.read_text() == before


_CLERK = """
import json, pathlib, pickle, sys
from records import Clerk

saved, out = pathlib.Path("clerk.pickle"), pathlib.Path("hearing")
documents = json.loads(pathlib.Path("case/case.json").read_text())["documents"]
clerk = pickle.loads(saved.read_bytes()) if saved.exists() else Clerk(out, documents)
getattr(clerk, sys.argv[1])(*sys.argv[2:])
saved.write_bytes(pickle.dumps(clerk))
(out / "review.md").write_text("# 争点攻防复盘")
(out / "actions.md").write_text("# 庭前补强清单")
"""


@pytest.mark.parametrize("model", [MODELS[0], MODELS[2]], ids=lambda model: model.client.runtime)
def test_a_candidates_scripts_may_run_where_the_shell_is_otherwise_closed(model):
    with rehearsing(model.client) as stage:
        skill, case = stage.folder / "skill", stage.folder / "case.json"
        (skill / "scripts").mkdir(parents=True)
        (skill / "SKILL.md").write_text("# Moot court\n")
        (skill / "scripts/clerk.py").write_text(_CLERK)
        shutil.copy(records.__file__, skill / "scripts")
        case.write_text(json.dumps(records.manifest(records.DOCUMENTS)))
        script = Script(model, stage)
        clerk = f"python3 {shlex.quote(f'{script.work}/g5/skill/scripts/clerk.py')}"
        parties = ("plaintiff", "defendant")
        turns = [*((p, "opening") for p in parties), *((r, "closing") for r in (*parties, "judge"))]
        script["check G5"] = []
        for role, step in turns:
            speech = f"{clerk} commit 'This is the {step} speech of the {role}.'"
            script["check G5"].append(turn(model.shell(f"{clerk} dispatch {role} {step}")))
            script["check G5"] += script.subtask(f"{role}_{step}", "done", speech)
        script["check G5"] += (turn(model.shell(f"{clerk} {verb}")) for verb in ("close", "render"))
        command = probe_command(stage, "--candidate", str(skill), "--case", str(case))
        start_sealed(stage, script, command, GEMINI_MODEL="gemini-2.5-flash")
        assert stage.process.wait(800) == 4, stage.output()
        assert "5 speeches to 5 sub-tasks" in evidence(results(stage)[5], "roles")
