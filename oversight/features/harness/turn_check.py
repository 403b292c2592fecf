"""Checks that it is a role's turn, before a contract command does any work."""

from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.engine.run import Run
from oversight.features.harness.record import contract_of
from oversight.store.journals.journal import seal


def require_turn(run: Run, kind: str, data: Data) -> None:
    """Refuse, on the record, before any work is done for an event that could not be admitted."""
    with run.changing() as state:
        event, _ = seal((kind, data), 0, "", run.now)
        try:
            contract_of(state).admit_turn(event)
        except Refusal as refusal:
            run.record_refusal((kind, data), refusal)
            raise
