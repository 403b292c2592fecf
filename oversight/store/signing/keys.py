"""The key that signs: our own Ed25519 key in the user's folder, or an SSH key of theirs."""

import json
import os
from binascii import a2b_base64
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import naming, read_bytes
from oversight.store.folders import config_folder
from oversight.store.signing import sshsig
from oversight.store.signing.signers import Signers, remember_signed

_LARGEST = 1024 * 1024
# How "openssh-key-v1", with the cipher "none", begins in base64.
_UNENCRYPTED = b"b3BlbnNzaC1rZXktdjEAAAAABG5vbmU"
_TIME_TO_CONFIRM = 60.0  # an agent or a hardware key may ask its owner first
_TIME_FOR_A_HALT = 0.5


class ExternalKey(NamedTuple):
    """An SSH key that the user already had."""

    public: str
    file: str | None  # None: ssh-agent holds it


def key_path() -> str:
    return os.path.join(config_folder(), "boss_key")


def external_key_path() -> str:
    return os.path.join(config_folder(), "ssh_key.json")


def external_key() -> ExternalKey | None:
    path = external_key_path()
    if not os.path.lexists(path):
        return None
    with (
        naming(path, "read"),
        suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError),
    ):
        named = json.loads(read_bytes(path, _LARGEST))
        blob_of(named["public"])
        return ExternalKey(named["public"], named["file"] and os.fspath(named["file"]))
    raise OversightError(msg("{0} is damaged. Name your key again: oversight key use --lost", path))


def key_file() -> str | None:
    """The file that holds the private key, unless ssh-agent does."""
    return external.file if (external := external_key()) else key_path()


def blob_of(public: str) -> bytes:
    """A public key's bytes, from its line."""
    return a2b_base64(public.split()[1])


def is_encrypted(file: str) -> bool:
    content = read_bytes(file, _LARGEST)
    is_open_pem = b"BEGIN OPENSSH" not in content and b"ENCRYPTED" not in content
    return _UNENCRYPTED not in content and not is_open_pem


def key_state() -> Literal["missing", "locked", "ready"]:
    """Told from the file's first bytes, so that a first paint need not load cryptography."""
    try:
        file = key_file()
        return "locked" if file and is_encrypted(file) else "ready"
    except (OSError, OversightError):
        return "missing"


def _version() -> list[int]:
    files = filter(os.path.exists, (key_path(), external_key_path()))
    return [os.stat(file).st_ctime_ns for file in files]


class Key:
    """A key that is ready to sign. Calling it does."""

    def __init__(self, public: bytes, sign: Callable[[bytes, float], str]) -> None:
        self.public = public
        self._sign = sign
        self._version = _version()

    def is_current(self) -> bool:
        return self._version == _version()

    def __call__(self, document: str, timeout: float = _TIME_TO_CONFIRM) -> str:
        signature = self._sign(document.encode(errors="backslashreplace"), timeout)
        entry = Signers().entry_of(self.public)
        if entry and entry.status == "trusted":
            with suppress(OSError):  # retiring a key also looks through the known workspaces
                remember_signed([(self.public, document)])
        return signature

    def at_once(self, document: str) -> str:
        """A signature, or nothing: no trouble with the key may stand in the way of stopping."""
        with suppress(OversightError):
            return self(document, _TIME_FOR_A_HALT)
        return ""


def load_key(passphrase: str | None) -> Key:
    external = external_key()
    return open_external(external, passphrase) if external else _load_own(passphrase)


def open_external(key: ExternalKey, passphrase: str | None) -> Key:
    from oversight.store.signing import ssh_tools

    if key.file and passphrase and ssh_tools.public_half(key.file, passphrase) is None:
        raise OversightError(msg("Wrong passphrase for {0}", key.file))
    return Key(
        blob_of(key.public),
        lambda message, timeout: ssh_tools.sign(message, *key, passphrase, timeout),
    )


def _load_own(passphrase: str | None) -> Key:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    path = key_path()
    if not os.path.lexists(path):
        from oversight.store.signing.key_changes import is_decided_elsewhere

        if is_decided_elsewhere():
            raise OversightError(msg("This machine has no key. Decide at the desk that it trusts."))
        raise OversightError(msg("There is no key at {0}. Make one with: oversight init", path))
    with naming(path, "read"):
        content = read_bytes(path, _LARGEST)
    try:
        key = load_ssh_private_key(content, os.fsencode(passphrase) if passphrase else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        if _UNENCRYPTED in content or b"BEGIN OPENSSH PRIVATE KEY" not in content:
            raise OversightError(msg("{0} is not a usable OpenSSH private key", path)) from None
        raise OversightError(msg("Wrong passphrase for {0}", path)) from None
    if not isinstance(key, Ed25519PrivateKey):
        why = msg("{0} is not an Ed25519 key. For others: oversight key use FILE", path)
        raise OversightError(why)
    raw_key, sign_bytes = key.public_key().public_bytes_raw(), key.sign
    return Key(sshsig.public_blob(raw_key), lambda text, _: sshsig.sign(text, raw_key, sign_bytes))


def key_if_ready() -> Key | None:
    """The key if it can be had without asking. No trouble with it may stand in a halt's way."""
    with suppress(OversightError):
        return load_key(None) if key_state() == "ready" else None
    return None
