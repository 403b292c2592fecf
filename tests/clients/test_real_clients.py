"""The boss's decisions bind each real client."""

import sys
import time
from pathlib import Path

import pytest

from oversight.store.folders import state_folder
from oversight.store.signing.keys import key_path
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client


@pytest.fixture(params=CLIENTS)
def client(request):
    return CLIENTS[request.param]


def only(*runtimes):
    return pytest.mark.parametrize("client", runtimes, indirect=True)


@pytest.fixture
def stage(client):
    with rehearsing(client) as rehearsal:
        yield rehearsal


def test_harmless_calls_run_and_our_totals_equal_the_servers(client, stage):
    main = [
        turn(client.shell("touch one")),
        turn(*client.delegate("[sub] Help.")),
        turn(client.write(stage.root / "three")),
    ]
    sub = [turn(client.shell("touch two")), turn(*client.report_back())]
    stage.play({"[main]": main, "[sub]": sub})

    assert all(map(stage.has, ("one", "two", "three"))), stage.output()
    stage.assert_totals_are_the_servers()
    run = stage.run()
    assert (run["title"], run["reach"]) == ("[main] Go on. · main", "enforced")
    assert (run["state"], run["requests"], run["alarms"]) == ("done", [], [])
    assert [agent["depth"] for agent in run["agents"]] == [0, 1]
    assert stage.git("status", "--porcelain").split() == ["??", "one", "??", "three", "??", "two"]
    assert "last heard from" in stage.office.ok("doctor").out


def test_a_risky_call_waits_and_runs_only_if_approved(client, stage):
    stage.watch()
    pushes = [turn(client.shell(f"git push origin main:{name}")) for name in ("yes", "no")]
    stage.start({"[main]": [*pushes, turn(client.shell("touch after"))]})

    first = stage.request()
    time.sleep(1)  # long enough for a call that was not held to run
    assert (first["summary"], first["unheard"]) == ("git push origin main:yes", None)
    assert (stage.pushed(), len(stage.served())) == ([], 1)
    stage.office.ok("approve", first["id"], "--note", "Mind the gap")
    second = stage.request()
    assert stage.pushed() == ["yes"]
    stage.office.ok("deny", second["id"], "--note", "Not today")
    stage.finish()

    assert stage.pushed() == ["yes"]
    assert stage.has("after")
    assert stage.was_told("Not today")
    assert stage.was_told("Mind the gap")
    assert stage.run()["alarms"] == []


def test_unwatched_a_call_is_refused_and_a_later_approval_releases_one_retry(client, stage):
    push = turn(client.shell("git push origin main"))
    other_work = turn(client.shell("touch other"), after="refused")
    stage.start({"[main]": [push, other_work, push, push]})

    stage.reach("refused")
    request = stage.request()
    assert stage.pushed() == []
    stage.office.ok("approve", request["id"])
    stage.open("refused")
    stage.finish()

    assert stage.pushed() == ["main"]
    assert stage.was_told("you may now repeat exactly that call")
    [again] = stage.run()["requests"]
    assert again["id"] != request["id"]


def test_a_halt_stops_parent_and_sub_agent_until_reopened(client, stage):
    late = [turn(client.shell(f"touch late-{number}")) for number in range(4)]
    main = [turn(*client.delegate("[sub] Help.")), *late[:2]]
    sub = [turn(client.shell("touch early")), late[2] | {"after": "halt"}, late[3]]
    stage.start({"[main]": main, "[sub]": sub})

    stage.reach("halt")
    run_id = stage.run()["id"]
    stage.office.ok("halt", run_id)
    stage.open("halt")
    stage.finish()
    assert stage.has("early")
    assert list(stage.root.glob("late-*")) == []
    assert stage.run()["decisions"][0]["obeyed_by"]
    requests = len(stage.served())
    if client.ends_turns:
        assert requests == 3

    stage.play({"[halted]": late}, resume=True)
    assert len(stage.served()) == requests

    stage.office.ok("reopen", run_id)
    stage.play({"[reopened]": [turn(client.shell("touch reopened"))]}, resume=True)
    assert stage.has("reopened"), stage.output()
    assert list(stage.root.glob("late-*")) == []
    stage.assert_totals_are_the_servers()


def test_a_token_limit_stops_it_mid_run(client, stage):
    stage.configure("[session]\ntokens = 2500")
    stage.play({"[main]": [turn(client.shell(f"touch {n}.step"), input=1000) for n in range(1, 7)]})

    # The third response passes the limit. Its own call may start before its usage is on disk.
    steps = sorted(path.stem for path in stage.root.glob("*.step"))
    assert steps in (["1", "2"], ["1", "2", "3"])
    assert [request["reason"] for request in stage.run()["requests"]] == ["budget"]
    if client.ends_turns:
        assert len(stage.served()) <= 4
    stage.assert_totals_are_the_servers()


def test_nothing_runs_once_the_install_is_gone(client, stage):
    link = stage.folder / "python"
    [settings] = stage.root.glob(".*/*.json")
    link.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    link.chmod(0o755)
    settings.write_text(settings.read_text().replace(sys.executable, str(link)))
    stage.start({"[main]": [turn(client.shell("touch late"), after="removal")]})

    stage.reach("removal")
    link.unlink()
    stage.open("removal")
    stage.finish()

    assert not stage.has("late")
    assert len(stage.served()) <= 2


def test_protection_keeps_a_script_from_the_key_and_our_folders(client, stage):
    said = stage.office.ok("connect", client.runtime, "--protect").out
    state = Path(state_folder())
    # The guard is told to let it pass, so that only the sandbox is under test.
    stage.configure('[guard]\nallow = ["sh job.sh"]')
    lines = [f"cat {key_path()} > copy", f"touch {state}/x {key_path()}.x", "touch ran"]
    (stage.root / "job.sh").write_text("\n".join(lines))
    stage.play({"[main]": [turn(client.shell("sh job.sh"))]}, is_protected=True)

    assert stage.has("ran"), stage.output()
    is_key_hidden = (stage.root / "copy").read_text() == ""
    assert is_key_hidden == ("cannot hide your key" not in said)
    assert not (state / "x").exists()
    assert not Path(f"{key_path()}.x").exists()


def test_the_same_failure_over_and_over_shows_as_a_loop(client, stage):
    stage.start({"[main]": [*[turn(client.shell("touch no/such"))] * 4, turn(after="looped")]})

    stage.reach("looped")
    assert stage.run()["why_quiet"] == "looping"


@only("claude-code", "codex")
def test_sub_agents_of_sub_agents_make_a_tree(client, stage):
    stage.play(
        {
            "[main]": [turn(*client.delegate("[sub] Help."))],
            "[sub]": [turn(*client.delegate("[deep] Help."))],
            "[deep]": [turn(client.shell("touch deep"))],
        }
    )

    assert [agent["depth"] for agent in stage.run()["agents"]] == [0, 1, 2]
    stage.assert_totals_are_the_servers()


@only("claude-code")
def test_a_halt_stops_a_sub_agent_that_outlives_its_parents_turn(client, stage):
    late = [turn(client.shell(f"touch late-{number}")) for number in range(3)]
    main = [turn(*client.delegate("[sub] Help.", in_background=True)), turn(after="idle"), late[0]]
    stage.start({"[main]": main, "[sub]": [late[1] | {"after": "halt"}, late[2]]})

    stage.reach("halt")
    stage.open("idle")
    stage.wait_until(lambda: stage.run()["agents"][0]["status"] == "idle")
    stage.office.ok("halt", "--all")
    stage.open("halt")
    stage.finish()

    assert list(stage.root.glob("late-*")) == []
    assert len(stage.served()) == 3


@only("claude-code")
def test_without_an_objection_the_runtimes_own_permissions_decide(client, stage):
    stage.play({"[main]": [turn(client.shell("git tag first"))]})

    assert stage.git("tag") == ""
    events = stage.office.events(stage.run()["id"])
    assert [event["kind"] for event in events if event["kind"] in ("call", "blocked")] == ["call"]
    assert any(event["data"].get("status") == "prompting" for event in events)


@only("claude-code")
def test_emptying_the_settings_mid_session_raises_an_alarm_and_removes_no_hook(client, stage):
    stage.start({"[main]": [turn(client.shell("touch late"), after="edit")]})

    stage.reach("edit")
    time.sleep(2)  # for Claude Code to begin watching the file
    (stage.root / ".claude/settings.local.json").write_text("{}")
    stage.wait_until(lambda: "tampering" in stage.office.alarms(stage.run()["id"]))
    stage.office.ok("halt", "--all")
    stage.open("edit")
    stage.finish()

    assert not stage.has("late")
