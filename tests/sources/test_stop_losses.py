import pytest

from oversight.sources.task_order.order import parse_order

USUAL = {"seconds": 2400, "tokens": 30_000, "retries": 2}


def order_with(*items):
    return parse_order("# Order\n\n## Stop-losses\n" + "".join(f"- {item}\n" for item in items))


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("单任务执行超过 **40 分钟**。", 2400),
        ("超时止损：超过四十分钟", 2400),
        ("超時止損：執行超過４０分鐘", 2400),
        ("耗时超过一个半小时", 5400),
        ("耗时超过半小时", 1800),
        ("兩個小時", 7200),
        ("时长不超过 1 小时 30 分钟", 5400),
        ("时长超过一小时二十分", 4800),
        ("十分钟", 600),
        ("时间：三刻钟", 2700),
        ("Time: 1.5 hours", 5400),
        ("Time: 1h30m", 5400),
        ("Time: 40m", 2400),
        ("Time: >90s", 90),
        ("A 45-minute time box", 2700),
        ("The run takes longer than half an hour.", 1800),
        ("More than an hour and a half", 5400),
        ("More than two and a half hours", 9000),
        ("1 hour and 15 minutes", 4500),
        ("forty-five minutes of wall-clock time", 2700),
        ("a quarter of an hour", 900),
        ("Time (minutes): 40", 2400),
        ("timeout_minutes: 40", 2400),
        ("Time: 40 minutes (2400 s)", 2400),
        ("Time: 40 minutes per task", 2400),
        ("Time: ~~30 minutes~~ 40 minutes", 2400),
        ("Time: 40 minutes (was 30 minutes)", 2400),
        ("Time: 40 minutes; warn at 30 minutes", 2400),
        ("超过 40 分钟，或连续 10 分钟无进展", 2400),
    ],
)
def test_spellings_of_time(written, seconds):
    assert order_with(written).limits == {"seconds": seconds, "tokens": None, "retries": None}


@pytest.mark.parametrize(
    ("written", "tokens"),
    [
        ("累计 Token 超过 3万", 30_000),
        ("累计Token超过3万即停", 30_000),
        ("累計 Token 超過三萬", 30_000),
        ("Token 超过三万五", 35_000),
        ("Token 超过 3万5千", 35_000),
        ("Token 超过 2.5 万", 25_000),
        ("Token 超过十二万", 120_000),
        ("Token 超过一万零五百", 10_500),
        ("token 超过 3w", 30_000),
        ("消耗 5 万个 token", 50_000),
        ("Ｔｏｋｅｎ：３０，０００", 30_000),
        ("令牌用量，累计超过 8千", 8000),
        ("More than 30,000 tokens", 30_000),
        ("Tokens: 30 000", 30_000),
        ("Tokens (cumulative): 30K.", 30_000),
        ("Token budget of 1.5M", 1_500_000),
        ("2 million tokens", 2_000_000),
        ("thirty thousand tokens", 30_000),
        ("a hundred and fifty thousand tokens", 150_000),
        ("max_tokens: 30_000", 30_000),
        ("Tokens > 30k (warn at 80%; see section 5.2)", 30_000),
        ("Tokens: 30k in total, 5k per step", 30_000),
        ("Tokens over 30k or cost over $5", 30_000),
        ("Token 超过 30k 或费用超过 20 元", 30_000),
    ],
)
def test_spellings_of_tokens(written, tokens):
    assert order_with(written).limits == {"seconds": None, "tokens": tokens, "retries": None}


@pytest.mark.parametrize(
    ("written", "retries"),
    [
        ("重试超过两次", 2),
        ("重試次數超過 ３ 次", 3),
        ("最多 2 次重试", 2),
        ("重试次数：三", 3),
        ("不允许重试", 0),
        ("Retries: 0", 0),
        ("No retries.", 0),
        ("More than two retries", 2),
        ("A step is retried more than twice", 2),
        ("Retry at most once.", 1),
        ("Stop at once when retries exceed 3", 3),
        ("Retry up to 2 times, 30 seconds apart", 2),
        ("2 retries (3 attempts in all)", 2),
    ],
)
def test_spellings_of_retries(written, retries):
    assert order_with(written).limits == {"seconds": None, "tokens": None, "retries": retries}


LAYOUTS = {
    "one line": "止损：40分钟 / 30k token / 重试2次",
    "one sentence": "Stop-loss: more than 40 minutes, 30,000 tokens or 2 retries.",
    "no punctuation": "## 止损\n- Token 30k 重试 2 时间 40 分钟",
    "long heading": "## Stop-loss points (the run ends as soon as any one of these is met)\n"
    "- A single task takes 40 minutes\n- Retries exceed 2 or 30,000 tokens are used\n"
    "- Escalate within 5 minutes of a stop\n- 触发后 5 分钟内上报",
    "prose": "## Plan\nStop if the run exceeds 40 minutes, uses over 30k tokens, "
    "or needs more than two retries.",
    "Chinese prose": "## 说明\n执行超过四十分钟、Token 超过三万或重试超过两次，立即停止。",
    "bold heading": "**止損點**\n\n滿足任一條件即停：\n\n"
    "1、超過40分鐘\n2、Token超過3萬\n3、重試超過兩次",
    "numbered by hand": "三、止损点\n① 40 分钟\n② 30k tokens\n③ 重试 2 次\n四、预算估算\n① 25 分钟",
    "underlined": "Limits\n------\nTime: 40 min\nTokens: 30k\nRetries: 2",
    "labels": "- Time limit: 40 min\n- Token cap: 30k\n- Max retries: 2",
    "nested": "- Stop-losses\n  - Time\n    - 40 min\n  - Tokens\n    - 30k\n  - Retries\n    - 2",
    "yaml": "```yaml\nstop_loss:\n  minutes: 40\n  tokens: 30000\n  retries: 2\n```",
    "table": "## Stop-loss\n| # | Item | Limit | Action |\n|-|-|-|-|\n"
    "| 1 | Time | 40 min | halt |\n"
    "| 2 | Tokens | 30,000 | halt |\n| 3 | Retries | 2 | halt |",
    "table with units": "## 止损\n| 项目 | 阈值 | 单位 |\n|:-|-:|-|\n| 时长 | 40 | 分钟 |\n"
    "| Token | 3万 | 个 |\n| 重试 | 2 | 次 |",
    "table on its side": "## Limits\nTime (min) | Tokens | Retries\n--- | --- | ---\n40 | 30k | 2",
    "table beside estimates": "## Budget\n| | Estimate | Stop-loss |\n|-|-|-|\n"
    "| Time | 25 min | 40 min |\n| Tokens | 18k | 30k |\n| Retries | 1 | 2 |",
    "table under a mixed heading": "## 预算估算与止损\n| 项目 | 预估 | 上限 |\n|-|-|-|\n"
    "| 时间 | 25 分钟 | 40 分钟 |\n| Token | 18k | 30k |\n| 重试 | 1 | 2 |",
    "estimates first": "## Estimates\n- Tokens: 18k, under the stop-loss\n- Time: 25 minutes\n"
    "## Stop conditions\n- 40 minutes\n- 30k tokens\n- 2 retries",
    "estimates inside": "## 止损\n- 40 分钟\n- 30k token 或重试 2 次\n"
    "### 预估\n- 25 分钟\n- 18k token",
    "old versions": "## Changes since v1\n- Time limit: 30 minutes\n<!-- Token cap: 1k\n-->\n"
    "## Stop-loss\n- 40 minutes\n- 30k tokens\n- 2 retries",
    "shares": "## 任务包\n- 工部：Token 上限 8k\n## 里程碑\n- M1\n  - 时限：10 分钟\n"
    "## 止损\n- 40 分钟\n- Token 超过 30k 或重试超过 2 次\n- 命中后禁止重试",
    "the task's own figures": "## Goal\nCut the timeout to 5 seconds and allow 9 retries.\n"
    "## Stop-loss\n- 40 minutes\n- 30k tokens\n- 2 retries\n- More than 3 files are missing",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    order = parse_order(f"# Order\n\n{LAYOUTS[layout]}\n")
    assert order.limits == USUAL
    assert not [warning for warning in order.warnings if "limit" in warning["kind"]]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Time: 30–40 minutes", "seconds"),
        ("Time: 30 or 40 minutes", "seconds"),
        ("Time: between 30 and 40 minutes", "seconds"),
        ("Time: 40", "seconds"),
        ("More than a few minutes", "seconds"),
        ("Time: 1,5 hours", "seconds"),
        ("Time: 1:30", "seconds"),
        ("Time: 1h30", "seconds"),
        ("Time: 1½ hours", "seconds"),
        ("Time: 10 minutes per step", "seconds"),
        ("Time: 2 working days", "seconds"),
        ("超时止损：视情况而定", "seconds"),
        ("超过三四十分钟", "seconds"),
        ("超过几十分钟", "seconds"),
        ("Tokens: 30.000", "tokens"),
        ("Tokens: 30k or 40k", "tokens"),
        ("Tokens: 20k-30k", "tokens"),
        ("Tokens: TBD", "tokens"),
        ("Tokens: -5", "tokens"),
        ("Tokens: 3e4", "tokens"),
        ("Tokens: 3O,000", "tokens"),
        ("Tokens: 5k (per call)", "tokens"),
        ("Tokens over 120% of the estimate", "tokens"),
        ("Token 超过数万", "tokens"),
        ("累计消耗超过 30k", "tokens"),
        (f"Tokens: {'9' * 400}", "tokens"),
        ("重试两三次", "retries"),
        ("第 3 次重试", "retries"),
        ("Retries: 1.5", "retries"),
        ("At most 3 attempts", "retries"),
    ],
)
def test_what_is_unclear_is_unknown_and_quoted(written, name):
    order = order_with(written)
    assert order.limits[name] is None
    assert any(f"line 4 “- {written[:100]}" in warning["message"] for warning in order.warnings)


def test_a_contradiction_quotes_both_lines_and_spares_the_other_limits():
    order = order_with("Time: 40 minutes", "Tokens: 30k", "Retries: 2", "Stop after 1 hour")
    assert order.limits == {**USUAL, "seconds": None}
    (message,) = [w["message"] for w in order.warnings if w["kind"] == "contradictory_limit"]
    assert "line 4 “- Time: 40 minutes” and line 7 “- Stop after 1 hour”" in message


def test_estimates_never_stand_in_for_limits():
    order = parse_order("# Order\n## 预算估算\n- Token：最多 35k\n- 时间：45 分钟\n")
    assert set(order.limits.values()) == {None}
    assert [warning["kind"] for warning in order.warnings].count("missing_limit") == 3


def test_no_limit_on_purpose_raises_no_warning():
    order = order_with("Time: unlimited", "Token 不限", "Retries: 2")
    assert order.limits == {"seconds": None, "tokens": None, "retries": 2}
    assert not [warning for warning in order.warnings if "limit" in warning["kind"]]
