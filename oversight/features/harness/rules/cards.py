"""The questions that a contract puts to the boss, and what each answer does."""

from oversight.core.events import Event
from oversight.core.excerpts import cut, one_line
from oversight.core.requests import open_request
from oversight.core.stages import rewind
from oversight.core.state import Request, State
from oversight.features.harness.rules.shapes import Card, Flag, Own
from oversight.features.harness.rules.verdict import (
    HIDDEN,
    NO_TEST,
    cause_line,
    current,
    failed_hidden,
    without_checks,
)
from oversight.i18n.message import join, msg, plural, term

_MOST_CAUSES = 20

EFFECTS = {
    "accept": msg("Approving accepts exactly these changes; after a denial they must be undone."),
    "gate": msg("Approving accepts exactly these changes, for the next gate; denying is a veto."),
    "escalate": msg("Approving allows {0} more vetoes; denying halts the run."),
    "amend": msg("Approving replaces the terms and voids any verification; denying keeps them."),
    "broken": msg(
        "Approving drops that check, and the work is handed in again; denying keeps it, and the "
        "executor must meet it."
    ),
}


class Cards:
    def __init__(self, state: State, own: Own, vetoes: int) -> None:
        self.state, self.own, self.vetoes = state, own, vetoes

    def _open(self, event: Event, card: Card, reason: str, lines: list[str]) -> None:
        text = join("\n", lines)
        request = open_request(self.state, event, reason, cut(text, len(text.rstrip())))
        request["actor"] = event["data"].get("actor") or self._judge()
        request["role"], request["takes_effect"] = event["data"].get("role"), True
        card["request"] = request["id"]
        self.own["cards"].append(card)

    def _judge(self) -> str:
        actors = self.state["actors"].items()
        return next((name for name, actor in actors if "judge" in actor["roles"]), "judge")

    def ask_to_accept(self, event: Event, flags: list[Flag]) -> None:
        card = Card(request="", kind="accept", flags=flags, clauses=None, pins=None)
        if event["kind"] == "contract-gate":
            card["kind"] = "gate"
        self.own["review"] = event["data"]["review"]
        head = plural("Accept {0} flagged change?", "Accept {0} flagged changes?", len(flags))
        told = (join(": ", (term(flag["level"]), one_line(flag["why"]))) for flag in flags)
        self._open(event, card, "uncertain", [head, *told, "", event["data"]["diff"]])

    def ask_to_amend(self, event: Event) -> None:
        data = event["data"]
        card = Card(request="", kind="amend", flags=[], clauses=data["clauses"], pins=data["pins"])
        self._open(event, card, "uncertain", [msg("Amend the contract?"), "", data["diff"]])

    def veto(self, event: Event, causes: list[list[str]]) -> None:
        own = self.own
        own["verdict"], own["causes"] = "vetoed", causes[:_MOST_CAUSES]
        own["vetoes"] += 1
        self._doubt_hidden_checks(event)
        rewind(self.state, "execute")
        if own["vetoes"] >= self.vetoes + own["granted"]:
            card = Card(request="", kind="escalate", flags=[], clauses=None, pins=None)
            head = msg("The gate has vetoed this work {0} times. The last time:", own["vetoes"])
            told = (cause_line(rule, one_line(why)) for rule, why in own["causes"])
            self._open(event, card, "budget", [head, *told])

    def _doubt_hidden_checks(self, event: Event) -> None:
        """The executor cannot see one, so the boss judges one that no work seems to move."""
        own, clauses, verification = self.own, self.own["clauses"], current(self.own)
        if not (clauses and verification and (failed := failed_hidden(clauses, verification))):
            return
        is_repeat = own.get("hidden_veto") == verification["tree"]
        own["hidden_veto"] = verification["tree"]
        broken = [n for n, how in failed.items() if is_repeat or how.endswith(NO_TEST)]
        if not broken or any(card["clauses"] for card in own["cards"]):
            return
        lines = [
            msg("A hidden check may be broken. Drop it?"),
            *(msg("Check {0} failed ({1}): {2}", n, failed[n], HIDDEN) for n in broken),
            *[msg("The executor handed the same files in twice.")] * is_repeat,
            msg("Read its output with: oversight contract output {0}", self.state["id"]),
        ]
        terms = without_checks(clauses, broken)
        card = Card(request="", kind="broken", flags=[], clauses=terms, pins=own["pins"])
        self._open(event, card, "uncertain", lines)

    def follow_the_answers(self, event: Event) -> None:
        requests = {request["id"]: request for request in self.state["requests"]}
        for card in list(self.own["cards"]):
            request = requests.get(card["request"])
            if request is None or request["status"] != "open":
                self.own["cards"].remove(card)
                if request and request["status"] in ("approved", "denied"):
                    self._follow(event, card, request)

    def _follow(self, event: Event, card: Card, request: Request) -> None:
        own, is_approved = self.own, request["status"] == "approved"
        marks = {flag["path"]: flag["mark"] for flag in card["flags"]}
        own["accepted" if is_approved else "rejected"].update(marks)
        if card["kind"] == "gate":
            own["verdict"] = None
        if card["kind"] == "gate" and not is_approved:
            whys = (msg("The boss did not accept this: {0}", flag["why"]) for flag in card["flags"])
            note = [["boss-note", request["note"]]] * bool(request["note"])
            self.veto(event, [*note, *(["not-accepted", why] for why in whys)])
        elif card["kind"] == "escalate" and is_approved:
            own["granted"] = own["vetoes"]
        elif card["clauses"] and card["pins"] and is_approved:
            own["clauses"], own["pins"], own["look"] = card["clauses"], card["pins"], None
            own["verification"] = own["verifying"] = own["verdict"] = None
            rewind(self.state, "execute")
        decision = self.state["decisions"][-1]
        decision["subject"] = cut(request["text"], len(request["text"].partition("\n")[0]))
        if decision["awaits"] == "answer" and not self.state["halt"]:
            decision["status"] = "obeyed"  # the rules enforce it from this line on
