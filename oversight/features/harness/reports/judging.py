"""Runs a contract's tests at its start, and holds each later run of them against that."""

import json
from collections import Counter
from hashlib import sha256
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.baseline import Tree
from oversight.features.harness.checks import Check, Ran
from oversight.features.harness.reports.comparison import Before, Comparison, Gap
from oversight.features.harness.reports.junit import Case
from oversight.features.harness.rules.shapes import Compared, Flag
from oversight.features.harness.rules.verdict import NO_REPORT, some
from oversight.features.harness.scan import Inspector
from oversight.i18n.message import fill, msg, plural

_SUFFIX = "tests.gz"
_NO_CONFTEST = b"ImportError while loading conftest"  # pytest then ends with no report


def has_report(ran: Ran) -> bool:
    return ran.cases is not None or _NO_CONFTEST in ran.output


def keep_start(kept: Attachments, runs: dict[str, Ran]) -> str:
    """The digest of what each check reported, by its key."""
    found = {
        key: [[case[:2] for case in ran.cases or []], not ran.failure]
        for key, ran in runs.items()
        if has_report(ran)
    }
    return kept.put(json.dumps(found).encode(), _SUFFIX)


class Judged(NamedTuple):
    failure: str | None
    compared: Compared
    flag: Flag | None = None


class ReportJudge:
    def __init__(self, inspector: Inspector, tree: Tree, digest: str) -> None:
        if (content := inspector.private.get(digest, _SUFFIX)) is None:
            raise OversightError(
                msg(
                    "{0} is gone or was edited, so the tests cannot be compared with the start. "
                    "Put it back, or tell the boss.",
                    f"{inspector.private.folder}/{digest}.{_SUFFIX}",
                )
            )
        self._start = {
            key: Before([Case(*case) for case in cases], was_green)
            for key, (cases, was_green) in json.loads(content).items()
        }
        self._comparison = Comparison(inspector, tree)

    def judge(self, number: int, check: Check, ran: Ran) -> Judged:
        before = self._start.get(check.key)
        if ran.cases is None:
            why = ran.trouble or NO_REPORT
            failure = msg("exit 0, but {0}", why) if before else None
            return Judged(ran.failure or failure, Compared(done=False, words=why))
        compared = Compared(done=before is not None, words=_tally(before, ran.cases))
        if ran.failure and ran.failure.startswith("exit") and not ran.cases:
            return Judged(msg("{0}, and it found no test to run", ran.failure), compared)
        if ran.failure:
            return Judged(ran.failure, compared)
        if before is None:  # an amended check may still skip what another skipped from the start
            known = (case for each in self._start.values() for case in each.cases)
            before = Before([case for case in known if case.outcome == "skipped"], False)
        if not ran.cases and not (before.was_green and not before.cases):
            return Judged(msg("exit 0, but {0}", msg("no test ran")), compared)
        gaps = self._comparison.gaps(before, ran.cases, selects=ran.selects)
        # No change in the workspace can have rewritten a hidden test.
        fixed = {case.name for case in before.cases if check.hidden}
        if firm := [gap for gap in gaps if not gap.doubt or gap.name in fixed]:
            return Judged(msg("exit 0, but {0}", _told(check, firm)), compared)
        if not gaps:
            return Judged(None, compared)
        mark = sha256(json.dumps([check.key, sorted(gap[:2] for gap in gaps)]).encode())
        flag = Flag(
            level="yellow",
            rule=gaps[0].doubt or "",
            path=f"(check {number})",
            mark=f"t{mark.hexdigest()}",
            why=msg("Check {0} is green, but {1}.", number, _told(check, gaps, most=10)),
        )
        return Judged(None, compared, flag)


def _told(check: Check, gaps: list[Gap], most: int = 3) -> str:
    if check.hidden:
        return plural("{0} test did not pass", "{0} tests did not pass", len(gaps))
    return some([fill(gap.how, " ".join(gap.name[:150].split())) for gap in gaps], most)


def _counts(cases: list[Case]) -> str:
    counts = Counter(case.outcome for case in cases)
    failed = counts["failed"] + counts["unloaded"]
    return msg("{0} passed, {1} failed, {2} skipped", counts["passed"], failed, counts["skipped"])


def _tally(before: Before | None, now: list[Case]) -> str:
    if before is None:
        return msg("{0}, and there is no report from the start", _counts(now))
    return msg("{0}; at the start, {1}", _counts(now), _counts(before.cases))
