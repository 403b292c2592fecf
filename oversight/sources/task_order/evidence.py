"""Looks for the files that orders call for. It reads their names and times, never their text."""

import posixpath
import re
import unicodedata
from fnmatch import fnmatchcase
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.sources.files import inside, names_in, status_of
from oversight.sources.task_order import FOLDER
from oversight.sources.task_order.order import Order
from oversight.sources.task_order.outline import folded

_FINAL_REPORT = re.compile(r"report|summary|报告|总结")
_SOME_OTHER_REPORT = re.compile(
    r"draft|template|progress|interim|status|budget|audit|test|justice|incident|execution"
    r"|dispatch|verif|草稿|模板|进度|中期|预算|审计|测试|刑部|执行|验收"
)
_LEFTOVER = re.compile(r"(?:~|\.(?:bak|tmp|swp|orig|part))$")


class Evidence(NamedTuple):
    named: dict[str, str]  # a path as the order writes it: the file that is there
    final_report: str | None
    topics: dict[str, str]  # each of the task's files: what its name says, without the prefix
    changed: dict[str, float]  # each of those files, and the order: when it was last written
    watched: list[str]


def gather(root: str, names: list[str], orders: list[tuple[str, str, Order]]) -> list[Evidence]:
    """The evidence for each (path, prefix, order), given the other `names` in the folder."""
    listings = {FOLDER: {_key(name): name for name in names if not _LEFTOVER.search(name)}}
    stems = [{_key(stem) for stem in (prefix, order.id) if stem} for _, prefix, order in orders]
    owned: list[dict[str, str]] = [{} for _ in orders]
    for key, name in listings[FOLDER].items() if orders else ():
        # The longest stem wins: PILOT_2_REPORT.md is not PILOT's while PILOT_2 has an order.
        lengths = [_stem_length(key, own) for own in stems]
        longest = max(lengths)
        unprefixed = len(orders) == 1 and (
            not orders[0][1] or re.match(r"final_report|report\.|最终报告|justice_case", key)
        )
        if lengths.count(longest) == 1 and (longest or unprefixed):
            owned[lengths.index(longest)][f"{FOLDER}/{name}"] = key[longest:]
    return [
        _evidence(root, path, order, own_stems, topics, listings)
        for (path, _, order), own_stems, topics in zip(orders, stems, owned, strict=True)
    ]


def _evidence(
    root: str,
    order_path: str,
    order: Order,
    stems: set[str],
    topics: dict[str, str],
    listings: dict[str, dict[str, str]],
) -> Evidence:
    named = {}
    folders = []
    for written in {path for m in order.milestones for d in m.deliverables for path in d.paths}:
        # A bare name is beside the order; a path starts at the workspace. The other is tried next.
        places = [written, f"{FOLDER}/{written}"]
        if written.startswith(f"{FOLDER}/"):
            places.pop()
        for place in places if "/" in written else reversed(places):
            folders.append(posixpath.dirname(place))
            if path := _locate(root, place, listings):
                named[written] = path
                key = _key(posixpath.basename(path))
                topics[path] = key[_stem_length(key, stems) :]
                break
    statuses = {path: status_of(root, path) for path in (order_path, *sorted(topics))}
    changed = {path: status.st_mtime for path, status in statuses.items() if status}
    topics = {path: topic for path, topic in topics.items() if path in changed}
    reports = [
        path
        for path, topic in topics.items()
        if _FINAL_REPORT.search(topic)
        and not _SOME_OTHER_REPORT.search(topic)
        and path not in named.values()
    ]
    watched = [*changed, *(folder for folder in sorted(folders) if inside(root, folder))]
    return Evidence(
        named, max(reports, key=changed.__getitem__, default=None), topics, changed, watched
    )


def _locate(root: str, place: str, listings: dict[str, dict[str, str]]) -> str | None:
    """The file at `place`, in any letter case; `*` in its name stands for anything."""
    folder, name = posixpath.split(place)
    if "*" not in name and status_of(root, place):
        return place
    if folder not in listings:
        try:
            listings[folder] = {_key(entry): entry for entry in names_in(root, folder)}
        except OversightError:  # what cannot be seen is not evidence
            listings[folder] = {}
    listing, wanted = listings[folder], _key(name)
    keys = (key for key in listing if fnmatchcase(key, wanted)) if "*" in name else [wanted]
    paths = (posixpath.join(folder, listing[key]) for key in keys if key in listing)
    return next((path for path in paths if status_of(root, path)), None)


def _stem_length(key: str, stems: set[str]) -> int:
    fitting = (s for s in stems if key.startswith(s) and not re.match(r"[a-z\d]", key[len(s) :]))
    return max(map(len, fitting), default=0)


def _key(name: str) -> str:
    return re.sub("[- ]", "_", folded(unicodedata.normalize("NFKC", name)))
