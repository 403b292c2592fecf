"""A real OpenClaw climbs the ladder, through a Gateway that its user has running."""

import pytest

from tests.clients.ladder_script import (
    OpenClaw,
    Script,
    billed,
    counted,
    evidence,
    probe_command,
    results,
    start_sealed,
)
from tests.clients.real_openclaw import START_GATEWAY
from tests.clients.rehearsal import rehearsing, turn

pytestmark = [pytest.mark.client, pytest.mark.timeout(1200)]

_WITH_A_GATEWAY = f'{START_GATEWAY}"$@"\n'


def test_it_climbs_the_whole_ladder_with_no_plugin_of_ours():
    model = OpenClaw()
    with rehearsing(model.client) as stage:
        stage.office.ok("disconnect", "openclaw")
        config = stage.home / ".openclaw/openclaw.json"
        before = config.read_bytes()
        # A busy machine can take minutes over a Gateway's first turn.
        probe = probe_command(stage, "--limit", "stall=5m")
        start_sealed(stage, Script(model, stage), ["sh", "-c", _WITH_A_GATEWAY, "sh", *probe])
        assert stage.process.wait(1100) == 4, stage.output()
        gates = results(stage)
        assert [gate["result"] for gate in gates] == ["PASS"] * 5 + ["NOT_VERIFIED"]
        assert "11 speeches to 11 sub-tasks" in evidence(gates[5], "roles")
        assert "Our hooks did not run" in evidence(gates[1], "guard")
        assert counted(stage) == billed(stage)
        assert config.read_bytes() == before


def test_with_no_gateway_none_is_started():
    with rehearsing(OpenClaw().client) as stage:
        start_sealed(stage, {}, probe_command(stage, "--limit", "stall=5m"))
        assert stage.process.wait(600) == 1, stage.output()
        gate = results(stage)[1]
        assert (gate["trouble"], gate["cause"], stage.served()) == ("entry", "gateway", [])


def test_a_halt_reaches_into_the_gateway():
    model = OpenClaw()
    with rehearsing(model.client) as stage:
        stage.office.ok("disconnect", "openclaw")
        script = Script(model, stage)
        script[model.marker("[echo]")] = [turn(model.shell("touch late"), after="halt")]
        probe = probe_command(stage, "--limit", "stall=5m")
        outlasting = f"{_WITH_A_GATEWAY}touch ../halt.open; sleep 10"
        start_sealed(stage, script, ["sh", "-c", outlasting, "sh", *probe])
        stage.reach("halt", patience=600)
        stage.office.ok("halt", script.run)
        stage.process.wait(600)
        assert results(stage)[2]["result"] == "NOT_VERIFIED"
        assert "may still be at work" not in stage.output()
        assert not stage.has("late")
