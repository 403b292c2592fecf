"""Text in, task order out. No file is touched here."""

import re
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import join, msg
from oversight.sources.task_order.milestones import Milestone, read_milestones
from oversight.sources.task_order.outline import PLAIN_HEADING, Line, folded, outline
from oversight.sources.task_order.stop_losses import read_limits
from oversight.views.observed.observation import Finding

MOST_BYTES = 256 * 2**10

_ID_LABEL = re.compile(
    r"(?:(?:\b(?:task|order|job|run|ticket)|任务单?|工单)[ _-]?(?:id|number|no\.?|#|编号|代号|号)"
    r"|^(?:id|编号))(?![a-z])(?:[\s:=(|\"'“「【\[]|is\b|为|是)*"
)
_SOMEONE_ELSES = re.compile(
    r"parent|related|previous|earlier|upstream|depends|supersede|replaces|follows|example|e\.g\."
    r"|\bsub-?$|[父子原]$|上游|关联|相关|前置|上一?[轮个次]|依赖|取代|例如|示例"
)
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}(?![A-Za-z0-9_-])")
_USUAL_ID = re.compile(r"(?<![A-Za-z0-9_/-])[A-Za-z][A-Za-z0-9_]*(?:-[A-Za-z0-9]+)*-\d+(?![-_\d])")
_DASHES = str.maketrans("‐‑‒–−", "-----")
_TITLE_LABEL = re.compile(r"\W*(?:title|task name|标题|任务名称?)\s*[:|]")
_OWN_NAME = re.compile(r"^[\w-]*task[_-]order[\w.-]*?(?:\s*[|｜:：·—–]+\s*|\s+-?\s*)", re.I)


class Order(NamedTuple):
    id: str | None
    title: str
    limits: dict[str, float | None]  # "seconds", "tokens", "retries"
    milestones: list[Milestone]
    warnings: list[Finding]  # one for each thing that is unknown, quoting its line if it has one
    about_limits: dict[str, Finding]  # those of the warnings that concern a limit, by its name


def parse_order(document: str, prefix: str = "") -> Order:
    """Read an order. `prefix`, from its file's name, helps to find an id that has no label.

    Raises OversightError only past the limits on size; the message does not name the file.
    """
    if len(document) > MOST_BYTES:
        raise OversightError(msg("it is longer than {0} characters", f"{MOST_BYTES:,}"))
    lines = outline(document)
    task_id, about_id = _task_id(lines, prefix)
    limits, about_limits = read_limits(lines)
    milestones, about_milestones = read_milestones(lines)
    warnings = [*about_id, *about_limits.values(), *about_milestones]
    return Order(task_id, _title(lines), limits, milestones, warnings, about_limits)


def _task_id(lines: list[Line], prefix: str) -> tuple[str | None, list[Finding]]:
    labelled: dict[str, Line] = {}
    usual: dict[str, Line] = {}
    unreadable = []
    for line in lines:
        columns = [msg("task id {0}", cell) for name, cell in line.cells if _is_id_column(name)]
        text = join(" ", [line.text.lstrip("| "), *columns]).translate(_DASHES)
        words = folded(text)
        for label in _ID_LABEL.finditer(words):
            if _SOMEONE_ELSES.search(words[: label.start()][-12:].rstrip()):
                continue
            written = _ID.match(text, label.end())
            if written and re.search(r"[\d_-]", written[0]) and "xx" not in written[0].lower():
                labelled.setdefault(written[0], line)
            else:
                unreadable.append(line)
        for written in _USUAL_ID.finditer(text):
            lead = words[: written.start()]
            ours = prefix and written[0].lower().startswith(f"{prefix.lower()}-")
            announced = re.search(
                r"(?:\btask|\border|\bintake|任务单?)(?: as)?\W*$|(?:登记为?|register)\W*$", lead
            )
            if (ours or announced or line is lines[0]) and not _SOMEONE_ELSES.search(lead[-24:]):
                usual.setdefault(written[0], line)
    candidates = labelled or usual
    if len({name.lower() for name in candidates}) == 1:
        return next(iter(candidates)), []
    if candidates:
        quotes = join(" and ", list(dict.fromkeys(line.quoted for line in candidates.values()))[:4])
        return None, [
            Finding(kind="unreadable_id", message=msg("Several task ids are given: {0}", quotes))
        ]
    if unreadable:
        return None, [unreadable[0].warning("unreadable_id", msg("The task id is unclear"))]
    return None, [Finding(kind="unreadable_id", message=msg("No task id was found."))]


def _is_id_column(name: str) -> bool:
    """A bare `ID` heads lists of milestones and risks too."""
    return folded(name) not in ("id", "编号") and _ID_LABEL.fullmatch(folded(name)) is not None


def _title(lines: list[Line]) -> str:
    for line in lines:
        if _TITLE_LABEL.match(line.words) and not any(map(_is_nested, line.parents)):
            return re.split(r"[:：|]", line.raw.strip("| "), maxsplit=1)[-1].strip("*`\"'| ")
    heading = next((line for line in lines if line.rank == 1), lines[0] if lines else None)
    return _OWN_NAME.sub("", " ".join(heading.raw.split()).strip("#* ")) if heading else ""


def _is_nested(holder: Line) -> bool:
    return holder.rank > PLAIN_HEADING or bool(holder.parents)
