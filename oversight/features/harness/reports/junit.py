"""Reads JUnit XML, which the code under test may have written."""

import re
from typing import Literal, NamedTuple
from xml.parsers import expat

from oversight.i18n.message import msg

LARGEST_REPORT = 64 * 1024 * 1024
MOST_CASES = 200_000
_DEEPEST = 50
_LONGEST = 500

# `unloaded`: a file, a class or a package whose tests could not even be listed.
Outcome = Literal["passed", "skipped", "failed", "unloaded"]
_WORST_LAST: tuple[Outcome, ...] = ("passed", "skipped", "failed", "unloaded")
_UNLOADED = r"collection failure|[Ss]uite failed to run|\[(?:build|setup) failed\]"


class Case(NamedTuple):
    name: str
    outcome: Outcome
    reason: str = ""  # for a skip
    place: str = ""  # the file that skipped it, where the runner says


class BadReport(ValueError):
    @property
    def why(self) -> str:
        return self.args[0]  # type: ignore[no-any-return]


class _Reader:
    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self._open: list[str] = []
        self._case, self._group, self._text = Case("", "passed"), "", ""

    def start(self, tag: str, given: dict[str, str]) -> None:
        if not self._open and tag not in ("testsuites", "testsuite"):
            raise BadReport(msg("it is not JUnit XML"))
        if len(self._open) >= _DEEPEST:
            raise BadReport(msg("it is nested too deeply"))
        if tag == "testcase":
            self._group, name = given.get("classname", "")[:_LONGEST], given.get("name", "")
            is_off = given.get("status") in ("notrun", "disabled", "skipped")
            whole = ".".join(filter(None, (self._group, name[:_LONGEST])))
            self._case, self._text = Case(whole, "skipped" if is_off else "passed"), ""
        elif self._open[-1:] == ["testcase"]:
            kind = "xfail" if given.get("type") == "pytest.xfail" else ""
            self._note(tag, given.get("message", "")[:_LONGEST] or kind)
        self._open.append(tag)

    def _note(self, tag: str, message: str) -> None:
        name = self._case.name
        if tag == "skipped":
            self._case = _worse(self._case, Case(name, "skipped", message))
        elif tag in ("failure", "error") and re.fullmatch(_UNLOADED, message):
            self._case = Case(name, "unloaded")
        elif tag in ("failure", "error") and re.search(_UNLOADED, name):
            self._case = Case("" if re.search(_UNLOADED, self._group) else self._group, "unloaded")
        elif tag in ("failure", "error"):
            self._case = _worse(self._case, Case(name, "failed"))

    def text(self, text: str) -> None:
        if self._open[-1:] == ["skipped"]:
            self._text = (self._text + text)[: 4 * _LONGEST]

    def end(self, tag: str) -> None:
        self._open.pop()
        if tag != "testcase":
            return
        case = self._case
        # pytest's "FILE:LINE: REASON", which for a whole file is "('FILE', LINE, 'REASON')".
        if found := re.match(r"\('(.+?)', \d+, .(?:Skipped: )?(.*).\)$", self._text):
            case = case._replace(place=found[1], reason=found[2])
        elif found := re.match(r"(.+?\.py):\d+: ", self._text):
            case = case._replace(place=found[1])
        self.cases[case.name] = _worse(self.cases.get(case.name, case), case)
        if len(self.cases) > MOST_CASES:
            raise BadReport(msg("it has more than {0} tests", f"{MOST_CASES:,}"))


def _worse(one: Case, other: Case) -> Case:
    return max(one, other, key=lambda case: _WORST_LAST.index(case.outcome))


def _refuse_doctype(*_: object) -> None:
    raise BadReport(msg("it has a DOCTYPE"))  # the only way to entities and to other files


def parse_report(content: bytes) -> list[Case]:
    """One case for each name, with its worst outcome. Raises BadReport."""
    reader, parser = _Reader(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler, parser.buffer_text = reader.text, True
    try:
        parser.Parse(content.lstrip(), True)
    except BadReport:
        raise
    except (expat.ExpatError, ValueError, LookupError):  # the last two for an unknown encoding
        raise BadReport(msg("it is not well-formed XML")) from None
    return list(reader.cases.values())
