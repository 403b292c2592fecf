"""Tells which stages a label such as `Draft/Audit` or `执行与校验` stands for."""

import re
from functools import lru_cache

from oversight.sources.task_order.stop_losses import ESTIMATE

_NAMES = {
    "intake": r"intake|registration|登记|受理|立项|接单",
    "draft": r"draft(?:ing)?|起草|草拟|拟稿",
    "audit": r"audit(?:ing)?|审计|审议",
    "guardian-sign": r"(?:guardian|dual)[ -]?sign(?:ature|ing)?|sign(?:ing)?|双签|会签",
    "dispatch": r"dispatch(?:ing)?|分派|分发|派发|派单",
    "execute": r"execut(?:e|ion|ing)|implement(?:ation)?|执行|实施",
    "verify": r"verif(?:y|ying|ication)|validat(?:e|ion)|acceptance|校验|验证|验收|复核|核验",
    "report": r"report(?:ing)?|summary|汇总|报告|汇报|总结",
    "archive": r"archiv(?:e|al|ing)|归档|存档",
}
STAGES = tuple(_NAMES)
_EXECUTE = STAGES.index("execute")
# Words for several stages in a row. Each takes the stages in it that no other label names.
_STRETCHES = {
    r"coordinat(?:e|ion)|plan(?:ning)?|preparation|协调|规划|筹备|准备": STAGES[:_EXECUTE],
    r"wrap[ -]?up|close[ -]?out|收尾": STAGES[-2:],
}
_REVIEW = r"review(?:ing)?|审核|审查|评审"
# Orders seldom estimate these by themselves: they go with the stage beside them.
_RIDERS = {"intake": ("draft",), "guardian-sign": ("audit", "dispatch")}

_NAME = "|".join([*_NAMES.values(), *_STRETCHES, _REVIEW])
_THROUGH = r"→|->|\.\.+|[–—~至到-]|\b(?:to|through)\b"
_WORD = re.compile(rf"(?<![a-z])(?:{_NAME})(?![a-z])")
NUMBERED_PHASE = re.compile(
    r"\b(?:phase|stage|step) ?\d\b|第[一二三四五\d]阶段|阶段 ?[一二三四五\d](?![\dk万千.])"
)
WHOLE = re.compile(
    r"\b(?:totals?|overall|whole|entire|all)\b|[总合共]计|总[共体量]?|全程|全流程|整体"
)
_FILLER = re.compile(
    rf"{NUMBERED_PHASE.pattern}|(?:{ESTIMATE.pattern})[a-z]*|{WHOLE.pattern}"
    r"|\b(?:tokens?|tok|(?:run ?)?time|duration|wall[ -]?clock|elapsed|min(?:ute)?s?|hours?|seconds"
    r"|budgets?|costs?|usage|use|spend|effort|resources?|amount|value|range|breakdown|phases?"
    r"|stages?|subtotal|run|task|about|around|approx(?:imately)?"
    r"|rough(?:ly)?|est|ca|between|from|to|through|and|for|of|in|by|the|we|it|is|will|should"
    r"|takes?|needs?|k|thousands?)\b"
    r"|令牌|词元|时间|时长|耗时|用时|分钟|小时|预算|成本|资源|消耗|用量|数量|数值|范围|分?阶段|环节"
    r"|小计|[本首]轮|任务|大[约概]|左右|需要?|其中|以及"
    r"|[约共与和及至到为个的千万]"
)


def is_bare(label: str) -> bool:
    """Whether it holds only words that any estimate may have, such as `Total time, about`."""
    return not re.search(r"[\w<>≤≥±%$¥€£×]", _FILLER.sub(" ", label))


@lru_cache(maxsize=256)  # a heading is asked about for every line under it
def names_in_label(label: str) -> list[str] | None:
    """Its words for stages, in order; None if it also has words that mean something else."""
    plain = re.sub(r"\([^()]*\)", " ", label)  # `Execute (works)`
    if not is_bare(_WORD.sub(" ", plain)):
        return None
    found = list(_WORD.finditer(plain))
    if not found:  # `Phase 1 (Draft/Audit)`
        remarks = (names_in_label(remark) for remark in re.findall(r"\(([^()]*)\)", label))
        # `Phase 1` alone is some part of the run, and nothing says which.
        return next(filter(None, remarks), None if NUMBERED_PHASE.search(plain) else [])
    names = [_stage(match[0]) or match[0] for match in found]
    is_span = len(found) == 2 and re.search(_THROUGH, plain[found[0].end() : found[1].start()])
    if is_span and set(names) <= set(STAGES):
        span = list(STAGES[STAGES.index(names[0]) : STAGES.index(names[1]) + 1])
        return [] if set(STAGES[1:]) <= set(span) else span or None  # `Draft to Archive` is all
    # A review is the audit before execution and the verification after it.
    sides = {name in STAGES[_EXECUTE:] for name in names if name in STAGES}
    review = "" if len(sides) != 1 else "verify" if True in sides else "audit"
    names = [review if re.fullmatch(_REVIEW, name) else name for name in names]
    return names if all(names) else None


def stages_of(labels: list[list[str]]) -> list[tuple[str, ...]]:
    """The stages of each label, given all the labels that divide up one budget."""
    named = {name for names in labels for name in names}
    covered = [
        {stage for name in names for stage in _stretch(name) if stage not in named}
        | (set(names) & set(STAGES))
        for names in labels
    ]
    for rider, hosts in _RIDERS.items():
        for host in hosts:
            if not any(rider in stages for stages in covered):
                covered = [stages | {rider} if host in stages else stages for stages in covered]
    return [tuple(stage for stage in STAGES if stage in stages) for stages in covered]


def _stage(word: str) -> str | None:
    return next((stage for stage, names in _NAMES.items() if re.fullmatch(names, word)), None)


def _stretch(word: str) -> tuple[str, ...]:
    return next((stages for names, stages in _STRETCHES.items() if re.fullmatch(names, word)), ())
