"""Orders, whole runs by separate processes, many runs at once, and a user's own pipeline."""

import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import MINISTRY, RECOVERY

ORDER = """\
# PILOT_TASK_ORDER: Try the procedure once

Task ID: PILOT-001

## Scope
- Includes one failure drill through justice.

## Stop-losses
- Stop after 25 minutes.
- Stop above 20,000 tokens or 1 retry.

## Estimates
- Execute/Verify: 6k-10k tokens
"""
FILLED = {"TEXT": "words", "EVIDENCE": "words", "TOKENS": "2k", "NAME": "owner", "ROLE": "works"}


@pytest.fixture(params=["ours", "real"])
def order(request, office):
    path = office.write("org/PILOT_TASK_ORDER_v2.md", ORDER)
    if request.param == "real":
        shutil.copy(request.getfixturevalue("shared") / "seeds" / "ministries.md", path)
    return request.param, path


def test_starting_from_an_order_adopts_the_inferred_run(office, order):
    assert office.status("PILOT-001")["inferred"]
    prompt = office.ok("start", "ministries", "--order", order[1]).out
    (run,) = office.ok("status", "--json").json["runs"]
    assert (run["id"], run["source"]) == ("PILOT-001", "native")
    limits = [run["budgets"][name]["limit"] for name in ("tokens", "seconds", "retries")]
    assert limits == {"ours": [20_000, 1500, 1], "real": [30_000, 2400, 2]}[order[0]]
    assert office.sheet("Spend by phase", "PILOT-001")["execute to verify"]["cells"][2] == "6k–10k"
    assert "oversight brief PILOT-001" in prompt
    assert "org/PILOT_TASK_ORDER_v2.md" in prompt


def test_an_unreadable_limit_is_not_guessed(office):
    path = office.write("order.md", ORDER.replace("20,000", "1.234"))
    result = office.cli("start", "ministries", "--order", path)
    assert (result.code, "1.234" in result.err) == (1, True)
    office.ok("start", "ministries", "--order", path, "--limit", "tokens=1234")


def test_the_order_is_the_draft_that_is_signed(office, order):
    office.ok("start", "ministries", "--order", order[1])
    office.advance("PILOT-001", to="dispatch")
    order[1].write_text(order[1].read_text() + "\nAlso publish it.")
    assert office.status("PILOT-001")["stage"] == "draft"


def test_the_pilot_meets_all_five_criteria_by_following_brief_alone(office, order):
    """Each command is copied from `brief`, and runs as a process of its own."""
    office.ok("start", "ministries", "--order", order[1])
    log = office.root / "org/PILOT_EXECUTION_LOG.md"
    filled = FILLED | {"FILE": str(log), "allow|forbid": "allow"}
    while (run := office.status("PILOT-001"))["state"] != "done":
        brief = office.ok("brief", "PILOT-001", "--json").json
        if not brief["next"]:
            office.ok(
                *(
                    ("approve", run["requests"][0]["id"])
                    if run["requests"]
                    else ("reopen", run["id"])
                )
            )
            continue
        command = brief["next"][0]
        if " execute " in command:
            log.write_text("Did the work.\n")
            drills = [line.partition(": ")[2] for line in brief["advice"] if "drill" in line]
            command = next(iter(drills), command)
        process = office.spawn(*(filled.get(word, word) for word in shlex.split(command)[1:]))
        assert (process.communicate()[1], process.returncode) == ("", 0)
    criteria = office.sheet("Acceptance", "PILOT-001").values()
    assert ([row["mark"] for row in criteria], run["outcome"]) == (["done"] * 5, "completed")
    assert all((office.root / row["file"]).is_file() for row in criteria)
    for record in ("DISPATCH_LOG", "BUDGET_LOG", "JUSTICE_CASE", "SIGNOFF", "FINAL_REPORT"):
        assert office.read(f"org/PILOT_{record}.md").startswith("# PILOT-001")
    assert log.read_text() == "Did the work.\n"
    office.ok("check")


def test_a_pilot_without_its_drill_meets_four(office):
    office.start("R1", "--pilot", at="done")
    marks = [row["mark"] for row in office.sheet("Acceptance").values()]
    assert marks == ["done", "done", "done", "open", "done"]


def test_ten_runs_in_parallel_keep_separate_budgets_and_one_inbox(office):
    ids = [f"PILOT-{number:03}" for number in range(1, 11)]
    lines = [line for stage in list(MINISTRY)[:4] for line in MINISTRY[stage]]
    lines = ["start ministries --id RUN", *lines, MINISTRY["dispatch"][0]]

    def work(number, run_id):
        for line in (*lines, f"spend RUN --as works --tokens {number * 5000}"):
            process = office.spawn(*office.words(line, run_id))
            assert (process.communicate()[1], process.returncode) == ("", 0)

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, range(1, 11), ids))
    runs = {run["id"]: run for run in office.ok("status", "--json").json["runs"]}
    assert [runs[i]["budgets"]["tokens"]["used"] for i in ids] == [*range(5000, 50_001, 5000)]
    assert [i for i in ids if runs[i]["requests"]] == ids[6:]
    office.answer("approve", run_id=ids[6])
    assert [office.status(i)["budgets"]["tokens"]["limit"] for i in ids[6:8]] == [45_000, 30_000]
    logs = [path.read_text().split(":")[0] for path in office.root.glob("org/*DISPATCH_LOG.md")]
    assert sorted(logs) == [f"# {run_id}" for run_id in ids]


class TestTheManualsPipeline:
    @pytest.fixture
    def blocks(self):
        manual = (Path(__file__).parents[2] / "docs/guide/pipeline.md").read_text()
        return [re.search(rf"```{kind}\n(.*?)```", manual, re.S)[1] for kind in ("toml", "sh")]

    def test_it_works_as_written(self, office, blocks, monkeypatch):
        office.write("release.toml", blocks[0])
        office.write("site/plan.md", "Plan.")
        monkeypatch.chdir(office.root)
        for line in blocks[1].splitlines():
            office.ok(*shlex.split(line, comments=True)[1:])
        assert office.status("R1")["outcome"] == "completed"
        assert office.sheet("Case 1")["Rollback"]["mark"] == "done"

    def test_a_stage_or_a_role_may_be_named_in_any_case(self, office, blocks):
        text = blocks[0].replace('lead = "approve"', 'lead = "Approve"')
        office.start(pipeline=office.write("a.toml", text.replace('by = "lead"', 'by = "LEAD"')))
        office.ok("step", "R1", "plan", "--as", "builder", "--evidence", "a.toml")
        office.do("step RUN approve --as lead")
        assert office.checklist("Dual sign") == {"lead": True, "security": False}

    def test_an_empty_file_is_no_pipeline(self, office):
        assert "empty" in office.cli("start", office.write("a.toml", ""), "--id", "R1").err

    @pytest.mark.parametrize(
        ("right", "wrong", "key"),
        [
            ('judge = "lead"', 'judge = "leed"', "failure_loop.judge"),
            ("reviewer =", "reveiwer =", "failure_loop.reveiwer"),
            ('snapshot_after = "approve"', 'snapshot_after = "build"', "rollback.snapshot_after"),
            ('before = "build"', 'before = "biuld"', "dual_signature.before"),
            ('tokens = "200k"', 'tokens = "lots"', "limits.tokens"),
            ("[rollback]", "[roll_back]", "roll_back"),
            ("[rollback]", '[milestones]\nM1 = ["packets"]\n[rollback]', "milestones.M1"),
            ("[rollback]", '[records.log]\nfile = "../x"\n[rollback]', "records.log.file"),
        ],
    )
    def test_a_mistake_is_named_with_its_key(self, office, blocks, right, wrong, key):
        path = office.write("release.toml", blocks[0].replace(right, wrong))
        result = office.cli("start", path, "--id", "R1")
        assert (result.code, f"release.toml: {key}: " in result.err) == (1, True), result.err


def test_the_instructions_name_only_commands_that_exist(office):
    commands = set(
        re.findall(r"oversight (?!run)(\w+) RUN", office.ok("instructions", "ministries").out)
    )
    assert "brief" in commands
    assert all(office.cli(command, "--help").code == 0 for command in commands)


def test_brief_gives_each_role_only_its_own_commands(office):
    office.start(at="execute")
    office.fail()
    briefs = {r: office.do(f"brief RUN --as {r} --json").json for r in ("works", "刑部")}
    assert briefs["works"]["next"] == []
    assert briefs["刑部"]["next"] == [f"oversight {RECOVERY[0].replace('RUN', 'R1')}"]
