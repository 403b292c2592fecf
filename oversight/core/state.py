"""What a journal folds into. It is plain JSON, so a checkpoint is the state itself.

The workspace's own journal folds into the same shape under the id `ALL`: halting it is the
halt-all, and its decisions and damage follow the same rules as a run's.
"""

from typing import Literal, TypedDict, TypeVar

from oversight.core.pipeline import Pipeline, empty_pipeline

ALL = "*"
BUDGETS = ("tokens", "seconds", "retries")
# How many finished requests, decisions and so on the state keeps. The journal keeps them all.
RECENT = 50

T = TypeVar("T")


class Request(TypedDict):
    id: str
    digest: str
    reason: str
    text: str
    actor: str | None  # None when a limit asks
    role: str | None
    at: float
    budget: str | None
    raise_to: float | None
    status: Literal["open", "approved", "denied", "spent", "void"]
    note: str  # the boss's, or why it is void
    decision: int | None


class Decision(TypedDict):
    number: int | None  # None for the echo of a decision on all runs
    echoes: int | None  # that decision's number in the workspace's journal
    verb: str
    subject: str
    note: str
    at: float
    signer: str | None
    files: list[str]  # SHA-256 of the document and of the signature
    awaits: Literal["stop", "go", "answer"]  # what an agent must hear for it to be obeyed
    status: Literal["written", "obeyed", "void"]
    obeyed_by: str | None


class Halt(TypedDict):
    note: str
    at: float
    awake: float
    ids: list[str]  # of the halts recorded since the last reopening


class Actor(TypedDict):
    roles: list[str]
    at: float
    did: str
    tokens: float | None


class Evidence(TypedDict):
    stage: str
    actor: str
    sha256: str


class Problem(TypedDict):
    kind: str
    message: str


class State(TypedDict):
    id: str
    workspace: str | None  # None until the first line has been folded
    place: str | None
    former_places: dict[str, int]  # how many decisions there were on leaving each
    title: str
    pipeline: Pipeline
    started_at: float | None
    runs: dict[str, str]  # the workspace's journal only: the pipeline of each run created

    at: float
    awake: float
    active: float  # awake seconds spent under no hold
    progress: float  # `active` at the last real progress
    progress_by: str | None
    progress_seq: int
    stall_after: float | None

    stage: int  # the number of stages completed
    signed: dict[str, dict[str, str]]  # stage, role: actor
    outcome: str | None
    halt: Halt | None
    halts: int  # how many there have ever been
    all_halted: bool
    all_halts: int
    lock: str | None  # why the run is failed_locked
    hold_digest: str  # changes with every halt, lock, ending and reopening

    limits: dict[str, float]
    first_limits: dict[str, float]
    counters: dict[str, float]
    burn: list[list[float]]  # [active, tokens]

    requests: list[Request]
    decisions: list[Decision]
    decision_count: int
    actors: dict[str, Actor]
    evidence: dict[str, Evidence]
    problems: list[Problem]
    losses: list[str]  # what marks each loss of history that has been recorded


def blank_state(run_id: str) -> State:
    return State(
        id=run_id,
        workspace=None,
        place=None,
        former_places={},
        title="",
        pipeline=empty_pipeline(),
        started_at=None,
        runs={},
        at=0.0,
        awake=0.0,
        active=0.0,
        progress=0.0,
        progress_by=None,
        progress_seq=0,
        stall_after=None,
        stage=0,
        signed={},
        outcome=None,
        halt=None,
        halts=0,
        all_halted=False,
        all_halts=0,
        lock=None,
        hold_digest="",
        limits={},
        first_limits={},
        counters={"retries": 0},
        burn=[],
        requests=[],
        decisions=[],
        decision_count=0,
        actors={},
        evidence={},
        problems=[],
        losses=[],
    )


def label_of(state: State) -> str:
    return "The workspace" if state["id"] == ALL else state["id"]


def remember(recent: list[T], item: T) -> None:
    recent.append(item)
    del recent[:-RECENT]
