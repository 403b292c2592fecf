"""The pieces of evidence that a gate is judged by, and the result that they add up to."""

import re
from collections.abc import Sequence

from oversight.core.excerpts import excerpt
from oversight.features.ladder.rules.results import Note, Outcome, Result
from oversight.i18n.message import join, msg
from oversight.runtimes import RUNTIMES, runtime_named

_LONGEST = 1500

# What keeps a client from its model says nothing of how it would follow a procedure. Each kind has
# the signs by which a client's error shows it, and what to do. The first that fits is taken.
_ENTRY_SIGNS = {
    "trust": (
        r"trusted (directory|folder)|untrusted (directory|folder)|not (been )?trusted",
        msg("Start the client once in this workspace, and trust the folder."),
    ),
    **{
        kind: (signs, advice)
        for runtime in map(runtime_named, RUNTIMES)
        for kind, signs, advice in runtime.client_errors
    },
    "quota": (
        r"\b(402|429)\b|quota|rate.?limit|usage limit|hit your \w* ?limit|credit balance|billing"
        r"|resource.?exhausted",
        msg("Wait, or raise the account's limit."),
    ),
    "login": (
        r"\b(401|403)\b|unauthori[sz]ed|authenticat|auth method|api.?key|logged in|/login|log ?in\b"
        r"|sign in|credential|token .{0,20}expired",
        msg("Log in with the client itself."),
    ),
    "routing": (
        r"\b404\b|model.{0,60}(not found|not exist|not supported|unavailable)|unknown model",
        msg("Check which model and provider the client is set to use."),
    ),
    "network": (
        r"\b5(0[0234]|29)\b|overloaded|ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|connection|network"
        r"|unable to connect|fetch failed|timed out|error sending request|reconnecting|certificate",
        msg("Check the network, and the provider's status."),
    ),
}
ENTRY_KINDS = (*_ENTRY_SIGNS, "client", "version", "help", "silence")


def note(kind: str, outcome: Outcome, text: str, file: str | None = None) -> Note:
    return Note(kind=kind, outcome=outcome, text=excerpt(text, _LONGEST), file=file)


def sentences(*texts: str) -> str:
    return join(" ", filter(None, texts))


def check(kind: str, holds: object, yes: str, no: str, otherwise: Outcome = "fault") -> Note:
    return note(kind, "ok", yes) if holds else note(kind, otherwise, no)


def listing(kind: str, faults: Sequence[str], fine: str, otherwise: Outcome = "fault") -> Note:
    return check(kind, not faults, fine, join(" ", faults), otherwise)


def entry_error(errors: Sequence[str]) -> Note | None:
    """The client's last error that shows it could not reach its model."""
    for error in reversed(errors):
        for kind, (signs, advice) in _ENTRY_SIGNS.items():
            if re.search(signs, error, re.IGNORECASE):
                said = msg("The client said: “{0}” {1}", excerpt(error, 300), advice)
                return note(kind, "fault", said)
    return None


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
