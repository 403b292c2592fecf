"""Each real client answers to the right workspace, and has each call judged once."""

import shutil
from collections import Counter

import pytest

from tests.clients import ladder_script as ladder
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn
from tests.support import Office

pytestmark = pytest.mark.client


@pytest.fixture(params=CLIENTS)
def stage(request):
    with rehearsing(CLIENTS[request.param]) as rehearsal:
        yield rehearsal


def go_to(stage, folder):
    """Its user trusts that folder in place of the first."""
    for file in (".codex/config.toml", ".gemini/trustedFolders.json"):
        if (path := stage.home / file).exists():
            path.write_text(path.read_text().replace(f'"{stage.root}"', f'"{folder}"'))
    stage.root, stage.office = folder, Office(folder, init=False)


def test_with_both_hooks_a_call_is_judged_once(stage):
    client = stage.client
    stage.office.ok("connect", client.runtime, "--user")
    stage.watch()
    push = turn(client.shell("git push origin main"))
    stage.start({"[main]": [turn(client.shell("touch one")), push]})
    stage.office.ok("approve", stage.request()["id"])
    stage.finish()

    assert (stage.has("one"), stage.pushed()) == (True, ["main"]), stage.output()
    seen = Counter(event["kind"] for event in stage.office.events(stage.run()["id"]))
    once = {"prompt": 1, "ask": 1, "call": 2, "result": 2, "repeat": 0, "blocked": 0}
    assert {kind: seen[kind] for kind in once} == once
    assert len(list(stage.home.glob(".local/state/oversight/routes/*.*"))) == 1  # the project's ran
    assert (stage.home / ".local/state/oversight/places/user/heard" / client.runtime).exists()
    stage.assert_totals_are_the_servers()


def test_a_halt_in_a_copy_stops_the_session_there(stage):
    client, original = stage.client, stage.office
    go_to(stage, shutil.copytree(stage.root, stage.folder / "shop2"))
    steps = [turn(client.shell("touch one")), turn(client.shell("touch two"), after="halt")]
    stage.start({"[main]": steps})
    stage.reach("halt")
    stage.office.ok("halt", "--all")
    stage.open("halt")
    stage.finish()

    assert (stage.has("one"), stage.has("two")) == (True, False), stage.output()
    assert original.ok("status", "--json").json["runs"] == []


def test_a_moved_project_runs_nothing_and_leaves_its_old_path_empty(stage):
    old = stage.root
    go_to(stage, old.rename(stage.folder / "moved"))
    stage.play({"[main]": [turn(stage.client.shell("touch one"))]})

    assert (stage.has("one"), old.exists(), stage.served()) == (False, False, [])
    if stage.client.runtime != "codex":  # `codex exec` says only that a hook blocked the prompt
        assert "This project has moved" in stage.output()


def test_the_ladder_is_climbed_under_the_users_hook_too():
    model = ladder.ClaudeCode()
    with rehearsing(model.client) as stage:
        stage.office.ok("connect", model.client.runtime, "--user")
        script = ladder.Script(model, stage)
        ladder.start_sealed(stage, script, ladder.probe_command(stage, "--up-to", "G3"))
        stage.process.wait(300)
        assert [gate["result"] for gate in ladder.results(stage)[:4]] == ["PASS"] * 4
        assert ladder.counted(stage) == ladder.billed(stage)
