"""The points at which a feature may do what its pure rules cannot, such as read or write files."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from oversight.core.errors import Refusal
from oversight.core.events import Action, Data
from oversight.core.state import State
from oversight.engine.features import FEATURE_OF_TABLE, feature_module, mechanisms_in
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.engine.opening import Opening
    from oversight.engine.run import Run
    from oversight.engine.workspace import Workspace
    from oversight.guard.call import Verdict


class Effects:
    """Asked about every run whose pipeline has any of the feature's tables.

    Every hook of such a run imports the subclass, so it imports what is slow only where needed.
    """

    # What `run` may be given as the task, if not a sentence or an order. Empty: it starts no team.
    task_inputs: ClassVar[tuple[str, ...] | None] = None

    def apply_order(self, pipeline: Data, order: Any) -> None:
        """Before a start, change the pipeline's table to suit the task order, an `Adopted`."""

    def make_pilot(self, pipeline: Data) -> bool:
        """Before a start, change the pipeline's table for --pilot, and say whether that worked."""
        return False

    def plan_opening(self, workspace: "Workspace", opening: "Opening") -> None:
        """Before each `oversight run`, be its run new or not: read and check the feature's input,
        and fill in the opening. Writes nothing."""

    def finish_opening(self, workspace: "Workspace", run: "Run", opening: "Opening") -> None:
        """Record that input in the run, which has been started, unless it is there already."""

    def after_attested(
        self, workspace: "Workspace", run: "Run", actor: str, role: str | None
    ) -> None:
        """An agent whose command a hook saw has acted in this role."""

    def before_step(self, workspace: "Workspace", run: "Run", step: Data) -> Data:
        """The data to submit when an agent signs a stage. The run is not locked."""
        return step

    def describe_call(self, root: str, verdict: "Verdict", call: Data) -> Data:
        """The data of a `call` event, with whatever else the feature's rules need."""
        return call

    def object_to_ending(
        self, run: "Run", actor: str, words: str, *, may_go_on: bool
    ) -> str | None:
        """What to tell an agent that must not end its turn with these words, if its runtime lets
        it go on. The run is locked. Object only once, or the turn never ends."""
        return None

    def before_approval(self, run: "Run", request_id: str) -> None:
        """Raise a Refusal if the boss should not be let approve this now."""

    def before_record(self, run: "Run", action: Action) -> Action:
        """The action to check or append in its place. The run is locked."""
        return action

    def after_append(self, run: "Run", kinds: set[str], has_news: bool) -> None:
        """Events of these kinds were appended, and the run is still locked.

        `has_news` is false if they only tell of a session's ordinary work. An OversightError is
        shown to the agent as a warning.
        """


@cache
def _effects(feature: str) -> Effects:
    module = feature_module(feature, "effects")
    return getattr(module, f"{feature.title().replace('_', '')}Effects")() if module else Effects()


def effects_for(tables: Iterable[str]) -> Sequence[Effects]:
    features = (FEATURE_OF_TABLE[table] for table in tables if table in FEATURE_OF_TABLE)
    return [*map(_effects, dict.fromkeys(features))]


def effects_of(state: State) -> Sequence[Effects]:
    return effects_for(state["slices"])


def before_step(workspace: "Workspace", run: "Run", step: Data) -> Data:
    state = run.ledger.state
    if "report" in step and not any(m.takes_report for m in mechanisms_in(state)):
        why = msg("The pipeline {0} takes no final report.", state["pipeline"]["name"])
        raise Refusal("malformed", why, msg("Use --note instead."))
    for effects in effects_of(state):
        step = effects.before_step(workspace, run, step)
    return step
