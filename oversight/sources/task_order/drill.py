"""Tells whether an order calls for a failure drill."""

import re

from oversight.i18n.message import msg
from oversight.sources.task_order.outline import Line, folded
from oversight.sources.task_order.stop_losses import PAST

_DRILL = re.compile(
    r"\b(?:failure|fault|rollback|justice)(?:[ -]\w+){0,2}?[ -](?:drill|rehearsal|simulation)"
    r"|\b(?:simulated?|rehearsed?|staged|deliberate|drill)(?: (?:an?|one|the|of))* failure"
    r"|\bat least (?:one|1) failure\b.{0,30}\bjustice"
    r"|(?:失败|故障|回[滚滾]|刑部)[^,;。、]{0,6}演[练練习習]"
    r"|(?:模[拟擬]|演[练練])(?:[一1 ]+次)?(?:失败|故障)"
    r"|至少[一1 ]+次失败分流"
)
_BINDING = re.compile(
    r"\bscope|\binclude|acceptance|criteria|definition of done"
    r"|范围|包[含括]|验收|(?:完成|成功|通过)标准"
)
_EXCLUDING = re.compile(
    r"out[ -]of[ -]scope|^\W*out\W*$|\bexclu[ds]|non-?goal"
    r"|\b(?:no|not|never|without|skip|except)\b|n['’]t\b"
    r"|不(?:包[含括]|含|做|进行|需|要求|安排|在|涉及|必|纳入)|无需|无须|排除|范围外|非目标|跳过|免[做除]|取消|禁止"
)
_EXCLUDED = re.compile(
    r"(?:\bnot|n['’]t) (?:be )?(?:required|needed|included|part|in scope|planned|run)"
    r"|out of scope|excluded|skipped|waived|deferred|[:|] ?(?:no|none|n/a|否|无)\W*$"
    r"|不(?:包[含括]|做|进行|需|要求|在|纳入)|无需|取消|留[待到]"
)
_INSISTING = re.compile(
    r"\b(?:not|never) (?:be )?(?:skip\w*|optional)|不[得可能](?:跳过|省略)"
    r"|\b(?:no|not|never)\b[^,:]{0,40}\b(?:before|until|unless|without)\b"
)
_REQUIRED = re.compile(r"\s*[:|] ?(?:yes|required|mandatory|是|必[须須做]|需要)")
_NOT_A_DEMAND = re.compile(rf"{PAST.pattern}|^risks?$|^风[险險]点?$")
_OPTIONAL = re.compile(r"optional|if time|可[选選]|视情况")
_AFRESH = re.compile(
    r"\s*(?:and )?(?:one|an?|1|at least|includes?|with|run)\b|\s*(?:[一1 ]+次|至少|包[含括]|需)"
)


def wants_drill(lines: list[Line]) -> tuple[bool, list[str]]:
    """Whether the scope or the acceptance criteria require one, and a warning if in doubt."""
    said: dict[str, Line] = {}
    for line in lines:
        if _DRILL.search(line.words) and not any(
            _NOT_A_DEMAND.search(holder.label) for holder in line.parents
        ):
            for column, words in line.cells if _is_by_column(line) else [("", line.text)]:
                for sentence in re.split(r"[;。]|\.\s|\bbut\b|但", folded(words)):
                    if stance := _stance(_INSISTING.sub("", sentence), folded(column), line):
                        said.setdefault(stance, line)
    if "required" in said and "excluded" in said:
        quotes = msg("{0} and {1}", said["required"].quoted, said["excluded"].quoted)
        return False, [
            msg("A failure drill is both called for and excluded, so none is required: {0}", quotes)
        ]
    if list(said) == ["mentioned"]:
        why = msg(
            "A failure drill is mentioned, but the scope and acceptance criteria do not require one"
        )
        return False, [msg("{0}: {1}", why, said["mentioned"].quoted)]
    return "required" in said, []


def _is_by_column(line: Line) -> bool:
    """A table headed `In scope | Out of scope`."""
    return any(_EXCLUDING.search(folded(column)) for column, _ in line.cells[1:])


def _stance(sentence: str, column: str, line: Line) -> str | None:
    drill = _DRILL.search(sentence)
    if not drill:
        return None
    before, after = sentence[: drill.start()], sentence[drill.end() :]
    label, _, listed = re.sub(r"\([^()]*\)", "", before).replace("|", ":").rpartition(":")
    clause = re.split("[,、]", listed)[-1]
    after = re.split("[,、]", after)[0]
    heads = [label, column, *(holder.label for holder in line.parents)]
    # The nearest heading that takes a side decides; `Scope and exclusions` takes none.
    head = next((h for h in heads if _EXCLUDING.search(h) or _BINDING.search(h)), "")
    barred = _EXCLUDING.search(re.split(r"\band\b|[与和及&/]", head)[0])
    # `No publishing, deletion or failure drill`, but `No publishing, one failure drill`.
    negated = _EXCLUDING.search(clause if _AFRESH.match(clause) else listed)
    if barred or negated or _EXCLUDED.search(after):
        return "excluded"
    optional = _OPTIONAL.search(f"{' '.join(heads[:3])} {clause} {after}")
    return "required" if (head or _REQUIRED.match(after)) and not optional else "mentioned"
