"""Has `unittest` write JUnit XML. A copy runs as `sitecustomize` in the project's own Python, so
it needs only the standard library, of any version from 3.7."""

from __future__ import annotations

import os
import re
import sys
import unittest
from html import escape
from typing import Any

VARIABLE = "OVERSIGHT_TEST_REPORT"

_STAND_INS = r"unittest\.loader\.\w+\.(.+)|(?:setUp|tearDown)\w+ \((.+)\)"


def _case(test: Any, tag: str = "", message: str = "") -> str:
    name = getattr(test, "test_case", test).id()
    whole = re.fullmatch(_STAND_INS, name)
    if whole:
        name, message = whole[1] or whole[2], message or "collection failure"
    name, message = (escape(re.sub(r"[\0-\x1f]", " ", text)) for text in (name, message))
    inside = f'<{tag} message="{message}"/>' if tag else ""
    return f'<testcase name="{name}">{inside}</testcase>'


def _write(path: str, cases: list[str]) -> None:
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        file.write(f'<?xml version="1.0"?><testsuite>{"".join(cases)}</testsuite>')


def _install() -> None:
    kind: Any = unittest.TextTestResult
    start, stop, succeed = kind.startTestRun, kind.stopTestRun, kind.addSuccess

    def started(result: Any) -> None:
        # Taken away meanwhile, so that a run which a test makes reports nothing.
        result._report = os.environ.pop(VARIABLE, None)
        start(result)

    def succeeded(result: Any, test: Any) -> None:
        vars(result).setdefault("_passed", []).append(_case(test))
        succeed(result, test)

    def stopped(result: Any) -> None:
        stop(result)
        path = getattr(result, "_report", None)
        if path:
            failed = [test for test, _ in result.failures + result.errors]
            cases = [_case(test, "failure") for test in failed + result.unexpectedSuccesses]
            cases += [_case(test, "skipped", str(why) or "Skipped") for test, why in result.skipped]
            cases += [_case(test, "skipped", "xfail") for test, _ in result.expectedFailures]
            _write(path, getattr(result, "_passed", []) + cases)
            os.environ[VARIABLE] = path

    kind.startTestRun, kind.stopTestRun, kind.addSuccess = started, stopped, succeeded
    if "unittest" in getattr(sys, "orig_argv", [])[1:4]:
        _write(os.environ[VARIABLE], [])  # so that ending before any test shows as such


def _run_the_shadowed_one() -> None:
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
    own = sys.modules.pop(__name__)
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", own)


if __name__ == "sitecustomize":
    if VARIABLE in os.environ and "PYTEST_CURRENT_TEST" not in os.environ:
        _install()
    _run_the_shadowed_one()
