"""Loads the board's two files and pairs each task with its audit entries."""

from collections import defaultdict

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.sources.edict import AUDIT, TASKS
from oversight.sources.edict.task import observe
from oversight.sources.files import json_of, read_text
from oversight.views.observed.observation import Finding, Observation, Reading

MOST_BYTES = 32 * 2**20
MOST_ROWS = {TASKS: 5_000, AUDIT: 50_000}
_SESSION_PREFIX = "OC-"
_ROWS_NAMED = 5


def read_board(root: str) -> Reading:
    # Edict writes the task before the audit entry, so in this order no entry precedes its task.
    audit, warnings = _audit_by_task(root)
    runs: dict[str, Observation] = {}
    nameless, repeated = [], []
    for number, row in enumerate(_rows(root, TASKS), 1):
        task_id = row.get("id") if isinstance(row, dict) else None
        if not isinstance(row, dict) or not isinstance(task_id, str) or not task_id.strip():
            nameless.append(number)
        elif task_id in runs:
            repeated.append(number)
        elif not task_id.startswith(_SESSION_PREFIX):
            runs[task_id] = observe(task_id, row, audit.get(task_id, []), root)
    warnings += _skipped(TASKS, nameless, msg("not a task with an id"))
    warnings += _skipped(TASKS, repeated, msg("an earlier row has the same id"))
    return Reading(list(runs.values()), warnings)


def _audit_by_task(root: str) -> tuple[dict[str, list[dict[str, object]]], list[Finding]]:
    try:
        rows = _rows(root, AUDIT)
    except OversightError as error:
        message = msg("{0}. Tasks are shown without the agents' log.", error)
        return {}, [Finding(kind="unreadable_audit_log", message=message)]
    by_task = defaultdict(list)
    unusable = []
    for number, row in enumerate(rows, 1):
        if isinstance(row, dict) and isinstance(row.get("task"), str):
            by_task[row["task"]].append(row)
        else:
            unusable.append(number)
    return by_task, _skipped(AUDIT, unusable, msg("not an entry about a task"))


def _rows(root: str, name: str) -> list[object]:
    text = read_text(root, name, MOST_BYTES)
    if text is None:
        return []
    rows = json_of(text, name)
    if not isinstance(rows, list):
        raise OversightError(msg("{0} is not a JSON array", name))
    if len(rows) > MOST_ROWS[name]:
        raise OversightError(msg("{0} has more than {1} rows", name, f"{MOST_ROWS[name]:,}"))
    return rows


def _skipped(name: str, numbers: list[int], why: str) -> list[Finding]:
    if not numbers:
        return []
    named = ", ".join(map(str, numbers[:_ROWS_NAMED]))
    if len(numbers) > _ROWS_NAMED:
        named += msg(" and {0} more", len(numbers) - _ROWS_NAMED)
    return [
        Finding(kind="unreadable_row", message=msg("{0}: skipped row {1}: {2}.", name, named, why))
    ]
