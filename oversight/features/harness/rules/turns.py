"""Who may record each of a contract's events, and when."""

from oversight.core.actors import admit_as, same_actor
from oversight.core.budgets import require_may_work
from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Data, Event
from oversight.core.holds import require_not_done
from oversight.core.state import State
from oversight.features.harness.rules.powers import REVIEWERS, require_independent
from oversight.features.harness.rules.shapes import EVENTS, Own
from oversight.features.harness.rules.verdict import check_names, current, ruling
from oversight.i18n.message import msg, term

_OWNERS = {
    "contract-new": ["definer"],
    "contract-take": ["executor"],
    "contract-scan": ["scanner", "executor"],
    "contract-verifying": ["verifier"],
    "contract-verified": ["verifier"],
    "contract-gate": ["judge"],
}


class Turns:
    def __init__(self, state: State, own: Own, stage: str) -> None:
        self.state, self.own, self.stage = state, own, stage

    def admit(self, event: Event) -> None:
        kind, data, state = event["kind"], event["data"], self.state
        require_not_done(state)
        if kind == "contract-neighbour":
            return
        role = data.get("role") if kind in _OWNERS else None
        if role:
            admit_as(state, event, _OWNERS[kind], f"`{kind.replace('-', ' ')}`")
        if (kind == "contract-new") != (self.stage == "contract"):
            if self.stage == "contract":
                why = msg("{0} has no contract yet.", state["id"])
                raise Refusal("stage-order", why, WHAT_IS_DUE)
            amend = msg(
                "Ask the boss for other terms with: oversight contract amend {0} FILE", state["id"]
            )
            raise Refusal("stage-order", msg("{0} has its contract.", state["id"]), amend)
        if role in REVIEWERS:
            require_independent(state, self.own, data["actor"], role)
        # A scan only looks, and an amendment may be the very answer to an open request.
        if kind not in ("contract-scan", "contract-amend", "contract-verified"):
            require_may_work(state, event)
        if kind == "contract-verifying":
            self._admit_verifying()
        if kind == "contract-verified" and not same_actor(
            self.own["verifying"] or "", data["actor"]
        ):
            why = msg("{0} has no verification under way.", term(data["actor"], "role", "harness"))
            raise Refusal("stage-order", why, WHAT_IS_DUE)
        is_asking = kind == "contract-amend" or data.get("ask")
        alike = ("amend", "broken") if kind == "contract-amend" else ("accept",)
        for card in self.own["cards"]:
            if is_asking and card["kind"] in alike:
                why = msg("The boss has yet to answer {0}.", card["request"])
                raise Refusal("waiting", why, msg("Wait for that answer."))

    def _admit_verifying(self) -> None:
        verification = current(self.own)
        if self.stage == "execute":
            raise Refusal("stage-order", msg("The work has not been handed in."), WHAT_IS_DUE)
        if verification and (any(verification["failures"]) or verification["moved"]):
            why = msg(
                "The last verification failed, and is not run again before the gate has ruled."
            )
            raise Refusal("stage-order", why, WHAT_IS_DUE)


def require_unknowing(state: State, own: Own, name: str) -> None:
    """Hidden checks are no secret to whoever wrote them."""
    definers = (each for each, actor in state["actors"].items() if "definer" in actor["roles"])
    if own["clauses"] and "hidden" in own["clauses"] and any(same_actor(d, name) for d in definers):
        why = msg("{0} defined this contract, and so knows its hidden checks.", name)
        fresh = msg("Have a fresh agent act as {0}.", term("executor", "role", "harness"))
        raise Refusal("separation", why, fresh)


def require_fit(own: Own, kind: str, data: Data) -> None:
    clauses = own["clauses"]
    if clauses and "look" in EVENTS[kind]:
        checks = check_names(clauses)
        results = data["failures"] if kind == "contract-verified" else checks
        counts = len(results), len(data["look"]["evidence"])
        is_told = kind == "contract-gate" and "ruling" in data
        if counts != (len(checks), len(clauses["deliverables"])) or (
            is_told and data["ruling"] != ruling(own, clauses, data)
        ):
            raise Refusal(
                "malformed", msg("This does not fit the contract's terms."), msg("Run it again.")
            )
