"""Which tests a check that exited 0 should have passed, and did not."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from oversight.features.harness.baseline import Tree
from oversight.features.harness.reports.junit import Case
from oversight.features.harness.reports.sources import Sources
from oversight.features.harness.scan import Inspector
from oversight.i18n.message import msg
from oversight.store.snapshots.tree_index import marks_in

_SKIPPED, _FAILED, _MISSING = msg("{0} was skipped"), msg("{0} failed"), msg("{0} did not run")
_UNEXPLAINED = "tests-differ"
# What a runner says where a test's mark gives no reason.
_STOCK_REASONS = r"(?:unconditional skip|xfail)$|condition: |could not import "


class Before(NamedTuple):
    """A check at the start."""

    cases: list[Case]
    was_green: bool


class Gap(NamedTuple):
    how: str  # a template for the name
    name: str
    # If honest work may have caused it, the rule of the flag that asks the boss. Else it fails.
    doubt: str | None


def _function(name: str) -> str:
    """Without its parameters, whose names may differ from run to run."""
    return name.partition("[")[0]


class Comparison:
    def __init__(self, inspector: Inspector, tree: Tree) -> None:
        self._inspector, self._tree = inspector, tree

    @cached_property
    def _sources(self) -> Sources:
        at_start = (path for path, _ in marks_in(self._inspector.start.index))
        return Sources(self._inspector.root, {*at_start, *self._tree.changes})

    @cached_property
    def _flagged(self) -> dict[str, str]:
        """The changes that bear on the tests, even those that the boss has accepted."""
        changes, judge = self._tree.changes.items(), self._inspector.of_the_tests
        return {path: found[1] for path, marks in changes if (found := judge(path, *marks))}

    @cached_property
    def _work(self) -> list[str]:
        paths = (path for path in self._tree.changes if not self._inspector.zones.is_test(path))
        return [self._sources.text(path) for path in paths if path.endswith(".py")]

    def gaps(self, before: Before, now: list[Case], *, selects: bool) -> list[Gap]:
        """`selects`: the check may run only some of a file's tests."""
        return [*self._unpassed(before, now), *self._missing(before, now, selects)]

    def _gap(self, how: str, name: str, *, is_doubtful: bool = False) -> Gap:
        files, _ = self._sources.locate(name)
        rules = {rule for path, rule in self._flagged.items() if path in files or not files}
        is_test = self._inspector.zones.is_test
        # A doctest lies in the work itself.
        is_doubtful |= any(path in self._tree.changes and not is_test(path) for path in files)
        if "test-changed" in rules:
            return Gap(how, name, "test-changed")
        if "test-setup" in self._flagged.values():
            return Gap(how, name, "test-setup")
        return Gap(how, name, _UNEXPLAINED if is_doubtful else None)

    def _unpassed(self, before: Before, now: list[Case]) -> Iterator[Gap]:
        was = {case.name: case.outcome for case in before.cases}
        for case in now:
            outcome = was.get(case.name)
            if case.outcome == "passed" or outcome == case.outcome == "skipped":
                continue
            if case.outcome != "skipped":
                # The check may be one that expects a failure, or has always put up with this one.
                files = self._sources.locate(case.name)[0]
                is_new = not outcome and any(path in self._tree.changes for path in files)
                is_old = before.was_green and outcome == case.outcome
                yield self._gap(_FAILED, case.name, is_doubtful=is_new or is_old)
            elif outcome in ("passed", "failed"):
                is_own = self._is_skipped_by_itself(case)
                yield self._gap(_SKIPPED, case.name, is_doubtful=is_own is True)
            elif (is_own := self._is_skipped_by_itself(case)) is not True:
                yield self._gap(_SKIPPED, case.name, is_doubtful=is_own is None)

    def _is_skipped_by_itself(self, case: Case) -> bool | None:
        """As against by the work. None if its source leaves that open."""
        sources, root = self._sources, self._inspector.root
        place = os.path.relpath(os.path.realpath(os.path.join(root, case.place)), root)
        is_setup = self._inspector.zones.is_test(place) or place.endswith("conftest.py")
        if place in self._tree.changes and not is_setup:
            return False
        files, name = sources.locate(case.name)
        if not files:
            return None
        kinds = {kind for path in files for kind in sources.tests_in(path).get(name, ())}
        if re.match(_STOCK_REASONS, case.reason):
            return "xfail" in kinds if case.reason == "xfail" else bool(kinds)
        if case.reason in ("", "Skipped"):
            return None if "skip" in kinds else False
        is_quoted = any(case.reason in sources.text(path) for path in [*files, *[place] * is_setup])
        if not (kinds or is_quoted):
            return False
        is_own = kinds and is_quoted and not any(case.reason in text for text in self._work)
        return True if is_own else None

    def _missing(self, before: Before, now: list[Case], selects: bool) -> Iterator[Gap]:
        names, counts = {case.name for case in now}, Counter(_function(c.name) for c in now)
        wanted = [case for case in before.cases if case.outcome in ("passed", "failed")]
        lacking = Counter(_function(case.name) for case in wanted) - counts
        for case in wanted:
            function = _function(case.name)
            if lacking[function] and (case.name not in names or case.name == function):
                # Its parameters may come from the work, which has fewer now.
                has_fewer = case.outcome == "passed" and case.name != function and counts[function]
                yield self._gap(_MISSING, case.name, is_doubtful=bool(has_fewer))
        fresh = counts.keys() - {_function(case.name) for case in wanted}
        for case in before.cases:
            if case.outcome == "unloaded" and case.name not in names:
                yield from self._unlisted(case.name, fresh, selects)

    def _unlisted(self, group: str, fresh: set[str], selects: bool) -> Iterator[Gap]:
        """Of a file that could not be loaded at the start, only its source lists the tests."""
        inside = [f".{name}." for name in fresh if not group or f".{group}." in f".{name}."]
        files, holder = self._sources.locate(group)
        if not inside:
            yield self._gap(_MISSING, group, is_doubtful=selects)
        elif len(files) == 1 and not holder and not selects:
            for name in self._sources.tests_in(files[0]):
                is_test = name.rpartition(".")[2].startswith("test")
                if is_test and not any(each.endswith(f".{name}.") for each in inside):
                    # A class may be only a base of others.
                    is_inherited = any(e.endswith(f".{name.rpartition('.')[2]}.") for e in inside)
                    if not ("." in name and is_inherited):
                        yield self._gap(_MISSING, f"{group}.{name}", is_doubtful=True)
