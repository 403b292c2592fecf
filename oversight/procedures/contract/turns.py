"""What every contract command begins with."""

from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.store.journal import seal
from oversight.workspace.contract_record import contract_of
from oversight.workspace.run import Run


def require_turn(run: Run, kind: str, data: Data) -> None:
    """Refuse, on the record, before any work is done for an event that could not be admitted."""
    with run.changing() as state:
        event, _ = seal((kind, data), 0, "", run.now)
        try:
            contract_of(state).admit_turn(event)
        except Refusal as refusal:
            run.record_refusal((kind, data), refusal)
            raise
