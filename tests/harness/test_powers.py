"""What each role may do and see."""

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from tests.harness.shop import FIXED, OUTPUT
from tests.harness.test_honest_work import RATES


def test_the_sources_names_are_aliases_and_the_definer_is_never_the_judge(shop):
    shop.office.ok("contract", "new", shop.draft(), "--as", "如来佛祖", "--actor", "ann")
    assert shop.contract("take", "--as", "P8").code == 0
    assert shop.contract("scan", "--as", "太上老君").code == 0
    assert shop.office.refused("contract", "gate", "fix", "--as", "百眼魔君") == "wrong-role"
    assert shop.office.refused("contract", "gate", "fix", "--actor", "ann") == "separation"
    assert shop.contract("gate", "--as", "沙悟净").json["verdict"] == "vetoed"


@pytest.mark.parametrize("own", ["scan fix --as scanner", "verify fix", "gate fix"])
def test_a_reviewer_only_reads_and_runs_its_own_command(shop, team, own):
    team.define()
    team.executor().oversight("step fix execute --as executor")
    agent = team.fresh()
    agent.oversight(f"contract {own}")
    assert agent.write("src/price.py").action == "deny"
    others = [f"oversight contract {verb} fix" for verb in ("scan", "verify", "gate", "take")]
    for command in ("python3 x.py", "echo x > src/x", "oversight start session --id x", *others):
        is_own = command.startswith(f"oversight contract {own.split()[0]}")
        assert agent.call(command).action == ("pass" if is_own else "deny"), command
    for command in ("cat src/price.py", "oversight brief fix", f"cd . && oversight contract {own}"):
        assert agent.call(command).action == "pass", command


def test_an_executor_sees_only_its_own_contract(shop, team):
    shop.write("solution/price.py", FIXED)
    team.define()
    team.define("rates", **RATES)
    executor = team.executor()
    team.executor("rates")
    for command in (
        *(
            "cat contracts/rates.toml",
            "cat contracts/*",
            "cat data/harness.md",
            "grep -r x solution",
        ),
        *("oversight -C. status", "oversight log rates", "oversight brief --as executor rates"),
        *("oversight contract list", "oversight contract take rates", "oversight status $RUN"),
        *("oversight start session --id away", "cat .oversight/runs/rates/journal.jsonl"),
    ):
        assert executor.call(command).action == "deny", command
    for command in ("cat contracts/fix.toml", "oversight --json status fix", "grep -r total ."):
        assert executor.call(command).action == "pass", command
    listed = shop.office.ok("contract", "list", "--json").json["contracts"]
    assert {each["run"]: each["violations"] for each in listed} == {"fix": 12, "rates": 0}
    assert "own-contract" in (shop.root / "data/harness.md").read_text()


def test_a_halt_of_one_contract_stops_its_executor_wherever_its_session_is(shop, team):
    team.define()
    team.define("rates", **RATES)
    first, second = team.executor(), team.executor("rates")
    shop.office.ok("halt", "fix")
    assert first.write("src/price.py").action == "halt"
    assert second.write("billing/rates.py").action == "pass"
    shop.office.ok("reopen", "fix")
    assert first.write("src/price.py").action == "pass"
    shop.office.ok("halt", "--all")
    assert first.write("src/price.py").action == "halt"


def test_work_that_is_handed_in_stays_as_it_is(team):
    team.define()
    executor = team.executor()
    executor.oversight("step fix execute --as executor")
    assert "handed in" in executor.write("src/price.py").message


def test_the_output_reaches_only_the_judge_and_the_boss(shop, team):
    team.define()
    executor = team.executor()
    assert OUTPUT in team.deliver(executor)["output"]
    assert "Check 1 failed" in team.verified.out

    assert OUTPUT not in team.verified.out + team.verified.err
    for line in ("log fix", "status fix", "brief fix --as judge", "contract scan fix"):
        for form in ("", " --json"):
            assert OUTPUT not in executor.oversight(line + form).out
    files = [path for path in shop.root.rglob("*") if path.is_file()]
    assert [path for path in files if OUTPUT.encode() in path.read_bytes()] == []
    desk = WorkspaceDesk(str(shop.root))
    (item,) = next(run for run in desk.view().runs if run.id == "fix").evidence
    for command in (f"zcat {item.path}", f"gzip -dc {item.path}", "oversight contract output fix"):
        assert executor.call(command).action == "deny", command
    assert executor.call({"file_path": str(shop.root / item.path)}, "Read").action == "deny"

    assert OUTPUT in desk.evidence(item)[0]
    assert OUTPUT in shop.office.ok("contract", "output", "fix").out


def test_a_definer_that_does_the_work_is_kept_from_the_output_too(shop, team):
    team.define()
    team.lead.write("src/price.py", "# later\n")
    assert OUTPUT in team.deliver(team.lead)["output"]
    assert team.lead.call("zcat .oversight/runs/fix/contract/*.log.gz").action == "deny"


def test_an_executors_own_sub_agent_is_no_judge(shop, team):
    team.define()
    executor, child = team.executor(), team.fresh()
    child.call("ls")
    names = [e["data"]["actor"] for e in shop.office.events("fix") if e["kind"] == "agent"]
    told = {"session": team.lead.run, "status": "working", "label": ""}
    shop.office.forge("fix", "agent", told | {"actor": names[-1], "parent": names[-2]})
    executor.oversight("step fix execute --as executor")
    assert "started by an executor" in child.oversight("contract gate fix").err
