"""Reads from one task order all that a run needs in order to start."""

import os
import posixpath
import re
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.lifecycle import is_run_id
from oversight.i18n.formats import show_budget
from oversight.i18n.message import join, msg
from oversight.sources.files import names_in, read_text
from oversight.sources.task_order.drill import wants_drill
from oversight.sources.task_order.estimates import Phase, read_estimates
from oversight.sources.task_order.order import MOST_BYTES, Order, parse_order
from oversight.sources.task_order.outline import Line, outline
from oversight.sources.task_order.stop_losses import NOUNS
from oversight.sources.task_order.versions import OrderFile, newest_versions

__all__ = ["Adopted", "Phase", "adopt"]

_RECORD = re.compile(
    r"(.+?)[-_](?:(?:dispatch|execution|budget)[-_]log|sign[-_]?off|justice[-_]case)\.\w+", re.I
)
_OWN_NAME = re.compile(r"([\w-]+?)[-_]task[-_]order", re.I)


class Adopted(NamedTuple):
    id: str | None  # of the run that is inferred from the same file, if it is a valid run id
    title: str
    prefix: str  # of the run's records; "" if unknown
    limits: dict[str, float]  # "tokens", "seconds", "retries": those that were read or given
    unread: dict[str, str]  # a limit that is stated but unclear: the warning that quotes it
    phases: list[Phase]  # the whole run first, if it has an estimate
    wants_drill: bool
    warnings: list[str]  # they quote the order, so they are not yet safe to show


def adopt(path: str, given: dict[str, float] | None = None) -> Adopted:
    """Read the order at `path`. Raises OversightError, naming the file and the cause.

    The `given` limits take the place of the order's, which are then not warned of.
    """
    whole_path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    text = read_text(os.sep, whole_path, MOST_BYTES)
    if not text or not text.strip():
        why = msg("{0} is missing", path) if text is None else msg("{0} is empty", path)
        raise OversightError(why)
    folder, name = os.path.split(whole_path)
    file = next(iter(newest_versions([name])), None)
    try:
        order = parse_order(text, file.prefix if file else "")
        lines = outline(text)
        prefix, about_prefix = _prefix(file, order, lines)
        if not file and not order.id and prefix:
            order = parse_order(text, prefix)
        phases, about_estimates = read_estimates(lines)
    except OversightError as error:
        raise OversightError(msg("{0} is not read: {1}", path, error)) from error
    drill, about_drill = wants_drill(lines)
    limits = {name: limit for name, limit in order.limits.items() if limit is not None}
    limits |= given or {}
    said_apart = [
        finding["message"]
        for name, finding in order.about_limits.items()
        if name in (given or ()) or finding["kind"] != "missing_limit"
    ]
    unread = {
        name: finding["message"]
        for name, finding in order.about_limits.items()
        if finding["kind"] != "missing_limit"
    }
    warnings = [
        *_superseded(folder, file),
        *(w["message"] for w in order.warnings if w["message"] not in said_apart),
        *(
            msg("The order says that it has no {0} limit.", noun)
            for name, noun in NOUNS.items()
            if name not in limits and name not in order.about_limits
        ),
        *about_prefix,
        *about_estimates,
        *_overruns(phases, limits),
        *about_drill,
    ]
    run_id = order.id or (file.series if file else "")
    valid_id = run_id if is_run_id(run_id) else None
    return Adopted(valid_id, order.title, prefix, limits, unread, phases, drill, warnings)


def _prefix(file: OrderFile | None, order: Order, lines: list[Line]) -> tuple[str, list[str]]:
    """From the file's name, or else the milestones' files, or else the order's heading."""
    paths = (path for m in order.milestones for item in m.deliverables for path in item.paths)
    records = (_RECORD.fullmatch(posixpath.basename(path)) for path in paths)
    used = sorted({record[1] for record in records if record})
    heading = _OWN_NAME.match(lines[0].text) if lines else None
    candidates = [file and file.prefix, len(used) == 1 and used[0], heading and heading[1]]
    prefix = next((name for name in candidates if name and is_run_id(name)), "")
    if others := [name for name in used if name != prefix]:
        own = msg("the prefix {0}", prefix) if prefix else msg("no prefix from the order")
        return prefix, [
            msg("The run takes {0}, but its milestones' files use {1}.", own, join(", ", others))
        ]
    return prefix, []


def _superseded(folder: str, file: OrderFile | None) -> list[str]:
    if file is None:
        return []
    try:
        newest = newest_versions(names_in(folder, os.curdir))
    except OversightError:  # the order itself was read, and its neighbours are only a hint
        return []
    return [
        msg("A newer version of this order is beside it: {0}", other.name)
        for other in newest
        if other.series.lower() == file.series.lower() and other.version > file.version
    ]


def _overruns(phases: list[Phase], limits: dict[str, float]) -> list[str]:
    whole = next((phase for phase in phases if not phase.stages), Phase((), None, None))
    return [
        msg(
            "The {0} estimate goes up to {1}, past the limit of {2}.",
            NOUNS[name],
            show_budget(name, estimate[1]),
            show_budget(name, limits[name]),
        )
        for name, estimate in (("tokens", whole.tokens), ("seconds", whole.seconds))
        if estimate and name in limits and estimate[1] > limits[name]
    ]
