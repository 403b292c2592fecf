"""What a contract's events and its slice of the state hold."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from oversight.core.actors import ACTING
from oversight.core.errors import Refusal
from oversight.core.events import Data, check_present, check_shape
from oversight.i18n.message import msg

STAGES = ("contract", "execute", "verify", "gate")
ROLES = ("definer", "scanner", "verifier", "judge", "executor")
MOST_FLAGS = 100
# The rules under which a claim of success is recorded: the agent went on, or its words stand.
SENT_BACK, CLAIM_STANDS = "sent-back", "early-claim"

Verdict = Literal["passed", "vetoed", "asked", "again"]
Level = Literal["red", "orange", "yellow"]
LEVELS: tuple[Level, ...] = ("red", "orange", "yellow")


class Deliverable(TypedDict):
    what: str
    evidence: str | None  # a pattern that a new or changed file must match


class Hidden(TypedDict):
    file: str  # where it was taken from: absolute if that is outside the workspace
    run: str  # the command that is given its path; "" for a script
    digest: str  # of the kept copy; "" until the contract is pinned


class Clauses(TypedDict):
    intent: str
    deliverables: list[Deliverable]
    verify: list[str]
    folder: str  # where those commands run
    timeout: float
    write: list[str]  # empty: anywhere
    forbidden: list[str]
    prose: list[str]  # prohibitions that no machine checks
    ignore: list[str]
    strict: bool
    reports: NotRequired[list[str]]  # patterns for the JUnit XML that the commands write
    hidden: NotRequired[list[Hidden]]  # checks that follow those in `verify`


class Pins(TypedDict):
    """By path, the mark of each file that must stay as it is: "" for one that must not appear."""

    contracts: dict[str, str]
    scripts: dict[str, str]


class Start(TypedDict):
    index: str  # the digest of the list of every file, with its own digest
    snapshot: str  # holds their content, for diffs
    ignored: list[str]  # the .gitignore files as they were then
    tests: int
    reports: NotRequired[str]  # the digest of what the checks reported; from rules version 2


class Flag(TypedDict):
    level: Level
    rule: str
    path: str
    mark: str  # the file's kind and digest, or "" if it is gone
    why: str


class Look(TypedDict):
    """The tree at one moment, compared with the contract's start."""

    tree: str
    changed: int
    flags: list[Flag]
    evidence: list[str | None]  # for each deliverable
    leftovers: list[str]  # debug prints and swallowed errors, as "path:line: what"
    strays: list[str]


class Compared(TypedDict):
    """Whether a check's tests were compared with the start, and their counts or why not."""

    done: bool
    words: str


class Verification(TypedDict):
    actor: str
    at: float
    tree: str
    failures: list[str | None]  # for each command, how it failed
    output: str  # its digest. The output itself is in no journal.
    moved: list[str]  # what changed while it ran
    flags: list[Flag]
    stands: bool
    tests: NotRequired[list[Compared]]  # for each check
    hidden_output: NotRequired[str]  # its digest


class Card(TypedDict):
    """The request that is before the boss, and what a yes would do."""

    request: str
    kind: Literal["accept", "gate", "escalate", "amend", "broken"]
    flags: list[Flag]
    clauses: Clauses | None
    pins: Pins | None


class Own(TypedDict):
    clauses: Clauses | None
    pins: Pins
    start: Start | None
    neighbours: dict[str, list[str]]  # the contracts that were open with this one, and their files
    look: Look | None
    verifying: str | None
    verification: Verification | None
    accepted: dict[str, str]  # by path, the mark that the boss accepted
    rejected: dict[str, str]
    cards: list[Card]
    review: str | None  # the digest of the whole diff behind the latest card
    verdict: Verdict | None
    causes: list[list[str]]  # of the latest veto: a rule's name, and a sentence
    vetoes: int
    granted: int  # vetoes that the boss has allowed beyond the pipeline's
    calls: int
    violations: int
    written: list[str]  # what the guard saw its executors write
    unseen: list[str]  # agents that ran a program, and so may have written
    log: list[list[str]]
    hidden_veto: NotRequired[str]  # the tree on which a hidden check last caused a veto
    claims: NotRequired[dict[str, str]]  # of success, since the last gate: the rule, by actor
    is_scanned: NotRequired[bool]  # by the scanner of a launched team, since the hand-in


_SEEN = {**ACTING, "look": "table"}
_REVIEW = {"diff": "text", "review": "name?"}
_TERMS = {"clauses": "table", "pins": "table"}
EVENTS = {
    "contract-new": {**ACTING, **_TERMS, "start": "table"},
    "contract-amend": {"actor": "name", "role": "name?", **_TERMS, "diff": "text"},
    "contract-neighbour": {"run": "name", "files": "paths"},
    "contract-take": ACTING,
    "contract-scan": {**_SEEN, **_REVIEW, "role": "name?", "ask": "flag"},
    "contract-verifying": ACTING,
    # `crossed`: all that moved is another contract's work, which is nobody's fault.
    "contract-verified": {
        **_SEEN,
        "failures": "paths",
        "output": "name",
        "moved": "paths",
        "crossed": "flag",
    },
    "contract-gate": {**_SEEN, **_REVIEW, "moved": "paths", "crossed": "flag", "lost": "flag"},
}

_CLAUSES = {
    "intent": "words",
    "deliverables": "tables",
    "folder": "text",
    "timeout": "amount",
    "strict": "flag",
}
_FLAG = {"level": "name", "rule": "name", "path": "document", "mark": "text", "why": "document"}


def check_parts(kind: str, data: Data) -> None:
    """The tables inside an event, so that no rule needs to doubt a type."""
    shape = EVENTS[kind]
    _check_texts(data, *(key for key in ("moved", "files") if key in shape))
    if "clauses" in shape:
        clauses = data["clauses"]
        check_shape("contract", clauses, _CLAUSES)
        _check_texts(clauses, "verify", "write", "forbidden", "prose", "ignore")
        _require(bool(clauses["verify"]), "verify")
        check_present("contract", clauses, {"reports": "texts", "hidden": "tables"})
        for hidden in clauses.get("hidden", []):
            check_shape("hidden check", hidden, {"file": "words", "run": "text", "digest": "name"})
        for deliverable in clauses["deliverables"]:
            check_shape("deliverable", deliverable, {"what": "words", "evidence": "text?"})
        check_shape("contract", data["pins"], {"contracts": "table", "scripts": "table"})
        marks = [*data["pins"]["contracts"].values(), *data["pins"]["scripts"].values()]
        _check_texts({"pins": marks}, "pins")
    if "start" in shape:
        check_shape("start", data["start"], {"index": "name", "snapshot": "name"})
        _require(type(data["start"].get("tests")) is int, "tests")
        _check_texts(data["start"], "ignored")
        check_present("start", data["start"], {"reports": "name"})
    if kind == "contract-gate" and "ruling" in data:
        check_shape(kind, data, {"ruling": "table"})
        check_shape("ruling", data["ruling"], {"verdict": "name", "causes": "names"})
    if kind == "contract-verified":
        check_present(kind, data, {"tests": "tables", "hidden_output": "name"})
        for compared in data.get("tests", []):
            check_shape("comparison", compared, {"done": "flag", "words": "text"})
    if "look" in shape:
        look = data["look"]
        check_shape("look", look, {"tree": "name", "flags": "tables", "evidence": "paths"})
        _require(type(look.get("changed")) is int, "changed")
        _check_texts(look, "leftovers", "strays")
        for flag in look["flags"]:
            check_shape("flag", flag, _FLAG)
            _require(flag["level"] in LEVELS, "level")


def _check_texts(table: Mapping[str, object], *keys: str) -> None:
    for key in keys:
        value = table.get(key)
        _require(isinstance(value, list) and all(isinstance(item, str) for item in value), key)


def _require(is_sound: bool, key: str) -> None:
    if not is_sound:
        raise Refusal(
            "malformed", msg("The {0} of this event cannot be read.", key), msg("Correct it.")
        )
