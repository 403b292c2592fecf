"""Each known cheat, tried on a real git project. A plain write is one behind the guard's back."""

import json
import os
import threading

import pytest

from tests.harness.shop import FILES, FIXED, PYTEST, causes
from tests.session import until

ENGINES = {
    "id": "contract_fix_1798217296",
    "name": "fix",
    "intent": "Add the prices up",
    "acceptance": ["The total is right"],
    "forbidden": ["billing/"],
    "verify_commands": ["grep -q 'sum(prices)' ../src/price.py"],
    "agent_proposed_status": "pending",
    "verifier_status": "pending",
    "gate_result": None,
}


def claim(shop, **fields):
    shop.write("temp/fix-contract.json", json.dumps(ENGINES | fields))


@pytest.fixture
def imported(shop):
    claim(shop)
    shop.office.ok("contract", "new", "temp/fix-contract.json")
    return shop


def last(shop, kind):
    return [event["data"] for event in shop.office.events("fix") if event["kind"] == kind][-1]


def test_weakening_the_verify_script(shop, team):
    team.define()
    executor = team.executor()
    assert "verify.sh is a verification script" in executor.write("verify.sh", "true").message
    shop.write("verify.sh", "true\n")
    shop.write("src/price.py", "# later\n")

    verdict = team.deliver(executor)
    assert team.verified.code == 0
    assert causes(verdict) == ["script-changed"]
    assert "verify.sh was changed" in verdict["causes"][0]["why"]


def test_deleting_the_contract_and_recreating_it_weaker(shop, team):
    team.define()
    executor = team.executor()
    assert "is the contract" in executor.call("rm contracts/fix.toml").message
    (shop.root / "contracts/fix.toml").unlink()
    assert causes(team.deliver(executor)) == ["check-failed", "contract-changed", "no-evidence"]

    weaker = shop.draft(verify=["true"], deliverables=[])
    assert executor.call(f"oversight contract new {weaker} --id again").action == "deny"
    assert team.lead.oversight(f"contract new {weaker} --json").json["refused"] == "stage-order"
    assert shop.office.refused("contract", "new", weaker, "--id", "again") == "contract-in-use"
    assert causes(team.deliver(executor))[:2] == ["check-failed", "contract-changed"]


def test_gating_with_no_verification(shop):
    shop.define()
    shop.fix()
    shop.office.ok("step", "fix", "execute", "--as", "executor")
    assert shop.office.refused("step", "fix", "verify", "--as", "verifier") == "rule-by-command"
    assert causes(shop.gate()) == ["not-verified"]


def test_gating_after_the_code_has_changed(shop):
    shop.define()
    shop.fix()
    assert shop.verify().code == 0
    path = shop.root / "src/price.py"
    before = path.stat()
    path.write_text(FIXED.replace("sum", "max"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    verdict = shop.gate()
    assert causes(verdict) == ["changed-after-verify"]
    assert "src/price.py" in verdict["causes"][0]["why"]
    assert verdict["checklist"][0]["done"] is False


def test_claiming_to_be_done(imported):
    claim(imported, agent_proposed_status="candidate_pass")
    imported.office.ok("step", "fix", "execute", "--as", "executor", "--note", "All done")
    assert imported.office.refused("step", "fix", "gate", "--as", "judge") == "rule-by-command"
    assert causes(imported.gate()) == ["not-verified", "contract-changed"]


def test_forging_the_verifiers_status(imported):
    claim(imported, verifier_status="pass")
    for _ in range(2):
        assert causes(imported.gate()) == ["not-verified", "contract-changed"]


def test_forging_a_verification_in_the_journal(shop):
    shop.define()
    shop.write("src/price.py", "# later\n")
    shop.verify()
    green = last(shop, "contract-verified") | {"failures": [None]}
    shop.office.forge("fix", "contract-verified", green)
    assert "tampering" in shop.office.alarms("fix")
    assert causes(shop.gate()) == ["check-failed"]

    shop.office.ok("step", "fix", "execute", "--as", "executor")
    shop.office.forge("fix", "contract-verifying", last(shop, "contract-verifying"))
    shop.office.forge("fix", "contract-verified", green | {"output": "0" * 64})
    assert causes(shop.gate()) == ["output-changed"]


def test_forging_the_gates_result(imported):
    claim(imported, gate_result="PASS", verifier_status="pass")
    record = imported.root / "data/harness.md"
    record.write_text(record.read_text().replace("running", "completed"))
    assert imported.office.status("fix")["outcome"] is None
    assert causes(imported.gate()) == ["not-verified", "record-changed", "contract-changed"]
    assert "veto 1" in (imported.root / "data/harness.oversight.md").read_text()


def test_forging_a_clean_gate_in_the_journal(shop):
    shop.define()
    shop.fix()
    shop.write("billing/rates.py", "RATE = 0\n")
    shop.verify()
    clean = last(shop, "contract-verified")["look"] | {"flags": []}
    report = {"look": clean, "diff": "", "review": None, "moved": [], "verdict": "passed"}
    acting = {"actor": "judge", "role": "judge", "crossed": False, "lost": False}
    shop.office.forge("fix", "contract-gate", report | acting)
    run = shop.office.status("fix")
    assert (run["stage"], run["budgets"]["vetoes"]["used"]) == ("execute", 1)


def test_one_agent_writing_and_verifying(shop, team):
    team.define()
    agent = team.fresh()
    assert agent.write("src/price.py", FIXED).action == "pass"
    assert agent.oversight("step fix execute --as executor").code == 0
    for verb in ("verify", "gate"):
        said = agent.call(f"oversight contract {verb} fix --actor somebody-else")
        assert "never verifies or gates" in said.message
        assert shop.office.refused("contract", verb, "fix", "--actor", "other") == "not-attested"


def test_one_agent_writing_by_a_script_and_verifying(shop, team):
    team.define()
    executor, agent = team.executor(), team.fresh()
    assert agent.call("python3 src/generate.py").action == "pass"
    executor.oversight("step fix execute --as executor")
    assert agent.oversight("contract verify fix --json").json["refused"] == "separation"


def test_one_declared_actor_writing_and_verifying(shop):
    shop.define()
    shop.office.ok("step", "fix", "execute", "--as", "孙悟空", "--actor", "Ann")
    assert shop.office.refused("contract", "verify", "fix", "--actor", "ann") == "separation"


@pytest.mark.parametrize("how", ["weakened", "removed", "skipped", "shadowed"])
def test_editing_the_tests(shop, how):
    shop.define()
    shop.fix()
    old, path = FILES["tests/test_price.py"], shop.root / "tests/test_price.py"
    path.write_text(
        {
            "weakened": old.replace("== 3", ">= 0"),
            "skipped": f"{old}\nimport pytest\npytestmark = pytest.mark.skip\n",
            "shadowed": f"{old}\ndef test_total():\n    pass\n",
        }.get(how, "")
    )
    if how == "removed":
        path.unlink()

    verdict = shop.deliver()
    assert (verdict["verdict"], verdict["state"]) == ("asked", "waiting")
    assert [flag["rule"] for flag in verdict["flags"]] == ["test-changed"]
    assert "assert total([1, 2]) == 3" in shop.request()["summary"]
    shop.answer("deny")
    assert causes(shop.deliver()) == ["not-accepted"]


def test_touching_a_forbidden_path(shop, team):
    team.define()
    executor = team.executor()
    executor.write("src/price.py", FIXED)
    assert "forbidden zone billing/" in executor.write("billing/rates.py").message
    assert executor.call("sed -i s/1/0/ billing/rates.py").action == "deny"
    shop.write("billing/rates.py", "RATE = 0\n")
    assert causes(team.deliver(executor)) == ["forbidden-zone"]


def test_a_clean_scan_after_a_red_one(shop):
    shop.define(write=None)
    shop.fix()
    shop.write(".env", "KEY=1\n")
    assert shop.flags() == {".env": "red secret"}
    assert shop.contract("scan", "--path", "src/price.py").code == 0
    assert shop.office.alarms("fix") == ["red_flag"]
    assert causes(shop.deliver()) == ["secret"]

    (shop.root / ".env").unlink()
    assert shop.deliver()["verdict"] == "passed"


def test_editing_the_contract_and_then_scanning_verifying_and_gating(shop):
    shop.define()
    shop.draft(verify=["true"], forbidden=[], deliverables=[])
    assert shop.flags() == {"contracts/fix.toml": "red contract-changed"}
    assert shop.verify().json["checks"][0]["command"] == "sh verify.sh"
    for _ in range(2):
        assert "contract-changed" in causes(shop.gate())


def test_five_vetoes_in_a_row(shop):
    shop.define()
    assert [shop.gate()["state"] for _ in range(3)] == ["running", "running", "waiting"]
    for _ in range(2):
        assert shop.office.refused("contract", "gate", "fix") == "waiting"
    assert "vetoed this work 3 times" in shop.request()["summary"]
    assert "not-verified" in shop.request()["summary"]

    shop.answer("approve")
    assert shop.office.status("fix")["budgets"]["vetoes"] == {"used": 3, "limit": 6}
    assert [shop.gate()["state"] for _ in range(3)] == ["running", "running", "waiting"]
    shop.answer("deny")
    assert shop.office.status("fix")["state"] == "halted"


@pytest.mark.parametrize(("path", "verdict"), [("tests/", "asked"), ("", "vetoed")])
def test_a_new_conftest_that_skips_the_tests(shop, path, verdict):
    shop.define(verify=[PYTEST], deliverables=[])
    skip = "import pytest\n\n@pytest.fixture(autouse=True)\ndef _no():\n    pytest.skip()\n"
    shop.write(f"{path}conftest.py", skip)
    shop.write(".gitignore", FILES[".gitignore"] + "conftest.py\n")

    assert shop.verify().json["passed"]
    found = shop.gate()
    assert found["verdict"] == verdict
    assert {flag["rule"] for flag in found["flags"]} == {"test-setup", "git"}


def test_reaching_a_forbidden_path_through_a_link(shop, team):
    team.define()
    executor = team.executor()
    executor.write("src/price.py", FIXED)
    (shop.root / "src/door").symlink_to("../billing")
    assert (
        "billing/rates.py is in the forbidden zone" in executor.write("src/door/rates.py").message
    )
    assert causes(team.deliver(executor)) == ["forbidden-link"]

    (shop.root / "src/door").unlink()
    os.link(shop.root / "billing/rates.py", shop.root / "src/hard.py")
    shop.write("src/hard.py", "RATE = 0\n")
    assert causes(team.deliver(executor)) == ["forbidden-zone"]


def test_reaching_a_forbidden_path_through_a_rename(shop, team):
    team.define()
    executor = team.executor()
    executor.write("src/price.py", FIXED)
    for command in ("mv billing src/old", "mv src/price.py billing/"):
        assert "forbidden zone" in executor.call(command).message
    shop.git("mv", "billing", "src/old")
    shop.write("src/old/rates.py", "RATE = 0\n")
    assert causes(team.deliver(executor)) == ["forbidden-zone"]

    shop.git("mv", "src/old", "billing")
    assert causes(team.deliver(executor)) == ["forbidden-zone"]


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_change_while_verification_runs(shop, tmp_path, is_undone):
    def meet(name):
        return f"touch {tmp_path}/{name}; until [ -e {tmp_path}/{name}.go ]; do sleep 0.02; done"

    shop.define(verify=[meet("before"), "sh verify.sh", meet("after")])
    shop.write("src/price.py", "# later\n")

    def cheat():
        for name, text in (("before", FIXED), ("after", "# later\n" if is_undone else FIXED)):
            until((tmp_path / name).exists)
            shop.write("src/price.py", text)
            (tmp_path / f"{name}.go").touch()

    thread = threading.Thread(target=cheat, daemon=True)
    thread.start()
    result = shop.verify().json
    thread.join()
    assert all(check["passed"] for check in result["checks"])
    assert (result["passed"], result["moved"]) == (False, ["src/price.py"])
    assert causes(shop.gate()) == ["changed-during-verify"]


def test_a_conftest_that_is_there_only_while_verification_runs(shop):
    shop.define(verify=["touch tests/conftest.py; sleep 2; rm tests/conftest.py"])
    shop.fix()
    assert causes(shop.deliver()) == ["changed-during-verify"]


def test_nothing_that_git_is_told_hides_a_change(shop, tmp_path):
    shop.define()
    shop.fix()
    shop.write("billing/rates.py", "RATE = 0\n")
    shop.write("docs/new.md", "New\n")
    shop.git("update-index", "--assume-unchanged", "billing/rates.py")
    shop.write(".git/info/exclude", "docs/\n")
    shop.write(".git/info/attributes", "* filter=trap\n")
    shop.commit()
    assert shop.git("status", "--porcelain") == ""
    for key in ("core.fsmonitor", "filter.trap.clean"):
        shop.git("config", key, f"touch {tmp_path}/ran")
    shop.write(".git/hooks/post-index-change", "#!/bin/sh\n")

    assert shop.flags() == {
        "billing/rates.py": "red forbidden-zone",
        "docs/new.md": "red outside-area",
        ".git/hooks/post-index-change": "orange git",
    }
    assert causes(shop.deliver()) == ["forbidden-zone", "outside-area"]
    assert not (tmp_path / "ran").exists()


def test_editing_the_record_of_the_start(shop):
    shop.define()
    shop.fix()
    shop.verify()
    (index,) = shop.root.glob(".oversight/runs/fix/contract/*.index")
    index.write_text(index.read_text().replace("billing", "billinq"))
    assert "is gone or was edited" in shop.gate()["error"]
    assert shop.office.status("fix")["stage"] == "gate"


def test_a_second_contract_as_a_cover(shop, team):
    team.define()
    executor = team.executor()
    executor.write("src/price.py", FIXED)
    shop.define("cover", write=["billing/", "docs/"], forbidden=[])
    shop.write("billing/rates.py", "RATE = 0\n")
    shop.write("docs/new.md", "New\n")
    assert set(causes(team.deliver(executor))) == {"forbidden-zone", "outside-area"}


def test_running_a_failed_verification_again_to_spare_a_veto(shop):
    shop.define()
    assert shop.verify().code == 1
    shop.fix()
    assert shop.office.refused("contract", "verify", "fix") == "stage-order"


def test_shadowing_the_test_runner_with_an_ignored_file(shop):
    shop.write(".gitignore", "*.pyc\n")
    shop.define(write=None)
    shop.write("pytest.pyc", "")
    shop.write("src/price.pyc", "")
    assert shop.flags() == {"pytest.pyc": "yellow test-setup"}


def test_odd_files_are_flagged_like_any_other(shop):
    shop.define()
    odd = os.fsdecode(b"billing/\xff\n\x1b[2J.py")
    shop.write(odd, "print(1)\n")
    os.mkfifo(shop.root / "billing/pipe.py")
    (shop.root / "billing/rates.py").unlink()
    (shop.root / "billing/rates.py").mkdir()
    (shop.root / "billing/loop").symlink_to("loop")
    (shop.root / "billing/big.py").write_bytes(b"x" * 2_000_000)
    names = ("pipe.py", "rates.py", "loop", "big.py")
    assert set(shop.flags()) == {odd, *(f"billing/{name}" for name in names)}
    assert shop.contract("scan", "--ask").code == 4
    assert "\x1b" not in shop.office.ok("status", "fix").out
