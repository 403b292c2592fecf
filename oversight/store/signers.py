"""Whose signatures count: the user's allowed_signers, in the format of ssh-keygen(1).

A retired or revoked key counts only for the documents that it is known to have signed before.
Their dates could not decide that, since whoever holds a key also chooses the dates that it signs.
"""

import os
import re
from binascii import a2b_base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Literal, NamedTuple

from oversight.store.files import open_plain, read_bytes
from oversight.store.folders import config_folder

LARGEST_LIST = 1024 * 1024
RETIRED = "(retired)"

# A line with any other option is not understood, and so not trusted.
_LINE = (
    r'[ \t]*([^#\s]\S*)[ \t]+((?:(?i:namespaces|valid-before)="[^"]*",?)+[ \t]+)?'
    r"((?:ssh|ecdsa|sk)-\S+)[ \t]+(\S+)(.*)"
)


class Listed(NamedTuple):
    name: str
    key: str  # its type and its base64
    status: Literal["trusted", "retired", "revoked"]


def signers_path() -> str:
    return os.path.join(config_folder(), "allowed_signers")


def _signed_path() -> str:
    return os.path.join(config_folder(), "signed")


def read_line(line: str) -> Listed | None:
    from oversight.store.sshsig import NAMESPACE

    if not (match := re.fullmatch(_LINE, line)):
        return None
    names, options, kind, key, comment = match.groups("")
    namespaces = re.search(r'(?i:namespaces)="([^"]*)"', options)
    if namespaces and NAMESPACE not in namespaces[1].split(","):
        return None
    listed = Listed(names.strip('"').split(",")[0], f"{kind} {key}", "trusted")
    if "valid-before=" in options.lower():
        return listed._replace(status="revoked")
    return listed._replace(status="retired") if RETIRED in comment else listed


def _mark(public_key: bytes, document: str) -> bytes:
    return sha256(public_key + document.encode(errors="backslashreplace")).hexdigest().encode()


def remember_signed(signed: Iterable[tuple[bytes, str]]) -> None:
    """Note public keys and the documents that they signed, for when those keys are retired."""
    lines = b"".join(b"\n" + _mark(key, document) for key, document in signed)
    with open(open_plain(_signed_path(), os.O_WRONLY | os.O_CREAT | os.O_APPEND), "ab") as file:
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())


class Signers:
    def __init__(self) -> None:
        self._content = b""
        # With no readable list nobody is trusted, and a halt must still work.
        with suppress(OSError):
            self._content = read_bytes(signers_path(), LARGEST_LIST)
        self._signed: set[bytes] | None = None
        self._latest: tuple[str, str, str | None] = ("", "", None)
        self.digest = sha256(self._content).hexdigest()[:16]

    def lines(self) -> list[str]:
        return self._content.decode("utf-8-sig", "replace").splitlines()

    def public_keys(self) -> Iterator[tuple[Listed, bytes]]:
        for listed in filter(None, map(read_line, self.lines())):
            with suppress(ValueError):
                yield listed, a2b_base64(listed.key.split()[1])

    def entry_of(self, public_key: bytes) -> Listed | None:
        entries = [listed for listed, key in self.public_keys() if key == public_key]
        return min(entries, key=lambda listed: listed.status == "trusted", default=None)

    def name_of(self, public_key: bytes, document: str) -> str | None:
        """Who signed, if this key counts for this document."""
        entry = self.entry_of(public_key)
        if entry and entry.status != "trusted" and _mark(public_key, document) not in self._known():
            return None
        return entry.name if entry else None

    def _known(self) -> set[bytes]:
        if self._signed is None:
            self._signed = set()
            with suppress(OSError):
                self._signed = set(read_bytes(_signed_path(), 256 * LARGEST_LIST).split())
        return self._signed

    def signer_of(self, document: str, signature: str) -> str | None:
        from oversight.store.sshsig import key_in, verify

        latest = self._latest  # the rules ask twice in a row: to admit, and to apply
        if (document, signature) != latest[:2]:
            key = key_in(signature)
            name = self.name_of(key, document) if key else None
            is_valid = name and verify(document.encode(errors="backslashreplace"), signature)
            latest = self._latest = document, signature, name if is_valid else None
        return latest[2]
