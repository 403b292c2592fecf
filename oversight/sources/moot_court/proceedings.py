"""Replays a record's events under the clerk's rules, which a rewritten chain may not keep.

No message here quotes a value: any of them may be private.
"""

from typing import Any, Literal, NamedTuple

from oversight.core.errors import OversightError
from oversight.core.events import is_name
from oversight.core.units import LARGEST
from oversight.i18n.message import msg, term
from oversight.sources.fields import Fields
from oversight.sources.moot_court.privacy import Document

ROLES = {
    "civil": ("judge", "plaintiff", "defendant"),
    "criminal": ("judge", "prosecution", "defense"),
}
STAGES = ("opening", "evidence", "questions", "debate", "closing")
MOST_DOCUMENTS = 1000


class Turn(NamedTuple):
    turn_id: str
    role: str
    stage: str
    issue: str
    seq: int  # of its dispatch
    at: float | None
    read_through: int
    responds_to: list[int]  # the `speech_seq` of earlier turns
    visible_documents: list[str]
    state: Literal["waiting", "spoken", "cancelled"] = "waiting"
    speech_seq: int | None = None
    ended_at: float | None = None
    text: str = ""  # the speech, or why the turn was cancelled
    citations: tuple[str, ...] = ()


class Closing(NamedTuple):
    status: str  # "closed" or "incomplete"
    reason: str
    at: float | None


class Malformed(OversightError):
    pass


class _Payload:
    """Every field is required, so that nothing is guessed about a record."""

    def __init__(self, values: object) -> None:
        self._values = values if isinstance(values, dict) else {}

    def of(self, key: str, kind: type) -> Any:
        if type(value := self._values.get(key)) is not kind:
            raise Malformed(msg("its {0} is missing or of the wrong kind", key))
        return value

    def name(self, key: str) -> str:
        if not is_name(value := self.of(key, str)):
            raise Malformed(msg("its {0} is empty or too long", key))
        return str(value)

    def number(self, key: str) -> int:
        if not 0 <= (value := self.of(key, int)) <= LARGEST:
            raise Malformed(msg("its {0} is out of range", key))
        return int(value)

    def word(self, key: str, words: tuple[str, ...]) -> str:
        if (value := self.of(key, str)) not in words:
            raise Malformed(msg("its {0} is not one of {1}", key, ", ".join(words)))
        return str(value)

    def each(self, key: str, kind: type) -> list[Any]:
        items = list(self.of(key, list))
        if len(items) > MOST_DOCUMENTS or any(type(item) is not kind for item in items):
            why = msg("its {0} are of the wrong kind, or more than {1}", key, f"{MOST_DOCUMENTS:,}")
            raise Malformed(why)
        return items


class Proceedings:
    def __init__(self, init: object, at: float | None) -> None:
        """Raises Malformed, as does `take`, which has then changed nothing."""
        payload = _Payload(init)
        self.run_id = payload.name("run_id")
        self.case_type = payload.word("case_type", tuple(ROLES))
        self.max_turns = payload.number("max_turns")
        self.roles = ROLES[self.case_type]
        self.started_at = at
        self.manifests = [self._documents(payload, 1)]
        self.revised_at: list[float | None] = []
        self.turns: list[Turn] = []
        self.closing: Closing | None = None
        self.breaches: list[str] = []

    def take(self, event: dict[str, Any]) -> None:
        seq, kind, at = event["seq"], event["kind"], time_of(event)
        payload = _Payload(event["payload"])
        was_closed = self.closing is not None
        if kind == "materials":
            self.manifests.append(self._documents(payload, seq))
            self.revised_at.append(at)
        elif kind == "dispatch":
            self._dispatch(payload, seq, at)
        elif kind == "speech":
            self._speech(payload, seq, at)
        elif kind == "cancel":
            reason = payload.of("reason", str)
            turn = self._open_turn(payload)
            self.turns[-1] = turn._replace(state="cancelled", ended_at=at, text=reason)
        elif kind == "close":
            self._close(payload, seq, at)
        else:
            raise Malformed(msg("its kind is not one that the clerk writes there"))
        self._require(not was_closed, seq, msg("comes after the close"))

    @property
    def active(self) -> Turn | None:
        return self.turns[-1] if self.turns and self.turns[-1].state == "waiting" else None

    def _documents(self, payload: _Payload, seq: int) -> list[Document]:
        listed = map(_Payload, _Payload(payload.of("manifest", dict)).each("documents", dict))
        documents = [
            Document(d.name("id"), d.of("text", str), tuple(d.each("visible_to", str)), seq)
            for d in listed
        ]
        if not all(d.is_public or set(d.visible_to) <= set(self.roles) for d in documents):
            raise Malformed(msg("a document is visible to an unknown role"))
        return documents

    def _dispatch(self, payload: _Payload, seq: int, at: float | None) -> None:
        role = payload.word("role", self.roles)
        turn = Turn(
            turn_id=payload.name("turn_id"),
            role=role,
            stage=payload.word("stage", STAGES),
            issue=payload.of("issue", str),
            seq=seq,
            at=at,
            read_through=payload.number("read_through"),
            responds_to=payload.each("responds_to", int),
            visible_documents=[
                d.id for d in self.manifests[-1] if d.is_public or role in d.visible_to
            ],
        )
        spoken = {earlier.speech_seq for earlier in self.turns}
        self._require(not self.active, seq, msg("dispatches while a turn is open"))
        self._require(len(self.turns) < self.max_turns, seq, msg("dispatches past the budget"))
        self._require(spoken >= set(turn.responds_to), seq, msg("responds to what is not a speech"))
        self.turns.append(turn)

    def _speech(self, payload: _Payload, seq: int, at: float | None) -> None:
        body, citations = payload.of("body", str), payload.each("citations", str)
        role, turn = payload.of("role", str), self._open_turn(payload)
        public = {document.id for document in self.manifests[-1] if document.is_public}
        self._require(
            role == turn.role,
            seq,
            msg("is not by the {0}, whose turn it was", term(turn.role, "role")),
        )
        self._require(public >= set(citations), seq, msg("cites a private or unknown document"))
        cited = tuple(citation for citation in citations if citation in public)
        self.turns[-1] = turn._replace(
            state="spoken", speech_seq=seq, ended_at=at, text=body, citations=cited
        )

    def _close(self, payload: _Payload, seq: int, at: float | None) -> None:
        status = payload.word("status", ("closed", "incomplete"))
        self.closing = Closing(status, payload.of("reason", str), at)
        all_heard = {turn.role for turn in self.turns if turn.speech_seq} == set(self.roles)
        self._require(not self.active, seq, msg("closes while a turn is open"))
        self._require(
            all_heard or status != "closed", seq, msg("closes before every role has spoken")
        )

    def _open_turn(self, payload: _Payload) -> Turn:
        if not self.active or self.active.turn_id != payload.name("turn_id"):
            raise Malformed(msg("it ends a turn that is not open"))
        return self.active

    def _require(self, is_kept: bool, seq: int, otherwise: str) -> None:
        if not is_kept:
            self.breaches.append(msg("event {0} {1}", seq, otherwise))


def time_of(event: dict[str, Any]) -> float | None:
    return Fields(event, "", []).time("at")
