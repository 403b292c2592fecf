"""The workspace as a contract found it. Git's index, settings and ignore files of later days play
no part: what is watched is settled here, once."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.record import OWNER, record_paths
from oversight.features.harness.red_flags import shadows_a_module
from oversight.features.harness.rules.patterns import Patterns, ignore_lines, seen_from
from oversight.features.harness.rules.shapes import Clauses, Own, Start
from oversight.features.harness.rules.zones import (
    BY_PRODUCTS,
    CACHES,
    secret_zones,
    test_setup,
    tests,
)
from oversight.i18n.message import msg
from oversight.store.files import naming, read_bytes
from oversight.store.generated_files import renderer_of
from oversight.store.git import ask_git, outer_ignore_files
from oversight.store.snapshots import trees
from oversight.store.snapshots.repository import Store
from oversight.store.snapshots.tree_index import (
    LARGEST_READ,
    Folder,
    Index,
    compare,
    make_index,
    mark_of,
    marks_in,
)
from oversight.store.snapshots.trees import joined

_TOPS = ["", ".git/hooks"]
_MOST_IGNORED = 1000  # in the journal, for the hook. The index has them all.


class Rules(NamedTuple):
    forbidden: list[str]
    generated: list[str]
    ignored: list[str]
    wanted: list[str]  # files to watch although they are ignored


class Watch:
    """Which files count. With a `root`, it learns the ignore files as it goes."""

    def __init__(self, rules: Rules, root: str | None = None) -> None:
        self.rules, self._root = rules, root
        self._never = Patterns([*CACHES, *rules.generated])
        self._ignored = Patterns([*BY_PRODUCTS, *rules.ignored])
        self._forbidden = Patterns(rules.forbidden, any_case=True)
        self._secret, self._setup = secret_zones(), test_setup()
        above = (folder for path in rules.wanted for folder in trees.folders_above(path))
        self._wanted = {*rules.wanted, *above}
        self._is_in_ignored = False

    def enter(self, folder: str, names: list[str]) -> None:
        self._is_in_ignored = bool(folder and self._ignored.match(folder, True))
        if self._root and ".gitignore" in names and not self._is_in_ignored:
            lines = _lines_of(os.path.join(self._root, joined(folder, ".gitignore")), folder)
            self.rules.ignored.extend(lines)
            self._ignored.extend(lines)

    def wants(self, path: str, is_folder: bool) -> bool:
        if self._never.itself(path, is_folder):
            return False
        if not (self._is_in_ignored or self._ignored.itself(path, is_folder)):
            return True
        if path in self._wanted or self._forbidden.match(path, is_folder):
            return True
        if self._secret.match(path, is_folder):
            return True
        if is_folder:
            return self._forbidden.reach_into(path, by_name=True)
        return bool(self._setup.itself(path, False)) or shadows_a_module(path, [""])


def _lines_of(path: str, folder: str) -> list[str]:
    with suppress(OSError):
        text = read_bytes(path, LARGEST_READ).decode("utf-8-sig", "surrogateescape")
        return ignore_lines(text, folder)
    return []


def _ignored_from_outside(root: str) -> list[str]:
    return [
        here
        for path, way in outer_ignore_files(root)
        for line in _lines_of(path, "")
        for here in seen_from(way, line)
    ]


def _tracked_but_ignored(root: str) -> list[str]:
    return ask_git(root, "ls-files", "-zci", "--exclude-standard", timeout=60).split("\0")[:-1]


def is_stored(path: str, mark: str, secret: Patterns) -> bool:
    return mark[:1] in ("f", "x", "l") and not trees.is_left_out(path) and not secret.match(path)


def _all_but(paths: set[str]) -> Callable[[str], bool]:
    return lambda path: path not in paths


def take_start(
    root: str, clauses: Clauses, pinned: list[str], kept: Attachments, store: Store
) -> tuple[Start, Index]:
    wanted = [*pinned, *_tracked_but_ignored(root)]
    for _ in range(trees.ATTEMPTS):
        excluded = _ignored_from_outside(root)
        watch = Watch(Rules(clauses["forbidden"], clauses["ignore"], excluded, wanted), root)
        index, secret = make_index(root, _TOPS, watch), secret_zones()
        marks = dict(marks_in(index))
        stored = {path: mark[1:] for path, mark in marks.items() if is_stored(path, mark, secret)}
        snapshot, tree = store.take(root, ["."], _all_but(stored.keys() | index.keys()))
        if stored == {path: entry.blob for path, entry in tree.items() if entry.blob}:
            break
    else:
        raise OversightError(
            msg("The files in {0} keep changing. Pin the contract when they rest.", root)
        )
    content = json.dumps([watch.rules, index], separators=(",", ":")).encode()
    start = Start(
        index=kept.put(content, "index"),
        snapshot=snapshot,
        ignored=watch.rules.ignored[:_MOST_IGNORED],
        tests=sum(map(bool, map(tests().match, marks))),
    )
    return start, index


class Tree(NamedTuple):
    """The workspace now, by how it differs from the start."""

    changes: dict[str, tuple[str, str]]  # the mark before and now
    touched: dict[str, int]
    manifest: bytes

    @property
    def id(self) -> str:
        return sha256(self.manifest).hexdigest()


def marks_of(manifest: bytes | None) -> dict[str, str]:
    marks: dict[str, str] = json.loads(manifest)[1] if manifest else {}
    return marks


def differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return sorted(path for path in one.keys() | other.keys() if one.get(path) != other.get(path))


class Baseline:
    def __init__(self, root: str, run_id: str, own: Own, kept: Attachments, record: str) -> None:
        assert own["start"]
        self._root, self._run_id, self._own, self._kept = root, run_id, own, kept
        self._digest, self._records = own["start"]["index"], record_paths(record)

    @cached_property
    def _read(self) -> tuple[Watch, Index]:
        content = self._kept.get(self._digest, "index")
        if content is None:
            raise OversightError(
                msg(
                    "{0}/{1}.index is gone or was edited, so nothing can be compared with the "
                    "start of {2}. Put it back, or tell the boss.",
                    self._kept.folder,
                    self._digest,
                    self._run_id,
                )
            )
        rules, folders = json.loads(content)
        return Watch(Rules(*rules)), {name: Folder(*parts) for name, parts in folders.items()}

    @property
    def index(self) -> Index:
        return self._read[1]

    def now(self) -> Tree:
        assert self._own["clauses"]
        changes, touched = compare(self._root, _TOPS, *self._read)
        generated = Patterns(self._own["clauses"]["ignore"])
        for path in [p for p in {*changes, *touched} if generated.match(p) or self._is_ours(p)]:
            changes.pop(path, None)
            touched.pop(path, None)
        pins = self._own["pins"]
        for path, pinned in (pins["scripts"] | pins["contracts"]).items():
            whole = os.path.join(self._root, path)
            changes.pop(path, None)
            with naming(trees.shown(self._root, path), "read"):
                mark = mark_of(whole)
            if mark != pinned:
                changes[path] = pinned, mark
            with suppress(OSError):
                touched[path] = os.lstat(whole).st_ctime_ns
        marks = {path: changes[path][1] for path in sorted(changes)}
        return Tree(changes, touched, json.dumps([self._digest, marks]).encode())

    def _is_ours(self, path: str) -> bool:
        """The rendered record while it is as we left it, or the draft of its next rendering."""
        folder, _, name = path.rpartition("/")
        is_draft = name.startswith(".") and joined(folder, name[10:]) in self._records
        if is_draft or path not in self._records:
            return is_draft
        whole = os.path.join(self._root, path)
        return renderer_of(whole) == OWNER or not os.path.lexists(whole)
