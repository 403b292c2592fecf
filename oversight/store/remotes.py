"""Where a push would go, as git's settings now stand."""

import re

from oversight.store.git import ask_git


def push_addresses(folder: str, remote: str) -> list[str]:
    """Without a `remote`, the branch's own. Empty for an address, or a name that is no remote."""
    if not remote:
        said = ask_git(folder, "for-each-ref", "--format=%(HEAD)%(push:remotename)", "refs/heads")
        remote = "".join(line[1:] for line in said.splitlines() if line.startswith("*")) or "origin"
    return ask_git(folder, "remote", "get-url", "--push", "--all", "--", remote).splitlines()


def without_secrets(address: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", address)
