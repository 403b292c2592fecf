"""Whose signatures count: the user's allowed_signers, in the format of ssh-keygen(1)."""

import os
import re
from binascii import b2a_base64
from contextlib import suppress
from hashlib import sha256

from oversight.store.files import read_bytes
from oversight.store.folders import config_folder

# A line with any other option, such as a validity period, is not understood and so not trusted.
_LINE = r'(?m)^[ \t]*([^#\s]\S*)[ \t]+(?:(?i:namespaces)="([^"]*)"[ \t]+)?ssh-ed25519[ \t]+(\S+)'


def signers_path() -> str:
    return os.path.join(config_folder(), "allowed_signers")


class Signers:
    def __init__(self) -> None:
        self._content = b""
        # With no readable list nobody is trusted, and a halt must still work.
        with suppress(OSError):
            self._content = read_bytes(signers_path(), 1024 * 1024)
        self.digest = sha256(self._content).hexdigest()[:16]

    def name_of(self, public_key: bytes) -> str | None:
        from oversight.store.sshsig import NAMESPACE

        wanted = b2a_base64(public_key, newline=False).decode()
        for match in re.finditer(_LINE, self._content.decode("utf-8-sig", "replace")):
            names, namespaces, key = match.groups()
            if key == wanted and (namespaces is None or NAMESPACE in namespaces.split(",")):
                return names.strip('"').split(",")[0]
        return None

    def signer_of(self, document: str, signature: str) -> str | None:
        from oversight.store.sshsig import verify

        public_key = verify(document.encode(errors="backslashreplace"), signature)
        return self.name_of(public_key) if public_key else None
