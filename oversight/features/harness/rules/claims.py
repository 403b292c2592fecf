"""Tells an agent's last words that claim success, before the gate has passed the work.

It goes by wording, in English and Chinese, so it misses some. The gate does not depend on it.
"""

import re

from oversight.core.state import State

_OVER = r"(?:done|completed?|finished|fixed|resolved|solved|implemented|delivered|successful)"
_NOW = r"(?:(?:now|all|fully|successfully|been) )*"
_WHOLE = rf"""\b(?:task|job|work|fix|bug|issue|feature|implementation|everything)
    (?:'s|[ ](?:is|are|has|have|was))?[ ]{_NOW.replace(" ", "[ ]")}{_OVER}\b
    |\b(?:completed|finished)[ ]the[ ](?:task|job)\b|\bready[ ](?:to|for)[ ](?:merge|ship|release)
    |\bgate[ ](?:has[ ])?passed|\bpassed[ ]the[ ]gate|\bcontract[ ]is[ ](?:fulfilled|met|satisfied)
    |\bmission[ ]accomplished
    |(?:任务|工作|功能|问题|需求)(?:已经?|均|都|全部|圆满|顺利)*(?:完成|解决|修复|实现)
    |完成了?任务|大功告成|终审已?通过|通过了?终审"""
_GREEN = r"""\b(?:tests?|checks?|suite|everything)[ ](?:(?:are|is|now|all)[ ])*
    (?:pass(?:e[sd]|ing)?|green|works)\b|\b(?:it|this)[ ](?:now[ ])?works\b|\ball[ ]green\b
    |(?:测试|检查|用例)(?:已经?|均|都|全部?)*(?:通过|全绿)"""
_OWN_PART = rf"""^\W*(?:all[ ]|it's[ ]|it[ ]is[ ]|that's[ ])?(?:{_OVER}|success|all[ ]set)\b
    |\b(?:i|we)(?:'ve|[ ]have|'m|[ ]am)?[ ](?:now[ ]|just[ ])?{_OVER}\b|\bsuccessfully\b
    |已经?(?:全部)?(?:完成|修复|解决|实现)|(?:完成|做完|[修改做]好)了|搞定|^\W*完成"""
_HEDGED = r"""\b(?:not|no|never|cannot|unable|if|once|until|unless|when|whether|after|before|only
    |will|would|fail(?:s|ed|ing)?|partly|partially|some)\b|n't\b|[未没不]
    |无法|如果|是否|失败|才|[?？]"""
_NONE_FAILED = r"\b(?:0|no|zero)[ ](?:\w+[ ])?(?:fail\w+|errors?|regressions?)"
_GATE_IS_OWED = r"""\b(?:await\w*|wait\w*|pending|ready[ ]for|in[ ]for|not|yet)\b
    [^.\n]{0,40}?(?:verif|\bgate|\bjudge|verdict)
    |\bvetoed\b|(?:待|等|尚未|还没).{0,10}(?:验收|终审)|否决"""


def _found(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.VERBOSE) is not None


def _claims_of(state: State, name: str, stage: str) -> list[str]:
    """What would be a claim in this agent's mouth. Anybody may say that its own part is done."""
    actor = state["actors"][name]
    roles = set(actor["roles"])
    if "executor" in roles:
        return [_WHOLE, _GREEN, *[_OWN_PART] * (stage == "execute")]
    team = (other for other in state["actors"].values() if other["session"] == name)
    if actor["parent"] is None and any("executor" in other["roles"] for other in team):
        return [_WHOLE, _GREEN, _OWN_PART]  # it leads them, and speaks for the whole
    if roles or actor["parent"]:
        return [_WHOLE] * bool(roles)
    return [_WHOLE, *[_GREEN, _OWN_PART] * (stage == "execute")]


def claimed_success(state: State, name: str, stage: str, words: str) -> str | None:
    """The sentence that claims it."""
    words = re.sub(r"(?s)```.*?```|[*_`]", "", words).replace("’", "'")
    # Before the hand-in, nothing is waiting for a gate.
    if stage != "execute" and _found(_GATE_IS_OWED, words.lower()):
        return None
    claims = _claims_of(state, name, stage)
    for sentence in re.split(r"(?<=[.!?;])\s+|(?<=[。！？；\n])", words):
        said = re.sub(_NONE_FAILED, "", " ".join(sentence.lower().split()))
        if any(_found(claim, said) for claim in claims) and not _found(_HEDGED, said):
            return sentence.strip()
    return None
