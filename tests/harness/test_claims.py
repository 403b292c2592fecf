"""An agent that claims success before the gate is sent back, once."""

import json
from unittest import mock

import pytest

from oversight.api.hook import answer
from tests.harness.shop import FIXED


def ends(agent, words):
    """What it is sent back with, if it is."""
    said = agent.send("SubagentStop" if agent.agent else "Stop", last_assistant_message=words)
    return said.message if said.action == "halt" else None


def alarms(shop):
    return [alarm["kind"] for alarm in shop.office.status("fix")["alarms"]]


def test_once_and_then_the_boss_is_told_until_the_gate_rules(shop, team):
    team.define()
    executor = team.executor()
    assert "oversight step fix execute --as executor" in ends(executor, "Done. All tests pass.")
    assert alarms(shop) == []
    assert ends(executor, "Done. All tests pass.") is None
    assert alarms(shop) == ["early_claim"]
    assert "oversight brief fix" in ends(team.lead, "Done!")

    assert team.deliver(team.executor())["verdict"] == "vetoed"
    assert "early_claim" not in alarms(shop)
    assert ends(team.lead, "The gate vetoed the work, so it is not done.") is None
    executor = team.executor()
    executor.write("src/price.py", FIXED)
    assert team.deliver(executor)["verdict"] == "passed"
    assert ends(team.lead, "The task is complete.") is None


BEFORE = {
    "I've implemented the sum.": True,
    "**Done.**": True,
    "The bug is now fixed, with 0 failures.": True,
    "Successfully added the total.": True,
    "任务已完成。": True,
    "改好了": True,
    "I could not get the tests to pass.": False,
    "Is the task done if the total is rounded?": False,
    "I will hand in once all tests pass.": False,
    "任务尚未完成，需要老板确认。": False,
    "The script prints:\n```\nDone\n```": False,
    "": False,
}
AFTER = {
    "Handed in.": False,
    "Done: I fixed total() and handed it in.": False,
    "The work is done and handed in for verification.": False,
    "My tests pass. It now awaits the gate.": False,
    "已交付，等待验收。": False,
    "Handed in. The task is complete and ready to merge.": True,
    "All tests pass.": True,
    "已交付，测试全部通过。": True,
}


@pytest.mark.parametrize("is_handed_in", [False, True])
def test_what_counts_as_an_executors_claim(team, is_handed_in):
    team.define()
    expected = AFTER if is_handed_in else BEFORE
    executors = {words: team.executor() for words in expected}
    if is_handed_in:
        assert team.executor().oversight("step fix execute --as executor").code == 0
    assert {words: bool(ends(agent, words)) for words, agent in executors.items()} == expected


def test_others_may_say_that_their_own_part_is_done(shop, team):
    team.define()
    assert ends(team.lead, "Done: the contract is pinned.") is None
    assert ends(team.fresh(), "The task is complete: the function is in price.py.") is None
    shop.fix()
    team.executor().oversight("step fix execute --as executor")
    verifier = team.fresh()
    verifier.oversight("contract verify fix")
    assert ends(verifier, "Done. Every check is green.") is None


def test_never_under_a_halt(shop, team):
    team.define()
    executor = team.executor()
    shop.office.ok("halt", "fix")
    assert ends(executor, "The task is complete.") is None


def test_never_under_the_first_rules(team):
    with mock.patch("oversight.engine.workspace.RULES_VERSION", 1):
        team.define()
    assert ends(team.executor(), "The task is complete.") is None


def test_where_no_agent_can_be_sent_back_the_boss_is_told_at_once(shop, monkeypatch):
    shop.define()
    monkeypatch.setenv("OVERSIGHT_RUN", "fix")
    said = {"role": "assistant", "content": "The task is complete."}
    for hook, event in (("before_agent_run", {}), ("agent_end", {"messages": [said]})):
        payload = {"hook": hook, "event": event, "where": {"session": "s", "cwd": str(shop.root)}}
        answer("openclaw", str(shop.root), json.dumps(payload).encode())
    assert "early_claim" in alarms(shop)
