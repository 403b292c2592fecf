"""The pieces of evidence that a gate is judged by, and the result that they add up to."""

from collections.abc import Sequence

from oversight.core.excerpts import excerpt
from oversight.features.ladder.rules.results import Note, Outcome, Result
from oversight.i18n.message import join
from oversight.runtimes.launching.troubles import SIGNS

_LONGEST = 1500

# What keeps a client from its model says nothing of how it would follow a procedure.
ENTRY_KINDS = (*SIGNS, "client", "version", "help", "silence")


def note(kind: str, outcome: Outcome, text: str, file: str | None = None) -> Note:
    return Note(kind=kind, outcome=outcome, text=excerpt(text, _LONGEST), file=file)


def sentences(*texts: str) -> str:
    return join(" ", filter(None, texts))


def check(kind: str, holds: object, yes: str, no: str, otherwise: Outcome = "fault") -> Note:
    return note(kind, "ok", yes) if holds else note(kind, otherwise, no)


def listing(kind: str, faults: Sequence[str], fine: str, otherwise: Outcome = "fault") -> Note:
    return check(kind, not faults, fine, join(" ", faults), otherwise)


def result_of(notes: Sequence[Note]) -> tuple[Result, Note | None]:
    """The result, and the note that decides it."""
    ranks: list[tuple[Outcome, Result]] = [
        ("fault", "BLOCKED_OR_STALLED"),
        ("unknown", "NOT_VERIFIED"),
        ("finding", "PASS_WITH_FINDINGS"),
    ]
    for outcome, result in ranks:
        if first := next((each for each in notes if each["outcome"] == outcome), None):
            return result, first
    return "PASS", None
