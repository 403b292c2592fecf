"""A role that does not move the run on is reminded once, and then the boss is asked."""

import pytest

from oversight.api.team.leader import Leader
from tests.team.conftest import ends

IDLE = ["says", "I would rather not."]


@pytest.fixture
def denying(team, monkeypatch):
    """Runs in this process, for a boss who denies the first request. Gives its text."""
    look = Leader._look

    def look_and_deny(self):
        for request in team.state()["requests"]:
            if request["status"] == "open":
                team.office.ok("deny", request["id"])
        return look(self)

    def run(*words):
        monkeypatch.setattr(Leader, "_look", look_and_deny)
        result = team.run(*words)
        assert result.code == 3
        assert "another try. No role will be started" in result.err
        return team.state()["requests"][-1]["text"]

    return run


def test_the_count_survives_a_kill_and_approving_tries_again_with_the_note(team):
    team.plan(writer=[IDLE, ["hangs"], IDLE])
    team.start()
    client = team.hanging()
    team.process.kill()
    ends(client)
    team.start()
    request = team.request()
    assert "I would rather not." in request["text"]
    assert ["Reminder" in prompt for prompt in team.prompts("writer")] == [False, True, True]
    team.office.ok("approve", request["id"], "--note", "Use last week's prices")
    assert team.status() == 0
    assert "│ Use last week's prices" in team.prompts("writer")[3]
    assert {decision["status"] for decision in team.state()["decisions"]} == {"obeyed"}


def test_denying_stops_and_the_id_alone_goes_on(team, denying):
    team.plan(writer=[["fails", "429 You have hit your usage limit"]] * 2)
    assert "usage limit” Wait, or raise the account's limit." in denying()
    assert len(team.prompts("writer")) == 2
    team.pipeline.unlink()
    assert team.office.cli("run", "pair", "--id", "R1").code == 0


@pytest.mark.parametrize(
    ("does", "told"),
    [
        (["fails", "Not logged in · Please run /login"], "Log in with the client itself."),
        (["is_denied", "make notes"], "own permissions denied: make notes"),
        (["chatters"], "It was ended after 5 steps."),
    ],
)
def test_the_boss_is_told_why(team, denying, monkeypatch, does, told):
    monkeypatch.setattr("oversight.api.team.turn.MOST_OUTPUTS", 5)
    team.plan(writer=[does] * 2)
    assert told in denying()


def test_a_silent_client_is_ended(team, denying):
    team.plan(writer=[["hangs"]] * 2)
    assert "no progress" in denying("--limit", "stall=1s")


def test_a_client_that_runs_without_its_hooks_is_ended(team, denying):
    team.plan(writer=[["hangs"]] * 2, hooks=False)
    assert "without our hooks" in denying()
    assert team.state()["tokens_by_role"]["writer"] > 0


def test_roles_that_go_round_for_ever_are_brought_to_the_boss(team, denying, monkeypatch):
    monkeypatch.setattr("oversight.api.team.leader.MOST_ROUNDS", 1)
    team.plan(checker=[["runs", "oversight reject RUN --as checker --note 'Not yet'"]] * 9)
    assert "no new stage reached" in denying()


def test_a_client_that_retries_is_told_of_meanwhile(team):
    team.plan(writer=[["retries", 429]])
    team.start()
    team.says("writer  is trying again. The client said: “429: rate_limit” Wait, or raise")
    (raised,) = team.office.status("R1")["alarms"]
    assert raised["kind"] == "turn_failed"
    assert "writer is trying again" in raised["message"]
