"""What has been found in a call so far, and the verdict that follows from it."""

from typing import Literal

from oversight.guard.call import Reason, Verdict

# A word is a plain string, in which these marks stand for text that only running it would tell.
UNKNOWN = "\0"
OUTPUT = UNKNOWN + "\1"  # what a command printed
SECRET = UNKNOWN + "\2"  # a variable named like a credential
ENVIRONMENT = UNKNOWN + "\3"  # every variable

_GRAVEST_FIRST = ("irreversible", "external", "privacy", "uncertain")
_MOST_TOLD = 3


class Unreadable(Exception):
    """The call is past a limit. The message says which, as a finding does."""


def shown(text: str, longest: int = 80) -> str:
    text = " ".join(text[:2000].translate({0: "…", 1: None, 2: None, 3: None}).split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


class Findings:
    """A finding is worded as a verb phrase, such as "pushes commits to origin"."""

    def __init__(self) -> None:
        self.asks: list[tuple[Reason, str, str | None]] = []
        self.denials: list[str] = []
        self.sends: list[str] = []
        self.pushes: list[tuple[str, str]] = []
        self.writes: list[str | None] = []
        self.reads: list[str] = []
        self.ours: list[tuple[str | None, ...]] = []
        self.commands: list[list[str]] = []  # every one, wrappers included
        self.contents: dict[str, str] = {}  # of the files that the call itself fills
        self.new_folders: set[str] = set()
        self.moved_in: list[str] = []  # where it has put something worth keeping
        self.uncalled: dict[str, str] = {}  # the bodies of functions that it only defines
        self.steps = 0
        self.is_muted = False  # the settings allow the command being judged
        self.may_grant = True
        self.grant_names: Literal["file", "class", "words"] = "file"
        self.is_opaque = False  # it may do more than read, and write the paths in `writes`

    def ask(self, reason: Reason, what: str, grant: str | None = None) -> None:
        self.is_opaque = self.is_opaque or reason in ("external", "uncertain")
        if not self.is_muted:
            self.asks.append((reason, what, grant))

    def deny(self, what: str) -> None:
        self.denials.append(what)

    def verdict(self, *, is_lone: bool = False) -> Verdict:
        plain = Verdict(
            "allow",
            None,
            "Does nothing that needs the boss.",
            ours=tuple(self.ours),
            writes=tuple(dict.fromkeys(self.writes)),
            reads=tuple(dict.fromkeys(self.reads)),
            is_opaque=not is_lone and (self.is_opaque or None in self.writes),
        )
        if self.denials:
            return plain._replace(verdict="deny", why=_sentence(self.denials[:1]))
        if not self.asks:
            return plain._replace(is_lone=is_lone)
        asks = self.asks
        if len(asks) > _MOST_TOLD:
            asks = sorted(asks, key=lambda ask: _GRAVEST_FIRST.index(ask[0]))
        reason, _, grant = min(asks, key=lambda ask: ask[0] == "uncertain")
        is_plain = len(asks) == 1 and self.may_grant and reason != "uncertain"
        return plain._replace(
            verdict="ask",
            reason=reason,
            why=_sentence(list(dict.fromkeys(what for _, what, _ in asks))),
            sends=tuple(dict.fromkeys(self.sends)),
            pushes=tuple(dict.fromkeys(self.pushes)),
            grantable=legible(grant) if is_plain else None,
        )


def legible(grant: str | None) -> str | None:
    """The class of a grant, if the boss could read all of it."""
    return grant if grant and len(grant) <= 300 and grant.isprintable() else None


def _sentence(phrases: list[str]) -> str:
    told = phrases[:_MOST_TOLD]
    if untold := len(phrases) - len(told):
        told.append(f"takes {untold} more risky step{'s' * (untold > 1)}")
    text = ", and ".join([", ".join(told[:-1]), told[-1]]) if len(told) > 1 else told[0]
    return f"{text[0].upper()}{text[1:]}."
