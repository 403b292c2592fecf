"""What has been found in a call so far, and the verdict that follows from it."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from oversight.guard.call import Reason, Verdict

if TYPE_CHECKING:
    from oversight.guard.places import Places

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


class Ask(NamedTuple):
    reason: Reason
    what: str
    grant: str | None
    folder: str | None  # None if only running it would tell
    names_path: bool  # so `what` already says where it acts


class Findings:
    """A finding is worded as a verb phrase, such as "pushes commits to origin"."""

    def __init__(self, folder: str = UNKNOWN) -> None:
        self.folder = folder  # where the command being judged acts
        self.asks: list[Ask] = []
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
        self.muted: list[Ask] = []
        self.own_rule: str | None = None  # the rule of the user's that holds the call
        self.own_scope = "", ""  # of the command that it matched
        self.may_grant = True
        self.grant_names: Literal["file", "class", "words"] = "file"
        self.is_opaque = False  # it may do more than read, and write the paths in `writes`

    def ask(
        self, reason: Reason, what: str, grant: str | None = None, *, path_from: str = ""
    ) -> None:
        """With `path_from`, it is about a path that `what` names, reached from that folder."""
        self.is_opaque = self.is_opaque or reason in ("external", "uncertain")
        ask = Ask(reason, what, grant, known_folder(path_from or self.folder), bool(path_from))
        (self.muted if self.is_muted else self.asks).append(ask)

    def deny(self, what: str) -> None:
        self.denials.append(what)

    def verdict(self, places: "Places", *, is_lone: bool = False) -> Verdict:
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
            asks = sorted(asks, key=lambda ask: _GRAVEST_FIRST.index(ask.reason))
        reason, _, grant, folder, _ = min(asks, key=lambda ask: ask.reason == "uncertain")
        is_scattered = any(ask.folder != folder for ask in asks)
        is_plain = len(asks) == 1 and self.may_grant and reason != "uncertain"
        spelling = None
        if self.own_rule and is_plain and grant:
            spelling = legible(grant) if folder and places.is_inside(folder) else None
            # A grant on `git push` must not carry a forced one, nor one on `rm` every folder.
            is_graver = any(ask.reason != reason or ask.names_path for ask in self.muted)
            if not is_graver and UNKNOWN not in grant:
                grant, self.grant_names = f"whatever matches `{self.own_rule}`", "class"
            grant = grant.join(self.own_scope)
        return plain._replace(
            verdict="ask",
            spelling=spelling,
            reason=reason,
            why=_why(asks, places, is_scattered=is_scattered),
            folder=None if is_scattered else folder,
            sends=tuple(dict.fromkeys(self.sends)),
            pushes=tuple(dict.fromkeys(self.pushes)),
            grantable=legible(grant) if is_plain else None,
        )


def known_folder(folder: str) -> str | None:
    return None if any(mark in folder for mark in (UNKNOWN, "*", "?")) else folder


def legible(grant: str | None) -> str | None:
    """The class of a grant, if the boss could read all of it."""
    return grant if grant and len(grant) <= 300 and grant.isprintable() else None


def _why(asks: list[Ask], places: "Places", *, is_scattered: bool) -> str:
    """Each act is given its folder, unless all of them are in one folder of the workspace."""
    folders: dict[str, str | None] = {}
    for _, what, _, folder, names_path in asks:
        if names_path or (folder and not is_scattered and places.is_inside(folder)):
            folders[what] = folder
        elif folder:
            folders[f"{what} (in {places.show_whole(folder)})"] = folder
        else:
            folders[f"{what} (in a folder that is only known when it runs)"] = None
    told = list(folders)[:_MOST_TOLD]
    if untold := len(folders) - len(told):
        more = f"takes {untold} more risky step{'s' * (untold > 1)}"
        is_all_told = {folders[what] for what in told}.issuperset(folders.values())
        told.append(more if is_all_told else f"{more} (in other folders too)")
    return _sentence(told)


def _sentence(told: list[str]) -> str:
    text = ", and ".join([", ".join(told[:-1]), told[-1]]) if len(told) > 1 else told[0]
    return f"{text[0].upper()}{text[1:]}."
