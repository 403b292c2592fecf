"""Refuses what only stands in for work: a placeholder for words, an empty file for evidence.

Journals fold by these patterns, so a change to them needs a new version of the rules.
"""

import re
import unicodedata
from collections.abc import Mapping

from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.core.excerpts import excerpt
from oversight.core.state import State, rules_version
from oversight.i18n.message import msg

_BRACKETED = r"<[^<>]*>|\{\{[^{}]*\}\}|\$\{?[A-Z_]+\}?|^[\[{【][\w ]*[\]}】]$"
# The words that a usage line has in capitals. In small letters they may be meant.
_CAPITALS = (
    r"\b(?:FILE|PATH|NAME|ROLE|RUN|TOKENS|EVIDENCE|REASON|NOTE|GOAL|INPUT|OUTPUT|STOP[-_ ]LOSS"
    r"|OWNER|REMEDY|TRIGGER|CONCLUSION|RISKS?|OPTION|WHAT FAILED)(?:[ _]?\d)?\b"
)
_STAND_INS = (
    r"(?i:\b(?:text|to[- ]?do|t\.?b\.?[dac]|fixme|x{3,}|placeholder|lorem ipsum.*|fill(?: \w+)? in"
    r"|to be (?:determined|decided|done|defined|confirmed|filled(?: in)?))\b)"
    r"|待定|待补充?|待補充?|待填写?|待确认|占位符?|同上|略"
)
_PADDING = r"(?i:\b(?:your|some|insert|goes|here|later)\b)"
_NOTHING = r"(?i)\W*(?:n/?a|none|null|nil|无|無|暂无|没有)\W*"


def is_placeholder(text: str) -> bool:
    """Whether no letter or digit is left once the stand-ins are taken out."""
    plain = unicodedata.normalize("NFKC", text).strip()
    plain = "".join(c for c in plain if unicodedata.category(c) != "Cf")
    rest, found = re.subn("|".join((_BRACKETED, _CAPITALS, _STAND_INS)), " ", plain)
    rest = re.sub(_PADDING, " ", rest) if found else rest
    return not any(c.isalnum() or unicodedata.category(c) == "So" for c in rest)


def require_words(state: State, texts: Mapping[str, str], *, may_be_none: bool = True) -> None:
    """`texts` are by the name under which the agent gave each. One that was left out passes."""
    for name, text in texts.items() if rules_version(state) >= 2 else ():
        if text and (is_placeholder(text) or (not may_be_none and re.fullmatch(_NOTHING, text))):
            why = msg("{0} holds only a placeholder: {1}.", name, repr(excerpt(text, 60)))
            raise Refusal("placeholder", why, msg("Repeat the command with your own words."))


def blank_files(state: State, data: Data) -> list[str]:
    """The event's evidence that holds nothing. Its writer has marked what the size cannot tell."""
    items = data["evidence"] if rules_version(state) >= 2 else ()
    return [item["path"] for item in items if not item["size"] or item.get("is_blank")]


def require_substance(state: State, kind: str, data: Data) -> None:
    """Of a step, a rejection or a submission."""
    require_words(state, {"--note": data["note"]})
    if blank := kind != "reject" and blank_files(state, data):
        why = msg("{0} is empty or holds only a placeholder, so it is no evidence.", blank[0])
        raise Refusal("evidence", why, msg("Write it first, then repeat the command."))
