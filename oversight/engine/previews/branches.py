"""Whether a push goes to feature branches and nowhere else."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

from oversight.engine.previews import Previewer
from oversight.engine.previews.refspecs import HEADS, Push
from oversight.guard.call import Purpose, Verdict
from oversight.i18n.message import msg
from oversight.store.git import ask_git, push_addresses, without_secrets

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_SHARED = ("dev", "development", "stable", "staging", "prod", "production", "gh-pages", "release")
_PROTECTED = (*_USUAL_DEFAULTS, *_SHARED, "release/*", "releases/*")


def feature_class(purpose: Purpose, pushes: Sequence[Push]) -> str | None:
    if not (found := _feature_push(purpose, pushes)):
        return None
    push, addresses, _ = found
    what = msg("git push of feature branches to {0}", push.remote) + _scope(purpose, push)
    return msg("{0} ({1})", what, " ".join(map(without_secrets, addresses)))


def is_allowed(verdict: Verdict, purpose: Purpose, rules: Sequence[str]) -> bool:
    """By the settings' `allow_pushes`, each a pattern of branches, perhaps after a remote."""
    if not (found := _feature_push(purpose, Previewer(verdict).pushes)):
        return False
    push, _, branches = found
    allowed = [["origin", *rule.split()][-2:] for rule in rules]
    return not _scope(purpose, push) and all(
        any(fnmatchcase(push.remote, at) and fnmatchcase(branch, name) for at, name in allowed)
        for branch in branches
    )


def _scope(purpose: Purpose, push: Push) -> str:
    """Another worktree of the workspace's repository counts as the workspace."""
    if not purpose.about:
        return ""
    question = "rev-parse", "--path-format=absolute", "--git-common-dir"
    ours, its = (ask_git(folder, *question) for folder in (purpose.folder, push.repository.top))
    return "" if ours and ours == its else purpose.about


def _feature_push(
    purpose: Purpose, pushes: Sequence[Push]
) -> tuple[Push, list[str], list[str]] | None:
    """The push, its remote's addresses and its branches, if those are all feature branches."""
    push = next((each for each in pushes if each.act is purpose.act), None)
    if not (push and push.reach and all(ref.startswith(HEADS) for ref in push.reach)):
        return None
    if push.is_by_head and not purpose.is_head_known:
        return None
    addresses = push_addresses(push.repository.folder, push.remote)
    if not (addresses and (defaults := _default_branches(push, addresses))):
        return None
    branches = [ref.removeprefix(HEADS) for ref in push.reach]
    # Some servers keep refs as files on a disk that ignores case.
    protected = [name.lower() for name in (*defaults, *_PROTECTED, *purpose.protected)]
    protected = [name.removeprefix(HEADS) for name in protected]
    is_protected = any(fnmatchcase(b.lower(), name) for b in branches for name in protected)
    return None if is_protected else (push, addresses, branches)


def _default_branches(push: Push, addresses: list[str]) -> list[str]:
    """Empty if nothing here tells which the remote's default branch is."""
    top, theirs = push.repository.top, f"refs/remotes/{push.remote}/"
    known = [ask_git(top, "symbolic-ref", "--quiet", f"{theirs}HEAD").removeprefix(theirs)]
    for address in addresses:
        if os.path.isdir(folder := os.path.join(top, address.removeprefix("file://"))):
            known.append(ask_git(folder, "symbolic-ref", "--quiet", "HEAD").removeprefix(HEADS))
    usual = [*_USUAL_DEFAULTS, *push.repository.values("init.defaultbranch")]
    refs = [start + name for start in (HEADS, theirs) for name in usual]
    known += ask_git(top, "for-each-ref", "--format=%(refname:lstrip=-1)", *refs).split()
    return [name for name in known if name]
