"""The fold: events in, state out. The writer and every reader ask the same rules."""

from collections.abc import Mapping, Sequence

from oversight.core import (
    actors,
    budgets,
    calls,
    client_prompts,
    decisions,
    evidence,
    holds,
    lifecycle,
    membership,
    messages,
    progress,
    requests,
    session_limits,
    sessions,
    stages,
    turn_snapshots,
    undo,
    usage,
)
from oversight.core.errors import Refusal
from oversight.core.events import Event, check_shape, stamp_of
from oversight.core.mechanism import Dependencies, Mechanism, mechanisms_of
from oversight.core.state import State, blank_state
from oversight.i18n.message import msg, term

RULES = {
    kind: rule
    for module in (
        actors,
        budgets,
        calls,
        client_prompts,
        decisions,
        evidence,
        lifecycle,
        membership,
        messages,
        progress,
        requests,
        session_limits,
        sessions,
        stages,
        turn_snapshots,
        undo,
        usage,
    )
    for kind, rule in module.RULES.items()
}


def _shape_among(mechanisms: Sequence[Mechanism], kind: str) -> Mapping[str, str] | None:
    return next((m.shapes[kind] for m in mechanisms if kind in m.shapes), None)


class RunFold:
    """Folds the journal of one run, or the workspace's own."""

    def __init__(self, run_id: str, deps: Dependencies) -> None:
        self.run_id = run_id
        self.deps = deps

    def blank(self) -> State:
        return blank_state(self.run_id)

    def knows(self, event: Event) -> bool:
        """False for a first line that asks for rules newer than ours."""
        version = event["data"].get("rules") if event["seq"] == 1 else None
        return not isinstance(version, int) or version <= lifecycle.RULES_VERSION

    def admit(self, state: State, event: Event) -> None:
        """Raise a Refusal if the event may not follow. Changes nothing."""
        mechanisms = mechanisms_of(state, self.deps.mechanisms) if state["slices"] else ()
        try:
            self._admit(state, event, mechanisms)
        except Refusal as refusal:
            from oversight.core.due import advised  # most hooks refuse nothing

            actor = state["actors"].get(str(event["data"].get("actor")))
            role = event["data"].get("role") or (actor and actor["role"])
            raise advised(refusal, state, mechanisms, role) from None

    def _admit(self, state: State, event: Event, mechanisms: Sequence[Mechanism]) -> None:
        kind, rule = event["kind"], RULES.get(event["kind"])
        shape = rule.shape if rule else _shape_among(mechanisms, kind)
        if shape is None:
            raise Refusal(
                "malformed",
                msg("The pipeline {0} has no {1}.", state["pipeline"]["name"], repr(kind[:40])),
                msg("See what may be done with: oversight brief {0}", state["id"]),
            )
        check_shape(kind, event["data"], shape)
        if rule is None:
            self._require_signature(mechanisms, event)
        elif rule.is_work:
            budgets.require_may_work(state, event)
        if rule and rule.needs_start and state["started_at"] is None:
            raise Refusal(
                "lost-start", msg("The journal's first line is lost."), msg("Tell the boss.")
            )
        for mechanism in mechanisms:
            if mechanism.speaks_first:
                mechanism.admit(event)
        if rule and rule.admit:
            rule.admit(state, event, self.deps)
        for mechanism in mechanisms:
            if not mechanism.speaks_first:
                mechanism.admit(event)

    def _require_signature(self, mechanisms: Sequence[Mechanism], event: Event) -> None:
        kind, data = event["kind"], event["data"]
        is_due = any(kind in mechanism.signed_kinds for mechanism in mechanisms)
        if is_due and self.deps.signer_of(data["document"], data["signature"]) is None:
            why = msg(
                "This {0} was edited, or signed by a key that is not in allowed_signers.",
                term(kind),
            )
            raise Refusal("signature", why, msg("Only the boss's own key can record it."))

    def apply(self, state: State, event: Event) -> None:
        """Change the state by an event that `admit` has let through."""
        # To the millisecond, in a third of the time that `round(…, 3)` takes.
        active = round(progress.active_at(state, (event["at"], event["awake"])) * 1000) / 1000
        if state["is_asking"] and active == state["active"]:
            state["waited"] = round(state["waited"] + max(0, event["at"] - state["at"]), 3)
        state["active"], state["at"], state["awake"] = active, event["at"], event["awake"]
        rewinds, locks = state["rewinds"], state["locks"]
        if rule := RULES.get(event["kind"]):
            rule.apply(state, event, self.deps)
        mechanisms = mechanisms_of(state, self.deps.mechanisms) if state["slices"] else ()
        for mechanism in mechanisms:
            mechanism.apply(event)
        for mechanism in mechanisms:
            if state["rewinds"] != rewinds:
                mechanism.rewound()
            if state["locks"] != locks:
                mechanism.locked(event)
        if state["is_asking"]:
            state["is_asking"] = bool(holds.open_requests(state))
        state["ended_at"] = (state["ended_at"] or event["at"]) if state["outcome"] else None

    def ignored(self, state: State, why: str) -> None:
        lifecycle.report(state, "tampering", why)

    def broken(self, state: State, event: Event, why: str) -> None:
        state["active"] = round(progress.active_at(state, stamp_of(event)), 3)
        lifecycle.lose_history(state, event, event["hash"], why)

    def accounts_for(self, state: State, lost_hash: str) -> bool:
        return lost_hash in state["losses"]
