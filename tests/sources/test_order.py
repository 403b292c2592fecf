import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oversight.core.errors import OversightError
from oversight.sources.task_order.order import parse_order
from tests.sources.orders import order_text


def owed(order):
    return {
        milestone.id: [
            "|".join(item.paths) or item.words or "<report>" for item in milestone.deliverables
        ]
        for milestone in order.milestones
    }


def test_the_real_order(shared):
    order = parse_order((shared / "seeds/ministries.md").read_text("utf-8"))
    assert (order.id, order.warnings) == ("PILOT-001", [])
    assert order.title.startswith("第一轮")
    assert order.limits == {"seconds": 2400, "tokens": 30_000, "retries": 2}
    assert owed(order) == {
        "M1": ["org/PILOT_DISPATCH_LOG.md"],
        "M2": ["org/PILOT_EXECUTION_LOG.md", "org/PILOT_BUDGET_LOG.md"],
        "M3": ["org/PILOT_SIGNOFF.md", "<report>"],
    }


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace("`", "").replace("**", ""),
        lambda text: text.replace("  -", "\t*"),
        lambda text: text.replace("  -", "-"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("org/", "org\\"),
        lambda text: "".join(f"    {line}" for line in text.splitlines(True)),
    ],
)
def test_an_order_reads_the_same_however_it_was_saved(saved):
    order = parse_order(saved(order_text()))
    assert (order.id, order.warnings) == ("SHOP-007", [])
    assert order.title.split() == ["Reprice", "the", "catalogue"]
    assert order.limits == {"seconds": 1500, "tokens": 12_000, "retries": 1}
    assert owed(order) == {
        "M1": ["org/SHOP_DISPATCH_LOG.md"],
        "M2": ["org/SHOP_EXECUTION_LOG.md", "org/SHOP_BUDGET_LOG.md"],
        "M3": ["org/SHOP_SIGNOFF.md", "<report>"],
    }


@pytest.mark.parametrize(
    ("written", "task_id"),
    [
        ("1. **Intake（尚书省）**：登记任务ID（`OPS-12`），确认目标。", "OPS-12"),
        ("任務編號：ＯＰＳ－１２", "OPS-12"),
        ("**Task ID**: ops_2026_01", "ops_2026_01"),
        ("The task id is OPS-2026-001.", "OPS-2026-001"),
        ("---\nid: OPS-12\n---", "OPS-12"),
        ("| Field | Value |\n|-|-|\n| Task ID | OPS-12 |", "OPS-12"),
        ("| Task ID | Owner |\n|-|-|\n| OPS-12 | works |", "OPS-12"),
        ("| 任务编号 | OPS-12 |\n|-|-|\n| 负责人 | 工部 |", "OPS-12"),
        ("Register the task as `WEB-3`, in UTF-8.", "WEB-3"),
        ("Use SHA-256 and GPT-4. Every stage of OPS-12 is on record.", "OPS-12"),
        ("Parent task ID: OPS-1\nTask ID: OPS-12\n关联任务编号：OPS-9", "OPS-12"),
        ("Task ID: OPS-12\n\nTask ID: OPS-13", None),
        ("OPS-12 and OPS-13", None),
        ("Task ID: TBD", None),
        ("Task ID: OPS-XXX", None),
        ("Use SHA-256.", None),
    ],
)
def test_task_ids(written, task_id):
    order = parse_order(f"# Order\n\n{written}\n", prefix="OPS")
    assert order.id == task_id
    assert any(w["kind"] == "unreadable_id" for w in order.warnings) == (task_id is None)


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("# OPS_TASK_ORDER_v3｜清理日志（第二轮）", "清理日志（第二轮）"),
        ("# OPS_TASK_ORDER_v3 - Clear the logs", "Clear the logs"),
        ("Clear the logs\n====", "Clear the logs"),
        ("# Order\n- **Title:** Clear the logs", "Clear the logs"),
        ("---\ntitle: 'Clear the logs'\n---", "Clear the logs"),
    ],
)
def test_titles(written, title):
    assert parse_order(written).title == title


LAYOUTS = {
    "headings": "## Milestones\n### Milestone 1: Out\nInput: `brief.md`\n\nOutput: `a.md`\n"
    "### Milestone 2: Done\nDone when:\n- `b.md`\n- `c.csv`\n## Failure\nWrite `case.md`.",
    "table": "## 里程碑\n| 里程碑 | 输入 | 完成标志 |\n|-|-|-|\n| M1 分发 | x.md | a.md |\n"
    "| M2 执行 | a.md | b.md<br>c.csv |",
    "table without a heading": "| Milestone | Files |\n|-|-|\n| 1 | a.md |\n| 2 | b.md, c.csv |",
    "Chinese numerals": "## 里程碑\n里程碑一：分發\n完成標誌：a.md\n\n里程碑二：執行\n"
    "完成標誌：b.md、c.csv",
    "full width": "- Ｍ１：写入a.md\n- Ｍ２：写入b.md和c.csv",
    "one line": "Milestones: M1: a.md; M2: b.md and c.csv",
    "unnamed": "## Milestones\n1. Dispatch: a.md\n2. Work\n   - b.md\n   - c.csv\n## Risks\n- d.md",
    "links": "- [ ] M1 — [the log](a.md), see https://example.com/x.md\n- [x] M2 — b.md, c.csv",
    "mentioned again": "## Milestones\n- M1: a.md\n- M2: b.md + c.csv (see d.md)\n"
    "## Estimates\n- M1: 5k tokens for e.md",
    "wrapped": "## Milestones\n- M1: a.md\n- M2: done when b.md +\n  c.csv",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_milestones(layout):
    order = parse_order(f"# Order\n\n{LAYOUTS[layout]}\n")
    assert owed(order) == {"M1": ["a.md"], "M2": ["b.md", "c.csv"]}


@pytest.mark.parametrize(
    ("written", "deliverables"),
    [
        ("`org/分发 记录.md`", ["org/分发 记录.md"]),
        ("org/分发记录.md和org/预算.md", ["org/分发记录.md", "org/预算.md"]),
        ("`a.md` or `a.txt`", ["a.md|a.txt"]),
        ("`org/LOG_<date>.md`", ["org/LOG_*.md"]),
        ("`./org/a.v2.md` + a screenshot", ["org/a.v2.md", "a screenshot"]),
        ("`a.md` lists each role + time", ["a.md"]),
        ("`a.md` 与最终报告", ["a.md", "<report>"]),
        ("the final report, `org/X_REPORT.md`", ["org/X_REPORT.md"]),
        ("`a.md` + the final report (`org/OUTCOME.md`)", ["a.md", "org/OUTCOME.md"]),
    ],
)
def test_deliverables(written, deliverables):
    assert owed(parse_order(f"- M1\n  - 完成标志：{written}"))["M1"] == deliverables


@pytest.mark.parametrize("written", ["everyone agrees", "`../a.md`", "/srv/a.md", "org/../../a.md"])
def test_a_milestone_that_cannot_be_followed_is_quoted(written):
    order = parse_order(f"# Order\n- M1: {written}")
    assert owed(order) == {"M1": []}
    assert f"line 2 “- M1: {written}”" in order.warnings[-1]["message"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x\n" * 200_000, "longer than"),
        ("\n" * 6000, "more than 5,000 lines"),
        ("x" * 5000, "line 1 is longer"),
        ("".join(f"{' ' * n}- x\n" for n in range(50)), "nested"),
        ("## Stop-loss\n" + "Tokens " + "1, " * 600, "more than 500 figures"),
    ],
    ids=["size", "lines", "width", "depth", "figures"],
)
def test_limits_on_size(text, cause):
    with pytest.raises(OversightError, match=cause):
        parse_order(text)


PIECES = [
    *"\n\n|-#*`:.,+(/ 1９十万点半两⁄İ²٣",
    "止损",
    "Token",
    "重试",
    "小时",
    "m",
    "M1",
    "a.md",
    "id",
]


@settings(deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40))
def test_any_text_gives_limits_or_unknown(pieces):
    order = parse_order("## Stop-loss\n" + "".join(pieces))
    assert all(limit is None or limit >= 0 for limit in order.limits.values())
