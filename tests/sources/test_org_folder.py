import os
import subprocess
import sys

import pytest

from oversight.core.errors import OversightError
from oversight.sources import task_order
from tests.sources.orders import order_text, write

ORDER = "SHOP_TASK_ORDER_v1.md"
MILESTONE_FILES = ("DISPATCH_LOG", "EXECUTION_LOG", "BUDGET_LOG", "SIGNOFF")


def runs(root):
    return {run["id"]: run for run in task_order.read(str(root)).runs}


def checks(run):
    return [item["detail"] or item["done"] for item in run["checklists"][0]["items"]]


def done_stages(run):
    return [stage["id"] for stage in run["stages"] if stage["status"] == "done"]


def test_a_folder_without_orders_has_no_runs(tmp_path):
    assert task_order.read(str(tmp_path)) == ([], [], ())
    write(tmp_path, "Main.java")
    write(tmp_path, "TASK_ORDER_TEMPLATE.md", order_text())
    assert task_order.read(str(tmp_path)) == ([], [], ())


def test_a_task_is_followed_as_its_files_appear(tmp_path):
    write(tmp_path, ORDER, order_text())
    for name, stage, milestones in [
        ("NOTES", "audit", [False, False, False]),
        ("AUDIT", "guardian-sign", [False, False, False]),
        ("GUARDIAN_SIGN", "dispatch", [False, False, False]),
        ("DISPATCH_LOG", "execute", [True, False, False]),
        ("EXECUTION_LOG", "execute", [True, "1/2", False]),
        ("BUDGET_LOG", "verify", [True, True, False]),
        ("SIGNOFF", "report", [True, True, "1/2"]),
        ("REPORT_DRAFT", "report", [True, True, "1/2"]),
    ]:
        write(tmp_path, f"SHOP_{name}.md")
        run = runs(tmp_path)["SHOP-007"]
        assert (run["state"], run["stage"], checks(run)) == ("running", stage, milestones)
    write(tmp_path, "SHOP_RESULT_REPORT.md")
    run = runs(tmp_path)["SHOP-007"]
    assert (run["state"], run["outcome"], run["working"]) == ("done", "completed", None)
    assert len(done_stages(run)) == 9
    assert run["inferred"]
    assert run["budgets"]["tokens"] == {"used": None, "limit": 12_000}


def test_stages_that_no_file_shows_are_not_ticked(tmp_path):
    write(tmp_path, ORDER, order_text())
    write(tmp_path, "SHOP_DISPATCH_LOG.md")
    run = runs(tmp_path)["SHOP-007"]
    assert done_stages(run) == ["intake", "draft", "dispatch"]
    assert run["facts"]["No file shows"] == "Audit, Sign"


def test_a_late_file_does_not_make_up_for_an_early_one(tmp_path):
    write(tmp_path, ORDER, order_text())
    write(tmp_path, "SHOP_FINAL_REPORT.md")
    run = runs(tmp_path)["SHOP-007"]
    assert (run["state"], run["stage"]) == ("running", "dispatch")


def test_a_milestone_without_files_is_unknown_and_never_finishes_the_task(tmp_path):
    write(tmp_path, ORDER, "Task ID: SHOP-1\n- M1: `a.md`\n- M2: everyone agrees")
    write(tmp_path, "a.md")
    run = runs(tmp_path)["SHOP-1"]
    assert (run["state"], checks(run)) == ("running", [True, None])
    assert run["warnings"][-1]["message"].startswith(f"org/{ORDER}: M2 names no file: line 3")


def test_a_justice_case_is_shown_without_guessing_its_ruling(tmp_path):
    write(tmp_path, ORDER, order_text())
    write(tmp_path, "SHOP_JUSTICE_CASE.md")
    run = runs(tmp_path)["SHOP-007"]
    assert (run["state"], run["warnings"][0]["kind"]) == ("running", "justice_case")
    assert {"path": "org/SHOP_JUSTICE_CASE.md", "label": "justice case"} in run["files"]


def test_progress_is_the_newest_of_the_tasks_own_files(tmp_path):
    for name, at in ((ORDER, 100), ("SHOP_DISPATCH_LOG.md", 200), ("SHOPPING.md", 300)):
        os.utime(write(tmp_path, name, order_text()), (at, at))
    run = runs(tmp_path)["SHOP-007"]
    assert run["progress_at"] == 200
    assert [moment["at"] for moment in run["history"]] == [100, 200]


def test_the_newest_version_counts(tmp_path):
    for suffix, minutes in (("", 1), ("_v2", 2), ("_V10", 10), ("_v9_final", 9), ("_v10 copy", 3)):
        write(tmp_path, f"SHOP_TASK_ORDER{suffix}.md", order_text(minutes=minutes))
    write(tmp_path, "SHOP_TASK_ORDER_v11.md.bak", order_text(minutes=11))
    (run,) = runs(tmp_path).values()
    assert run["budgets"]["seconds"]["limit"] == 600


def test_orders_that_share_a_folder_keep_their_own_files(tmp_path):
    write(tmp_path, ORDER, order_text())
    write(tmp_path, "shop-eu-task-order-v1.MD", order_text("SHOP_EU"))
    for name in (*MILESTONE_FILES, "REPORT"):
        write(tmp_path, f"shop_eu_{name.lower()}.md")
    found = runs(tmp_path)
    assert checks(found["SHOP-007"]) == [False, False, False]
    assert found["SHOP_EU-007"]["state"] == "done"


def test_orders_with_one_prefix_do_not_share_a_report(tmp_path):
    write(tmp_path, "SHOP_TASK_ORDER_001.md", order_text(number="001"))
    write(tmp_path, "SHOP_TASK_ORDER_002.md", order_text(number="002"))
    write(tmp_path, "SHOP_REPORT.md")
    write(tmp_path, "SHOP-002_REPORT.md")
    assert {name: checks(run)[2] for name, run in runs(tmp_path).items()} == {
        "SHOP-001": False,
        "SHOP-002": "1/2",
    }


def test_an_order_without_an_id_of_its_own_goes_by_its_name(tmp_path):
    write(tmp_path, "A_TASK_ORDER.md", order_text())
    write(tmp_path, "B_TASK_ORDER.md", order_text())
    write(tmp_path, "清理任務單_v2.md", "# 清理")
    assert list(runs(tmp_path)) == ["SHOP-007", "B_TASK_ORDER.md", "清理任務單"]


def test_files_in_other_folders_are_found_and_watched(tmp_path):
    write(tmp_path, ORDER, "Task ID: SHOP-1\n- M1: `out/log_<date>.md`")
    assert str(tmp_path / "out") in task_order.inputs(str(tmp_path))
    write(tmp_path, "../out/log_0102.md")
    assert str(tmp_path / "out/log_0102.md") in task_order.inputs(str(tmp_path))
    assert runs(tmp_path)["SHOP-1"]["state"] == "done"


def test_links_out_of_the_workspace_and_fifos_are_not_evidence(tmp_path, home):
    write(tmp_path, ORDER, order_text())
    (home / "log.md").write_text("elsewhere")
    (tmp_path / "org/SHOP_DISPATCH_LOG.md").symlink_to(home / "log.md")
    os.mkfifo(tmp_path / "org/SHOP_EXECUTION_LOG.md")
    assert checks(runs(tmp_path)["SHOP-007"]) == [False, False, False]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("任务单", "gbk"), "not UTF-8"),
        (lambda path: path.write_text(order_text(), "utf-16-le"), "not UTF-8"),
        (lambda path: path.write_text("x" * 300_000), "larger than"),
        (lambda path: path.write_text("\nx" * 6000), "more than 5,000 lines"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.symlink_to(os.environ["HOME"]), "out of the workspace"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_an_unreadable_order_is_named_and_leaves_the_others(tmp_path, spoil, cause):
    (tmp_path / "org").mkdir()
    spoil(tmp_path / "org/BAD_TASK_ORDER.md")
    with pytest.raises(OversightError, match=f"BAD_TASK_ORDER.md.*{cause}"):
        task_order.read(str(tmp_path))
    write(tmp_path, ORDER, order_text())
    reading = task_order.read(str(tmp_path))
    assert [run["id"] for run in reading.runs] == ["SHOP-007"]
    assert cause in reading.warnings[0]["message"]


def test_no_parser_loads_where_there_is_nothing_to_read(tmp_path):
    script = (
        "import sys; from oversight.sources import SOURCES\n"
        "for source in SOURCES: source.inputs(sys.argv[1]); source.read(sys.argv[1])\n"
        "print(*sorted(m for m in sys.modules if m.startswith('oversight.sources.')))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert loaded.split() == [
        f"oversight.sources.{name}"
        for name in ("edict", "harness", "moot_court", "moot_court.discovery", "task_order")
    ]
    write(tmp_path, "Main.java")
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert "oversight.sources.task_order.order" not in loaded.split()
