"""Makes, adopts and retires keys. A new key is trusted before it is used, whatever a crash cuts."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from oversight.core.errors import OversightError
from oversight.store import sshsig
from oversight.store.files import locked, naming, read_bytes, write_whole
from oversight.store.folders import config_folder
from oversight.store.keys import Borrowed, blob_of, borrowed_key, borrowed_path, key_path, key_state
from oversight.store.signers import LARGEST_LIST, RETIRED, Signers, read_line, signers_path

PRINCIPAL = "boss"
_OURS_ONLY = f'namespaces="{sshsig.NAMESPACE}"'


@contextmanager
def _changing() -> Iterator[list[str]]:
    """The lines of allowed_signers, under the lock."""
    with locked(os.path.join(config_folder(), "lock"), 10), naming(config_folder(), "change"):
        with suppress(FileNotFoundError):
            read_bytes(signers_path(), LARGEST_LIST)  # an unreadable list must not be replaced
        yield Signers().lines()


def _save(lines: list[str]) -> None:
    write_whole(signers_path(), "".join(f"{line}\n" for line in lines).encode())


def _trust(lines: list[str], public: str) -> None:
    entry = Signers().entry_of(blob_of(public))
    if entry and entry.status == "revoked":
        raise OversightError(f"That key is revoked in {signers_path()}. Use another.")
    others = [line for line in lines if not entry or read_line(line) != entry]
    _save([*others, f"{PRINCIPAL} {_OURS_ONLY} {public}"])


def current_public() -> bytes | None:
    """Of the key in use, even if its private half is lost."""
    with suppress(OSError, OversightError, ValueError, IndexError):
        borrowed = borrowed_key()
        own = key_path() + ".pub"
        return blob_of(borrowed.public if borrowed else read_bytes(own, LARGEST_LIST).decode())
    return None


def create_key(passphrase: str | None, *, replace: bool = False) -> None:
    """Make a key of our own, trust it and use it, unless there is one and `replace` is unset."""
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
    with _changing() as lines:
        if not replace and (os.path.lexists(key_path()) or key_state() != "missing"):
            return
        _trust(lines, public.decode())
        write_whole(key_path(), private)
        write_whole(key_path() + ".pub", public + f" {PRINCIPAL}\n".encode())
        _remove(borrowed_path())


def adopt_key(key: Borrowed) -> None:
    with _changing() as lines:
        _trust(lines, key.public)
        write_whole(borrowed_path(), json.dumps(key._asdict(), indent=2).encode() + b"\n")
        _remove(key_path(), key_path() + ".pub")


def _remove(*paths: str) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)


def end_trust(public_key: bytes, how: Literal["retired", "revoked"]) -> None:
    """Stock ssh-keygen still accepts a retired key, and a revoked one only at an earlier time."""
    until = time.strftime('valid-before="%Y%m%d%H%M%S"')

    def ended(line: str) -> str:
        entry = read_line(line)
        if not entry or entry.status == "revoked" or entry.key != sshsig.key_text(public_key):
            return line
        if how == "retired":
            return f"{entry.name} {_OURS_ONLY} {entry.key} {RETIRED}"
        return f"{entry.name} {_OURS_ONLY},{until} {entry.key}"

    with _changing() as lines:
        _save([*map(ended, lines)])
