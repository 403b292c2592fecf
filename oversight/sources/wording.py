"""Keeps what a source says about other tools' files short."""

from collections.abc import Mapping, Sequence

from oversight.i18n.message import join, msg
from oversight.views.observed.observation import Finding

_NAMED = 3


def some(items: Sequence[str], separator: str = ", ") -> str:
    more = [msg("and {0} more", len(items) - _NAMED)] if len(items) > _NAMED else []
    return join(separator, [*items[:_NAMED], *more])


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def gist(text: str, most: int = 120) -> str:
    """The start of a text, on one line."""
    return clipped(" ".join(text.split()), most)


def findings(messages: Mapping[str, str]) -> list[Finding]:
    return [Finding(kind=kind, message=message) for kind, message in messages.items()]
