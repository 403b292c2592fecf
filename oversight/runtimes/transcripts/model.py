"""A transcript in no runtime's own terms, and the base of each runtime's reader.

Import, the conversation, `probe`, turn endings and the `unguarded` alarm read through this. Only
the hook's counting of tokens does not: it skips most lines, and shares just the parser of usage.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from oversight.engine.hook import signals
from oversight.guard.call import Call
from oversight.runtimes.transcripts.counting import DAMAGE, Record, Response, text_of, time_of
from oversight.runtimes.transcripts.lines import last_records, records_in, size_of
from oversight.store.files import naming

if TYPE_CHECKING:
    from oversight.runtimes.transcripts.records import Records

ATTACHMENT = "[image]"
MOST_TODOS = 200

_OPENING_RECORDS = 100
_TAILS = (64 * 1024, 512 * 1024, 4 * 1024 * 1024)
_ENOUGH_INPUTS = 2


class Prompt(NamedTuple):
    """A turn begins."""

    id: str
    at: float
    text: str  # the user's own words; empty if the turn was not begun by the user
    branch: str | None = None


class Input(NamedTuple):
    """Whatever the model is given, whole: a prompt with the runtime's additions, or results."""

    content: object  # as the runtime wrote it
    is_hooked: bool = False  # a hook always comes before it
    needs_reply: bool = True  # False if it may arrive after a turn without beginning another


class Reply(NamedTuple):
    """The model said or called something."""

    id: str  # the same for each part of one message
    text: str = ""
    model: str = ""


class ToolCall(NamedTuple):
    id: str  # unique in the transcript
    at: float
    call: Call
    call_id: str  # the model's own, which its result gives
    wraps: int = 0  # how many calls a script spells out


class ToolResult(NamedTuple):
    call_id: str
    content: object
    failed: bool


class FinalAnswer(NamedTuple):
    """What the agent hands back for its turn, unless a further part of its reply follows."""

    text: str


class TurnEnd(NamedTuple):
    id: str
    at: float
    how: signals.TurnEnd = "finished"
    cause: str = ""


class Note(NamedTuple):
    """What the runtime itself did or added, which is neither a prompt nor a reply."""

    title: str  # our own words
    text: str = ""


class Plan(NamedTuple):
    """The to-do list, or a change to it."""

    steps: list[tuple[str, str, str]]  # an id, a text and a status; what is empty stays as it was
    is_whole: bool = True


class Context(NamedTuple):
    """How full the model's context now is."""

    tokens: int | None
    model: str = ""
    window: int | None = None
    is_compacted: bool = False


class Whose(NamedTuple):
    """The agent whose transcript is wanted."""

    session: str
    actor: str  # its name in the run
    agent: str  # a sub-agent's own id, where that is known
    beside: str  # the main agent's transcript, likewise

    @property
    def is_main(self) -> bool:
        return "/" not in self.actor


Item = Prompt | Input | Response | Reply | ToolCall | ToolResult | FinalAnswer | TurnEnd
Shown = Item | Note | Plan | Context


class TranscriptReader(ABC):
    """Reads one agent's transcript. Its attributes fill in as its records are read."""

    files = ""  # a pattern that finds the main agents' transcripts, from the runtime's folder
    markers: tuple[bytes, ...] = (b"{",)  # a line with an input or a reply holds one of these
    plan_markers: tuple[bytes, ...] = ()  # and so does a line with a `Plan`

    session = ""  # as its hooks give it
    folder = ""  # where it was started
    began = 0.0
    is_subagent = False
    inherits = False  # it began with its parent's conversation
    has_encrypted_input = False

    def __init__(self, path: str) -> None:
        self.path = path

    @abstractmethod
    def items_in(self, record: Record) -> Iterator[Item]:
        """Given the records in order. A damaged one may raise any of `DAMAGE`."""

    def shown_in(self, record: Record) -> Iterator[Shown]:
        """For the conversation. After the first record, they may come in any order."""
        return self.items_in(record)

    @property
    def is_in_parents_history(self) -> bool:
        """Whether the last record given to `items_in` is a sub-agent's copy of its parent's."""
        return False

    @staticmethod
    def agent_of(mark: str, session: str) -> str | None:
        """The sub-agent to which a key of the session's cursor belongs."""
        return None

    @staticmethod
    def patterns_of(whose: Whose) -> list[str]:
        """Globs for an agent's transcript: absolute, or from the runtime's folder."""
        return []

    def has(self, whose: Whose) -> bool:
        """False if the file holds many transcripts, and not this one."""
        return True

    def records(self, whose: Whose) -> "AbstractContextManager[Records]":
        from oversight.runtimes.transcripts.records import lines_at

        return lines_at(self.path)

    def read(self, records: Iterable[Record]) -> Iterator[tuple[float, Item]]:
        """Each item with its record's time. Damaged records are passed over."""
        for record in records:
            with suppress(*DAMAGE):
                at = time_of(record)
                yield from ((at, item) for item in self.items_in(record))

    def last_mark(self, newest_first: Iterable[Record]) -> signals.TurnMark | None:
        """What the end says of the turn, for a runtime whose hooks do not tell everything."""
        return None

    def mark_at_exit(self, last_written: float) -> signals.TurnMark | None:
        """The same, where a session that has exited leaves it elsewhere."""
        return None

    @staticmethod
    def other_folders() -> list[str]:
        """Where to look for `files`, besides the usual folder and that of the user's settings."""
        return []

    @classmethod
    def opened_at(cls, path: str) -> Iterator[Self]:
        """The transcripts in a file, each read until its folder is known."""
        reader = cls(path)
        for record in records_in(path, _OPENING_RECORDS):
            list(reader.read([record]))
            if reader.folder:
                break
        yield reader

    @cached_property
    def last_exchanges(self) -> tuple[list[float], float]:
        """When the model was given the last inputs that it has answered, and when it last spoke."""
        size, asked, answered = size_of(self.path) or 0, list[float](), 0.0
        for tail in _TAILS if size else ():
            with naming(self.path, "read"):
                records = [*last_records(self.path, tail, self.markers)]
            asked, answered = self.exchanges_in(reversed(records))
            if tail >= size or len(asked) == _ENOUGH_INPUTS:
                break
        return asked, answered

    def tail(self, size: int, session: str) -> list[Record]:
        """The first record, which may say whose the others are, and those in the last bytes."""
        first = records_in(self.path, 1) if (size_of(self.path) or 0) > size else ()
        return [*first, *reversed([*last_records(self.path, size)])]

    def exchanges_in(self, records: Iterable[Record]) -> tuple[list[float], float]:
        asked, waiting, answered = [], 0.0, 0.0
        for at, item in self.read(records):
            if isinstance(item, Input) and item.is_hooked:
                waiting = at
            elif isinstance(item, Reply):
                asked += [waiting] if waiting else []
                waiting, answered = 0, max(answered, at)
        return asked[-_ENOUGH_INPUTS:], answered


def tables_in(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def table_of(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def text_in(content: object) -> str:
    """A message, whether that is text or a list of parts."""
    if not isinstance(content, str):
        parts = (part.get("text") for part in tables_in(content))
        content = "\n".join(part for part in parts if isinstance(part, str))
    return content.lstrip()


def is_attachment(part: Record) -> bool:
    kinds = ("image", "input_image", "local_image", "localImage")
    return part.get("type") in kinds or "inlineData" in part


def with_attachments(words: str, content: object) -> str:
    marks = [ATTACHMENT for part in tables_in(content) if is_attachment(part)]
    return " ".join([*marks, words]).strip()


def plan_in(steps: object, field: str) -> Iterator[Plan]:
    """A whole list, whose steps have their text in `field`."""
    if isinstance(steps, list):
        each = enumerate(tables_in(steps)[:MOST_TODOS])
        yield Plan([(str(n), text_of(s.get(field)), text_of(s.get("status"))) for n, s in each])


def context_after(response: Response) -> Iterator[Context]:
    if given := response.terms.get("context") or sum(response.counts[:3]):
        yield Context(given + response.counts[3], response.model[:200])


def cause_in(error: object) -> str:
    """An error's own message, out of the JSON that clients wrap it in."""
    for _ in range(5):
        if isinstance(error, dict):
            error = error.get("error") or error.get("message") or ""
        elif isinstance(error, str) and "{" in error:
            with suppress(*DAMAGE):
                error = json.JSONDecoder().raw_decode(error, error.index("{"))[0]
    return str(error)
