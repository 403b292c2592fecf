"""Reads what an order expects to spend, on the whole run and on each phase."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.sources.task_order.milestones import is_milestone
from oversight.sources.task_order.outline import PARAGRAPH, Line, folded
from oversight.sources.task_order.quantities import quantities, spelled_out
from oversight.sources.task_order.stage_names import ROAD, is_bare, names_in_label, stages_of
from oversight.sources.task_order.stop_losses import (
    BUDGET,
    ESTIMATE,
    LIMIT,
    MOST_FIGURES,
    NOUNS,
    PAST,
    RANGE_MARKS,
    STOP_LOSS,
    topics_in,
)

Range = tuple[float, float]

_HEADING = re.compile(r"estimat|forecast|预估|估算|估计|测算")
_ROUGH = re.compile(r"[~≈约]|about|around|approx|rough|左右")
_NOT_AN_ESTIMATE = re.compile(rf"{LIMIT.pattern}|{STOP_LOSS.pattern}|actual|\bused\b|实际|已用")
_SIDE_COLUMN = re.compile(r"^(?:#|no\.?|id)$|note|remark|owner|role|序号|备注|说明|责任|负责|角色")
_LOW_HIGH = re.compile(
    r"\b(?:low|min(?:imum)?)\b.*\|.*\b(?:high|max(?:imum)?)\b|(?:最低|下限).*\|.*(?:最高|上限)"
)
_BOUND = re.compile(r"\b(?:low|high|(?<!\()min(?:imum)?|max(?:imum)?)\b|最[低高]|[上下]限")
_EACH = re.compile(r"\b(?:per|each)\b(?! (?:task|run)\b)|每(?!个?任务)")
_SUFFIX = re.compile(r"(?:[千万亿]|(?<=\d) ?[a-z]+|(?<= )[a-z]+|个?(?:分钟?|小时|秒钟?|天))$")
_UNIT = {
    "tokens": re.compile(r"(?<![\w.])(?<!\d )(?:k|thousand|million|千|万)(?=s?\b|个|tok)"),
    "seconds": re.compile(r"\b(?:min(?:ute)?s?|hours?|seconds)\b|(?<=\()[hs](?=\))|分钟|小时|秒"),
}


class Phase(NamedTuple):
    stages: tuple[str, ...]  # () is the whole run
    tokens: Range | None  # low and high; equal for a single figure
    seconds: Range | None


class _Figure(NamedTuple):
    start: int
    end: int
    low: str  # as written
    high: str


class _Estimate(NamedTuple):
    kind: str
    names: list[str] | None  # of stages; None if it is unclear what it covers
    amount: Range | None
    line: Line


def read_estimates(lines: list[Line]) -> tuple[list[Phase], list[str]]:
    """The whole run first, then the phases in order; and a warning for what is left out."""
    found: list[_Estimate] = []
    holders = {holder.number for line in lines for holder in line.parents}
    for line in lines:
        for label, words in _entries(line):
            found += _estimates(line, label, words, is_leaf=line.number not in holders)
        if len(found) > MOST_FIGURES:
            raise OversightError(f"its estimates hold more than {MOST_FIGURES} figures")
    unclear = [e.line for e in found if e.names is None or e.amount is None]
    warnings = []
    phases: dict[tuple[str, ...], dict[str, Range | None]] = defaultdict(dict)
    for kind in _UNIT:
        own = [e for e in found if e.kind == kind and e.names is not None]
        said = defaultdict(list)
        for estimate, stages in zip(own, stages_of([e.names or [] for e in own]), strict=True):
            # With no other phase beside it, "execution time" may well be the whole run's.
            alone = len(own) == 1 and re.search(
                r"(?:execution |执行)(?:time|[时耗])", own[0].line.words
            )
            if estimate.names and (alone or not stages):
                unclear.append(estimate.line)
            elif estimate.amount:
                said[stages].append(estimate)
        for stages, estimates in said.items():
            if len({e.amount for e in estimates}) == 1:
                phases[stages][kind] = estimates[0].amount
            else:
                quotes = " and ".join(list(dict.fromkeys(e.line.quoted for e in estimates))[:4])
                warnings.append(f"A {NOUNS[kind]} estimate is given as different amounts: {quotes}")
    quoted = dict.fromkeys(line.quoted for line in sorted(unclear, key=lambda line: line.number))
    warnings += [f"An estimate is unclear and is left out: {quote}" for quote in quoted]
    ordered = sorted(phases, key=lambda stages: [ROAD.index(stage) for stage in stages])
    return [Phase(s, phases[s].get("tokens"), phases[s].get("seconds")) for s in ordered], warnings


def _entries(line: Line) -> Iterator[tuple[str, str]]:
    """Each label with what is said of it; in a table, a cell under its row's and column's names."""
    if not line.cells:
        label, colon, words = line.words.partition(":")
        labelled = colon and not any(map(_is_amount, _figures(label)))
        yield (label, words) if labelled else ("", line.words)
        return
    cells = [(folded(c), folded(cell)) for c, cell in line.cells]
    (_, name), *cells = [cell for cell in cells if not _SIDE_COLUMN.search(cell[0])] or [("", "")]
    if (first := next(iter(_figures(name)), None)) and first.start < 3 and not names_in_label(name):
        name, cells = (
            "",
            [(next(folded(c) for c, x in line.cells if folded(x) == name), name), *cells],
        )
    name += "".join(f" ({cell})" for column, cell in cells if column in ("unit", "单位"))
    while cells:
        column, cell = cells.pop(0)
        if cells and _LOW_HIGH.search(f"{column}|{cells[0][0]}"):
            column, cell = _BOUND.sub("", column), f"{cell}–{cells.pop(0)[1]}"
        if column not in ("unit", "单位") and re.search(r"\w", cell):
            yield f"{name} / {column}", cell


def _estimates(line: Line, label: str, words: str, is_leaf: bool) -> Iterator[_Estimate]:
    above = [holder.label for holder in line.parents]
    announced = any(map(_announces, [label, *above]))
    if not (announced or ESTIMATE.search(words) or any(map(BUDGET.search, [label, *above]))):
        return
    nearest = next((t for t in (label, *above) if _announces(t) or _NOT_AN_ESTIMATE.search(t)), "")
    elsewhere = not _announces(nearest) and nearest
    if any(map(PAST.search, [label, *above])) or _NOT_AN_ESTIMATE.search(label):
        return
    words = spelled_out(words)
    each = _EACH.search(f"{label} {words}")
    clauses = list(_clauses(re.sub(r"\([^()]*\)", _without_remark, words)))
    heads = [
        label,
        *(holder.words if is_bare(holder.label) else holder.label for holder in line.parents),
    ]
    topic = next(filter(None, map(topics_in, heads)), [])
    if not clauses and announced and is_leaf and topic and topic[0] in _UNIT:
        if label and names_in_label(label) is not None:
            yield _Estimate(topic[0], None, None, line)
    for figure, rest in clauses:
        rough = figure.low != figure.high or _ROUGH.search(rest) or names_in_label(label)
        if not ESTIMATE.search(rest) and (elsewhere or not (announced or rough)):
            continue
        if _NOT_AN_ESTIMATE.search(rest) or not (announced or is_bare(rest) or topics_in(rest)):
            continue
        kinds = topics_in(rest) or topic
        unit = quantities(figure.high)[0].unit
        timed = unit == "time" or (unit == "m" and "tokens" not in kinds)
        kind = "seconds" if timed else "tokens" if "tokens" in kinds else "".join(kinds[:1])
        if kind in ("retries", "attempts"):
            continue
        hint = next(filter(None, map(_UNIT[kind].search, heads)), None) if kind else None
        amount = _amount(figure, kind, hint[0] if hint else "") if kind else None
        yield _Estimate(kind, None if each else _covered(line, [rest, label]), amount, line)


def _announces(label: str) -> bool:
    """`Expected time` heads estimates; `Expected results` does not."""
    if ESTIMATE.search(label) and names_in_label(label) is not None:
        return True
    return len(label) <= 60 and _HEADING.search(label) is not None


def _without_remark(bracket: re.Match[str]) -> str:
    return bracket[0] if any(map(_is_amount, _figures(bracket[0]))) else " "


def _figures(words: str) -> list[_Figure]:
    """Each figure, or each pair of them that makes a range."""
    found: list[_Figure] = []
    for start, end, *_ in quantities(words):
        written = words[start:end]
        last = found[-1] if found else None
        gap = words[last.end : start].strip() if last else ""
        between = last and gap == "and" and words[: last.start].endswith("between ")
        if last and (between or gap.rstrip("~约 ") in RANGE_MARKS or gap in ("~", "--", "−")):
            low = last.low if last.end - last.start == len(last.low) else ""  # not `1-2-3`
            found[-1] = _Figure(last.start, end, low, written)
        else:
            found.append(_Figure(start, end, written, written))
    return found


def _is_amount(figure: _Figure) -> bool:
    """Not the figure in `Phase 1` or `三省`."""
    high = quantities(figure.high)[0]
    return bool(high.unit) or high.value is None or high.value >= 100


def _clauses(words: str) -> Iterator[tuple[_Figure, str]]:
    """Each figure, with the other words of its clause."""
    figures = [f for f in _figures(words) if _is_amount(f) or re.search(r"\d", f.high)]
    if len(figures) > MOST_FIGURES // 10:
        raise OversightError(
            f"a line of its estimates holds more than {MOST_FIGURES // 10} figures"
        )
    edges = [0, *(edge for f in figures for edge in (f.start, f.end)), len(words)]
    gaps = [words[start:end] for start, end in list(pairwise(edges))[::2]]
    lead = gaps[0]
    for figure, gap in zip(figures, gaps[1:], strict=True):
        cut = re.search(r"[;。()]|\.\s| [—–-] |[,、/+]|\band\b|$", gap)
        tail, following = (gap[: cut.start()], gap[cut.end() :]) if cut else (gap, "")
        if figure is figures[-1] and names_in_label(tail):  # `6k for draft, audit and dispatch`
            tail = re.split(r"[;。]", gap)[0]
        # A sign before the figure, or `10k+`, leaves it open.
        is_open = re.search(r"(?:^|\s)[-−]$", lead) or re.match(r"\+(?! ?\d)", gap)
        yield figure._replace(low="") if is_open else figure, f"{lead} {tail}"
        lead = following


def _amount(figure: _Figure, kind: str, hint: str) -> Range | None:
    """`hint` is the unit that a heading gives, as in `Time (minutes)`."""
    suffix = _SUFFIX.search(figure.high)
    unit = suffix[0].strip() if suffix else hint
    high = _value(figure.high if suffix else f"{figure.high} {unit}", kind)
    # The 6 of `6–12k` is 6k; the 800 of `800–2k` is 800.
    readings = [figure.low] if _SUFFIX.search(figure.low) else [f"{figure.low} {unit}", figure.low]
    for low in (_value(reading, kind) for reading in readings):
        if low is not None and high is not None and low <= high:
            return low, high
    return None


def _value(written: str, kind: str) -> float | None:
    found = quantities(written)
    if len(found) != 1 or (value := found[0].value) is None:
        return None
    if kind == "tokens":
        value = round(value / 60 * 10**6) if found[0].unit == "m" else value
        if found[0].unit == "time" or 0 < value < 100:  # so few have lost their `k`
            return None
    elif not found[0].unit:
        return None
    return int(value) if value % 1 == 0 else value


def _covered(line: Line, own: list[str]) -> list[str] | None:
    """The stages that the figure's own words name, or else those of the lines above it."""
    for label in own:
        if (names := names_in_label(label)) != []:
            return names
    for holder in line.parents:
        names = names_in_label(holder.label)
        is_section = holder.rank < PARAGRAPH and not holder.parents and not is_milestone(holder)
        if is_section:  # `## Plan` and `## Budget and limits` are about the whole run
            return names if names and set(names) <= set(ROAD) else []
        if names or (names is None and not _announces(holder.label)):
            return names
    return []
