"""Reads what an order expects to spend, on the whole run and on each phase."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import join, msg
from oversight.sources.task_order.milestones import is_milestone
from oversight.sources.task_order.outline import PARAGRAPH, Line, folded
from oversight.sources.task_order.quantities import quantities, spelled_out
from oversight.sources.task_order.ranges import (
    Figure,
    Range,
    amount_of,
    clauses,
    figures,
    has_amount,
)
from oversight.sources.task_order.stage_names import (
    STAGES,
    WHOLE,
    is_bare,
    names_in_label,
    stages_of,
)
from oversight.sources.task_order.stop_losses import (
    BUDGET,
    ESTIMATE,
    LIMIT,
    MOST_FIGURES,
    NOUNS,
    PAST,
    SHARE,
    STOP_LOSS,
    topics_in,
)

_ESTIMATED = re.compile(r"estimat|forecast|预估|估算|估计|测算")
_ROUGH = re.compile(r"[~≈约]|about|around|approx|rough|左右")
_NOT_AN_ESTIMATE = re.compile(rf"{LIMIT.pattern}|{STOP_LOSS.pattern}|actual|\bused\b|实际|已用")
_PARTIAL = re.compile(r"\b(?:per|each)\b(?! (?:task|run)\b)|每(?!个?任务)|\bonly\b|仅|只")
_BRACKETS = re.compile(r"\([^()]*\)")
_EXECUTION_TIME = re.compile(r"execution time|执行(?:时[间长]|耗时)")
_SIDE_COLUMN = re.compile(r"^(?:#|no\.?|id)$|note|remark|owner|role|序号|备注|说明|责任|负责|角色")
_LOW = re.compile(r"\b(?:low|(?<!\()min(?:imum)?)\b|最[低少]|下限")
_HIGH = re.compile(r"\b(?:high|max(?:imum)?)\b|最[高多]|上限")
_UNIT = {
    "tokens": re.compile(r"(?<![\w.])(?<!\d )(?:k|thousand|million|千|万)(?=s?\b|个|tok)"),
    "seconds": re.compile(r"\b(?:min(?:ute)?s?|hours?|seconds)\b|(?<=\()[hs](?=\))|分钟|小时|秒"),
}


class Phase(NamedTuple):
    stages: tuple[str, ...]  # () is the whole run
    tokens: Range | None  # low and high; equal for a single figure
    seconds: Range | None


class _Estimate(NamedTuple):
    kind: str
    names: list[str] | None  # of stages; None if it is unclear what it covers
    amount: Range | None
    line: Line


def read_estimates(lines: list[Line]) -> tuple[list[Phase], list[str]]:
    """The whole run first, then the phases in order; and a warning for what is left out."""
    found = _find(lines)
    unclear = [e.line for e in found if e.names is None or e.amount is None]
    warnings = []
    phases: dict[tuple[str, ...], dict[str, Range | None]] = defaultdict(dict)
    for kind in _UNIT:
        own = [e for e in found if e.kind == kind and e.names is not None]
        said = defaultdict(list)
        # With no other figure beside it, "execution time" may well be the whole run's.
        alone = len(own) == 1 and _EXECUTION_TIME.search(own[0].line.words)
        for estimate, stages in zip(own, stages_of([e.names or [] for e in own]), strict=True):
            if estimate.names and (alone or not stages):
                unclear.append(estimate.line)
            elif estimate.amount:
                said[stages].append(estimate)
        for stages, estimates in said.items():
            if len({e.amount for e in estimates}) == 1:
                phases[stages][kind] = estimates[0].amount
            else:
                quotes = join(" and ", list(dict.fromkeys(e.line.quoted for e in estimates))[:4])
                why = msg("A {0} estimate is given as different amounts: {1}", NOUNS[kind], quotes)
                warnings.append(why)
    quoted = dict.fromkeys(line.quoted for line in sorted(unclear, key=lambda line: line.number))
    warnings += [msg("An estimate is unclear and is left out: {0}", quote) for quote in quoted]
    sections = (line for line in lines if line.rank > 1 and is_bare(_BRACKETS.sub("", line.label)))
    if not found and (section := next((s for s in sections if _announces(s.label)), None)):
        warnings.append(msg("No token or time estimate was found under {0}", section.quoted))
    ordered = sorted(phases, key=lambda stages: [STAGES.index(stage) for stage in stages])
    return [Phase(s, phases[s].get("tokens"), phases[s].get("seconds")) for s in ordered], warnings


def _find(lines: list[Line]) -> list[_Estimate]:
    found: list[_Estimate] = []
    holders = {holder.number for line in lines for holder in line.parents}
    labels = {line.number: line.label[:200] for line in lines}  # searched for each line below
    count = 0
    for line in lines:
        above = [labels[holder.number] for holder in line.parents]
        for label, words in _entries(line):
            scope = _scope([label, *above])
            if scope == "other" or not (scope or ESTIMATE.search(words)):
                continue
            if (count := count + len(quantities(words))) > MOST_FIGURES:
                raise OversightError(msg("its estimates hold more than {0} figures", MOST_FIGURES))
            topic = next(filter(None, map(_topic, [label, *above])), "")
            # In a list without indents, the phases follow the total that they divide.
            follows = found and not line.cells and found[-1].line.parents == line.parents
            if not topic and follows and names_in_label(label):
                topic = found[-1].kind
            if figures(words := spelled_out(words)):
                found += _estimates(line, [label, *above], words, topic, scope)
            elif (
                scope == "estimates"
                and topic in _UNIT
                and line.number not in holders
                and label
                and names_in_label(label) is not None
            ):
                found.append(_Estimate(topic, None, None, line))  # `Tokens: TBD`
    return found


def _entries(line: Line) -> Iterator[tuple[str, str]]:
    """Each label with what is said of it; in a table, a cell under its row's and column's names."""
    if not line.cells:
        label, colon, words = line.words.partition(":")
        yield (
            (label.replace("_", " "), words)
            if colon and not has_amount(label)
            else ("", line.words)
        )
        return
    cells = [(folded(column), folded(cell)) for column, cell in line.cells]
    name = "".join(f"({cell})" for column, cell in cells if column in ("unit", "单位"))
    cells = [c for c in cells if not _SIDE_COLUMN.search(c[0]) and c[0] not in ("unit", "单位")]
    while len(cells) > 1 and not (topics_in(cells[0][0]) or figures(cells[0][1])):
        name += f" {cells.pop(0)[1]} /"
    while cells:
        column, cell = cells.pop(0)
        if cells and _LOW.search(column) and _HIGH.search(cells[0][0]):
            column, cell = _LOW.sub("", column), f"{cell}–{cells.pop(0)[1]}"
        if re.search(r"\w", cell):
            yield f"{name} {column}", cell


def _estimates(
    line: Line, heads: list[str], words: str, topic: str, scope: str
) -> Iterator[_Estimate]:
    label = heads[0]
    last = None
    for figure, rest in clauses(words, staged=bool(names_in_label(label))):
        kind = _topic(rest) or topic
        kind = "seconds" if figure.unit == "time" or (figure.unit and kind != "tokens") else kind
        if not (kind in _UNIT or (not kind and figure.is_amount)) or not _counts(
            figure, rest, label, scope
        ):
            continue
        hint = next(filter(None, map(_UNIT[kind].search, heads)), None) if kind else None
        amount = amount_of(figure, kind, hint[0] if hint else "") if kind else None
        names = None if _PARTIAL.search(f"{label} {words}") else _covered(line, [rest, label])
        # In `Execute 5k tokens, 20 min` the stage goes for both.
        if last and last.kind != kind and names_in_label(rest) == [] and not WHOLE.search(rest):
            names = last.names
        yield (last := _Estimate(kind, names, amount, line))


def _scope(heads: list[str]) -> str:
    """What the nearest labels announce: "estimates", "budget", "other", or "" for nothing."""
    said = [_subject(head) for head in heads]
    if "past" in said or _NOT_AN_ESTIMATE.search(heads[0]):
        return "other"
    nearest = (subject for subject in said if subject in ("estimates", "other"))
    return next(nearest, "budget" if "budget" in said else "")


@lru_cache(maxsize=256)
def _subject(label: str) -> str:
    if PAST.search(label):
        return "past"
    if _announces(label):
        return "estimates"
    return "budget" if BUDGET.search(label) else "other" if _NOT_AN_ESTIMATE.search(label) else ""


def _announces(label: str) -> bool:
    """`Expected time` heads estimates; `Expected results` does not."""
    if ESTIMATE.search(label) and names_in_label(label) is not None:
        return True
    return len(label) <= 60 and _ESTIMATED.search(label) is not None


def _counts(figure: Figure, rest: str, label: str, scope: str) -> bool:
    """Away from the estimates, a figure is one only if it looks like one."""
    if _NOT_AN_ESTIMATE.search(rest):
        return False
    if scope == "estimates" or _announces(rest):
        return True
    rough = figure.low != figure.high or _ROUGH.search(rest) or names_in_label(label)
    return scope == "budget" and bool(rough)


@lru_cache(maxsize=256)
def _topic(words: str) -> str:
    return next(iter(topics_in(words)), "seconds" if _UNIT["seconds"].search(words) else "")


def _covered(line: Line, own: list[str]) -> list[str] | None:
    """The stages that the figure's own words name, or else those of the lines above it."""
    for label in own:
        if (names := names_in_label(label)) != []:
            return names
    for holder in line.parents:
        names = names_in_label(holder.label)
        is_section = holder.rank < PARAGRAPH and not holder.parents
        if is_section and not (
            is_milestone(holder) or SHARE.search(holder.label)
        ):  # `## Plan` and `## Budget and limits` are about the whole run
            return names if names and set(names) <= set(STAGES) else []
        if names or (names is None and not _announces(holder.label)):
            return names
    return []
