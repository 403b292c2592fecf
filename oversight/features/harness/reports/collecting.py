"""Gets the reports of one check: asked of pytest and unittest, or read where the contract says."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from glob import iglob
from itertools import islice

from oversight.features.harness.reports.junit import (
    LARGEST_REPORT,
    MOST_CASES,
    BadReport,
    Case,
    parse_report,
)
from oversight.features.harness.rules.shapes import Clauses
from oversight.features.harness.scripts import texts_behind
from oversight.i18n.message import msg
from oversight.store.files import read_bytes
from oversight.store.snapshots.tree_index import LARGEST_READ

_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_MOST_FILES = 2000
_PYTEST = r"(?i)(?<![\w.-])(?:py\.?test(?:-3|\.main)?|nox)(?![\w./-])"
_UNITTEST = r"-m\W{0,4}unittest\b|\bunittest\.main\b|\bmanage\.py test\b"
_OWN_REPORT = r"""--junit-?xml[=\s"',]+([\w./-]+)"""
_SELECTING = r"(?i)(?:pytest|addopts|unittest)\b.*[\s\"'](?:-[km]|--deselect)|\.py::"
# pytest fills this in only if a test started it, and that run's report then goes elsewhere.
_OUTERMOST = "$PYTEST_CURRENT_TEST"


def _settings(cwd: str) -> tuple[str | None, str]:
    """The file of pytest's settings, and its `addopts`."""
    for name in _SETTINGS:
        with suppress(OSError):
            text = read_bytes(path := os.path.join(cwd, name), LARGEST_READ).decode(
                errors="replace"
            )
            if "pytest" in name or re.search(r"(?m)^\[(?:tool[.:])?pytest\b", text):
                return path, "\n".join(re.findall(r"(?m)^addopts\b.*(?:\n[ \t]+\S.*)*", text))
    return None, ""


class Reports:
    """Runners write to a pipe, so that a script that starts several loses no report."""

    def __init__(self, root: str, clauses: Clauses, command: str) -> None:
        self._root, self._cwd = root, os.path.join(root, clauses["folder"])
        self.command, self._named = command, clauses.get("reports", [])
        text = texts_behind(root, clauses, command)
        self._settings_file, settings = _settings(self._cwd)
        self._is_listing = bool(re.search(r"\s--(?:co|collect-?only)\b", command))
        self._is_unittest = bool(re.search(_UNITTEST, text))
        self._is_free = "junit" not in settings and "no:junitxml" not in text
        self._own = re.findall(_OWN_REPORT, f"{text}\n{settings}")
        self.is_expected = not self._is_listing and bool(
            self._named or self._is_unittest or re.search(_PYTEST, text)
        )
        self.selects = bool(re.search(_SELECTING, f"{text}\n{' '.join(settings.split())}"))
        self._pipe: int | None = None
        self._piped = bytearray()
        self._before: dict[str, object] = {}

    def open(self, folder: str, env: dict[str, str], *, is_start: bool, is_hidden: bool) -> None:
        """Changes `env` and `command`. `folder` is empty, and ours."""
        self._before = self._files()
        os.mkdir(os.path.join(folder, _OUTERMOST))
        os.mkfifo(pipe := os.path.join(folder, _OUTERMOST, "report.xml"))
        self._pipe = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
        env.pop("PYTEST_CURRENT_TEST", None)
        options = [f"--junitxml={pipe}"] if self._is_free else []
        if is_hidden and self._settings_file:  # pytest looks for it only above the tests
            options += "-c", self._settings_file
        if is_start:  # tests that are broken then must not hide the others
            options += "--continue-on-collection-errors", "--maxfail=0"
        env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}".strip()
        if self._is_unittest:
            from oversight.features.harness.reports import unittest_hook

            shutil.copyfile(unittest_hook.__file__, os.path.join(folder, "sitecustomize.py"))
            env[unittest_hook.VARIABLE] = pipe
            env["PYTHONPATH"] = os.pathsep.join(filter(None, (folder, env.get("PYTHONPATH"))))
            first = f"PYTHONPATH={shlex.quote(folder)}{os.pathsep}"
            self.command = re.sub(r"(?<![^\s;&(])PYTHONPATH=", lambda _: first, self.command)

    def drain(self) -> None:
        if self._pipe is None:
            return
        with suppress(BlockingIOError):
            for _ in range(256):
                self._piped += os.read(self._pipe, 1 << 16)
                del self._piped[LARGEST_REPORT + 1 :]

    def close(self) -> None:
        self.drain()
        if self._pipe is not None:
            os.close(self._pipe)

    def _files(self) -> dict[str, object]:
        """With what tells a report that is written anew from one that was left there."""
        found: dict[str, object] = {}
        for base, patterns in ((self._root, self._named), (self._cwd, self._own)):
            for pattern in patterns:
                names = iglob(pattern, root_dir=base, recursive=True, include_hidden=True)
                for name in islice(names, _MOST_FILES + 1):
                    with suppress(OSError):
                        status = os.stat(path := os.path.normpath(os.path.join(base, name)))
                        found[path] = status.st_ino, status.st_size, status.st_ctime_ns
        return found

    def cases(self) -> list[Case] | None:
        """None if there was no report. Raises BadReport."""
        paths = [path for path, now in self._files().items() if self._before.get(path) != now]
        if len(paths) > _MOST_FILES:
            raise BadReport(msg("it is in more than {0} files", f"{_MOST_FILES:,}"))
        too_large = BadReport(msg("it is larger than {0} bytes", f"{LARGEST_REPORT:,}"))
        if (room := LARGEST_REPORT - len(self._piped)) < 0:
            raise too_large
        reports = list(filter(None, re.split(rb"(?=<\?xml )", bytes(self._piped))))
        for path in paths:
            try:
                reports.append(read_bytes(path, LARGEST_REPORT))
            except OSError as error:
                name = os.path.relpath(path, self._root)
                raise BadReport(msg("{0}: {1}", name, error.strerror)) from None
            if (room := room - len(reports[-1])) < 0:
                raise too_large
        cases = [case for report in reports for case in parse_report(report)]
        if len(cases) > MOST_CASES:
            raise BadReport(msg("it has more than {0} tests", f"{MOST_CASES:,}"))
        return cases if reports and not self._is_listing else None
