"""Whose signatures count: the user's allowed_signers, in the format of ssh-keygen(1).

A retired, revoked or expired key counts only for the documents that it is known to have signed
before. Their dates could not decide that, since whoever holds a key also chooses the dates.
"""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from oversight.core.hashing import sha256
from oversight.i18n.message import msg, term
from oversight.store.files import open_plain, read_bytes, sync
from oversight.store.folders import config_folder

if TYPE_CHECKING:
    from oversight.store.signing.allowed_signers import Line

LARGEST_LIST = 1024 * 1024
PRINCIPAL = "boss"
# In a line's comment. A disowned key is a revoked one whose decisions in doubt are forgeries.
RETIRED, REVOKED, DISOWNED = "(retired)", "(revoked)", "(disowned)"

Status = Literal["revoked", "retired", "trusted", "expired", "not yet valid"]
# Of several lines for one key, any that is valid will do, as in OpenSSH, unless we have ended it.
_PRECEDENCE = ("revoked", "retired", "trusted", "expired", "not yet valid")
# The first release revoked a key with just this line, in the local time of the moment.
_UNMARKED_REVOCATION = r'\S+ namespaces="oversight",valid-before="\d{14}" \S+ \S+'
_WIDEST_ZONE_GAP = 26 * 3600


class Listed(NamedTuple):
    name: str
    public: bytes
    status: Status
    number: int  # of its line
    is_disowned: bool


def signers_path() -> str:
    return os.path.join(config_folder(), "allowed_signers")


def _signed_path() -> str:
    return os.path.join(config_folder(), "signed")


def digest_of(public_key: bytes, document: str) -> bytes:
    return sha256(public_key + document.encode(errors="backslashreplace")).hexdigest().encode()


def read_digests(path: str) -> set[bytes]:
    with suppress(OSError):
        return set(read_bytes(path, 256 * LARGEST_LIST).split())
    return set()


def add_digests(path: str, digests: Iterable[bytes]) -> None:
    with open(open_plain(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), "ab") as file:
        file.write(b"".join(b"\n" + digest for digest in digests))
        file.flush()
        sync(file.fileno())


def remember_signed(signed: Iterable[tuple[bytes, str]]) -> None:
    """Note public keys and the documents that they signed, for when those keys are retired."""
    add_digests(_signed_path(), (digest_of(key, document) for key, document in signed))


class Signers:
    def __init__(self) -> None:
        self.path = signers_path()
        self._content, self._changed_at, self._unreadable = b"", 0.0, ""
        # With no readable list nobody is trusted, and a halt must still work.
        try:
            self._content = read_bytes(self.path, LARGEST_LIST)
            self._changed_at = os.stat(self.path).st_mtime
        except FileNotFoundError:
            pass
        except OSError as error:
            self._unreadable = msg(
                "Cannot read {0}: {1}. Nobody is trusted.",
                self.path,
                term(error.strerror, "system"),
            )
        self._latest: tuple[str, str, str | None] = ("", "", None)
        # Only a list with dates is parsed now, to spare the hook.
        dated = self.listed if b"valid-" in self._content.lower() else []
        standing = ascii([self._unreadable, *(entry.status for entry in dated)])
        self.digest = sha256(self._content + standing.encode()).hexdigest()[:16]

    def lines(self) -> list[str]:
        text = self._content.decode(errors="surrogateescape").removeprefix("\ufeff")
        return text.removesuffix("\n").split("\n") if text else []

    @property
    def listed(self) -> list[Listed]:
        return self._read[0]

    @property
    def problems(self) -> list[str]:
        return self._read[1]

    @cached_property
    def _read(self) -> tuple[list[Listed], list[str]]:
        from oversight.store.signing.allowed_signers import UnusableError, matches, parse_line
        from oversight.store.signing.sshsig import NAMESPACE

        listed, problems = [], [self._unreadable] * bool(self._unreadable)
        for number, text in enumerate(self.lines(), 1):
            try:
                line = parse_line(text)
                if line and matches(NAMESPACE, line.namespaces):
                    name, status = _name_in(line), self._status_of(line, text)
                    listed.append(Listed(name, line.key, status, number, DISOWNED in line.comment))
            except UnusableError as error:
                problems.append(msg("Line {0} of {1} is not used. {2}", number, self.path, error))
        return listed, problems

    def _status_of(self, line: "Line", text: str) -> Status:
        if REVOKED in line.comment or self._is_unmarked_revocation(line, text):
            return "revoked"
        if RETIRED in line.comment:
            return "retired"
        now = int(time.time())
        if line.valid_before:
            from oversight.store.user_state.expiries import has_expired

            if has_expired(
                f"{line.key.hex()} {line.valid_before}", is_over=now > line.valid_before
            ):
                return "expired"
        return "not yet valid" if now < (line.valid_after or 0) else "trusted"

    def _is_unmarked_revocation(self, line: "Line", text: str) -> bool:
        """It must stay one, whatever the clock or the time zone has done since."""
        if not re.fullmatch(_UNMARKED_REVOCATION, text):
            return False
        from oversight.store.signing.key_changes import current_public

        is_of_then = (line.valid_before or 0) <= self._changed_at + _WIDEST_ZONE_GAP
        return is_of_then and line.key != current_public()

    def entry_of(self, public_key: bytes) -> Listed | None:
        entries = (entry for entry in self.listed if entry.public == public_key)
        return min(entries, key=lambda entry: _PRECEDENCE.index(entry.status), default=None)

    def lists(self, key: str) -> bool:
        """Whether this key, as a line spells it, is or was the boss's."""
        from oversight.store.signing.sshsig import key_text

        return any(key_text(e.public) == key and not e.is_disowned for e in self.listed)

    def name_of(self, public_key: bytes, document: str) -> str | None:
        """Who signed, if this key counts for this document."""
        entry = self.entry_of(public_key)
        if entry is None or entry.status == "not yet valid":
            return None
        counts = entry.status == "trusted" or digest_of(public_key, document) in self._known
        return entry.name if counts else None

    @cached_property
    def _known(self) -> set[bytes]:
        return read_digests(_signed_path())

    def signer_of(self, document: str, signature: str) -> str | None:
        from oversight.store.signing.sshsig import key_in, verify

        latest = self._latest  # the rules ask twice in a row: to admit, and to apply
        if (document, signature) != latest[:2]:
            key = key_in(signature)
            name = self.name_of(key, document) if key else None
            is_valid = name and verify(document.encode(errors="backslashreplace"), signature)
            latest = self._latest = document, signature, name if is_valid else None
        return latest[2]


def _name_in(line: "Line") -> str:
    """A name under which `ssh-keygen -Y verify -I NAME` accepts the line's key."""
    from oversight.store.signing.allowed_signers import UnusableError, matches

    if line.is_authority:
        raise UnusableError(
            msg("It names a certificate authority, and only keys themselves count.")
        )
    patterns = [pattern for pattern in line.principals.split(",") if pattern[:1] not in ("", "!")]
    if matches(PRINCIPAL, f"*,{line.principals}"):
        plain = [pattern for pattern in patterns if not {*pattern} & {*"*?"}]
        for name in (*plain[:20], PRINCIPAL, *patterns[:20]):
            if matches(name, line.principals):
                return name.encode(errors="surrogateescape").decode(errors="replace")
    raise UnusableError(msg("Its names match nobody, or rule out the boss."))
