"""Where a push would go, as git's settings now stand."""

import os
import re
import subprocess

from oversight.core.errors import OversightError

_PATIENCE = 5


def push_addresses(folder: str, remote: str) -> list[str]:
    """Without a `remote`, the branch's own. Empty for an address, or a name that is no remote."""
    if not remote:
        branches = _git(folder, "for-each-ref", "--format=%(HEAD)%(push:remotename)", "refs/heads")
        remote = "".join(line[1:] for line in branches if line.startswith("*")) or "origin"
    return _git(folder, "remote", "get-url", "--push", "--all", "--", remote)


def without_secrets(address: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", address)


def _git(folder: str, *words: str) -> list[str]:
    # A repository's settings can name a file monitor, which is a program that git would run.
    command = ["git", "-c", "core.fsmonitor=false", "-C", folder, *words]
    try:
        ran = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except FileNotFoundError:
        return []
    except subprocess.TimeoutExpired:
        raise OversightError(f"git did not say in time where {folder} pushes to.") from None
    return [] if ran.returncode else os.fsdecode(ran.stdout).splitlines()
