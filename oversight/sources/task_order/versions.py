"""Tells from their names which files are task orders, and which version of each counts."""

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.sources.task_order import FOLDER

MOST_ORDERS = 100

_ORDER_NAME = re.compile(
    r"(?P<prefix>.*?)[-_. ]*(?:task[-_ ]?order|任[务務][单單])(?P<rest>.*)\.(?:md|markdown|txt)",
    re.I,
)
_VERSION = re.compile(r"[-_. (]*(?<![a-z])(?:v|ver|version|rev)[-_. ]?(\d+(?:\.\d+)*)\)?", re.I)
_NOT_AN_ORDER = re.compile(r"template|模板|範本|范本", re.I)
_ABOUT_AN_ORDER = re.compile(r"audit|review|notes|审计|審計|意见", re.I)


class OrderFile(NamedTuple):
    version: tuple[int, ...]
    name: str
    prefix: str

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.name}"

    @property
    def series(self) -> str:
        """The name without its version and extension."""
        return _VERSION.sub("", self.name.rpartition(".")[0])

    @property
    def precedence(self) -> tuple[tuple[int, ...], int]:
        """Of two with one version, `X_v2.md` is the order and `X_v2 copy.md` is not."""
        return self.version, -len(self.name)


def newest_versions(names: list[str]) -> list[OrderFile]:
    series = defaultdict(list)
    for name in names:
        match = _ORDER_NAME.fullmatch(unicodedata.normalize("NFKC", name))
        if not match or _NOT_AN_ORDER.search(name) or _ABOUT_AN_ORDER.search(match["rest"]):
            continue
        marks = _VERSION.findall(match["rest"]) or _VERSION.findall(match["prefix"])
        version = tuple(int(part) for part in marks[-1].split(".")) if marks else ()
        prefix, rest = (_VERSION.sub("", match[part]) for part in ("prefix", "rest"))
        series[prefix.lower(), rest.lower()].append(OrderFile(version, name, prefix))
    if len(series) > MOST_ORDERS:
        raise OversightError(msg("{0}/ holds more than {1} task orders", FOLDER, MOST_ORDERS))
    return [max(files, key=lambda file: file.precedence) for files in series.values()]


def is_order_name(name: str) -> bool:
    match = _ORDER_NAME.fullmatch(name)
    return match is not None and not _ABOUT_AN_ORDER.search(match["rest"])
