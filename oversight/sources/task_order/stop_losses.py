"""Reads an order's limits on time, tokens and retries, and tells them from other figures."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import join, msg, term
from oversight.sources.task_order.milestones import is_milestone
from oversight.sources.task_order.outline import PARAGRAPH, Line, folded
from oversight.sources.task_order.quantities import Quantity, quantities, seconds_in, spelled_out
from oversight.views.observed.observation import Finding

MOST_FIGURES = 500

NOUNS = {"seconds": term("time"), "tokens": term("token"), "retries": term("retry")}
_TOPIC = re.compile(
    r"(?P<tokens>tokens?|\btok\b|令牌|词元)"
    r"|(?P<retries>retr(?:y|ie[sd])|re-tr(?:y|ies)|re-?runs?|重试|重跑|重做|返工)"
    # Three attempts are two retries, or three: the order has to say.
    r"|(?P<attempts>attempts?|\btries\b|尝试)"
    r"|(?P<seconds>\b(?:run ?time|time(?:out|box)?|duration|wall[ -]?clock|deadline|elapsed)\b"
    r"|\b(?:hours|minutes|seconds)(?= ?[:=])|超时|时长|时间|耗时|用时|时限|限时)"
)

_TIME_UNIT = re.compile(r"\b(?:minute|hour|day)s?\b|分钟|小时")

STOP_LOSS = re.compile(
    r"stop[ -]?loss|(?:stop|stopping|halt|abort|kill)[ -](?:condition|rule|criteri|point|switch)"
    r"|hard[ -]stop|circuit[ -]breaker|when to stop|\b(?:stop|halt|abort)\b.{0,40}\b(?:if|when)\b"
    r"|止损|停损|熔断|即停|(?:停止|中止|终止|暂停|叫停)(?:条件|规则|线)"
)
LIMIT = re.compile(
    r"\b(?:limits?|caps?|ceilings?|thresholds?|guardrails?|max(?:imum)?|time ?box|cut-?offs?)\b"
    r"|上限|限额|限制|阈值|红线|时限|限时|最大|最长"
)
BUDGET = re.compile(r"budget|constraint|预算|约束|资源")
ESTIMATE = re.compile(
    r"estimat|forecast|expect|projected|typical|likely|预估|估算|估计|预计|预期|测算"
)
PAST = re.compile(
    r"change ?log|history|revision|changes (?:from|since)|example|last (?:run|round)|previous"
    r"|(?:修订|变更|修改|版本)(?:记录|说明|历史)|历史|示例|上一?[轮版]"
)
_CAPPED = re.compile(
    rf"{LIMIT.pattern}|exceed|more than|longer than|at most|up to|within|\bover\b|beyond|[<>≤≥]"
    r"|超过|超出|大于|多于|最多|至多|以内|不超"
)
_STOPS = re.compile(r"\b(?:stop|halt|abort)|止损|即停|停止|中止|终止|叫停")
# A figure in such a clause is about something else than the whole task's limit.
_ASIDE = re.compile(
    rf"{ESTIMATE.pattern}|{PAST.pattern}|\bwarn|\balert|\bsoft\b|\bwas\b|so far|\bv\d"
    r"|\b(?:per|each|every|single|any one)[ -](?!task|run\b|order|job)|\bm\d\b|\bwait|\bapart\b"
    r"|back-?off|interval|cool-?down|\bidle|silen|\bstall|(?:no|without) (?:progress|output)"
    r"|\b(?:escalate|report|notify|tell|respond|reply|answer)\b.{0,30}\bwithin\b"
    r"|内.{0,8}(?:上报|汇报|通知|回复|答复|响应)"
    r"|预警|告警|警告|提醒|软上限|原为|原先|原来|原定|此前|旧版|已用|间隔|等待|冷却|无进展|无响应"
    r"|每(?!个?(?:任务|轮))|单个?(?:步|次调用|次请求|条|命令|阶段|里程碑|角色|子)"
)
SHARE = re.compile(r"[工户刑礼吏兵]部|中书省|门下省|尚书省|\b(?:works|revenue|justice|rites)\b")
_NO_LIMIT = re.compile(r"unlimited|no (?:\w+ )?(?:limit|cap)\b|不限|无限制|不设|无上限")
_NO_RETRY = re.compile(
    r"\bno retr(?:y|ies)(?: allowed| at all)?\W*$|(?:not|never) retry\W*$|retries\W+(?:are )?"
    r"(?:none|not allowed)|(?:不允许|不得|禁止|不可|不准|不)重试\W*$"
)
_OTHER_COLUMN = re.compile(
    rf"{_ASIDE.pattern}|^(?:#|no\.?|id)$|actual|used|note|remark|owner|序号|编号|实际|备注|责任|负责"
)
_CLAUSE_END = re.compile(r"[,;。!?()、|/]|\.(?:\s|$)|\b(?:or|and|but)\b|或|且|和|以及|但")
RANGE_MARKS = ("-", "–", "—", "~", "〜", "→", "->", "to", "至", "到")
_COUNTED = re.compile(r"\s*(?:times\b|x\b|次|回|遍|轮)")
_NAMED_AFTER = re.compile(
    r"[\s-]*(?:个|次|的|(?:total|cumulative|automatic|llm|model|failed) )?\s*"
)
# What may follow a bare number; any other word is its unit, and it counts something else.
_NO_UNIT = re.compile(
    r"\s*(?:$|[^\w\s%]|(?:or|and|then|in|total|overall|max|maximum|at|for|stop|halt|across|per)\b"
    r"|[或且即则时就后为]|以[内上下]|立即|停|封顶|个(?!\w))"
)
_REFERENCE = re.compile(r"(?:section|clause|step|rule|item|see|§|第|见|usd|rmb|[a-z]-)\s*$")

_FIRM_SCOPES = ("stop", "limit")

Force = Literal["firm", "loose", "aside"]


class _Statement(NamedTuple):
    kind: str
    value: float | None  # None: it cannot be read
    force: Force  # a loose one counts only where no firm one speaks; an aside never does
    line: Line


def read_limits(lines: list[Line]) -> tuple[dict[str, float | None], dict[str, Finding]]:
    """Each limit, or None with a warning; None without one where the order says "no limit"."""
    statements: list[_Statement] = []
    mentions: dict[str, Line] = {}
    unlimited = set()
    figures = 0
    for line in lines:
        scope = _scope(line)
        listed = line.parents and _scope(line.parents[0]) in _FIRM_SCOPES
        for words in _sentences(line) if scope else ():
            found = quantities(words)
            figures += len(found)
            if figures > MOST_FIGURES:
                raise OversightError(msg("its limits hold more than {0} figures", MOST_FIGURES))
            statements += _statements(words, found, line, scope)
            for clause in _CLAUSE_END.split(words) if scope in _FIRM_SCOPES else ():
                for kind in topics_in(clause) + (["seconds"] if _TIME_UNIT.search(clause) else []):
                    if listed or ":" in words:
                        mentions.setdefault(kind, line)
                    if _NO_LIMIT.search(clause):
                        unlimited.add(kind)
    limits: dict[str, float | None] = {}
    warnings = {}
    for kind, noun in NOUNS.items():
        own = [statement for statement in statements if statement.kind == kind]
        said = [s for s in own if s.force == "firm"]
        if not said and kind not in unlimited:
            said = [s for s in own if s.force == "loose"]
        limits[kind] = None
        unread = [s.line for s in said if s.value is None]
        if not said and kind not in unlimited:
            unread = [s.line for s in own] or ([mentions[kind]] if kind in mentions else [])
        if unread:
            warnings[kind] = unread[0].warning(
                "unreadable_limit", msg("The {0} limit is unclear", noun)
            )
        elif len({s.value for s in said}) > 1:
            quotes = join(" and ", list(dict.fromkeys(s.line.quoted for s in said))[:4])
            message = msg("The {0} limit is given as different amounts: {1}", noun, quotes)
            warnings[kind] = Finding(kind="contradictory_limit", message=message)
        elif said:
            limits[kind] = said[0].value
        elif kind not in unlimited:
            warnings[kind] = _missing(noun, lines)
    return limits, warnings


def _missing(noun: str, lines: list[Line]) -> Finding:
    why = msg("No {0} limit was found", noun)
    heads = (line for line in lines if line.rank < PARAGRAPH or ":" in line.text)
    section = next((line for line in heads if STOP_LOSS.search(line.label)), None)
    if section is None:
        return Finding(kind="missing_limit", message=msg("{0}.", why))
    return section.warning("missing_limit", msg("{0} among the stop-losses", why))


def _scope(line: Line) -> str:
    """How the line's figures count: "stop", "limit", "budget", "prose", or "" for not at all."""
    scope = ""
    for holder in (line, *line.parents):
        label = holder.label.replace("_", " ")
        # A sentence that merely mentions stop-losses does not head a list of them.
        if holder.rank >= PARAGRAPH and len(label) > (60 if ":" in holder.text else 24):
            continue
        stop, limit = STOP_LOSS.search(label), LIMIT.search(label)
        if PAST.search(label) and holder is not line:
            return ""
        if ESTIMATE.search(label):
            return scope or ("budget" if stop or limit else "")
        if stop:
            return "stop"
        if limit and scope != "limit":
            scope = "limit"
        elif not scope and holder is not line and BUDGET.search(label):
            scope = "budget"
    columns = folded(" ".join(column for column, _ in line.cells))
    if STOP_LOSS.search(columns):
        return "stop"
    if LIMIT.search(columns):
        return "limit"
    labelled = BUDGET.search(line.label) and ":" in line.text
    return scope or ("budget" if labelled else "prose" if _STOPS.search(line.words) else "")


def _sentences(line: Line) -> Iterator[str]:
    """The line's words; for a table row, each cell behind the names of its row and column."""
    if not line.cells:
        yield spelled_out(re.sub(r"(?<!\d)_|_(?!\d)", " ", line.words))
        return
    cells = [(folded(column), spelled_out(folded(cell))) for column, cell in line.cells]
    unit = next((cell for column, cell in cells if column in ("unit", "units", "单位")), "")
    name = ""
    for column, cell in cells:
        if _OTHER_COLUMN.search(column):
            continue
        # Columns named Time, Tokens and Retries each stand alone.
        yield f"{column}: {cell}" if topics_in(column) else f"{name} {column}: {cell} {unit}"
        if not name and not re.search(r"\d", cell):
            name = cell


def _statements(words: str, found: list[Quantity], line: Line, scope: str) -> Iterator[_Statement]:
    masked = words
    for quantity in found:  # so that the comma of `30,000` ends no clause
        masked = masked[: quantity.start].ljust(quantity.end, "0") + masked[quantity.end :]
    ends = [0, *(end.end() for end in _CLAUSE_END.finditer(masked)), len(words)]
    label = words[: max(0, masked.find(":"))]
    label = "" if found and found[0].end <= len(label) and not found[0].in_words else label
    shared_out = any(is_milestone(holder) for holder in (line, *line.parents)) or (
        scope != "stop" and any(SHARE.search(holder.label) for holder in (line, *line.parents[:1]))
    )
    inherited = next(filter(None, (topics_in(holder.label) for holder in line.parents[:1])), [])
    last_end = 0
    for index, quantity in enumerate(found):
        start = max(end for end in ends if end <= quantity.start)
        clause = words[start : min(end for end in ends if end >= quantity.end)]
        before, after = words[: quantity.start], words[quantity.end :]
        topics = topics_in(words[start : quantity.start]) or topics_in(
            words[last_end : quantity.start]
        )
        topics = topics or topics_in(label) or (inherited if len(inherited) == 1 else [])
        meaning = _meaning(quantity, before, after, topics[-1] if topics else "")
        if meaning is None:
            if scope == "stop" and (quantity.value or 0) >= 1000:  # only tokens run so high
                yield _Statement("tokens", None, "aside", line)
            continue
        kind, value = meaning
        last_end = quantity.end
        if any(_is_range(words, *pair) for pair in pairwise(found[max(0, index - 1) : index + 2])):
            value = None
        # `5k (per step)`: a bracket without a figure of its own speaks of the one before it.
        remark = re.match(r"[^\d(),;]{0,12}\(([^()\d]*)\)", after)
        aside = shared_out or _ASIDE.search(f"{label} {clause} {remark[1] if remark else ''}")
        force = "aside" if aside else _force(scope, clause)
        if kind == "attempts":
            yield _Statement("retries", None, "aside", line)
        else:
            yield _Statement(kind, int(value) if value and value % 1 == 0 else value, force, line)
    if scope != "prose" and any(_NO_RETRY.search(part) for part in _CLAUSE_END.split(words)):
        yield _Statement("retries", 0, "loose", line)


def _force(scope: str, clause: str) -> Force:
    """Away from the stop-losses, a figure is a limit only if its own clause says so."""
    if scope in _FIRM_SCOPES:
        return "firm"
    return "loose" if _CAPPED.search(clause) or _STOPS.search(clause) else "aside"


def _is_range(words: str, first: Quantity, second: Quantity) -> bool:
    """`25–45 minutes` and `2 or 3` are; `40 minutes or 30k tokens` is not."""
    gap = words[first.end : second.start].strip()
    if gap in ("or", "或", "或者", "and"):
        counts_retries = topics_in(words[: first.start])[-1:] == ["retries"]
        if first.unit or (second.unit and counts_retries):
            return False
        return bool(second.unit) or ((first.value or 0) < 1000) == ((second.value or 0) < 1000)
    return gap in RANGE_MARKS


def _meaning(
    quantity: Quantity, before: str, after: str, topic: str
) -> tuple[str, float | None] | None:
    """The kind and amount of a figure, or None if it is about something else."""
    value = None if re.search(r"(?:^|[\s:])[-−]$|第\s*$", before) else quantity.value
    gap = _NAMED_AFTER.match(after)
    following = _TOPIC.match(after, gap.end() if gap else 0)
    named = (following.lastgroup or "") if following else ""
    if quantity.unit == "m" and (named or topic) == "tokens":
        return "tokens", None if value is None else round(value / 60 * 10**6)
    if quantity.unit:
        return "seconds", value
    whole = value if value is not None and value % 1 == 0 else None
    # In `重试 2 token 30k` the word after the figure starts the next statement.
    starts_next = (
        following and _TOPIC.match(before) and re.match(r"[\s:]*\d", after[following.end() :])
    )
    if named and named != "seconds" and not starts_next:
        return named, whole
    if _COUNTED.match(after):
        topic = topic or "".join(topics_in(after[:16])[:1])
        return (topic, whole) if topic in ("retries", "attempts") else None
    if not topic or _REFERENCE.search(before) or not (named or _NO_UNIT.match(after)):
        return None
    if quantity.in_words and not _CAPPED.search(before[-12:]) and before.rstrip()[-1:] != ":":
        return None
    if topic != "seconds":
        return topic, whole
    # `Time (minutes): 40`, `timeout_minutes: 40`
    sizes = {seconds_in(word) for word in re.findall(r"[a-z]{3,}|分钟|小时|秒", before)} - {None}
    size = sizes.pop() if len(sizes) == 1 else None
    return "seconds", value * size if value is not None and size else None


def topics_in(words: str) -> list[str]:
    return [match.lastgroup for match in _TOPIC.finditer(words) if match.lastgroup]
