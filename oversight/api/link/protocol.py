"""What the two ends of a link say: JSON-RPC 2.0, one message a line.

A field may be added to any table here. Any other change needs a new `PROTOCOL`.
"""

import json
from collections.abc import Iterator
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

import msgspec
from msgspec import Meta

from oversight.core.errors import OversightError, Refusal
from oversight.core.units import LARGEST
from oversight.i18n.message import msg
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store.journals.journal import LATEST_TIME

T = TypeVar("T")

PROTOCOL = 1
LONGEST_MESSAGE = 8 * 1024 * 1024
MOST_WORKSPACES, MOST_RUNS = 200, 10_000  # of a machine; of a workspace
HEARTBEAT = 5.0
EVERY_WORKSPACE = ""  # in place of a root
UNKNOWN_METHOD, _BAD_PARAMS, _FAILED, _REFUSED = -32601, -32602, 1, 3

Time = Annotated[float, Meta(ge=0, lt=LATEST_TIME / 2)]
Count = Annotated[int, Meta(ge=0)]
Root = Annotated[str, Meta(pattern=r"\A/[^\x00]{0,4095}\Z")]
Stem = Annotated[str, Meta(pattern=r"\A(\*|[A-Za-z0-9][A-Za-z0-9_-]{0,63})\Z")]  # a run's id, or *
Word = Annotated[str, Meta(pattern=r"\A[\w.+:/-]{1,64}\Z")]
Sentence = Annotated[str, Meta(max_length=4000)]
Told = tuple[Word, Sentence, Sentence]  # an alarm's kind, message and key
Have = dict[str, tuple[Count, str]]  # each mirrored journal's size, and a digest of its end


class Hello(TypedDict):
    protocol: int
    version: Word


class Pong(TypedDict):
    clock: tuple[Time, Time]
    trusts: Annotated[list[Word], Meta(max_length=1000)]  # fingerprints
    stuck: Annotated[list[Root], Meta(max_length=MOST_WORKSPACES)]


class Lines(TypedDict):
    run: Stem
    offset: Count
    base64: str
    is_rewritten: bool  # what was sent before is no longer the journal's beginning


class RunFacts(TypedDict):
    """What no journal says."""

    ended: Annotated[list[Word], Meta(max_length=1000)]  # processes
    alarms: Annotated[list[Told], Meta(max_length=20)]
    pause: Sentence  # why `[budget]` holds it
    is_unhooked: bool
    is_stalled: bool


class Facts(TypedDict):
    alarms: Annotated[list[Told], Meta(max_length=50)]
    stall_after: Annotated[float, Meta(ge=0)]
    spend: Any  # checked apart, since the rest is of use without it


class News(TypedDict):
    root: Root
    lines: list[Lines]
    runs: NotRequired[dict[Stem, RunFacts | None]]  # None: it is no longer listed
    facts: NotRequired[Facts]


class Roots(TypedDict):
    roots: Annotated[list[Root], Meta(max_length=MOST_WORKSPACES)]
    more: Count  # those beyond the limit


class Outcome(TypedDict):
    message: Sentence
    warnings: Annotated[list[Sentence], Meta(max_length=1000)]
    missed: NotRequired[Annotated[list[Root], Meta(max_length=1000)]]  # by a halt of them all


class _Error(TypedDict):
    code: int
    message: str
    data: NotRequired[tuple[Word, str, str]]  # a refusal's rule, why and next step


class Envelope(TypedDict):
    jsonrpc: str
    id: NotRequired[int | str | None]
    method: NotRequired[str]
    params: NotRequired[dict[str, Any]]
    result: NotRequired[Any]
    error: NotRequired[_Error]


class Garbled(OversightError):
    """The other end said something that this one does not understand."""


def encode(**fields: object) -> bytes:
    line = json.dumps(with_templates({"jsonrpc": "2.0", **fields}), separators=(",", ":"))
    if len(line) >= LONGEST_MESSAGE:
        raise OversightError(_too_long())
    return f"{line}\n".encode()


def _too_long() -> str:
    return msg("A link carries at most {0} MiB at once.", LONGEST_MESSAGE // 1024**2)


def decode(line: bytes) -> Envelope:
    def number(text: str) -> float:
        if not abs(value := float(text)) <= LARGEST:
            raise ValueError(f"{text[:40]} is out of range")
        return int(text) if text.lstrip("-").isdecimal() else value

    try:
        value = json.loads(line, parse_int=number, parse_float=number, parse_constant=number)
    except (ValueError, RecursionError) as error:
        raise Garbled(str(error)) from None
    return shaped(restore_messages(value), Envelope)


def shaped(value: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise Garbled(str(error)[:200]) from None


def error_table(error: Exception) -> _Error:
    table = _Error(code=_BAD_PARAMS if isinstance(error, Garbled) else _FAILED, message=str(error))
    if isinstance(error, Refusal):
        table["code"], table["data"] = _REFUSED, (error.rule, error.why, error.next_step)
    return table


def error_from(table: _Error, machine: str) -> OversightError:
    if table["code"] == UNKNOWN_METHOD:
        return OversightError(msg("The oversight of {0} is too old for this.", machine))
    if data := table.get("data"):
        return Refusal(data[0], msg("{0}: {1}", machine, data[1][:2000]), data[2][:2000])
    return OversightError(msg("{0}: {1}", machine, table["message"][:2000]))


class LineBuffer:
    def __init__(self) -> None:
        self.rest = bytearray()

    def lines_in(self, block: bytes) -> Iterator[bytes]:
        *ends, rest = block.split(b"\n")
        for end in ends:
            line, self.rest = bytes(self.rest) + end, bytearray()
            if line.strip():
                yield line
        self.rest += rest
        if len(self.rest) > LONGEST_MESSAGE:
            raise Garbled(_too_long())
