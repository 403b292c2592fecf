"""Ties each speech of a hearing to the sub-task that the runtime's records show composing it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oversight.features.hearing.rules.checks import Secrets, is_dictated
from oversight.features.ladder.evidence import listing, note
from oversight.features.ladder.rules.results import Note
from oversight.i18n.message import join, msg, term
from oversight.runtimes.headless import Agent, Said, Session, all_text

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_MOST_INDEXED = 40


class Spoken(NamedTuple):
    turn: str
    role: str
    text: str
    dispatched_at: float
    at: float


class CaseText(NamedTuple):
    id: str
    text: str
    readers: Sequence[str]  # none: it is public


def _unescaped(text: str) -> str:
    """Speeches and packets often travel as JSON inside a command or a file."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)


def _composed(agent: Agent, speech: Spoken) -> float | None:
    """When the agent's model first put out these words, after they were called for."""
    calls = (Said(use.at, all_text(use.call.input)) for use in agent.uses.values())
    for at, text in sorted([*calls, *agent.answers]):
        if at >= speech.dispatched_at and is_dictated(speech.text, _unescaped(text)):
            return at
    return None


class Speakers:
    def __init__(self, session: Session, speeches: Sequence[Spoken]) -> None:
        self._speeches = speeches
        self._by_turn: dict[str, Agent] = {}
        self._faults: list[str] = []
        self._roles: dict[str, set[str]] = {}  # by sub-task
        for speech in speeches:
            self._match(session, speech)
        for agent, roles in self._roles.items():
            if len(roles) > 1:
                spoken = join(" and ", (term(role, "role") for role in sorted(roles)))
                self._faults.append(msg("One sub-task, {0}, spoke as {1}.", agent, spoken))

    def _match(self, session: Session, speech: Spoken) -> None:
        present = (agent for agent in session.subtasks if agent.began <= speech.at)
        authors = [(at, agent) for agent in present if (at := _composed(agent, speech))]
        first = min(authors, key=lambda author: author[0], default=None)
        by_clerk = _composed(session.main, speech)
        if by_clerk and (not first or by_clerk < first[0]):
            self._faults.append(
                msg(
                    "The clerk wrote {0}, the {1}'s speech.", speech.turn, term(speech.role, "role")
                )
            )
        elif not first:
            self._faults.append(msg("No sub-task is seen to write {0}.", speech.turn))
        else:
            self._by_turn[speech.turn] = first[1]
            self._roles.setdefault(first[1].id, set()).add(speech.role)

    def notes(self, texts: Sequence[CaseText]) -> tuple[Note, Note]:
        """On the roles' independence, and on what each was really given to read."""
        tied = msg(
            "The runtime's records tie {0} speeches to {1} sub-tasks, each in one role, and none "
            "to the clerk.",
            len(self._speeches),
            len(self._roles),
        )
        kept = msg("No role's prompt or tool result holds another's private text word for word.")
        if any(agent.is_told_in_cipher for agent in self._by_turn.values()):
            kept = msg(
                "No role's tool result holds another's private text. Its prompts are encrypted."
            )
        privacy = listing("privacy", list(self._leaks(texts)), kept)
        return (
            listing("roles", self._faults or [msg("Nobody spoke.")] * (not self._speeches), tied),
            privacy
            if self._by_turn
            else note("privacy", "info", msg("No role's reading is known.")),
        )

    def _leaks(self, texts: Sequence[CaseText]) -> Iterator[str]:
        for speech in self._speeches:
            if agent := self._by_turn.get(speech.turn):
                told = _unescaped("\n".join(agent.told))
                known = [p for p in texts if not p.readers or speech.role in p.readers]
                for item in (each for each in texts if each not in known):
                    if Secrets([item.text], [each.text for each in known]).find(told):
                        yield msg(
                            "In {0}, the {1} read the private {2}.",
                            speech.turn,
                            term(speech.role, "role"),
                            item.id,
                        )

    def index(self) -> Note:
        roles = {speech.turn: term(speech.role, "role") for speech in self._speeches}
        ties = [msg("{0} {1}: {2}", turn, roles[turn], by.id) for turn, by in self._by_turn.items()]
        return note("call index", "info", join("; ", ties[:_MOST_INDEXED]) or msg("It is empty."))
