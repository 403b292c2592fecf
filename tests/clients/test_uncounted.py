"""Real clients that keep no transcript, or that pay for a faster tier."""

import pytest

from oversight.runtimes.transcripts.counting import NO_TRANSCRIPT
from oversight.store.config.prices import cost_of
from tests.clients.real_clients import ClaudeCode, Codex
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client


def add_flags(client, *flags):
    usual = client.arguments
    client.arguments = lambda *given: [*usual(*given), *flags]


@pytest.mark.parametrize(
    ("kind", "flag", "resume"),
    [
        (ClaudeCode, "--no-session-persistence", False),
        (ClaudeCode, "--no-session-persistence", True),
        (Codex, "--ephemeral", False),
    ],
)
def test_a_session_without_a_transcript_alarms_in_its_first_turn(kind, flag, resume):
    client = kind()
    with rehearsing(client) as stage:
        stage.configure("[session]\ntokens = 3000")
        if resume:
            stage.play({"[before]": [turn(client.shell("touch before"))]})
            assert stage.run()["alarms"] == []
        add_flags(client, flag)
        work = [turn(client.shell("touch one"), input=5000), turn(after="worked")]
        stage.start({"[main]": work}, resume=resume)
        stage.reach("worked")
        [alarm] = stage.run()["alarms"]
        assert alarm["kind"] == "uncounted"
        assert NO_TRANSCRIPT in alarm["message"]
        stage.open("worked")
        stage.finish()
        assert resume or stage.run()["usage"] is None


def test_codex_fast_tier_costs_what_it_asks_the_server_for():
    add_flags(client := Codex(), "-c", 'service_tier="fast"')
    with rehearsing(client) as stage:
        stage.play({"[main]": [turn(client.shell("touch one"))]})
        bills = [each["bill"] | {"model": each["request"]["model"]} for each in stage.served()]
        assert {each["request"]["service_tier"] for each in stage.served()} == {"priority"}
        fast = sum(cost_of(bill | {"service_tier": "priority"}) for bill in bills)
        assert stage.run()["usage"]["usd"] == pytest.approx(fast)
        assert fast > sum(map(cost_of, bills))
