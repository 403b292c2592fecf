"""What has been found in a call so far."""

from typing import Literal

from oversight.guard.call import Act, Purpose, Reason
from oversight.i18n.message import msg

# A word is a plain string, in which these marks stand for text that only running it would tell.
UNKNOWN = "\0"
OUTPUT = UNKNOWN + "\1"  # what a command printed
SECRET = UNKNOWN + "\2"  # a variable named like a credential
ENVIRONMENT = UNKNOWN + "\3"  # every variable
BREAK = "\4"  # no unknown text, but where a word splits

_SECRET_PARTS = ("SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "APIKEY", "PRIVATE_KEY")
_SECRET_ENDINGS = ("TOKEN", "_KEY", "_PASS", "_PAT", "_KEY_ID", "DATABASE_URL", "_DSN")


class Unreadable(Exception):
    """The call is past a limit. The message says which, as a finding does."""


def shown(text: str, longest: int = 80) -> str:
    """On one line, and short. Text that is so already is given back as the same object."""
    line = " ".join(text[:2000].translate({0: "…", 1: None, 2: None, 3: None}).split())
    if len(line) > longest:
        return line[: longest - 1] + "…"
    return text if line == text else line


def is_secret_name(name: str) -> bool:
    name = name.upper()
    return name.endswith(_SECRET_ENDINGS) or any(part in name for part in _SECRET_PARTS)


class Ask:
    def __init__(
        self, reason: Reason, what: str, grant: str | None, folder: str | None, names_path: bool
    ) -> None:
        self.reason = reason
        self.what = what
        self.grant = grant
        self.folder = folder  # None if only running it would tell
        self.names_path = names_path  # so `what` already says where it acts
        self.purpose: Purpose | None = None


class Findings:
    """A finding is worded as a verb phrase, such as "pushes commits to origin"."""

    def __init__(self, folder: str = UNKNOWN) -> None:
        self.folder = folder  # where the command being judged acts
        self.asks: list[Ask] = []
        self.denials: list[str] = []
        self.sends: list[str] = []
        self.pushes: list[tuple[str, str]] = []
        self.acts: list[Act] = []
        self.unknown_program = ""  # the first, besides git, that may do anything
        self.writes: list[str | None] = []
        self.reads: list[str] = []
        self.reads_unseen = False  # a file that only running it would name
        self.ours: list[tuple[str | None, ...]] = []
        self.commands: list[list[str]] = []  # every one, wrappers included
        self.contents: dict[str, str] = {}  # of the files that the call itself fills
        self.new_folders: set[str] = set()
        self.makes: list[str] = []
        self.moves: list[tuple[str, str]] = []
        self.spared: list[str] = []
        self.filled: set[str] = set()  # files that hold only what the call has put in them
        self.deleted: set[str] = set()  # ordinary files, which may go while they are few
        self.shows: dict[Ask, list[str]] = {}  # the private files that a question is about
        self.moved_in: list[str] = []  # where it has put something worth keeping
        self.uncalled: dict[str, str] = {}  # the bodies of functions that it only defines
        self.steps = 0
        self.loops = 0  # around the command being judged, where a pattern is one file at a time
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

    def intend(self, purpose: Purpose | None) -> None:
        """Of what was just asked."""
        (self.muted if self.is_muted else self.asks)[-1].purpose = purpose

    def deny(self, what: str) -> None:
        self.denials.append(what)


def known_folder(folder: str) -> str | None:
    return None if any(mark in folder for mark in (UNKNOWN, "*", "?")) else folder


def in_folder(folder: str) -> str:
    return msg(", in {0}", folder, context="grant")


def scoped(grant: str, scope: tuple[str, str]) -> str:
    """A class is stored and compared in English, so its wording must never change."""
    return scope[0] + grant + scope[1]


def readable_grant(grant: str | None) -> str | None:
    """The class of a grant, if the boss could read all of it."""
    return grant if grant and len(grant) <= 300 and grant.isprintable() else None
