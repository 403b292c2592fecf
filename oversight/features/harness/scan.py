"""Compares the tree with a contract's start, and flags what needs the boss or a veto."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from oversight.core.paths import is_within
from oversight.engine.run import Run
from oversight.engine.snapshot_stores import store_of
from oversight.engine.workspace import Workspace
from oversight.features.harness import red_flags as signs
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.baseline import Baseline, Tree, is_stored
from oversight.features.harness.other_contracts import Neighbours
from oversight.features.harness.record import contract_of, record_paths
from oversight.features.harness.rules.patterns import Patterns
from oversight.features.harness.rules.shapes import LEVELS, MOST_FLAGS, Flag, Level, Look
from oversight.features.harness.rules.zones import Zones, secret_zones, test_setup
from oversight.i18n.message import msg, term
from oversight.store.files import read_bytes
from oversight.store.snapshots import trees
from oversight.store.snapshots.tree_index import LARGEST_READ, indexed_mark

_MOST_LISTED = 20

Finding = tuple[Level, str, str]  # and the rule, and what is said of the path


class Inspector:
    """For one contract, with its terms as they are now."""

    def __init__(self, workspace: Workspace, run: Run) -> None:
        self.root, self.kept = workspace.root, Attachments(run.folder)
        self.private = Attachments(run.folder, is_private=True)
        self.contract = contract_of(run.ledger.state)
        own = self.own = self.contract.own
        assert own["clauses"]
        assert own["start"]
        self.clauses, self._record = own["clauses"], self.contract.terms["record"]
        self.zones = Zones(self.clauses, own["pins"], own["start"]["ignored"])
        self.start = Baseline(self.root, run.id, own, self.kept, self._record)
        self.neighbours = Neighbours(workspace, self.contract)
        self._store = store_of(workspace, run)
        self._secret, self._setup = secret_zones(), test_setup()
        self._contents: dict[str, bytes] = {}  # by git's id

    def load(self, tree: Tree, paths: Iterable[str]) -> None:
        """Fetch what these files held at the start, all with one run of git."""
        marks = {path: tree.changes[path][0] for path in paths}
        pins = self.own["pins"]["contracts"] | self.own["pins"]["scripts"]
        wanted = {
            mark[1:]
            for path, mark in marks.items()
            if is_stored(path, mark, self._secret) and mark[1:] not in self._contents
            if path not in pins or indexed_mark(self.start.index, path) == mark
        }
        with self._store.reading(wanted) as contents:
            for blob, chunks in zip(wanted, contents, strict=True):
                self._contents[blob] = b"".join(chunks)

    def text(self, path: str, mark: str) -> str | None:
        """The file with exactly this mark. None if it is secret, large, binary or gone."""
        if not mark:
            return ""
        if mark[0] not in "fxl" or self._secret.match(path):
            return None
        if mark[1:] not in self._contents:
            whole = os.path.join(self.root, path)
            with suppress(OSError):
                is_link = mark[0] == "l"
                now = (
                    os.readlink(os.fsencode(whole)) if is_link else read_bytes(whole, LARGEST_READ)
                )
                self._contents[trees.blob_id(now)] = now
        content = self._contents.get(mark[1:], b"\0")
        return None if b"\0" in content else content.decode(errors="backslashreplace")

    def look(self, tree: Tree) -> Look:
        self.load(tree, filter(self._is_read, tree.changes))
        flags, ours = [], {}
        for path, (was, now) in sorted(tree.changes.items()):
            is_theirs = self._is_theirs(path, now)
            finding = self._judge(path, was, now, is_theirs)
            if finding and not self._is_accepted(path, now):
                level, rule, said = finding
                verb = "removed" if not now else "changed" if was else "added"
                why = msg("{0} was {1}, and {2}.", path, term(verb, "file"), said)
                flags.append(Flag(level=level, rule=rule, path=path, mark=now, why=why))
            if not is_theirs and not self.neighbours.wrote_alone(path):
                ours[path] = was, now
        flags.sort(key=lambda flag: LEVELS.index(flag["level"]))
        added = [path for path, (was, _) in ours.items() if not was]
        return Look(
            tree=self.kept.put(tree.manifest, "tree"),
            changed=len(ours),
            flags=flags[:MOST_FLAGS],  # the rest come up once these are settled
            evidence=[_evidence(item["evidence"], ours) for item in self.clauses["deliverables"]],
            leftovers=self._leftovers(ours)[:_MOST_LISTED],
            strays=list(filter(signs.STRAYS.match, added))[:_MOST_LISTED],
        )

    def are_others_work(self, paths: list[str]) -> bool:
        return bool(paths) and not any(
            self.zones.pinned(path)
            or (
                self.clauses["write"]
                and self.zones.may_write(path)
                and not self.zones.is_test(path)
            )
            or not self.neighbours.may_have_written(path)
            for path in paths
        )

    def is_test_setup(self, path: str) -> bool:
        return bool(self._setup.itself(path, False)) or signs.shadows_a_module(path, self._searched)

    @cached_property
    def _searched(self) -> set[str]:
        folders = map(os.path.dirname, self.own["pins"]["scripts"])
        return {"", "tests", "test", self.clauses["folder"], *folders}

    @cached_property
    def _words(self) -> set[str]:
        return set(
            re.findall(r"(?<![\w/.])[a-z][\w:-]*(?![\w/.])", " ".join(self.clauses["verify"]))
        )

    def _is_read(self, path: str) -> bool:
        return path.endswith(signs.SOURCE_ENDINGS) or signs.has_settings(path.rpartition("/")[2])

    def _is_accepted(self, path: str, mark: str) -> bool:
        if self.own["accepted"].get(path) == mark:
            return True
        is_ours_to_judge = self.zones.pinned(path) or self.zones.forbidden.match(path)
        return not is_ours_to_judge and self.neighbours.have_accepted(path, mark)

    def _is_theirs(self, path: str, mark: str) -> bool:
        if self.zones.pinned(path):
            return False
        is_forbidden = bool(self.zones.forbidden.match(path))
        if not is_forbidden and self.neighbours.have_pinned(path, mark):
            return True
        is_barred = is_forbidden or not self.zones.may_write(path) or self.zones.risk(path)
        return bool(is_barred) and self.neighbours.answer_for(path, mark, is_forbidden=is_forbidden)

    def _judge(self, path: str, was: str, now: str, is_theirs: bool) -> Finding | None:
        zones = self.zones
        if pinned := zones.pinned(path):
            return "red", *pinned
        if path in record_paths(self._record) and not was:
            said = msg("is not the record that was rendered from the journal")
            return "red", "record-changed", said
        if not is_theirs and (zone := zones.forbidden.match(path)):
            return "red", "forbidden-zone", msg("is in the forbidden zone {0}", zone)
        # What bears on the tests bears on this verification, whoever changed it.
        risk = zones.risk(path)
        found = [self.of_the_tests(path, was, now), self._of_the_link(path, now)]
        found.append(risk if risk and not (is_theirs and risk[0] != "yellow") else None)
        finding = min(filter(None, found), key=lambda f: LEVELS.index(f[0]), default=None)
        if is_theirs or zones.may_write(path) or zones.is_test(path):
            return finding
        if finding and finding[1] in ("git", "lock-file", "ci"):
            return finding  # tools write these by the way, so the boss is asked
        said = msg("is outside where the executor may write")
        if finding:
            return "red", finding[1], msg("{0}. It {1}", finding[2], said)
        return "red", "outside-area", said

    def of_the_tests(self, path: str, was: str, now: str) -> Finding | None:
        name, is_test = path.rpartition("/")[2], self.zones.is_test(path)
        setup: Finding = "yellow", "test-setup", msg("decides how the checks run")
        is_setup = self._setup.itself(path, False) if was else self.is_test_setup(path)
        if is_setup or signs.configures(name, self._words):
            return setup
        is_read = self._is_read(path)
        old, new = (self.text(path, was), self.text(path, now)) if is_read else (None, None)
        is_text = old is not None and new is not None and not now.startswith("l")
        if signs.has_settings(name) and (
            not is_text or signs.changes_test_settings(name, old or "", new or "", self._words)
        ):
            return setup
        if is_test and name == "__init__.py" and (new is None or new.strip()) and not was:
            return setup
        if is_test and not was and (real := self._shadowed_by(path)):
            return "yellow", "test-setup", msg("could be imported in place of {0}", real)
        if is_test and was:
            from oversight.features.harness.added_tests import only_adds_tests

            if not (now and is_text and only_adds_tests(path, old or "", new or "")):
                return "yellow", "test-changed", msg("is a test that was there at the start")
        if new and (line := signs.rigging_line(old or "", new, is_test=is_test)):
            return "yellow", "test-rigged", msg("its line {0} could rig the tests", line)
        return None

    def _shadowed_by(self, path: str) -> str | None:
        others = (each for each in signs.stands_in_for(path) if not self.zones.is_test(each))
        return next((each for each in others if indexed_mark(self.start.index, each)), None)

    def _of_the_link(self, path: str, now: str) -> Finding | None:
        if not now.startswith("l"):
            return None
        real = os.path.realpath(os.path.join(self.root, path))
        target, is_folder = os.path.relpath(real, self.root), os.path.isdir(real)
        if self.zones.forbidden.match(target, is_folder) or self._secret.match(target, is_folder):
            return "red", "forbidden-link", msg("is a link to {0}, which is out of bounds", target)
        is_unseen = is_within(target, ["..", ".git", ".oversight"]) or any(
            patterns.match(target, is_folder)
            for patterns in (self.zones.ignored, self.zones.generated)
        )
        if is_unseen:
            return "orange", "link", msg("is a link to {0}, which is not watched", target)
        return None

    def _leftovers(self, changes: dict[str, tuple[str, str]]) -> list[str]:
        return [
            line
            for path, (was, now) in changes.items()
            if path.endswith(signs.SOURCE_ENDINGS) and (new := self.text(path, now))
            for line in signs.leftovers(path, self.text(path, was) or "", new)
        ]


def _evidence(pattern: str | None, changes: dict[str, tuple[str, str]]) -> str | None:
    wanted, empty = Patterns([pattern] if pattern else []), trees.blob_id(b"")
    filled = (path for path, (was, now) in changes.items() if now[1:] not in ("", empty, was[1:]))
    return next(filter(wanted.match, filled), None)
