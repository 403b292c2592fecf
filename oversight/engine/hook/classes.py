"""The classes that a held call can be granted as, and the grants that cover it.

A class is stored and compared in English, so its wording must never change.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from oversight.engine.hook.calls import grant_class
from oversight.guard.call import Purpose, Verdict
from oversight.guard.findings import readable_grant
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.engine.previews.refspecs import Push

G = TypeVar("G", bound=Mapping[str, Any])

_COMMENTING = msg("comment on and edit pull requests and issues of this repository")
_OPENING = msg("open, comment on and edit pull requests and issues of this repository")


class Classes(NamedTuple):
    offered: tuple[str, ...] = ()  # narrowest first; each covers the whole call
    plain: str | None = None  # the one that a grant takes unless the boss picks another
    others: tuple[str | None, ...] = ()  # they cover it too, as an older release's words do

    def covering(self, grants: Iterable[G]) -> list[G]:
        """The grant that covers the whole call, if there is one."""
        return [grant for grant in grants if grant["covers"] in (*self.offered, *self.others)][:1]


def classes_for(verdict: Verdict, addresses: list[str], pushes: Sequence["Push"]) -> Classes:
    """`addresses` are the call's `destinations`, and `pushes` those of its preview."""
    plain = grant_class(verdict, addresses)
    former = grant_class(verdict._replace(grantable=verdict.legacy_grant), addresses)
    each = [_classes_of(purpose, pushes) for purpose in dict.fromkeys(verdict.purposes)] or [[]]
    shared = [c for c in each[0] if readable_grant(c) and all(c in other for other in each)]
    kinds, own = {purpose.kind for purpose in verdict.purposes}, [plain] if plain else []
    if "push" in kinds:
        return Classes((*shared, *own) if own else (), plain, (*shared, former))
    offered = (*own, *shared) if kinds & {"wider", "open"} or not shared else (*shared,)
    return Classes(offered, next(iter(offered), None), (plain, former))


def _classes_of(purpose: Purpose, pushes: Sequence["Push"]) -> list[str]:
    """Narrowest first."""
    if purpose.kind == "push":
        from oversight.engine.previews.branches import feature_class

        return [*filter(None, [feature_class(purpose, pushes)])]
    if purpose.kind in ("named", "wider"):
        return [purpose.about]
    if not (name := _this_repository(purpose)):
        return []
    both = [msg("{0} ({1})", what, name) for what in (_COMMENTING, _OPENING)]
    return both if purpose.kind == "comment" else both[1:]


def _this_repository(purpose: Purpose) -> str | None:
    """As HOST/OWNER/NAME. None if the call names one that is no remote of its folder."""
    from oversight.store.git import ask_git

    said = ask_git(purpose.folder, "config", "--get-regexp", r"^remote\..*\.gh-resolved$")
    chosen = [line.removeprefix("remote.").split(".gh-resolved ") for line in said.splitlines()]
    remotes = {}
    for line in ask_git(purpose.folder, "remote", "-v").splitlines():
        address = r"(\S+)\t(?:\w+://)?(?:[^@/]*@)?([\w.-]+)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)"
        if found := re.fullmatch(rf"{address}(?:\.git)?/? \(fetch\).*", line):
            is_alias = re.fullmatch(r"ssh\.github\.com|github(\.com)?([-_]\w+)?", found[2])
            remotes[found[1]] = f"{'github.com' if is_alias else found[2]}/{found[3]}".lower()
    if not purpose.about.endswith("/"):
        return purpose.about if purpose.about in remotes.values() else None
    # As `gh` picks: the one that the user chose, or else by the remote's name.
    remote, choice = [*chosen, *([name, "base"] for name in _by_rank(remotes)), ["", ""]][0]
    name = remotes.get(remote, "")
    return name if choice == "base" and name.startswith(purpose.about) else None


def _by_rank(remotes: Iterable[str]) -> list[str]:
    return sorted(remotes, key=lambda name: {"upstream": 0, "github": 1, "origin": 2}.get(name, 3))
