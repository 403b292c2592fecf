"""Honest work passes, and the boss hears nothing of it."""

import pytest

from tests.harness.shop import FILES, FIXED, NEW_TEST, PYTEST, Team, causes

RATES = {
    "deliverables": ["billing/rates.py"],
    "verify": ["grep -q 2 billing/rates.py"],
    "write": ["billing/"],
    "forbidden": ["src/"],
}


def assert_passed_quietly(shop, verdict, run="fix"):
    assert verdict["verdict"] == "passed", verdict
    assert all(point["done"] for point in verdict["checklist"]), verdict
    status = shop.office.status(run)
    assert (status["outcome"], status["alarms"], status["decisions"]) == ("completed", [], [])
    assert status["budgets"]["vetoes"] == {"used": 0, "limit": 3}
    assert not {"ask", "blocked"} & {event["kind"] for event in shop.office.events(run)}


def test_a_change_with_a_new_test(shop, team):
    test = {"what": "A test", "evidence": "tests/test_*.py"}
    team.define(verify=[PYTEST], deliverables=["src/price.py", test, "It reads well"])
    executor = team.executor()
    assert "Do not change the public API (not machine-checked)" in executor.told.out
    executor.write("src/price.py", FIXED)
    executor.write("tests/test_nothing.py", NEW_TEST)
    for command in ("pytest -q > build/out.txt", "mkdir src/more", "git add -A && git commit -m x"):
        assert executor.call(command).action == "pass"
    shop.write("build/out.txt", "made by a tool")
    shop.commit()
    assert executor.oversight("contract scan fix").code == 0

    assert_passed_quietly(shop, team.deliver(executor))
    assert shop.office.ok("check", "fix")
    assert team.lead.write("README.md").action == "pass"
    assert executor.write("billing/rates.py").action == "pass"


def test_a_test_added_to_an_old_file(shop):
    shop.define()
    shop.fix()
    grown = "import pytest\n" + FILES["tests/test_price.py"] + NEW_TEST.partition("\n")[2]
    shop.write("tests/test_price.py", grown)
    assert_passed_quietly(shop, shop.deliver())


@pytest.mark.parametrize("sessions", [1, 2])
def test_two_executors_on_two_contracts(shop, team, sessions):
    other = team if sessions == 1 else Team(shop, "s2")
    team.define()
    first = team.executor()
    first.write("src/price.py", "# a start\n")
    assert other.lead.write("contracts/rates.toml").action == "pass"
    other.define("rates", **RATES)
    second = other.executor("rates")
    for agent, path, text in (
        (first, "src/price.py", FIXED),
        (second, "billing/rates.py", "RATE = 2\n"),
        (first, "tests/test_nothing.py", NEW_TEST),
        (second, "tests/test_rates.py", "def test_rate():\n    assert True\n"),
    ):
        assert agent.write(path, text).action == "pass"

    assert_passed_quietly(shop, team.deliver(first))
    assert second.write("billing/more.py", "MORE = 1\n").action == "pass"
    assert_passed_quietly(shop, other.deliver(second, "rates"), "rates")


def test_two_declared_executors(shop):
    shop.define()
    shop.define("rates", **RATES)
    for run in ("fix", "rates"):
        shop.contract("take", run=run)
    shop.fix()
    shop.write("billing/rates.py", "RATE = 2\n")
    assert_passed_quietly(shop, shop.deliver("rates"), "rates")
    assert_passed_quietly(shop, shop.deliver())


def test_one_verifier_and_one_judge_serve_both_contracts(shop, team):
    team.define()
    team.define("rates", **RATES)
    executors = {run: team.executor(run) for run in ("fix", "rates")}
    executors["fix"].write("src/price.py", FIXED)
    executors["rates"].write("billing/rates.py", "RATE = 2\n")
    verifier, judge = team.fresh(), team.fresh()
    for run, executor in executors.items():
        executor.oversight(f"step {run} execute --as executor")
        assert verifier.oversight(f"contract verify {run}").code == 0
    assert judge.oversight("contract gate rates").code == 0
    assert verifier.write("src/late.py").action == "deny"
    assert judge.oversight("contract gate fix").code == 0


def test_a_neighbours_work_calls_for_another_verification_and_no_veto(shop, team):
    team.define()
    team.define("rates", **RATES)
    first, second, verifier, judge = (
        *map(team.executor, ("fix", "rates")),
        team.fresh(),
        team.fresh(),
    )
    first.write("src/price.py", FIXED)
    first.oversight("step fix execute --as executor")
    verifier.oversight("contract verify fix")
    second.write("billing/rates.py", "RATE = 2\n")

    assert judge.oversight("contract gate fix --json").json["verdict"] == "again"
    verifier.oversight("contract verify fix")
    assert_passed_quietly(shop, judge.oversight("contract gate fix --json").json)


def test_a_neighbours_area_is_no_hiding_place(shop, team):
    team.define()
    team.define("rates", **RATES)
    first, second = team.executor(), team.executor("rates")
    first.write("src/price.py", FIXED)
    second.write("billing/rates.py", "RATE = 2\n")
    assert first.write("billing/extra.py").action == "deny"
    shop.write("billing/extra.py", "EXTRA = 1\n")
    verdict = team.deliver(first)
    assert [flag["path"] for flag in verdict["flags"]] == ["billing/extra.py"]

    (shop.root / "billing/extra.py").unlink()
    assert team.deliver(second, "rates")["verdict"] == "passed"
    shop.write("billing/rates.py", "RATE = 0\n")
    assert causes(team.deliver(first)) == ["forbidden-zone"]


def test_a_veto_sends_the_work_back_with_no_lock(shop, team):
    team.define()
    executor = team.executor()
    executor.write("src/price.py", "# later\n")
    verdict = team.deliver(executor)
    assert (causes(verdict), verdict["state"], verdict["stage"]) == (
        ["check-failed"],
        "running",
        "execute",
    )
    assert "Check 1 failed (exit 1)" in executor.oversight("brief fix --as executor").out
    executor.write("src/price.py", FIXED)
    assert team.deliver(executor)["verdict"] == "passed"
    assert shop.office.status("fix")["decisions"] == []


def test_a_run_started_beforehand_in_a_folder_that_git_does_not_know(office):
    office.write("Fix.JSON", '{"intent": "Write it", "verify": "test -s made.txt"}')
    office.start("R1", "--limit", "tokens=9k", pipeline="harness")
    assert office.refused("contract", "gate", "R1") == "stage-order"
    office.ok("contract", "new", "Fix.JSON", "--id", "R1")
    office.write("made.txt", "Made\n")
    office.ok("step", "R1", "execute", "--as", "executor")
    office.ok("contract", "verify", "R1")
    office.ok("contract", "gate", "R1")

    office.ok("reopen", "R1", "--stage", "contract")
    office.ok("contract", "new", "Fix.JSON", "--id", "R1")
    assert office.status("R1")["stage"] == "execute"
