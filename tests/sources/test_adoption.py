import pytest

from oversight.core.errors import OversightError
from oversight.sources import task_order
from oversight.sources.task_order.adoption import Adopted, Phase, adopt
from tests.sources.orders import order_text, write

ORDER = order_text().replace("6k–15k", "6k–9k").replace("10–30", "10–20")


def adopted(root, text=ORDER, name="SHOP_TASK_ORDER_v1.md"):
    return adopt(str(write(root, name, text)))


def test_the_real_order(shared):
    order = adopt(str(shared / "seeds/ministries.md"))
    assert (order.id, order.prefix, order.wants_drill) == ("PILOT-001", "PILOT", True)
    assert (order.limits, order.unread) == ({"seconds": 2400, "tokens": 30_000, "retries": 2}, {})
    assert order.phases == [
        ((), (18_000, 35_000), (1500, 2700)),
        (("intake", "draft", "audit", "guardian-sign", "dispatch"), (6000, 12_000), (480, 900)),
        (("execute", "verify"), (6000, 10_000), (600, 1080)),
        (("report", "archive"), (6000, 13_000), (420, 720)),
    ]
    assert order.warnings == [
        "The token estimate goes up to 35k, past the limit of 30k.",
        "The time estimate goes up to 45:00, past the limit of 40:00.",
    ]


@pytest.mark.parametrize("text", [ORDER, "\ufeff" + ORDER.replace("\n", "\r\n")])
@pytest.mark.parametrize("name", ["SHOP_TASK_ORDER_v1.md", "far/away/my plan"])
def test_an_order_of_any_name_anywhere(tmp_path, monkeypatch, name, text):
    (tmp_path / "link").symlink_to(write(tmp_path, name, text))
    monkeypatch.chdir(tmp_path / "org")
    expected = Adopted(
        id="SHOP-007",
        title="Reprice the catalogue",
        prefix="SHOP",
        limits={"seconds": 1500, "tokens": 12_000, "retries": 1},
        unread={},
        phases=[Phase((), (6000, 9000), (600, 1200))],
        wants_drill=False,
        warnings=[],
    )
    assert adopt(name) == adopt("../link") == expected


@pytest.mark.parametrize(
    ("name", "text", "shown", "valid"),
    [
        ("OPS_TASK_ORDER.md", "# Order\nEvery stage of OPS-12 is on record.", "OPS-12", True),
        ("OPS_TASK_ORDER_v3.md", "# Order", "OPS_TASK_ORDER", True),
        ("清理任务单.md", "# Order", "清理任务单", False),
    ],
)
def test_the_id_is_the_inferred_runs(tmp_path, name, text, shown, valid):
    assert adopted(tmp_path, text, name).id == (shown if valid else None)
    assert [run["id"] for run in task_order.read(str(tmp_path)).runs] == [shown]


@pytest.mark.parametrize(
    ("name", "text", "prefix", "warns"),
    [
        ("WEB-2_TASK_ORDER_v2.md", "# Order", "WEB-2", False),
        ("TASK_ORDER.md", "- M1: org/A_B_DISPATCH_LOG.md\n- M2: org/NEW_PRICES.csv", "A_B", False),
        ("plan.md", "# OPS_TASK_ORDER_v2 | Tidy up", "OPS", False),
        ("my new task order.md", ORDER, "SHOP", False),
        ("试点任务单.md", "# Order", "", False),
        ("WEB_TASK_ORDER.md", ORDER, "WEB", True),
        ("plan.md", "- M1: A_DISPATCH_LOG.md\n- M2: B_BUDGET_LOG.md", "", True),
        ("plan.md", "- M1: `org/试点_DISPATCH_LOG.md`", "", True),
    ],
)
def test_prefixes(tmp_path, name, text, prefix, warns):
    order = adopted(tmp_path, text, name)
    assert order.prefix == prefix
    assert any("prefix" in warning for warning in order.warnings) == warns


def test_an_unclear_limit_is_told_from_a_missing_one(tmp_path):
    order = adopted(tmp_path, "# Order\n## Stop-loss\n- Tokens: 20k-30k\n- Retries: 0")
    assert order.limits == {"retries": 0}
    assert order.unread == {"tokens": "The token limit is unclear: line 3 “- Tokens: 20k-30k”"}
    assert [w[:23] for w in order.warnings if "limit" in w] == ["No time limit was found"]


def test_a_contradictory_limit_is_unread_and_a_waived_one_is_told(tmp_path):
    order = adopted(tmp_path, "## Stop-loss\n- 40 minutes\n- 1 hour\n- Tokens: unlimited")
    assert (order.limits, list(order.unread)) == ({}, ["seconds"])
    assert "The order says that it has no token limit." in order.warnings


def test_a_newer_version_is_pointed_out(tmp_path):
    assert adopted(tmp_path, name="SHOP_TASK_ORDER_v10.md").warnings == []
    assert adopted(tmp_path, name="SHOP_TASK_ORDER_v9.md").warnings == [
        "A newer version of this order is beside it: SHOP_TASK_ORDER_v10.md"
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is missing"),
        (b" \n", "is empty"),
        ("任务单".encode("gbk"), "not UTF-8"),
        (b"x\n" * 200_000, "larger than"),
        (b"x" * 5000, "line 1 is longer"),
    ],
    ids=["missing", "empty", "encoding", "size", "width"],
)
def test_errors_name_the_file_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "plan.md"
    if content:
        path.write_bytes(content)
    with pytest.raises(OversightError, match=rf"plan\.md .*{cause}"):
        adopt(str(path))


def test_a_folder_is_no_order(tmp_path):
    with pytest.raises(OversightError, match=tmp_path.name):
        adopt(str(tmp_path))


def drill(root, body):
    order = adopted(root, f"# Order\n\n{body}\n")
    return order.wants_drill, [warning for warning in order.warnings if "failure drill" in warning]


@pytest.mark.parametrize(
    "body",
    [
        "## 范围\n- **包含**：一次执行、一次失败分流演练（可轻量模拟）。\n- **不包含**：对外发布。",
        "## 驗收標準\n1. 至少 1 次失敗分流到刑部（可模擬）。",
        "## 范围\n不涉及生产，包含一次故障演练。",
        "## Scope\n- In: one Failure Drill\n- Out: publishing",
        "## Scope and exclusions\nNo publishing, one failure-routing drill.",
        "Scope: a failure drill that does not touch production. Nothing is published.",
        "## Acceptance criteria\n- At least one failure is routed to justice.",
        "## Acceptance\n- Do not skip the failure drill.",
        "## Acceptance\n- A failure drill is run.\n## Changelog\n- v1 had no failure drill.",
        "## Acceptance\n- A failure drill is run.\n## Risks\n- No failure drill takes place.",
        "## Acceptance\n- A failure drill is run.\n- Do not archive before the failure drill.",
        "| In scope | Out of scope |\n|-|-|\n| A simulated failure | Publishing |",
        "| Field | Value |\n|-|-|\n| Scope | One edit, one failure drill |",
        "Failure drill: required",
    ],
)
def test_a_drill_is_called_for(tmp_path, body):
    assert drill(tmp_path, body) == (True, [])


@pytest.mark.parametrize(
    "body",
    [
        "## 失败回路\n出现失败时，必须分流到刑部并回滚。\n## 验收标准\n- 如有失败，须有回滚记录。",
        "## Acceptance\n- Any failure is routed to justice.\n- The drill bits are repriced.",
        "## 范围\n- 包含：一次执行\n- 不包含：对外发布、失败分流演练",
        "## 范围\n本轮不做失败演练。",
        "## 范围\n- 失败演练（本轮不做）",
        "## Scope\n### Out of scope\n- A failure drill",
        "## Scope\n- In: one edit\n- Out: a failure drill",
        "## Scope\nNo publishing, deletion or failure drill.",
        "## Scope\nThis order does not include a failure drill.",
        "## Scope\nOne edit. A failure drill isn't required.",
        "## Scope\n- Failure drill: no",
        "| In scope | Out of scope |\n|-|-|\n| One edit | Failure drill |",
        "## Scope\n- One edit ~~and a failure drill~~",
    ],
)
def test_no_drill_is_called_for(tmp_path, body):
    assert drill(tmp_path, body) == (False, [])


@pytest.mark.parametrize(
    "body",
    [
        "## Steps\n- Run a failure drill.",
        "## Scope\n- A failure drill (optional)",
        "## Acceptance\n- A failure drill\n## Out of scope\n- Failure drills",
    ],
)
def test_a_doubtful_drill_is_not_required_and_is_quoted(tmp_path, body):
    wanted, (warning,) = drill(tmp_path, body)
    assert not wanted
    assert "line 4 “- " in warning


def test_a_limit_that_is_given_replaces_the_orders_and_its_warnings(tmp_path):
    text = "# Order\n\n## Stop-loss\n\n- Stop after 20 minutes\n"
    path = str(write(tmp_path, "SHOP_TASK_ORDER.md", text))
    assert any("No token limit" in each for each in adopt(path).warnings)
    assert not any("token" in each for each in adopt(path, {"tokens": 2e6}).warnings)
    path = str(write(tmp_path, "SHOP_TASK_ORDER.md", ORDER))
    assert any("past the limit of 100." in each for each in adopt(path, {"tokens": 100}).warnings)
