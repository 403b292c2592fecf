import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oversight.core.errors import OversightError
from oversight.sources.task_order.estimates import Phase, read_estimates
from oversight.sources.task_order.outline import outline

BEFORE = ("intake", "draft", "audit", "guardian-sign", "dispatch")
WORK = ("execute", "verify")


def read(body):
    return read_estimates(outline(f"# Order\n\n{body}\n"))


def listed(*items):
    return read("## Estimates\n" + "".join(f"- {item}\n" for item in items))


@pytest.mark.parametrize(
    ("written", "tokens"),
    [
        ("Token：1.8万–3.5万", (18_000, 35_000)),
        ("Token：约 1.8～3.5 万", (18_000, 35_000)),
        ("Token：两到三万", (20_000, 30_000)),
        ("預計消耗 ２萬 至 ３萬 個 Token", (20_000, 30_000)),
        ("Token（万）：2-3", (20_000, 30_000)),
        ("Tokens: 6-12k", (6000, 12_000)),
        ("Tokens: 6K — 12K", (6000, 12_000)),
        ("Tokens: 800–2k", (800, 2000)),
        ("Tokens: ~10k", (10_000, 10_000)),
        ("Tokens: ~6k-~12k", (6000, 12_000)),
        ("Tokens (k): 6–12", (6000, 12_000)),
        ("Tokens: 1.5-2M", (1_500_000, 2_000_000)),
        ("Tokens: between 6,000 and 12,000.", (6000, 12_000)),
        ("Total: about six to twelve thousand tokens", (6000, 12_000)),
        ("Tokens: 10k (3 agents, with the audit)", (10_000, 10_000)),
        ("Tokens: 10k, mostly for reading", (10_000, 10_000)),
        ("Tokens: 10k (limit 30k)", (10_000, 10_000)),
        ("Tokens: ~~8k~~ 10k", (10_000, 10_000)),
    ],
)
def test_spellings_of_tokens(written, tokens):
    assert listed(written) == ([Phase((), tokens, None)], [])


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("Time: 8 to 15 minutes", (480, 900)),
        ("time_minutes: 8-15", (480, 900)),
        ("Draft to Archive: 8-15 min", (480, 900)),
        ("Time: 8-15m", (480, 900)),
        ("Time: eight to fifteen minutes", (480, 900)),
        ("时间：八到十五分钟", (480, 900)),
        ("Time (minutes): 8–15", (480, 900)),
        ("Duration: 45 min – 1.5 h", (2700, 5400)),
        ("Time: 1h – 1h30m", (3600, 5400)),
        ("It should take about half an hour.", (1800, 1800)),
        ("耗时：一个半小时左右", (5400, 5400)),
    ],
)
def test_spellings_of_time(written, seconds):
    assert listed(written) == ([Phase((), None, seconds)], [])


LAYOUTS = {
    "by budget": "## Estimates\n- Tokens: 9–15k\n  - Draft/Audit/Dispatch: 4–6k\n"
    "  - Execute & Verify: 5–9k\n- Time: 30 min\n  - Coordination: 10 min\n"
    "  - Execution and review: 20 min",
    "not indented": "## 预算估算\nToken：9k–15k\n起草、审计、分派：4k–6k\n执行、校验：5k–9k\n"
    "时间：30 分钟\n协调与分派：10 分钟\n执行与校验：20 分钟",
    "by phase": "## Budget estimate\n- Phase 1 (Intake → Dispatch)\n  - Tokens: 4–6k\n"
    "  - Time: 10 min\n- Execute (works) / Verify\n  - Tokens: 5–9k\n  - Time: 20 min\n"
    "- Total: 9–15k tokens, 30 min",
    "one line each": "## Forecast\n1. Draft to Dispatch: 4–6k tokens / 10 min\n"
    "2. Execute + Verify — 5–9k tokens and 20 min\n3. Overall: 9–15k tokens (30 min)",
    "in brackets": "Estimated tokens: 9–15k (draft, audit and dispatch 4–6k; execute/verify 5–9k)\n"
    "Expected time: 30 min; 20 min for execution and verification; 10 min for planning",
    "table": "## Estimates\n| # | Phase | Tokens | Time | Notes |\n|-|-|-|-|-|\n"
    "| 1 | Draft, Audit, Dispatch | 4k–6k | 10 min | 3 agents |\n"
    "| 2 | Execute/Verify | 5k–9k | 20 min | |\n| | **Total** | 9k–15k | 30 min | |",
    "table with units": "## 预估\n| 阶段 | Token（千） | 时长（分钟） |\n|-|-|-|\n"
    "| 协调 | 4–6 | 10 |\n| 执行与验收 | 5–9 | 20 |\n| 合计 | 9–15 | 30 |",
    "table on its side": "## Estimates\n| | Planning | Execute/Verify | Total |\n|-|-|-|-|\n"
    "| Tokens | 4–6k | 5–9k | 9–15k |\n| Minutes | 10 | 20 | 30 |",
    "low and high": "## Estimates\n| Phase | Min tokens | Max tokens | Time |\n|-|-|-|-|\n"
    "| Planning | 4k | 6k | 10m |\n| Execute/Verify | 5k | 9k | 20m |\n| All | 9k | 15k | 30m |",
    "beside limits": "## Estimates and limits\n| Item | Estimate | Limit |\n|-|-|-|\n"
    "| Tokens | 9–15k | 30k |\n| Planning tokens | 4–6k | |\n| Execute/Verify tokens | 5–9k | - |\n"
    "| Time | 30 min | 40 min |\n| Planning | 10 min | |\n| Execute/Verify | 20 min | |\n"
    "| Retries | 1 | 2 |",
    "under Budget": "## Budget\n- Tokens: 9–15k\n  - Planning: 4–6k\n  - Execute/Verify: 5–9k\n"
    "- Time: about 30 min\n  - Planning: 10 min\n  - Execute/Verify: 20 min\n- Token cap: 30k",
    "subheadings": "## Estimates\n### Tokens\n- Total: 9–15k\n- Planning: 4–6k\n"
    "- Execute/Verify: 5–9k\n### Time (minutes)\n- Total: 30\n- Planning: 10\n"
    "- Execute/Verify: 20\n### Stop-losses\n- Time: 40 min\n## Changelog\n- Estimated time: 5 min\n"
    "## Expected results\n- A page loads in 2 seconds",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    assert read(LAYOUTS[layout]) == (
        [
            Phase((), (9000, 15_000), (1800, 1800)),
            Phase(BEFORE, (4000, 6000), (600, 600)),
            Phase(WORK, (5000, 9000), (1200, 1200)),
        ],
        [],
    )


def test_a_stage_with_its_own_estimate_is_in_no_other_phase():
    phases, _ = listed("Planning: 5 min", "Guardian sign: 1 min", "Audit: 2 min")
    assert [phase.stages for phase in phases] == [
        ("intake", "draft", "dispatch"),
        ("audit",),
        ("guardian-sign",),
    ]


def test_budgets_that_are_divided_differently_stay_apart():
    phases, _ = listed("Execute: 5k tokens", "Execute/Verify: 9 min")
    assert phases == [Phase(("execute",), (5000, 5000), None), Phase(WORK, None, (540, 540))]


@pytest.mark.parametrize(
    "written",
    [
        "Tokens: TBD",
        "Tokens: 18.000",
        "Tokens: 12k–6k",
        "Tokens: 6–12",
        "Tokens: 6–12,000",
        "Tokens: 1k-2k-3k",
        "Tokens: 10k+",
        "Tokens: <10k",
        "Tokens: -5k",
        "Tokens: 10k ± 2k",
        "Tokens: 10k or 20k",
        "Tokens: 3 × 5k",
        "Tokens: 2k (per agent)",
        "Tokens: 2k a step",
        "Token：数万",
        "Time: 25–45",
        "Time: 1,5 hours",
        "Time: a few minutes",
        "Execution time: 30 min",
        "Draft: 6k",
        "Review: 5 min",
        "Draft and translate: 5 min",
        "工部：8k token",
        "M1: 10 min",
        "Time: 10 min, for execution only",
        "Phase 2: 10 min",
        "Draft 6k tokens Execute 9k tokens",
    ],
)
def test_what_is_unclear_is_left_out_and_quoted(written):
    phases, (warning,) = listed(written)
    assert phases == []
    assert f"line 4 “- {written}”" in warning


def test_a_stage_in_brackets_counts_unless_the_label_names_one():
    phases, _ = listed("Tokens: 5k (Execute/Verify)", "Execute/Verify: 9 min (implementation)")
    assert phases == [Phase(WORK, (5000, 5000), (540, 540))]


def test_estimates_of_other_things_alone_are_pointed_out():
    assert listed("Cost: $5", "Retries: 1", "Agents: 3", "Files: 4–6") == (
        [],
        ["No token or time estimate was found under line 3 “## Estimates”"],
    )


@pytest.mark.parametrize("heading", ["## Milestones\n### M1", "## 工部\n", "## Packets\n### Ann"])
def test_a_shares_estimate_is_not_the_whole_runs(heading):
    phases, (warning,) = read(f"{heading}\n- Estimated time: 10 min")
    assert phases == []
    assert "line 5" in warning


def test_a_contradiction_quotes_both_lines_and_spares_the_rest():
    phases, (warning,) = listed("Time: 20 min", "Tokens: 9k", "Total time: 30 min")
    assert phases == [Phase((), (9000, 9000), None)]
    assert "line 4 “- Time: 20 min” and line 6 “- Total time: 30 min”" in warning


@pytest.mark.parametrize(
    "body",
    [
        "## Stop-losses\n- Time: 40 min\n- Tokens over 120% of the estimate",
        "## Budget\n- Tokens: 30k\n- Time: at most 40 min",
        "## Goal\nWe expect the page to load in 2 seconds.",
        "## Risks\n- 预算失控：多轮重试导致 token/时间超预期。",
    ],
)
def test_other_figures_are_no_estimates(body):
    assert read(body) == ([], [])


@pytest.mark.parametrize("body", ["- Time: " + "1 min, " * 550, "- Time: 1 min\n" * 600])
def test_limits_on_size(body):
    with pytest.raises(OversightError, match="more than"):
        read(f"## Estimates\n{body}")


PIECES = [
    *"\n\n|-–~:,.()+/ 19km万十半点²İ",
    *(
        "Tokens",
        "Time",
        "min",
        "分钟",
        "Draft",
        "review",
        "协调",
        "one",
        "and",
        "\n|-|-|\n",
        "\n- ",
    ),
]


@settings(deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40))
def test_any_text_gives_ordered_ranges_or_nothing(pieces):
    phases, _ = read("## Estimates\n" + "".join(pieces))
    amounts = [amount for phase in phases for amount in phase[1:] if amount]
    assert all(0 <= low <= high for low, high in amounts)
