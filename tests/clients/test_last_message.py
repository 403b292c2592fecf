"""Each real client's finished turn reaches the desk with its last message, and only that."""

import pytest

from oversight.runtimes import last_words
from tests.clients.real_clients import CLIENTS
from tests.clients.real_openclaw import Gateway, OpenClaw, shell
from tests.clients.rehearsal import PATIENCE, rehearsing, turn

pytestmark = pytest.mark.client

ASKS = "It is there.\n\nShall I go on?"


def assert_unread(stage, transcript=None):
    run = stage.run()
    assert (run["last_message"], run["unread"], run["branch"]) == (ASKS, True, "main")
    told = {k: v for event in stage.office.events(run["id"]) for k, v in event["data"].items()}
    [session] = stage.office.workspace().open(run["id"]).read()["sessions"].values()
    path = transcript or told["transcript"]
    assert last_words(stage.client.runtime, str(path), session["id"]) == ASKS


@pytest.mark.parametrize("name", CLIENTS)
def test_a_headless_session_that_has_exited(name):
    with rehearsing(CLIENTS[name]) as stage:
        stage.play({"[go]": [turn(stage.client.shell("touch one")), turn(text=ASKS)]})
        assert_unread(stage)


def test_openclaw():
    with rehearsing(OpenClaw()) as stage:
        Gateway(stage, {"[go]": [turn(shell("touch one")), turn(text=ASKS)]}).send("[go]")
        stage.wait_until(lambda: any(run["turn_end"] for run in stage.runs()), 3 * PATIENCE)
        assert_unread(stage, next(stage.home.rglob("agents/main/agent/*.sqlite")))
