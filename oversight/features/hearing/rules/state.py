"""A hearing's slice of the state. Speeches stay in the journal, and private text out of both."""

from typing import Literal, TypedDict

from oversight.core.errors import Refusal
from oversight.core.pipeline import Pipeline
from oversight.core.state import State
from oversight.i18n.message import join, msg, term

CLERK, JUDGE, PLAINTIFF, DEFENDANT = ROLES = ("clerk", "judge", "plaintiff", "defendant")
PARTIES = (PLAINTIFF, DEFENDANT)
SPEAKERS = (JUDGE, *PARTIES)
STAGES = ("prepare", "opening", "issues", "evidence", "debate", "closing", "deliver")
SPOKEN_STAGES = STAGES[1:-1]
DELIVERABLES = {
    "transcript": msg("transcript"),
    "issues": msg("review of the issues"),
    "strengthen": msg("list of what to strengthen"),
}


class Terms(TypedDict):
    dispatches: int
    exchanges: int  # on each issue
    review: bool  # whether delivering asks the boss; the ladder has a card of its own


class Filing(TypedDict):
    """What may be said in public about the case."""

    sha256: str
    documents: list[str]  # the ids of the public ones
    private: int  # how many others there are
    drills: str | None  # the accepted hearing whose recovery this one tests


class Turn(TypedDict):
    id: str
    stage: str
    role: str
    issue: str | None
    answers: list[str]
    replaces: str | None  # the cancelled turn that this one dispatches again
    status: Literal["open", "spoken", "cancelled", "void"]
    actor: str | None  # who took the packet, and so must speak
    attested: bool
    unread: list[int] | None  # the packet's parts; None until it is first asked for
    seqs: list[int]  # in the journal: the dispatch, and then the speech or the cancellation
    excerpt: str  # of the speech, or of why it was cancelled
    uptake: dict[str, str]  # by the turn answered


class Delivery(TypedDict):
    files: dict[str, str]
    request: str | None  # None if the boss was not asked
    answer: Literal["accepted", "findings", "rejected"] | None
    signer: str | None
    note: str


class Own(TypedDict):
    case: Filing | None
    turns: list[Turn]
    prompt: str  # of the open turn
    issues: dict[str, str]
    resumes: int
    stopped: dict[str, int]  # attempts that a rule refused, by its name
    unguarded: str | None  # why isolation cannot be called enforced
    transcript: str | None  # where it is rendered
    delivery: Delivery | None


def folder_of(pipeline: Pipeline, run: str) -> str:
    return f"{pipeline['scope'][0]}/{run}".removeprefix("./")


def opponent(party: str) -> str:
    return DEFENDANT if party == PLAINTIFF else PLAINTIFF


def stage_and_issue(stage: str, issue: str | None) -> str:
    return join(" ", filter(None, (term(stage, "stage"), issue)))


def status_term(status: str) -> str:
    """Of a turn or of the review."""
    return term(status, "word", "hearing")


class HearingState:
    """Reads that slice."""

    def __init__(self, state: State) -> None:
        if "hearing" not in state["slices"]:
            raise Refusal(
                "not-a-hearing",
                msg("{0} follows the pipeline {1}.", state["id"], state["pipeline"]["name"]),
                msg("Begin a hearing under a new id with: oversight hearing open RUN"),
            )
        self.state = state
        self.run = state["id"]
        self.own: Own = state["slices"]["hearing"]
        self.terms: Terms = state["pipeline"]["mechanisms"]["hearing"]
        self.stage = STAGES[min(state["stage"], len(STAGES) - 1)]
        self.turns = self.own["turns"]
        self.folder = folder_of(state["pipeline"], self.run)
        # `oversight run` starts each role as a session of its own, so the clerk leads nobody.
        self.has_team = bool((team := state.get("team")) and team["process"])

    def open_turn(self) -> Turn | None:
        return self.turns[-1] if self.turns and self.turns[-1]["status"] == "open" else None

    def spoken(self, stage: str | None = None, role: str | None = None) -> list[Turn]:
        return [
            turn
            for turn in self.turns
            if turn["status"] == "spoken"
            if stage in (None, turn["stage"]) and role in (None, turn["role"])
        ]

    def argued(self, issue: str, party: str) -> int:
        return sum(turn["issue"] == issue for turn in self.spoken("debate", party))

    def exchanges(self, issue: str) -> int:
        """An exchange is one speech by each party, and counts from the first of them."""
        return max(self.argued(issue, party) for party in PARTIES)

    def dispatches_left(self) -> int:
        return self.terms["dispatches"] - len(self.turns)

    def draft(self, turn: Turn) -> str:
        return f"{self.folder}/drafts/{turn['id']}.md"

    def is_in_session(self) -> bool:
        return bool(self.own["case"]) and not self.own["delivery"] and not self.state["outcome"]

    def command(self, verb: str, *words: str) -> str:
        return " ".join(("oversight hearing", verb, self.run, *words))

    def refusal(self, rule: str, why: str) -> Refusal:
        return Refusal(rule, why, msg("See what is due with: oversight brief {0}", self.run))
