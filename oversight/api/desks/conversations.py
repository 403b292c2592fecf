"""The part of a workspace's desk that reads its sessions' transcripts."""

from functools import lru_cache
from typing import TYPE_CHECKING

from oversight.core.errors import OversightError
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.processes import has_ended
from oversight.views.conversation import Overview, Page, Place
from oversight.views.model import RunView

if TYPE_CHECKING:
    from oversight.runtimes.transcripts.locating import Claim


class Conversations:
    """Takes no lock of the desk's, and loads the runtimes' readers only when asked."""

    root: str

    def conversation(self, run: RunView, place: Place) -> Page:
        from oversight.runtimes.transcripts.conversation import read_page

        return read_page(self._claim(run, place.agent), place)

    def search_conversation(self, run: RunView, place: Place, after: str, step: int) -> Page:
        from oversight.runtimes.transcripts.conversation import search

        return search(self._claim(run, place.agent), place, after, step)

    def overview(self, run: RunView, agent: str, until: float | None = None) -> Overview:
        from oversight.runtimes.transcripts.overview import read_overview

        return read_overview(self._claim(run, agent), until)

    def _claim(self, run: RunView, agent: str) -> "Claim":
        if run.source != "native":
            raise OversightError(msg("No runtime's session works in this run."))
        claim = _claim(self.root, run.id, run.position, agent)
        return claim._replace(is_growing=False) if has_ended(claim.process) else claim


@lru_cache(maxsize=16)
def _claim(root: str, run_id: str, position: tuple[int, str], agent: str) -> "Claim":
    from oversight.runtimes.transcripts.locating import claim_in
    from oversight.runtimes.transcripts.steering import steers_in

    run = Workspace(root).open(run_id)
    if not run.is_present():
        raise OversightError(msg("{0} is not a run of this workspace.", run_id))
    steers = tuple(steer for steer in steers_in(run.ledger) if steer.actor == agent)
    return claim_in(run.ledger.state, agent)._replace(steers=steers)
