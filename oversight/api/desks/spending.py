"""The part of a `Desk` that is about money, which is the same for one workspace and for many."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from oversight.core.errors import OversightError
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.views.records.spend import SpendReport


class Spending:
    def _own_roots(self) -> list[str]:
        raise NotImplementedError

    def _import_root(self) -> str | None:
        """None if the desk is read-only."""
        raise NotImplementedError

    def spend(self, since: float = 0) -> "SpendReport":
        from oversight.views.records.spend import read_spend

        groupings = ("day", "project", "model", "runtime")
        return read_spend(self._own_roots(), groupings, since, with_runs=True)

    def importable(self) -> list[str]:
        from oversight.runtimes.importing.usual_folders import usual_folders

        found = usual_folders() if self._import_root() else []
        return [*dict.fromkeys(runtime.title for runtime, _ in found)]

    def import_past(self, progress: Callable[[str, int, int], None]) -> tuple[int, list[str]]:
        from oversight.runtimes.importing.background import import_apart

        if not (root := self._import_root()):
            raise OversightError(msg("This desk is read-only, so it imports nothing."))
        return import_apart(root, progress)
