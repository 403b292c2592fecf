"""The boss's key: an ordinary OpenSSH Ed25519 key in the user's own folder."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from oversight.core.errors import OversightError
from oversight.store import sshsig
from oversight.store.files import locked, naming, read_bytes, write_whole
from oversight.store.folders import config_folder
from oversight.store.signers import signers_path

PRINCIPAL = "boss"

Sign = Callable[[str], str]  # a document in, its armored signature out

_LARGEST = 1024 * 1024
# How "openssh-key-v1", with the cipher "none", begins in base64.
_UNENCRYPTED = b"b3BlbnNzaC1rZXktdjEAAAAABG5vbmU"


def key_path() -> str:
    return os.path.join(config_folder(), "boss_key")


def key_state() -> Literal["missing", "locked", "ready"]:
    """Told from the file's first bytes, so that a first paint need not load cryptography."""
    try:
        return "ready" if _UNENCRYPTED in read_bytes(key_path(), _LARGEST) else "locked"
    except OSError:
        return "missing"


def create_key(passphrase: str | None) -> None:
    """Make the key and trust it, unless there is one. Signers already listed stay."""
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.generate()
    protection = (
        forms.BestAvailableEncryption(os.fsencode(passphrase))
        if passphrase
        else forms.NoEncryption()
    )
    private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, protection)
    public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
    entry = f'{PRINCIPAL} namespaces="{sshsig.NAMESPACE}" {public.decode()}\n'.encode()
    with locked(os.path.join(config_folder(), "lock"), 10), naming(key_path(), "create"):
        if os.path.lexists(key_path()):
            return
        listed = b""
        with suppress(FileNotFoundError):
            listed = read_bytes(signers_path(), _LARGEST).rstrip(b"\n") + b"\n"
        # The key comes last, so that a crash leaves no key that nobody trusts.
        write_whole(signers_path(), listed + entry)
        write_whole(key_path() + ".pub", public + f" {PRINCIPAL}\n".encode())
        write_whole(key_path(), private)


def load_key(passphrase: str | None) -> Sign:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    path = key_path()
    if not os.path.lexists(path):
        raise OversightError(f"There is no key at {path}. Make one with: oversight init")
    with naming(path, "read"):
        content = read_bytes(path, _LARGEST)
    try:
        key = load_ssh_private_key(content, os.fsencode(passphrase) if passphrase else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        if _UNENCRYPTED in content or b"BEGIN OPENSSH PRIVATE KEY" not in content:
            raise OversightError(f"{path} is not a usable OpenSSH private key") from None
        raise OversightError(f"Wrong passphrase for {path}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise OversightError(f"{path} is not an Ed25519 key")
    raw_key, sign_bytes = key.public_key().public_bytes_raw(), key.sign
    return lambda text: sshsig.sign(text.encode(errors="backslashreplace"), raw_key, sign_bytes)


def key_if_ready() -> Sign | None:
    """The key if it can be had without asking. No trouble with it may stand in a halt's way."""
    with suppress(OversightError):
        return load_key(None) if key_state() == "ready" else None
    return None
