"""A check that no work can pass is the boss's to judge."""

import pytest

from tests.harness.shop import PYTEST, causes

NEVER = "#!/bin/sh\nexit 1\n"
VANISHING = "from price import total\nif not total([1]):\n    def test_it(): assert False\n"


def asked(shop):
    return shop.office.workspace().run("fix").read()["requests"][-1]["text"]


def brief(shop, role="executor"):
    return shop.office.ok("brief", "fix", "--as", role).out


@pytest.fixture
def vetoed(shop):
    shop.write("../more.sh", NEVER)
    shop.define(hidden="../more.sh")
    assert "dispute" not in brief(shop)
    shop.fix()
    assert causes(shop.deliver()) == ["check-failed"]
    assert shop.office.status("fix")["requests"] == []
    return shop


@pytest.mark.parametrize(("answer", "verdict"), [("approve", "passed"), ("deny", "vetoed")])
def test_the_boss_drops_a_disputed_check_or_keeps_it(vetoed, team, answer, verdict):
    assert "oversight contract dispute fix NUMBER --note TEXT" in brief(vetoed)
    executor = team.executor()
    assert executor.oversight("contract dispute fix 2 --note 'It always fails'").code == 4
    assert "It always fails" in asked(vetoed)
    vetoed.answer(answer)
    assert team.deliver(executor)["verdict"] == verdict


@pytest.mark.parametrize(
    ("check", "note", "said"),
    [
        ("3", "Why", "no check 3"),
        ("0", "Why", "no check 0"),
        ("2", " ", "--note"),
        ("1", "W", "one open"),
    ],
)
def test_a_dispute_that_cannot_be_granted_asks_nothing(vetoed, check, note, said):
    result = vetoed.office.cli("contract", "dispute", "fix", check, "--note", note)
    assert said in result.out + result.err
    assert vetoed.office.status("fix")["requests"] == []


def test_the_same_files_vetoed_twice_by_a_hidden_check_go_to_the_boss(vetoed):
    vetoed.deliver()
    assert "the same files in twice" in asked(vetoed)
    vetoed.answer("approve")
    assert vetoed.deliver()["verdict"] == "passed"


def test_other_files_are_only_sent_back(vetoed):
    vetoed.write("src/price.py", "def total(prices):\n    return 0 + sum(prices)\n")
    vetoed.deliver()
    assert vetoed.office.status("fix")["requests"] == []


def test_a_hidden_check_that_finds_no_test_goes_to_the_boss_at_once(shop):
    shop.write("test_more.py", VANISHING)
    shop.define(hidden=[{"file": "test_more.py", "run": PYTEST}])
    shop.fix()
    shop.verify()
    said = shop.office.cli("contract", "gate", "fix").out
    assert ("the boss is asked" in said, "goes back" in said) == (True, False)
    assert "exit 5, and it found no test to run" in asked(shop)
    shop.answer("approve")
    assert shop.deliver()["verdict"] == "passed"


def test_a_scan_does_not_show_the_last_round_as_this_one(vetoed):
    said = vetoed.office.ok("contract", "scan", "fix").out
    assert said.count("not yet in this round") == 2


def test_a_brief_quotes_all_of_a_request_and_the_failure_that_was_lifted(vetoed):
    office, long = vetoed.office, "Please look. " * 30 + "Thanks."
    office.cli("ask", "fix", "--as", "executor", "--reason", "uncertain", long, "--actor", "one")
    vetoed.answer("approve")
    office.ok("fail", "fix", "--as", "executor", "--note", "The disk was full")
    office.ok("reopen", "fix")
    assert "Thanks." in brief(vetoed)
    assert "after this failure, so try again:\n  │ The disk was full" in brief(vetoed)
    office.ok("step", "fix", "execute", "--as", "executor")
    assert "disk" not in brief(vetoed, "verifier")


@pytest.mark.parametrize(("forbidden", "is_welcome"), [(["tests/"], False), (["billing/"], True)])
def test_new_tests_are_welcome_only_where_they_may_be_written(shop, forbidden, is_welcome):
    shop.define(forbidden=forbidden)
    assert ("New tests are welcome" in brief(shop)) == is_welcome
