"""A contract's checks, open and hidden, as the guard judges them and as they are run."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from oversight.engine.hook.calls import setting_for
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.hidden import command_of, unpack
from oversight.features.harness.reports.collecting import Reports
from oversight.features.harness.reports.junit import BadReport, Case
from oversight.features.harness.rules.shapes import Clauses, Hidden
from oversight.features.harness.run_command import run_check
from oversight.guard.call import Call, Verdict
from oversight.guard.judge import judge
from oversight.i18n.message import msg


class Check(NamedTuple):
    key: str  # the same in an amended contract
    hidden: Hidden | None = None  # or else `key` is its command


class Ran(NamedTuple):
    failure: str | None
    output: bytes = b""
    cases: list[Case] | None = None  # None: there was no report
    trouble: str = ""  # why a report could not be read
    selects: bool = False


def checks_in(clauses: Clauses) -> list[Check]:
    hidden = (Check(f"{each['run']} {each['digest']}", each) for each in clauses.get("hidden", []))
    return [*map(Check, clauses["verify"]), *hidden]


def verdict_on(root: str, clauses: Clauses, command: str) -> Verdict:
    cwd = os.path.normpath(os.path.join(root, clauses["folder"]))
    call = Call("shell", "verify", {"command": command}, cwd, command=command)
    return judge(call, setting_for(root))


class Runner:
    """`meanwhile` is called often, and whatever it raises ends the check."""

    def __init__(
        self, root: str, clauses: Clauses, private: Attachments, meanwhile: Callable[[], None]
    ) -> None:
        self._root, self._clauses, self._private = root, clauses, private
        self._meanwhile = meanwhile
        self._folder = tempfile.TemporaryDirectory(
            prefix="oversight-verify-", ignore_cleanup_errors=True
        )

    def close(self) -> None:
        self._folder.cleanup()

    @contextmanager
    def _readied(self, check: Check) -> Iterator[tuple[Reports, str]]:
        """With a folder of its own, which holds a hidden check for no longer than it must."""
        with tempfile.TemporaryDirectory(dir=self._folder.name, ignore_cleanup_errors=True) as own:
            command = check.key
            if check.hidden:
                command = command_of(check.hidden, unpack(self._private, check.hidden, own))
            yield Reports(self._root, self._clauses, command), own

    def runs_tests(self, check: Check) -> bool:
        with self._readied(check) as (reports, _):
            return reports.is_expected

    def run(self, check: Check, *, is_start: bool = False, compares: bool = True) -> Ran:
        """The boss is asked for neither a run at the start nor a hidden check."""
        with self._readied(check) as (reports, own):
            if is_start or check.hidden:
                verdict = verdict_on(self._root, self._clauses, reports.command)
                if verdict.verdict != "allow":
                    return Ran(msg("the guard holds it"))
            env = {k: v for k, v in os.environ.items() if not k.startswith("OVERSIGHT_")}
            # Or Python would run bytecode that nobody watches.
            env["PYTHONPYCACHEPREFIX"] = f"{own if check.hidden else self._folder.name}/pyc"
            with closing(reports):
                if compares:
                    reports.open(own, env, is_start=is_start, is_hidden=bool(check.hidden))
                ran = self._run(reports, env)
            return _with_cases(ran, reports, own) if compares else ran

    def _run(self, reports: Reports, env: dict[str, str]) -> Ran:
        def meanwhile() -> None:
            reports.drain()
            self._meanwhile()

        cwd = os.path.join(self._root, self._clauses["folder"])
        return Ran(*run_check(reports.command, cwd, env, self._clauses["timeout"], meanwhile))


def _with_cases(ran: Ran, reports: Reports, folder: str) -> Ran:
    try:
        cases = reports.cases()
    except BadReport as error:
        return ran._replace(trouble=msg("its report of tests cannot be read: {0}", error.why))
    if cases:  # a hidden test is named after the folder that it was unpacked in, this once
        place = f"{os.path.basename(folder)}."
        cases = [case._replace(name=case.name.rpartition(place)[2]) for case in cases]
    return ran._replace(cases=cases, selects=reports.selects)
