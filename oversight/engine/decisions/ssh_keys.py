"""Finds the SSH key that the user names by its file, its fingerprint or the word `agent`."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import naming, read_bytes
from oversight.store.signing import keys, ssh_tools
from oversight.store.signing.signers import Signers, signers_path
from oversight.store.signing.sshsig import fingerprint, is_public_key


def proven_key(named: str, passphrase_of: Callable[[str], str]) -> keys.ExternalKey:
    """The named key, once it has signed a test."""
    held = {" ".join(line.split()[:2]): line for line in ssh_tools.agent_keys()}
    passphrase = None
    if named == "agent" or named.startswith("SHA256:"):
        key = keys.ExternalKey(_among(held, named), None)
    else:
        file = os.path.abspath(named)
        with naming(file, "read"):
            is_private = b"PRIVATE KEY" in read_bytes(file, 1024 * 1024)
            public_file = f"{file}.pub" if is_private else file
            public = _line_in(public_file) if os.path.exists(public_file) else None
            if is_private and public not in held:
                passphrase = passphrase_of(file) if keys.is_encrypted(file) else None
                public = _type_and_key(ssh_tools.public_half(file, passphrase) or "")
        if not public:
            raise OversightError(
                msg("Wrong passphrase for {0}", file)
                if is_private
                else msg("{0} holds no SSH key", file)
            )
        if not is_private and public not in held:
            raise OversightError(
                msg("ssh-agent does not hold {0}. Add it, or name its private file.", file)
            )
        key = keys.ExternalKey(public, None if public in held else file)
    if "-cert-" in key.public.split()[0]:
        raise OversightError(msg("That is a certificate. Name the key itself."))
    keys.open_external(key, passphrase)(msg("A test of this key"))
    return key


def _line_in(path: str) -> str:
    return _type_and_key(read_bytes(path, 1024 * 1024).decode("utf-8-sig", "replace"))


def _type_and_key(line: str) -> str:
    return " ".join(line.split()[:2]) if line.startswith(("ssh-", "ecdsa-", "sk-")) else ""


def _among(held: dict[str, str], named: str) -> str:
    marks = {fingerprint(keys.blob_of(key)): key for key in held if "-cert-" not in key.split()[0]}
    if named in marks or (named == "agent" and len(marks) == 1):
        return marks.get(named) or next(iter(marks.values()))
    if not marks:
        raise OversightError(
            msg("No ssh-agent with a key is in reach. `ssh-add -l` should list one.")
        )
    listed = "; ".join(f"{mark} {held[key][len(key) :].strip()}" for mark, key in marks.items())
    raise OversightError(msg("Name one of ssh-agent's keys by its fingerprint: {0}", listed))


def key_with_fingerprint(named: str, known: Iterable[bytes]) -> bytes:
    """The key with that fingerprint, among these and the listed ones."""
    for blob in (*known, *(entry.public for entry in Signers().listed)):
        if fingerprint(blob) in (named, f"SHA256:{named}"):
            return blob
    raise OversightError(msg("{0} has no such key. See: oversight key list", signers_path()))


def public_key_in(path: str) -> bytes:
    with naming(path, "read"), suppress(ValueError, IndexError):
        if is_public_key(blob := keys.blob_of(_line_in(path))):
            return blob
    raise OversightError(msg("{0} holds no SSH key", path))


def public_key_named(named: str) -> bytes:
    """By its file, or by its line as that file has it."""
    line = _type_and_key(named.strip())
    if os.path.lexists(named) or (" " not in line and "PRIVATE KEY" not in named):
        with naming(named, "read"):
            content = read_bytes(named, 1024 * 1024).decode("utf-8-sig", "replace").strip()
    else:
        content, named = named.strip(), msg("That text")
    if "PRIVATE KEY" in content:
        raise OversightError(
            msg("{0} is a private key, which must stay at your desk. Give its .pub file.", named)
        )
    with suppress(ValueError, IndexError):
        line = _type_and_key(content)
        if is_public_key(blob := keys.blob_of(line)) and "-cert-" not in line.split()[0]:
            return blob
    raise OversightError(msg("{0} holds no SSH key", named))
