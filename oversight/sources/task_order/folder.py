"""Loads the orders in `org/` and makes a run of each."""

from functools import lru_cache
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import fill, join, msg
from oversight.sources.files import names_in, read_text, status_of
from oversight.sources.task_order import FOLDER
from oversight.sources.task_order.evidence import Evidence, gather
from oversight.sources.task_order.order import MOST_BYTES, Order, parse_order
from oversight.sources.task_order.progress import observe
from oversight.sources.task_order.versions import (
    MOST_ORDERS,
    OrderFile,
    is_order_name,
    newest_versions,
)
from oversight.views.observed.observation import Finding, Reading


class _Found(NamedTuple):
    file: OrderFile
    order: Order
    evidence: Evidence


def watched(root: str) -> list[str]:
    """The orders, and the files and folders in which their progress shows."""
    try:
        names = names_in(root, FOLDER)
        newest = newest_versions(names)
    except OversightError:  # the reading reports it
        return []
    found, _ = _monitor(root, names, newest)
    paths = [file.path for file in newest]
    paths += [path for entry in found for path in entry.evidence.watched]
    return list(dict.fromkeys(paths))


def read_folder(root: str) -> Reading:
    names = names_in(root, FOLDER)
    found, failures = _monitor(root, names, newest_versions(names))
    if failures and not found:
        raise OversightError(join("; ", failures))
    runs = {}
    for file, order, evidence in found:
        warnings = list(order.warnings)
        run_id = order.id or file.series
        if run_id in runs:
            message = msg(
                "Another order also has the id {0}, so this one goes by its file name.", run_id
            )
            warnings.append(Finding(kind="duplicate_id", message=message))
            run_id = file.name
        named = [
            Finding(kind=w["kind"], message=msg("{0}: {1}", file.path, w["message"]))
            for w in warnings
        ]
        runs[run_id] = observe(run_id, file.path, order._replace(warnings=named), evidence)
    unread = [Finding(kind="unreadable_order", message=failure) for failure in failures]
    return Reading(list(runs.values()), unread)


def _monitor(root: str, names: list[str], files: list[OrderFile]) -> tuple[list[_Found], list[str]]:
    """The orders that count, and why any others could not be read."""
    orders: dict[tuple[str, str], tuple[OrderFile, Order]] = {}
    failures = []
    for file in sorted(files, key=lambda file: file.precedence):
        status = status_of(root, file.path)
        stamp = status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        order = _load(root, file, stamp)
        if isinstance(order, str):
            failures.append(order)
        else:
            # `X_v3_final.md` follows `X_v2.md` when both are about one task.
            orders[file.prefix.lower(), order.id or file.name] = file, order
    others = [name for name in names if not is_order_name(name)]
    chosen = sorted(orders.values(), key=lambda pair: pair[0].name)
    evidence = gather(root, others, [(file.path, file.prefix, order) for file, order in chosen])
    return [_Found(*pair, shown) for pair, shown in zip(chosen, evidence, strict=True)], failures


@lru_cache(maxsize=2 * MOST_ORDERS)
def _load(root: str, file: OrderFile, stamp: object) -> Order | str:
    """The order, or why it cannot be read.

    `stamp` only keys the cache: `watched` runs every second and must not parse each time.
    """
    try:
        text = read_text(root, file.path, MOST_BYTES)
    except OversightError as error:
        return str(error)
    if not text or not text.strip():  # editors empty a file before they write it
        return fill(msg("{0} is missing") if text is None else msg("{0} is empty"), file.path)
    try:
        return parse_order(text, file.prefix)
    except OversightError as error:
        return msg("{0} is not read: {1}", file.path, error)
