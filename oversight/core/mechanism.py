"""The shapes of a rule, and of a mechanism that a pipeline can switch on."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from oversight.core.events import Event
from oversight.core.panels import Checklist
from oversight.core.pipeline import Pipeline
from oversight.core.state import State
from oversight.core.tables import Table


class Mechanism(Protocol):
    """A module of pure rules. It can refuse an action, and never lifts a hold."""

    def parse(self, table: Table, pipeline: Pipeline) -> Any:
        """Check its table of the pipeline file; the result is handed back as `terms`."""

    def admit(self, terms: Any, state: State, event: Event) -> None:
        """Raise a Refusal if the event breaks its rules."""

    def view(self, terms: Any, state: State) -> list[Checklist]: ...


class Given(NamedTuple):
    """What the fold is handed from outside."""

    mechanisms: Mapping[str, Mechanism]
    # The trusted signer of a document and its signature, or None.
    signer_of: Callable[[str, str], str | None]


class Rule(NamedTuple):
    """One kind of event. `admit` refuses or changes nothing; `apply` changes and never fails."""

    shape: Mapping[str, str]
    apply: Callable[[State, Event, Given], None]
    admit: Callable[[State, Event, Given], None] | None = None
    is_work: bool = False  # a hold blocks it
    needs_start: bool = True
