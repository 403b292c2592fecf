"""A session's conversation as plain pages. Any text here may be hostile, and none is masked."""

from typing import Literal, NamedTuple

EntryKind = Literal["prompt", "reply", "call", "note", "fault"]


class Entry(NamedTuple):
    id: str  # the same on every page that holds it
    position: int  # of its record in the transcript
    at: float  # 0 if the transcript does not say
    kind: EntryKind
    title: str = ""  # a call's tool, or our own words for a note or a fault
    about: str = ""  # what a call acts on, in one line
    text: str = ""  # what was said; a call's arguments
    result: str | None = None  # None until a call has one
    failed: bool = False
    is_steered: bool = False  # the boss wrote this prompt, or this call's command
    instead_of: str = ""  # the agent's own command, which did not run
    is_cut_off: bool = False  # it has no result, and no longer runs
    wraps: int = 0  # the calls that this script makes, if each gets an entry of its own

    @property
    def words(self) -> str:
        """All that a search looks at."""
        tool = self.title if self.kind == "call" else ""
        return "\n".join((tool, self.about, self.text, self.result or ""))


class Place(NamedTuple):
    """Which page is wanted."""

    agent: str
    around: int | None = None  # a position; None for the end
    until: float | None = None  # in a replay, the time after which nothing has been said yet
    query: str = ""  # where a long text is cut, its first match is kept


class Page(NamedTuple):
    entries: tuple[Entry, ...]
    start: int  # the positions that it covers
    stop: int
    first: int  # those of the whole conversation
    end: int
    remarks: tuple[str, ...] = ()  # what is amiss with the transcript
    found: str = ""  # the id of the entry that a search led to


class Todo(NamedTuple):
    text: str
    status: str  # pending, in_progress, completed or cancelled


class Overview(NamedTuple):
    todos: tuple[Todo, ...] = ()
    context: int | None = None  # the tokens that the model was last given, and its answer
    window: int | None = None  # how many it can take
    is_window_inferred: bool = False  # from the model's name
    is_compacted: bool = False  # since its last answer
