"""What a source reports about another tool's run. All of it is plain JSON, and untrusted text."""

from typing import Literal, NamedTuple, Protocol, TypedDict

from oversight.core.panels import Checklist


class ObservedStage(TypedDict):
    id: str
    label: str  # one short word, for the stage strip
    status: Literal["done", "current", "pending"]


class ObservedBudget(TypedDict):
    used: float | None
    limit: float | None


class ObservedAgent(TypedDict):
    name: str
    role: str
    last_at: float | None
    last_did: str
    tokens: int | None


class ObservedFile(TypedDict):
    path: str  # relative to the workspace, and inside it
    label: str  # what it is evidence of


class Finding(TypedDict):
    kind: str
    message: str


class Moment(TypedDict):
    """One line of a run's history. Equal moments are recorded once."""

    at: float | None  # seconds since the epoch
    who: str
    what: str  # one or two words
    text: str


class Observation(TypedDict):
    id: str
    title: str
    pipeline: str
    inferred: bool  # guessed from files, rather than stated by the other tool
    parent: str | None
    state: Literal["running", "halted", "failed_locked", "done"]
    outcome: Literal["completed", "failed", "closed", "cancelled"] | None
    source_state: str | None
    stage: str | None
    stages: list[ObservedStage]
    budgets: dict[str, ObservedBudget]  # "tokens", "seconds", "retries"
    burn: list[tuple[float, float]]  # (when, tokens), oldest first
    started_at: float | None
    progress_at: float | None  # the newest real progress; None if unknown
    working: str | None  # who should be making progress; None if nobody, so it cannot stall
    warnings: list[Finding]
    checklists: list[Checklist]
    facts: dict[str, str]  # label: value, shown to the boss as they are
    details: dict[str, object]  # the source's own figures, for `status --json`
    agents: list[ObservedAgent]
    files: list[ObservedFile]
    history: list[Moment]  # oldest first


class Reading(NamedTuple):
    runs: list[Observation]
    warnings: list[Finding]  # about the files as a whole, not about one run


class Source(Protocol):
    """A module that reads one foreign format."""

    NAME: str

    def inputs(self, root: str) -> list[str]:
        """The files whose change calls for a new reading, present or not. Asked every second."""

    def read(self, root: str) -> Reading:
        """Read the runs; none if the format is absent.

        Raises OversightError when nothing can be read, and the last reading stays on show.
        """
