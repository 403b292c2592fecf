"""Each turn is a session of its own, bound to its role."""

import pytest

from oversight.api.team.account import Account
from tests.team.conftest import PAIR
from tests.team.fake_client import TOKENS

BOTH = 'roles = { one = {}, two = {} }\nstages = [{ id = "sign", by = ["one", "two"] }]'
STEP = "oversight step RUN write --as writer"


def test_a_sentence_goes_through_a_pipeline_once(team):
    sentence = "Write a note on `prices`, " + "and then another, " * 30 + "and stop."
    team.words[1] = sentence
    result = team.run("--role", "checker=claude-code:big", "--allow", "npm test")
    assert result.code == 0
    assert "writer  signed write" in result.out
    assert team.endings() == [("writer", "acted"), ("checker", "acted")]
    writer, checker = team.log("prompt")
    assert sentence in writer["prompt"]
    assert "--model=big" in checker["words"]
    assert "--model" not in " ".join(writer["words"])
    allowed = " ".join(writer["words"])
    assert "oversight step" in allowed
    assert "npm test" in allowed
    assert not any(word in allowed for word in ("oversight exec", "oversight approve", "dangerous"))
    state = team.state()
    assert state["tokens_by_role"] == {"writer": 3 * TOKENS, "checker": 3 * TOKENS}
    assert team.office.workspace().run_ids() == ["R1"]
    journal = team.office.journal().read_bytes()
    again = team.run()
    assert (again.code, again.out.splitlines()[0]) == (0, "R1 is done (completed).")
    assert team.office.journal().read_bytes() == journal


def test_roles_that_can_work_at_once_do(team):
    team.pipeline.write_text(BOTH)
    team.plan(one=[["meets", "two"]], two=[["meets", "one"]])
    assert team.run().code == 0
    assert sorted(team.endings()) == [("one", "acted"), ("two", "acted")]


def test_only_so_many_work_at_once(team, monkeypatch):
    monkeypatch.setattr("oversight.api.team.leader.MOST_AT_ONCE", 1)
    team.pipeline.write_text(BOTH)
    assert team.run().code == 0
    kinds = [e["kind"] for e in team.office.events() if e["kind"].startswith("launch")]
    assert kinds == ["launch", "launch_end"] * 2


def test_a_session_acts_as_no_other_role_even_where_the_pipeline_would_let_it(team):
    team.pipeline.write_text(PAIR.replace("separate", "# separate"))
    other = "oversight step RUN check --as checker"
    team.plan(
        writer=[["runs", STEP, f"{other} --actor somebody"]],
        checker=[["runs_from_a_script", other]],
    )
    assert team.run().code == 0
    refused = [e["data"]["rule"] for e in team.office.events() if e["kind"] == "refused"]
    assert sorted(refused) == ["not-attested", "separation"]
    state = team.state()
    assert state["team"]["seats"][state["signed"]["check"]["checker"]] == "checker"


def test_a_later_session_picks_up_the_answer_to_its_roles_request(team):
    team.plan(writer=[["runs", "oversight ask RUN --as writer --reason external 'Send it'"]])
    team.start()
    asked = team.request()["id"]
    team.says(f"oversight approve {asked}")
    team.until(lambda: team.endings() == [("writer", "held")])
    team.plan(writer=[None, ["runs", f"oversight wait {asked}", STEP]])
    team.office.ok("approve", asked)
    assert team.status() == 0
    assert asked in team.prompts("writer")[1]
    assert [e["status"] for e in team.log("used") if " wait " in e["used"]] == [0]


def test_the_answer_to_a_held_call_binds_the_roles_later_sessions(team):
    push, publish = "git push origin main", "npm publish"
    team.plan(writer=[["runs", push], ["runs", push, publish], ["runs", publish, push, STEP]])
    team.start()
    for number, verb in enumerate(("deny", "approve"), 1):
        team.until(lambda number=number: team.endings() == [("writer", "held")] * number)
        team.office.ok(verb, team.request()["id"])
    assert team.status() == 0
    *_, published, pushed, _ = team.log("used", "writer")
    assert published["status"] == 0
    assert "The boss denied this call" in pushed["out"]


def test_a_rejection_starts_the_role_again_with_its_reason(team):
    team.plan(checker=[["runs", "oversight reject RUN --as checker --note 'It names no price'"]])
    assert team.run().code == 0
    assert [role for role, _ in team.endings()] == ["writer", "checker"] * 2
    assert "It names no price" in team.prompts("writer")[1]


def test_a_session_that_talks_on_after_its_turn_is_ended(team):
    team.plan(writer=[["chatters", STEP]])
    assert team.run().code == 0
    assert team.endings()[0] == ("writer", "acted")


@pytest.mark.parametrize("listed", ["", "\n1. Tea (recommended)\n2. Rice"])
def test_the_account_keeps_a_requests_lines_and_lists_its_options_once(office, listed):
    office.start("R1")
    office.cli("ask", "R1", "--reason", "uncertain", "--as", "works", "Which?")
    state, told = office.workspace().open("R1").read(), []
    state["requests"][0] |= {"text": f"Which?\nBoth are cheap.{listed}", "options": ["Tea", "Rice"]}
    Account(lambda *lines: told.extend(lines)).tell_what_waits(state, None, is_at_work=True)
    assert told[0].endswith("Which?")
    assert told[1] == "  │ Both are cheap."
    assert sum("2. Rice" in line for line in told) == 1
