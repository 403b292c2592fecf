"""Reads from a client's errors what keeps it from its model."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from oversight.core.excerpts import excerpt
from oversight.i18n.message import msg
from oversight.runtimes import RUNTIMES, runtime_named

# Each kind has the signs by which an error shows it, and what to do. The first that fits is taken.
SIGNS = {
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


class Trouble(NamedTuple):
    kind: str  # one of SIGNS
    text: str  # the client's words, and what to do


def trouble_in(errors: Sequence[str]) -> Trouble | None:
    """By the last error that shows any."""
    for error in reversed(errors):
        for kind, (signs, advice) in SIGNS.items():
            if re.search(signs, error, re.IGNORECASE):
                return Trouble(kind, msg("The client said: “{0}” {1}", excerpt(error, 300), advice))
    return None
