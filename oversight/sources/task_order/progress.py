"""Infers how far a task has come from the files that are there."""

import posixpath
import re
from typing import NamedTuple

from oversight.core.panels import Check, Checklist
from oversight.i18n.message import join, msg, term
from oversight.sources.observations import label_of, strip
from oversight.sources.task_order.evidence import Evidence
from oversight.sources.task_order.milestones import Deliverable, Milestone
from oversight.sources.task_order.order import Order
from oversight.sources.task_order.outline import folded
from oversight.sources.task_order.stage_names import STAGES
from oversight.views.observed.observation import (
    Finding,
    Moment,
    Observation,
    ObservedFile,
    blank_observation,
)

_ROLES = {"draft": "secretariat", "audit": "chancellery", "guardian-sign": "war"}
_ROLES |= {"execute": "works", "verify": "chancellery"}  # the other stages are state-affairs'
# What in a file's name or a milestone's title points to a stage.
_PATTERNS = {
    "audit": r"audit|审计|审议",
    "guardian-sign": r"guardian|dual.?sign|双签",
    "dispatch": r"dispatch|分发|分派|派单|派发",
    "execute": r"exec|budget|执行|预算",
    "verify": r"sign.?off|verif|accept|验收|校验|复核|签收",
    "report": r"final.?report|(?:最终|总结|结项)报告",
    "archive": r"archiv|归档",
}
_JUSTICE_CASE = re.compile(r"justice|刑部")
_CASE = msg("justice case")


class _Expected(NamedTuple):
    milestone: str
    name: str
    stage: str
    path: str | None  # the file that is there
    checkable: bool


def observe(run_id: str, order_path: str, order: Order, evidence: Evidence) -> Observation:
    expected = [_expected(m, item, evidence) for m in order.milestones for item in m.deliverables]
    checks = [_check(m.id, [o for o in expected if o.milestone == m.id]) for m in order.milestones]
    finished = bool(checks) and all(check["done"] for check in checks)
    labels = _labels(order_path, expected, evidence)
    shown = _stages_shown(expected, labels)
    stage = "archive" if finished else _current_stage(expected, shown)
    if finished:
        shown.add(stage)
    unshown = [name for name in STAGES[: STAGES.index(stage)] if name not in shown]
    cases = [path for path, label in labels.items() if label == _CASE]
    facts = {
        "Order": order_path,
        "Awaiting": join(", ", (item.name for item in expected if not item.path)),
        "No file shows": join(", ", (term(label_of(name), "stage") for name in unshown)),
        "Justice case": ", ".join(cases),
    }
    warnings = list(order.warnings)
    if cases and not finished:
        message = msg("{0} records a failure or a drill; its ruling is not read.", cases[0])
        warnings.append(Finding(kind="justice_case", message=message))
    return {
        **blank_observation(run_id, "ministries"),
        "title": order.title,
        "inferred": True,
        "state": "done" if finished else "running",
        "outcome": "completed" if finished else None,
        "stage": stage,
        "stages": strip(STAGES, None if finished else stage, shown),
        "budgets": {name: {"used": None, "limit": limit} for name, limit in order.limits.items()},
        "progress_at": max(evidence.changed.values(), default=None),
        "working": None if finished else _ROLES.get(stage, "state-affairs"),
        "warnings": warnings,
        "checklists": [Checklist(title=msg("Milestones"), items=checks)] if checks else [],
        "facts": {label: value for label, value in facts.items() if value},
        "details": {
            "order": order_path,
            "task_id": order.id,
            "justice_case": cases[0] if cases else None,
            "milestones": [
                {
                    "id": milestone.id,
                    "title": milestone.title,
                    "done": check["done"],
                    "present": [o.path for o in expected if o.milestone == milestone.id and o.path],
                    "missing": [
                        o.name for o in expected if o.milestone == milestone.id and not o.path
                    ],
                }
                for milestone, check in zip(order.milestones, checks, strict=True)
            ],
        },
        "files": [ObservedFile(path=path, label=label) for path, label in labels.items()],
        "history": [
            Moment(at=at, who="", what="written", text=path)
            for path, at in sorted(evidence.changed.items(), key=lambda pair: pair[1])
        ],
    }


def _expected(milestone: Milestone, item: Deliverable, evidence: Evidence) -> _Expected:
    if item.final_report:
        return _Expected(
            milestone.id, msg("the final report"), "report", evidence.final_report, True
        )
    name = join(" or ", item.paths) or item.words
    path = next((evidence.named[path] for path in item.paths if path in evidence.named), None)
    # The end of a name says what the file is; its start may be a prefix such as AUDIT_.
    stage = _stages_named(folded(posixpath.basename(name)))[-1:]
    if not stage and re.search(r"report|summary|报告|总结", folded(name)):
        late = not {"dispatch", "execute"} & set(_stages_named(folded(milestone.title)))
        stage = ["report"] if late else []
    stage = stage or _stages_named(folded(milestone.title)) or ["execute"]
    return _Expected(milestone.id, name, stage[0], path, bool(item.paths))


def _stages_named(words: str) -> list[str]:
    """In the order in which the words name them."""
    found = [(re.search(pattern, words), name) for name, pattern in _PATTERNS.items()]
    return [name for _, name in sorted((match.start(), name) for match, name in found if match)]


def _check(name: str, expected: list[_Expected]) -> Check:
    present = sum(item.path is not None for item in expected)
    done: bool | None = not any(item.checkable and not item.path for item in expected)
    if done and (not expected or present < len(expected)):
        done = None
    partly = 0 < present < len(expected)
    return Check(label=name, done=done, detail=f"{present}/{len(expected)}" if partly else "")


def _labels(order_path: str, expected: list[_Expected], evidence: Evidence) -> dict[str, str]:
    """What each of the task's files is evidence of."""
    labels = {order_path: msg("task order")} | {
        item.path: item.milestone for item in expected if item.path
    }
    for path, topic in sorted(evidence.topics.items()):
        stages = ["report"] if path == evidence.final_report else _stages_named(topic)
        label = term(stages[0], "stage") if stages else msg("related")
        labels.setdefault(path, _CASE if _JUSTICE_CASE.search(topic) else label)
    return labels


def _stages_shown(expected: list[_Expected], labels: dict[str, str]) -> set[str]:
    """A stage is done when a file speaks for it and none that it calls for is missing."""
    spoken_for = {item.stage for item in expected} | (set(labels.values()) & set(STAGES))
    return {"intake", "draft"} | spoken_for - {item.stage for item in expected if not item.path}


def _current_stage(expected: list[_Expected], shown: set[str]) -> str:
    begun = shown | {item.stage for item in expected if item.path}
    furthest = max(map(STAGES.index, begun))
    # A later file does not make up for an earlier one that is still expected.
    gaps = [STAGES.index(item.stage) for item in expected if not item.path]
    return STAGES[min(*gaps, furthest + 1, len(STAGES) - 1)]
