"""Other tools' workspaces, seen through `oversight status --json`."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.sources.boards import report, task, write_board
from tests.sources.looking import contents
from tests.sources.orders import order_text, write


def status(root):
    """The whole answer. Every look is also checked to leave the workspace as it was."""
    before = contents(root)
    command = [sys.executable, "-m", "oversight", "-C", str(root), "status", "--json"]
    answer = json.loads(subprocess.check_output(command, timeout=60))
    assert contents(root) == before
    return answer


def runs(root):
    return {run["id"]: run for run in status(root)["runs"]}


@pytest.mark.parametrize("case", ["boss-actions", "busy-board", "upstream-demo"])
def test_edict_samples(shared, tmp_path, case):
    folder = shared / "samples/edict" / case
    shown = runs(shutil.copytree(folder / "workspace", tmp_path / case))
    for wanted in json.loads((folder / "expected.json").read_text("utf-8"))["tasks"]:
        run = shown.pop(wanted.pop("id"))
        del wanted["story"]
        alarms = [alarm["kind"] for alarm in run["alarms"]]
        assert wanted == {
            "title": run["title"],
            "state": run["source_state"],
            "tokens": run["budgets"]["tokens"]["used"],
            "warnings": [kind for kind in alarms if kind not in ("stall", "blocked")],
            **run["details"],
        }
    assert shown == {}


def test_the_real_order(shared, tmp_path):
    write(tmp_path, "PILOT_TASK_ORDER_v2.md", (shared / "seeds/ministries.md").read_text("utf-8"))
    run = runs(tmp_path)["PILOT-001"]
    assert (run["pipeline"], run["stage"], run["alarms"]) == ("ministries", "audit", [])
    assert {name: (b["used"], b["limit"]) for name, b in run["budgets"].items()} == {
        "seconds": (None, 2400),
        "tokens": (None, 30_000),
        "retries": (None, 2),
    }
    for name in ("DISPATCH_LOG", "EXECUTION_LOG", "BUDGET_LOG", "SIGNOFF", "FINAL_REPORT"):
        assert runs(tmp_path)["PILOT-001"]["state"] == "running"
        write(tmp_path, f"PILOT_{name}.md")
    assert runs(tmp_path)["PILOT-001"]["outcome"] == "completed"


def test_a_board_is_followed_and_survives_a_broken_write(tmp_path):
    write_board(tmp_path, [task("Menxia")])
    assert runs(tmp_path)["JJC-1"]["stage"] == "audit"
    write_board(tmp_path, [task(progress_log=[report(1, tokens=700)])])
    run = runs(tmp_path)["JJC-1"]
    assert (run["stage"], run["budgets"]["tokens"]["used"]) == ("execute", 700)
    (tmp_path / "data/tasks_source.json").write_text('[{"id": ')
    answer = status(tmp_path)
    assert [run["stage"] for run in answer["runs"]] == ["execute"]
    assert "tasks_source.json is not valid JSON" in json.dumps(answer)


def test_an_order_is_followed(tmp_path):
    write(tmp_path, "SHOP_TASK_ORDER_v1.md", order_text())
    assert runs(tmp_path)["SHOP-007"]["budgets"]["seconds"]["limit"] == 1500
    write(tmp_path, "SHOP_TASK_ORDER_v2.md", order_text(minutes="a few"))
    write(tmp_path, "SHOP_DISPATCH_LOG.md")
    run = runs(tmp_path)["SHOP-007"]
    assert (run["stage"], run["budgets"]["seconds"]["limit"]) == ("execute", None)
    assert "line 14 “1. The task runs for more than a few minutes.”" in run["alarms"][0]["message"]
