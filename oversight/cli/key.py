"""`key`: which key signs, and which ones are trusted."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress

from oversight.cli.context import root_of
from oversight.cli.output import report, table, warn
from oversight.cli.passphrase import new_passphrase, passphrase_of, unlocked_key
from oversight.core.errors import OversightError, Refusal
from oversight.engine.decisions.key_retirement import accept_past, doubted_keys, retire
from oversight.i18n.language import tr
from oversight.store.files import naming, read_bytes
from oversight.store.signing import keys, ssh_tools
from oversight.store.signing.key_changes import (
    adopt_key,
    create_key,
    current_public,
    end_trust,
    trust_own,
)
from oversight.store.signing.signers import Listed, Signers, signers_path
from oversight.store.signing.sshsig import fingerprint, is_public_key, key_text


def list_keys(args: Namespace, *news: str) -> int:
    current, signers = current_public(), Signers()
    warn(*signers.problems)
    listed = [
        {
            "name": entry.name,
            "type": key_text(entry.public).split()[0],
            "fingerprint": fingerprint(entry.public),
            "status": _status(entry, current),
        }
        for entry in signers.listed
    ]
    rows = [[*entry.values()] for entry in listed]
    lines = table(["Name", "Type", "Fingerprint", "Status"], rows, is_headed=False)
    lines = lines or ["No key yet. Run: oversight init"]
    return report(args, {"keys": listed}, *news, *lines)


def _status(entry: Listed, current: bytes | None) -> str:
    if entry.status == "trusted" and entry.public == current:
        return "in use"
    return "revoked" if entry.status == "expired" else entry.status


def rotate(args: Namespace) -> int:
    def create() -> None:
        create_key(None if args.no_passphrase else new_passphrase(), replace=True)

    return _change(args, create)


def use(args: Namespace) -> int:
    return _change(args, lambda: adopt_key(proven_key(args.key)))


def _change(args: Namespace, change: Callable[[], None]) -> int:
    old = current_public()
    if old and args.lost:
        _confirm_loss()
    elif old:
        _require_present_key("If it is gone for good, add --lost.")
    change()
    if not old or old == current_public():
        return list_keys(args)
    retire(old, "revoked" if args.lost else "retired", root_of(args))
    return list_keys(args, "The old key signs nothing more. Its past decisions still count.")


def _require_present_key(otherwise: str) -> None:
    try:
        unlocked_key()("A change of key")
    except OversightError as error:
        why = f"Changing keys needs the present one. {str(error).rstrip('.')}."
        raise Refusal("key-locked", why, otherwise) from None


def _confirm_loss() -> None:
    """Without the old key, only a person at a terminal may name a new one."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise Refusal("needs-terminal", "--lost needs you at a terminal.", "Run it there.")
    print(
        tr('This revokes your present key. Type "lost" to go on: '),
        end="",
        file=sys.stderr,
        flush=True,
    )
    if sys.stdin.readline().strip().lower() != "lost":
        raise OversightError("Nothing was changed.")


def proven_key(named: str) -> keys.ExternalKey:
    """The key that a file, a fingerprint or the word `agent` names, once it has signed a test."""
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
                f"Wrong passphrase for {file}" if is_private else f"{file} holds no SSH key"
            )
        if not is_private and public not in held:
            raise OversightError(
                f"ssh-agent does not hold {file}. Add it, or name its private file."
            )
        key = keys.ExternalKey(public, None if public in held else file)
    if "-cert-" in key.public.split()[0]:
        raise OversightError("That is a certificate. Name the key itself.")
    keys.open_external(key, passphrase)("A test of this key")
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
        raise OversightError("No ssh-agent with a key is in reach. `ssh-add -l` should list one.")
    listed = "; ".join(f"{mark} {held[key][len(key) :].strip()}" for mark, key in marks.items())
    raise OversightError(f"Name one of ssh-agent's keys by its fingerprint: {listed}")


def _named(named: str, known: Iterable[bytes]) -> bytes:
    """The key with that fingerprint, among these and the listed ones."""
    for blob in (*known, *(entry.public for entry in Signers().listed)):
        if fingerprint(blob) in (named, f"SHA256:{named}"):
            return blob
    raise OversightError(f"{signers_path()} has no such key. See: oversight key list")


def trust(args: Namespace) -> int:
    root, current = root_of(args), current_public()
    if os.path.isfile(args.key):
        blob = b""
        with naming(args.key, "read"), suppress(ValueError, IndexError):
            blob = keys.blob_of(_line_in(args.key))
        if not is_public_key(blob):
            raise OversightError(f"{args.key} holds no SSH key")
    else:
        blob = _named(args.key, [*doubted_keys(root), *filter(None, [current])])
    _require_present_key("If you have none on this machine, first run: oversight init")
    if blob == current:
        trust_own(blob)
        return list_keys(args, "Your key is trusted.")
    entry = Signers().entry_of(blob)
    if entry and entry.status == "not yet valid":
        raise OversightError(f"Line {entry.number} of {signers_path()} makes that key valid later.")
    count = accept_past(blob, root)
    return list_keys(args, f"{count:,} more of that key's past decisions now count.")


def revoke(args: Namespace) -> int:
    doubted = doubted_keys(root_of(args))
    blob = _named(args.fingerprint, doubted)
    if blob == current_public():
        raise Refusal("key-in-use", "That key is in use.", "First run: oversight key rotate")
    if not doubted.get(blob) and Signers().entry_of(blob):
        retire(blob, "revoked", root_of(args))
        return list_keys(args, "Revoked. Its past decisions still count, and no new one will.")
    # What it denied or closed is open again afterwards, so this too lets work go on.
    _require_present_key("If you have none on this machine, first run: oversight init")
    end_trust(blob, "disowned")
    return list_keys(args, "Revoked. Its decisions that could not be verified have no effect.")
