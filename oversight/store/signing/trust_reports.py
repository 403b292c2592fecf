"""What a hook or an agent's command could not verify, or does not share with the desk.

Such a side must not write to the journal, and has no user folder in common with the boss, so it
leaves a report in the workspace. Agents can write one too: no file that a report names is read.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store.files import names_in, read_bytes, write_whole
from oversight.store.folders import state_folder
from oversight.store.signing.key_trust import KeyTrust

COMMANDS = "commands"  # every other side is the hook of a runtime

_LARGEST = 16 * 1024
_MOST = 10


class TrustReport(NamedTuple):
    key: str = ""  # which signed what that side does not count; none if it trusts nobody
    host: str = ""
    signers: str = ""
    state: str = ""  # set if that folder does not know the workspace
    failure: str = ""


def _read(path: str) -> TrustReport:
    with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
        fields = restore_messages(json.loads(read_bytes(path, _LARGEST)))
        return TrustReport(*(str(fields[name]) for name in TrustReport._fields))
    return TrustReport()


def read_trust_reports(workspace_folder: str) -> dict[str, TrustReport]:
    folder = os.path.join(workspace_folder, "sides")
    with suppress(OversightError):
        return {side: _read(f"{folder}/{side}") for side in sorted(names_in(folder))[:_MOST]}
    return {}


def remove_trust_report(workspace_folder: str, side: str) -> None:
    """A hook that has been written anew or taken out would never take its report back."""
    with suppress(OSError):
        os.unlink(os.path.join(workspace_folder, "sides", side))


def _has_ssh_keygen() -> bool:
    return any(os.access(f"{folder}/ssh-keygen", os.X_OK) for folder in os.get_exec_path())


def write_trust_report(key_trust: KeyTrust, side: str) -> None:
    """Write this side's report, or take back what no longer holds of it."""
    path, signers = os.path.join(key_trust.folder, "sides", side), key_trust.signers
    report = old = _read(path)
    if untrusted := max(
        key_trust.met, key=lambda met: (met.may_be_the_boss, met.key), default=None
    ):
        report = TrustReport(untrusted.key, os.uname().nodename, signers.path)
    elif side != COMMANDS and not signers.lines():  # the boss can know before deciding in vain
        report = TrustReport(old.key, os.uname().nodename, signers.path)
    elif not old.key or signers.lists(old.key):
        report = TrustReport()
    is_apart = side != COMMANDS and not key_trust.is_remembered()
    failure = key_trust.failure or (old.failure if old.failure and not _has_ssh_keygen() else "")
    report = report._replace(state=state_folder() if is_apart else "", failure=failure)
    with suppress(OSError):
        if report != old and not any(report):
            os.unlink(path)
        elif report != old and os.path.isdir(key_trust.folder):
            write_whole(path, json.dumps(with_templates(report._asdict())).encode(), durable=False)
