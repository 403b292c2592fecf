"""The boss's decisions bind a real OpenClaw. It is slow to start, so each test is a long story."""

import json
import sys
import time
from pathlib import Path

import pytest

from tests.clients.real_openclaw import YIELD, Gateway, OpenClaw, shell, task, tool
from tests.clients.rehearsal import rehearsing, turn

pytestmark = [pytest.mark.client, pytest.mark.timeout(600)]


@pytest.fixture
def stage():
    with rehearsing(OpenClaw()) as rehearsal:
        yield rehearsal


def statuses(stage):
    return [agent["status"] for agent in stage.run()["agents"]]


def test_harmless_calls_run_and_risky_ones_only_if_approved(stage):
    write = {"name": "write", "input": {"path": "two", "content": "two\n"}}
    helper = tool("sessions_spawn", task="Help", label="helper")
    throwaway = tool("sessions_spawn", task="Fork", context="fork", cleanup="delete")
    push = turn(shell("git push origin main:later"))
    gateway = Gateway(
        stage,
        {
            "[main]": [turn(shell("touch one"), write), turn(helper, throwaway), turn(YIELD)],
            task("Help"): [turn(shell("touch three"))],
            task("Fork"): [turn(shell("touch four"))],
            "[unwatched]": [push, turn(shell("touch five"), after="refused"), push, push],
            "[watched]": [
                *(turn(shell(f"git push origin main:{name}")) for name in ("yes", "no")),
                turn(tool("message", action="send", channel="telegram", target="42", message="Hi")),
                turn(shell("touch six")),
            ],
            "[elsewhere]": [turn(shell("git push nowhere; touch seven"))],
        },
    )

    gateway.play("[main]")
    stage.wait_until(lambda: statuses(stage) == ["idle", "ended", "ended"])
    assert all(map(stage.has, ("one", "two", "three", "four")))
    run = stage.run()
    assert (run["title"], run["reach"]) == ("[main] Go on. · main", "enforced")
    assert (run["requests"], run["alarms"]) == ([], [])
    assert [agent["depth"] for agent in run["agents"]] == [0, 1, 1]
    assert "helper" in [agent["label"] for agent in run["agents"]]
    assert "last heard from" in stage.office.ok("doctor").out

    # With nobody watching the call is refused, and a later approval releases one retry.
    gateway.send("[unwatched]")
    stage.reach("refused")
    request = stage.request()
    assert stage.pushed() == []
    stage.office.ok("approve", request["id"])
    stage.open("refused")
    gateway.wait()
    assert stage.pushed() == ["later"]
    assert stage.was_told("you may now repeat exactly that call")
    again = stage.request()
    assert again["id"] != request["id"]
    stage.office.ok("deny", again["id"], "--note", "Once is enough")
    gateway.play("[answered]")
    assert stage.was_told("Once is enough")

    stage.watch()
    gateway.send("[watched]")
    first = stage.request()
    time.sleep(1)  # long enough for a call that was not held to run
    assert (first["summary"], first["unheard"]) == ("git push origin main:yes", None)
    assert stage.pushed() == ["later"]
    stage.office.ok("approve", first["id"], "--note", "Mind the gap")
    stage.office.ok("deny", stage.request()["id"], "--note", "Not today")
    message = stage.request()
    assert (message["reason"], message["summary"].split()[0]) == ("external", "message")
    stage.office.ok("deny", message["id"], "--note", "Not to them")
    gateway.wait()
    stage.wait_until(lambda: statuses(stage)[0] == "idle")
    assert stage.pushed() == ["later", "yes"]
    assert stage.has("six")
    assert all(map(stage.was_told, ("Mind the gap", "Not today", "Not to them")))
    assert stage.run()["alarms"] == []
    stage.assert_totals_are_the_servers()

    stage.office.ok("halt", "--all")
    gateway.play("[elsewhere]", agent="other")
    assert Path(f"{stage.root}-other/seven").exists()
    assert len(stage.runs()) == 1


def test_a_halt_stops_parent_and_sub_agent_until_reopened(stage):
    def slow(name):
        wait = f"touch {name}.inside; until test -e go; do sleep 0.1; done; touch late-{name}"
        return turn(shell(wait, yieldMs=120_000))

    late = [turn(shell(f"touch late-{number}")) for number in range(3)]
    gateway = Gateway(
        stage,
        {
            "[main]": [turn(tool("sessions_spawn", task="Help")), slow("main"), *late],
            task("Help"): [slow("sub"), *late],
            "[halted]": late,
            "[reopened]": [turn(shell("touch reopened"))],
            "[broken]": [turn(shell("touch late-broken"), after="removal")],
        },
    )
    link = stage.folder / "python"
    link.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    link.chmod(0o755)
    config = stage.home / ".openclaw/openclaw.json"
    config.write_text(config.read_text().replace(sys.executable, str(link)))

    gateway.send("[main]")
    stage.wait_until(lambda: stage.has("main.inside") and stage.has("sub.inside"))
    run_id, requests = stage.run()["id"], len(stage.served())
    stage.office.ok("halt", run_id)
    gateway.wait()
    stage.wait_until(lambda: statuses(stage) in (["stopped", "stopped"], ["stopped", "ended"]))
    assert stage.run()["decisions"][0]["obeyed_by"]

    assert "is halted" in gateway.play("[halted]")
    (stage.root / "go").touch()
    time.sleep(1)  # long enough for a command that was not ended to finish
    assert (list(stage.root.glob("late-*")), len(stage.served())) == ([], requests)

    stage.office.ok("reopen", run_id)
    gateway.play("[reopened]")
    stage.wait_until(lambda: stage.has("reopened") and statuses(stage)[0] == "idle")
    assert stage.run()["alarms"] == []
    stage.assert_totals_are_the_servers()

    # Nothing runs once our install is gone.
    gateway.send("[broken]")
    stage.reach("removal")
    link.unlink()
    stage.open("removal")
    gateway.wait()
    assert not stage.has("late-broken")
    assert "could not judge" in json.dumps(stage.served()[-1])


def test_a_token_limit_stops_it_mid_run(stage):
    stage.configure("[session]\ntokens = 2500")
    stage.play({"[main]": [turn(shell(f"touch {n}.step"), input=1000) for n in range(1, 7)]})

    assert sorted(path.stem for path in stage.root.glob("*.step")) == ["1", "2"], stage.output()
    assert [request["reason"] for request in stage.run()["requests"]] == ["budget"]
    assert len(stage.served()) == 3
    stage.assert_totals_are_the_servers()
