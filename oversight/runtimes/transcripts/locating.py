"""Finds the transcript of one of a run's agents: where its journal says, or where it is now."""

import os
from collections.abc import Iterator
from glob import escape, iglob
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.sessions import IN_A_TURN
from oversight.core.state import State
from oversight.engine.sessions.membership import actor_name
from oversight.i18n.message import msg
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.runtimes.transcripts.counting import text_of
from oversight.runtimes.transcripts.model import TranscriptReader, Whose, table_of
from oversight.runtimes.transcripts.steering import Steer


class Claim(NamedTuple):
    """What a journal says of a transcript. Anyone may have written it."""

    runtime: str
    whose: Whose
    named: str  # its path, if any
    counted: int  # the position that its tokens were counted to
    is_growing: bool
    is_new: bool = False  # it has had no turn, so its runtime may have written nothing
    process: str = ""  # the runtime's
    steers: tuple[Steer, ...] = ()

    @property
    def reader(self) -> type[TranscriptReader]:
        part = runtime_named(self.runtime).transcript
        assert part
        return part.Reader


def claim_in(state: State, name: str) -> Claim:
    actor = state["actors"].get(name)
    key = (actor and actor["session"]) or ""
    if not actor or not (session := state["sessions"].get(key)):
        raise OversightError(msg("No runtime's session works in this run."))
    runtime = session["runtime"]
    if runtime not in RUNTIMES or not (part := runtime_named(runtime).transcript):
        raise OversightError(msg("The runtime keeps no transcript of this session."))
    agents = {mark: part.Reader.agent_of(mark, session["id"]) for mark in session["cursor"]}
    own = [mark for mark, agent in agents.items() if actor_name(key, agent) == name]
    mark = table_of(session["cursor"][own[0]]) if own else {}
    main = state["actors"].get(key)
    beside = (main and main["transcript"]) or ""
    whose = Whose(session["id"], name, (agents[own[0]] or "") if own else "", beside)
    counted = mark["to"] if len(own) == 1 and type(mark.get("to")) is int else 0
    named = actor["transcript"] or text_of(mark.get("path"))
    is_growing = actor["status"] in IN_A_TURN or bool(actor["calls"])
    is_new = name == key and not (is_growing or counted or actor["turn_end"] or session["imported"])
    return Claim(runtime, whose, named, counted, is_growing, is_new, session["process"] or "")


class NotWritten(OversightError):
    """No fault, in a new session."""


def locate(claim: Claim) -> str:
    reader = claim.reader
    for path in _candidates(claim):
        if os.path.exists(path) and reader(path).has(claim.whose):
            return path
    title = runtime_named(claim.runtime).title
    if claim.named and not claim.counted:
        raise NotWritten(msg("There is no transcript at {0} so far.", claim.named))
    if claim.named:
        raise OversightError(
            msg("Its transcript is not at {0}, nor in the folders of {1}.", claim.named, title)
        )
    raise OversightError(msg("Its transcript is not in the folders of {0}.", title))


def _candidates(claim: Claim) -> Iterator[str]:
    if claim.named:
        yield from (claim.named, f"{claim.named}.zst")
    from oversight.runtimes.transcripts.recent import folders_of

    for pattern in claim.reader.patterns_of(claim.whose):
        for folder in ("",) if os.path.isabs(pattern) else folders_of(claim.runtime):
            try:
                found = sorted(iglob(os.path.join(escape(folder), pattern), recursive=True))
            except ValueError:  # a name that no file can have
                continue
            yield from reversed(found)  # names that differ begin with their dates
