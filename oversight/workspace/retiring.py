"""Ends the trust in a key, and keeps what it has decided so far."""

from collections.abc import Iterator
from typing import Literal

from oversight.core.state import ALL
from oversight.store import sshsig
from oversight.store.files import naming
from oversight.store.folders import config_folder
from oversight.store.key_changes import end_trust
from oversight.store.known import known_workspaces
from oversight.store.signers import remember_signed
from oversight.workspace.workspace import Workspace


def retire(public_key: bytes, how: Literal["retired", "revoked"], here: str) -> None:
    roots = {here, *known_workspaces()}
    documents = [document for root in roots for document in _signed_in(root, public_key)]
    with naming(config_folder(), "write to"):
        remember_signed((public_key, document) for document in documents)
    end_trust(public_key, how)


def _signed_in(root: str, public_key: bytes) -> Iterator[str]:
    """Only lines that count, or a forgery that has had no effect could gain one."""
    workspace = Workspace(root)
    for run_id in (ALL, *workspace.all_ids()):
        ledger = workspace.open(run_id).ledger
        ledger.catch_up()
        for event, counts in ledger.events_forward():
            signature = event["data"].get("signature")
            if counts and isinstance(signature, str) and sshsig.key_in(signature) == public_key:
                yield str(event["data"].get("document"))
