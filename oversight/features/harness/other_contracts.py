"""Tells the work of other contracts in the workspace from this one's."""

from functools import cached_property

from oversight.core.paths import is_within
from oversight.engine.workspace import Workspace
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.baseline import Baseline, marks_of
from oversight.features.harness.record import contract_of
from oversight.features.harness.rules import Contract
from oversight.features.harness.rules.views import holders
from oversight.features.harness.rules.zones import Zones
from oversight.store.snapshots.tree_index import indexed_mark


def _attested(contract: Contract, role: str) -> set[str]:
    actors = contract.state["actors"]
    return {name for name in holders(contract.state)[role] if actors[name]["attested"]}


class Neighbour:
    """A contract that is open, and so has a gate to come, or that has passed its gate."""

    def __init__(self, root: str, contract: Contract, kept: Attachments) -> None:
        own = self.own = contract.own
        assert own["clauses"]
        assert own["start"]
        self.contract, self._kept = contract, kept
        self.has_area = bool(own["clauses"]["write"])
        self.zones = Zones(own["clauses"], own["pins"], own["start"]["ignored"])
        self._start = Baseline(root, contract.state["id"], own, kept, contract.terms["record"])

    @cached_property
    def _passed(self) -> dict[str, str]:
        return marks_of(
            self._kept.get(self.own["look"]["tree"], "tree") if self.own["look"] else None
        )

    def has_pinned(self, path: str, mark: str) -> bool:
        pins = self.own["pins"]
        return bool(mark) and mark in (pins["contracts"].get(path), pins["scripts"].get(path))

    def answers_for(self, path: str, mark: str) -> bool:
        """Whether its own gate judges, or has judged, this very change."""
        is_accepted = self.own["accepted"].get(path) == mark
        if not is_accepted and (self.zones.bar(path) or not self.zones.may_write(path)):
            return False
        if self.own["verdict"] == "passed":
            return self._passed.get(path) == mark
        return indexed_mark(self._start.index, path) != mark

    def was_seen_writing(self, path: str) -> bool:
        return is_within(path, self.own["written"])


class Neighbours:
    def __init__(self, workspace: Workspace, contract: Contract) -> None:
        self._workspace, self._contract = workspace, contract

    @cached_property
    def _all(self) -> list[Neighbour]:
        found, known = [], self._workspace.own.ledger.state["runs"]
        for run in (
            self._workspace.open(n) for n in self._contract.own["neighbours"] if n in known
        ):
            state = run.read()
            if "contract" in state["slices"] and self._counts(other := contract_of(state)):
                found.append(Neighbour(self._workspace.root, other, Attachments(run.folder)))
        return found

    def _counts(self, other: Contract) -> bool:
        """Not one that was given up, or that this contract's executor may have made as a cover."""
        if not other.own["clauses"] or (
            other.state["outcome"] and other.own["verdict"] != "passed"
        ):
            return False
        ours, theirs = _attested(self._contract, "definer"), _attested(other, "definer")
        executors = _attested(self._contract, "executor")
        return not (ours and not theirs) and not (theirs - ours) & executors

    def have_pinned(self, path: str, mark: str) -> bool:
        return any(other.has_pinned(path, mark) for other in self._all)

    def have_accepted(self, path: str, mark: str) -> bool:
        return any(other.own["accepted"].get(path) == mark for other in self._all)

    def answer_for(self, path: str, mark: str, *, is_forbidden: bool = False) -> bool:
        """A forbidden zone, or an area that is the whole workspace, needs more than permission:
        where hooks report, the guard must have seen that contract's executor write there."""
        is_guarded = bool(_attested(self._contract, "executor"))
        for other in self._all:
            if other.was_seen_writing(path):
                is_credible = True
            elif is_guarded and (is_forbidden or not other.has_area):
                is_credible = False
            else:
                is_taken = bool(holders(other.contract.state)["executor"])
                is_credible = not is_forbidden or (other.has_area and is_taken)
            if is_credible and other.answers_for(path, mark):
                return True
        return False

    def may_have_written(self, path: str) -> bool:
        is_ours = is_within(path, self._contract.own["written"])
        return not is_ours and any(
            other.zones.pinned(path) or not other.zones.bar(path) for other in self._all
        )

    def wrote_alone(self, path: str) -> bool:
        is_ours = is_within(path, self._contract.own["written"])
        return not is_ours and any(other.was_seen_writing(path) for other in self._all)
