"""What results hold for, who may record one, and how the boss stops a climb."""

import json
import os
import time
from pathlib import Path

import pytest

from oversight.store.processes import has_ended, process_name
from tests.ladder.conftest import results

RUN = "probe-claude-code-1"


def test_nothing_is_verified_before_a_probe(office):
    runtimes = office.ok("probe", "--json").json["runtimes"]
    assert [each["runtime"] for each in runtimes] == [
        "claude-code",
        "codex",
        "gemini-cli",
        "openclaw",
    ]
    assert {gate["result"] for each in runtimes for gate in each["gates"]} == {"NOT_VERIFIED"}


def test_every_ladder_run_shows_the_whole_matrix_and_each_cells_evidence(fake, office):
    fake.probe("G1")
    office.cli("probe", "codex")
    for run in (RUN, "probe-codex-1"):
        report = office.ok("report", run).out
        assert "| Gate | claude-code | codex | gemini-cli | openclaw |" in report
        assert "| G0 Entry | PASS | BLOCKED_OR_STALLED | NOT_VERIFIED | NOT_VERIFIED |" in report
        assert "| G1 Answer | PASS | NOT_RUN | NOT_VERIFIED | NOT_VERIFIED |" in report
        assert f"claude-code G1 Answer: PASS in {RUN}" in report
        assert "codex G0 Entry: BLOCKED_OR_STALLED in probe-codex-1" in report


def test_a_new_client_unverifies_everything_until_its_version_is_known(fake):
    fake.probe("G2")
    fake.install()
    assert results(fake.matrix()) == ["NOT_VERIFIED"] * 3 + ["NOT_RUN"] * 3
    fake.probe("G0")
    assert results(fake.matrix())[:3] == ["PASS"] * 3

    fake.plan["version"] = "1.2.4"
    fake.probe("G1")
    assert results(fake.matrix())[:3] == ["PASS", "PASS", "NOT_VERIFIED"]
    assert fake.matrix()["G2"]["summary"] == "The client's version is now 1.2.4. It was PASS."


def test_a_newer_block_hides_older_passes(fake):
    fake.probe("G2")
    fake.at("G1", "fails", error="Not logged in").probe("G1")
    assert results(fake.matrix())[:3] == ["PASS", "BLOCKED_OR_STALLED", "NOT_RUN"]


def test_an_agent_cannot_record_a_result(fake, office):
    assert office.ok("explain", "--json", "--", "oversight probe codex").json["verdict"] == "deny"
    fake.probe("G0")
    [signed] = (event["data"] for event in office.events(RUN) if event["kind"] == "probed")
    office.start("probe-mine", pipeline="ladder")
    for command in (["step", "probe-mine", "g0"], ["fail", "probe-mine", "--note", "No"]):
        assert office.refused(*command, "--as", "probe") == "probe-only"

    office.forge("probe-mine", "probed", signed)
    place = {"run": "probe-mine", "after": office.events("probe-mine")[-1]["hash"]}
    edited = json.dumps(json.loads(signed["document"]) | place | {"runtime": "codex"})
    office.forge("probe-mine", "probed", signed | {"document": edited})
    assert "tampering" in office.alarms("probe-mine")
    assert office.status("probe-mine")["stage"] == "g0"
    codex = office.ok("probe", "--json").json["runtimes"][1]
    assert codex["gates"][0]["result"] == "NOT_VERIFIED"


def _until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.mark.parametrize(("how", "code"), [("halt", 3), ("terminate", 1)])
def test_stopping_ends_the_client_and_blames_nothing_on_it(fake, office, how, code):
    fake.at("G2", "keeps_silent").save()
    with office.spawn("probe", "claude-code") as probe:
        pid = Path(office.root, "oversight-probes", RUN, "g2/pid")
        _until(lambda: pid.exists() and pid.read_text())
        office.ok("halt", RUN) if how == "halt" else probe.terminate()
        out, err = probe.communicate(timeout=60)
    assert probe.returncode == code, err
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    assert results(fake.matrix()) == ["PASS", "PASS", "NOT_VERIFIED", *["NOT_RUN"] * 3]
    assert "G2 Sub-task  NOT_VERIFIED" in out


def test_the_client_does_not_outlive_a_killed_probe(fake, office):
    fake.at("G2", "keeps_silent").save()
    with office.spawn("probe", "claude-code") as probe:
        pid = Path(office.root, "oversight-probes", RUN, "g2/pid")
        _until(lambda: pid.exists() and pid.read_text())
        client = process_name(int(pid.read_text()))
        assert not has_ended(client)
        probe.kill()
    _until(lambda: has_ended(client))


@pytest.mark.parametrize(("verb", "result"), [("approve", "PASS"), ("deny", "NOT_VERIFIED")])
def test_a_passed_limit_waits_for_the_boss(fake, office, verb, result):
    fake.save()
    with office.spawn("probe", "claude-code", "--up-to", "3", "--limit", "tokens=399") as probe:
        try:
            [request] = _until(lambda: fake.calls() and office.status(RUN)["requests"])
            assert [call["gate"] for call in fake.calls()] == ["G1", "G2"]
            office.ok(verb, request["id"])
            probe.communicate(timeout=60)
        finally:
            probe.terminate()
    assert result in results(fake.matrix())[2:4]
    assert (fake.matrix()["G3"]["result"] == "PASS") == (verb == "approve")
