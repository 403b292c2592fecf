"""Finds the orders in `org/`, and which version of each one counts."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.sources.files import names_in, read_text, status_of
from oversight.sources.task_order import FOLDER
from oversight.sources.task_order.evidence import Evidence, gather
from oversight.sources.task_order.order import MOST_BYTES, Order, parse_order
from oversight.sources.task_order.progress import observe
from oversight.workspace.observation import Finding, Reading

MOST_ORDERS = 100

_ORDER_NAME = re.compile(
    r"(?P<prefix>.*?)[-_. ]*(?:task[-_ ]?order|任[务務][单單])(?P<rest>.*)\.(?:md|markdown|txt)",
    re.I,
)
_VERSION = re.compile(r"[-_. (]*(?<![a-z])(?:v|ver|version|rev)[-_. ]?(\d+(?:\.\d+)*)\)?", re.I)
_NOT_AN_ORDER = re.compile(r"template|模板|範本|范本", re.I)
_ABOUT_AN_ORDER = re.compile(r"audit|review|notes|审计|審計|意见", re.I)


class _OrderFile(NamedTuple):
    version: tuple[int, ...]
    name: str
    prefix: str

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.name}"

    @property
    def precedence(self) -> tuple[tuple[int, ...], int]:
        """Of two with one version, `X_v2.md` is the order and `X_v2 copy.md` is not."""
        return self.version, -len(self.name)


class _Found(NamedTuple):
    file: _OrderFile
    order: Order
    evidence: Evidence


def watched(root: str) -> list[str]:
    """The orders, and the files and folders in which their progress shows."""
    try:
        names = names_in(root, FOLDER)
        newest = _newest_versions(names)
    except OversightError:  # the reading reports it
        return []
    found, _ = _survey(root, names, newest)
    paths = [file.path for file in newest]
    paths += [path for entry in found for path in entry.evidence.watched]
    return list(dict.fromkeys(paths))


def read_folder(root: str) -> Reading:
    names = names_in(root, FOLDER)
    found, failures = _survey(root, names, _newest_versions(names))
    if failures and not found:
        raise OversightError("; ".join(failures))
    runs = {}
    for file, order, evidence in found:
        warnings = list(order.warnings)
        run_id = order.id or _VERSION.sub("", file.name.rpartition(".")[0])
        if run_id in runs:
            message = f"Another order also has the id {run_id}, so this one goes by its file name."
            warnings.append(Finding(kind="duplicate_id", message=message))
            run_id = file.name
        named = [Finding(kind=w["kind"], message=f"{file.path}: {w['message']}") for w in warnings]
        runs[run_id] = observe(run_id, file.path, order._replace(warnings=named), evidence)
    unread = [Finding(kind="unreadable_order", message=failure) for failure in failures]
    return Reading(list(runs.values()), unread)


def _newest_versions(names: list[str]) -> list[_OrderFile]:
    series = defaultdict(list)
    for name in names:
        match = _ORDER_NAME.fullmatch(unicodedata.normalize("NFKC", name))
        if not match or _NOT_AN_ORDER.search(name) or _ABOUT_AN_ORDER.search(match["rest"]):
            continue
        marks = _VERSION.findall(match["rest"]) or _VERSION.findall(match["prefix"])
        version = tuple(int(part) for part in marks[-1].split(".")) if marks else ()
        prefix, rest = (_VERSION.sub("", match[part]) for part in ("prefix", "rest"))
        series[prefix.lower(), rest.lower()].append(_OrderFile(version, name, prefix))
    if len(series) > MOST_ORDERS:
        raise OversightError(f"{FOLDER}/ holds more than {MOST_ORDERS} task orders")
    return [max(files, key=lambda file: file.precedence) for files in series.values()]


def _survey(root: str, names: list[str], files: list[_OrderFile]) -> tuple[list[_Found], list[str]]:
    """The orders that count, and why any others could not be read."""
    orders: dict[tuple[str, str], tuple[_OrderFile, Order]] = {}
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
    others = [name for name in names if not _is_order_name(name)]
    chosen = sorted(orders.values(), key=lambda pair: pair[0].name)
    evidence = gather(root, others, [(file.path, file.prefix, order) for file, order in chosen])
    return [_Found(*pair, shown) for pair, shown in zip(chosen, evidence, strict=True)], failures


def _is_order_name(name: str) -> bool:
    match = _ORDER_NAME.fullmatch(name)
    return match is not None and not _ABOUT_AN_ORDER.search(match["rest"])


@lru_cache(maxsize=2 * MOST_ORDERS)
def _load(root: str, file: _OrderFile, stamp: object) -> Order | str:
    """The order, or why it cannot be read.

    `stamp` only keys the cache: `watched` runs every second and must not parse each time.
    """
    try:
        text = read_text(root, file.path, MOST_BYTES)
    except OversightError as error:
        return str(error)
    if not text or not text.strip():  # editors empty a file before they write it
        return f"{file.path} is {'missing' if text is None else 'empty'}"
    try:
        return parse_order(text, file.prefix)
    except OversightError as error:
        return f"{file.path} is not read: {error}"
