"""The classes that a held call can be granted as, and the grants that cover it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from oversight.engine.hook.calls import grant_class
from oversight.guard.call import Verdict

if TYPE_CHECKING:
    from oversight.engine.previews.refspecs import Push

G = TypeVar("G", bound=Mapping[str, Any])


class Classes(NamedTuple):
    offered: tuple[str, ...] = ()  # narrowest first; each covers the whole call
    plain: str | None = None  # the one that a grant takes unless the boss picks another
    former: str | None = None  # what a grant from an older release would call it

    def covering(self, grants: Iterable[G]) -> list[G]:
        """Those that cover the call between them. Empty if they do not."""
        return [grant for grant in grants if grant["covers"] in (*self.offered, self.former)][:1]


def classes_for(verdict: Verdict, addresses: list[str], pushes: Sequence["Push"]) -> Classes:
    plain = grant_class(verdict, addresses)
    former = grant_class(verdict._replace(grantable=verdict.legacy_grant), addresses)
    return Classes((plain,) if plain else (), plain, former)
