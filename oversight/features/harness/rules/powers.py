"""What each role's tool calls may do. Roles bind attested agents; the zones bind every writer."""

from typing import TypeVar

from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.core.paths import is_within
from oversight.core.requests import run_of
from oversight.core.state import State, remember
from oversight.features.harness.rules.patterns import Patterns
from oversight.features.harness.rules.shapes import Own
from oversight.features.harness.rules.zones import Zones, said_of
from oversight.i18n.message import as_clause, msg, term

T = TypeVar("T")

REVIEWERS = {"scanner": "scan", "verifier": "verify", "judge": "gate"}
VIOLATIONS = frozenset(
    {"contract-changed", "script-changed", "forbidden-zone", "outside-area", "secret", "sealed"}
    | {"record-changed", "handed-in", "reviewer-writes", "own-command", "own-contract"}
    | {"separation", "rule-by-command"}
)

_MOST_WRITTEN = 500
_SWITCHES = ("--json", "--ask", "--watch", "--help", "-h", "--version")
_ABOUT_NO_RUN = ("", "explain", "instructions", "doctor")
_REPORTING = ("brief", "status", "log", "check", "note", "ask", "wait", "fail", "spend")
_EXECUTING = (
    *(*_REPORTING, "step", "contract take", "contract scan"),
    *("contract amend", "contract dispute"),
)
_CONTRACT_FILES = ("*contract*.toml", "*contract*.json", "/contracts/*.toml", "/contracts/*.json")


def _command_and_run(words: list[str | None]) -> tuple[str, str]:
    """A word that the guard could not know matches no command and no run."""
    operands, is_value = [], False
    for word in words:
        if not is_value and not (word or "").startswith("-"):
            operands.append(word or "?")
        is_option = not is_value and bool(word and word.startswith("-") and "=" not in word)
        is_joined = bool(word and word.startswith("-C") and word != "-C")
        is_value = is_option and not is_joined and word not in (*_SWITCHES, "--")
    length = 2 if operands[:1] == ["contract"] else 1
    command, about = " ".join(operands[:length]), "".join(operands[length : length + 1])
    return command, (run_of(about) or about) if command == "wait" else about


def _listed(data: Data, key: str, kind: type[T]) -> list[T]:
    items = data.get(key)
    return [item for item in items if isinstance(item, kind)] if isinstance(items, list) else []


def require_independent(state: State, own: Own, name: str, role: str) -> None:
    """A reviewer that the executor has started would report back to it. A session's main agent
    starts every sub-agent, so that alone says nothing."""
    actors = state["actors"]
    fresh = msg("Have a fresh agent act as {0}.", term(role, "role", "harness"))
    if name in own["unseen"]:
        why = msg("{0} has run programs during the work, and may have written code.", name)
        raise Refusal("separation", why, fresh)
    parent = actors.get(actors[name]["parent"] or "") if name in actors else None
    if parent and parent["parent"] and "executor" in parent["roles"]:
        raise Refusal("separation", msg("{0} was started by an executor.", name), fresh)


class Powers:
    """One call, by one agent, under a contract that is pinned."""

    def __init__(self, state: State, own: Own, record: str, call: Data) -> None:
        assert own["clauses"]
        assert own["start"]
        self.state, self.own, self.call, self.record = state, own, call, record
        self.zones = Zones(own["clauses"], own["pins"], own["start"]["ignored"])
        actor = state["actors"].get(call["actor"])
        self.is_attested = actor is not None and actor["attested"]
        self.roles = actor["roles"] if actor and self.is_attested else []

    def _brief(self, role: str = "executor") -> str:
        return msg("See your part with: oversight brief {0} --as {1}", self.state["id"], role)

    def admit(self) -> None:
        reviewer = next((role for role in self.roles if role in REVIEWERS), None)
        for words in _listed(self.call, "ours", list):
            command, run = _command_and_run([w if isinstance(w, str) else None for w in words])
            if command in _ABOUT_NO_RUN or words[-1] in ("-h", "--help"):
                continue
            if reviewer:
                self._admit_reviewing(reviewer, command)
            elif "executor" in self.roles:
                self._admit_executing(command, run)
        if self.call["lone"]:
            return
        if reviewer and (self.call["writes"] or self.call["opaque"]):
            role, command = term(reviewer, "role", "harness"), REVIEWERS[reviewer]
            why = msg("The {0} only reads, and runs `oversight contract {1}`.", role, command)
            raise Refusal("reviewer-writes", why, self._brief(reviewer))
        for path in _listed(self.call, "reads", str):
            self._admit_read(path, reviewer)
        for path in _listed(self.call, "reads_outside", str):
            self._admit_read_outside(path)
        for path in self._work():
            self._admit_write(path)

    def _admit_read_outside(self, path: str) -> None:
        hidden = self.own["clauses"].get("hidden", []) if self.own["clauses"] else []
        is_hidden = any(f"{path}/".startswith(f"{each['file']}/") for each in hidden)
        if is_hidden and self.roles != ["definer"]:
            raise Refusal("sealed", msg("That is a hidden check."), msg("Do the work without it."))

    def _admit_reviewing(self, role: str, command: str) -> None:
        if command not in (*_REPORTING, "contract list", f"contract {REVIEWERS[role]}"):
            who = term(role, "role", "harness")
            why = msg("The {0} does not run `oversight {1}`.", who, command)
            raise Refusal("own-command", why, self._brief(role))

    def _admit_executing(self, command: str, run: str) -> None:
        if command in ("contract verify", "contract gate"):
            why = msg("An agent that has worked on a contract never verifies or gates.")
            raise Refusal("separation", why, self._brief())
        is_own = command in _EXECUTING and run.lower() == self.state["id"].lower()
        if not is_own and "definer" not in self.roles:
            why = msg("An executor sees and acts on only its own contract, {0}.", self.state["id"])
            raise Refusal("own-contract", why, msg("Name that run. {0}", self._brief()))

    def _admit_read(self, path: str, reviewer: str | None) -> None:
        if is_within(path.lower(), [".oversight"]) and reviewer != "judge":
            why = msg("{0} holds verification output, which is for the judge and the boss.", path)
            raise Refusal("own-contract", why, msg("Use: oversight status {0}", self.state["id"]))
        if "executor" not in self.roles or "definer" in self.roles:
            return
        theirs = (file for files in self.own["neighbours"].values() for file in files)
        if path == self.record or (path in theirs and path not in self.own["pins"]["contracts"]):
            why = msg("{0} tells of other contracts, and an executor sees only its own.", path)
            raise Refusal("own-contract", why, self._brief())
        is_folder = path in _listed(self.call, "folders", str)
        if (risk := self.zones.risk(path, is_folder)) and risk[1] == "sealed":
            raise Refusal("sealed", said_of(path, risk[2]), msg("Do the work without it."))

    def _work(self) -> list[str]:
        """The paths written, less the next contracts that a definer drafts. The gate finds the
        ones that the guard could not tell."""
        drafts = Patterns(_CONTRACT_FILES if "definer" in self.roles else ())
        paths = (path for path in self.call["writes"] if path is not None)
        return [path for path in paths if self.zones.pinned(path) or not drafts.match(path)]

    def _admit_write(self, path: str) -> None:
        run_id = self.state["id"]
        if path == self.record:
            why = msg("{0} is rendered from the journal.", path)
            raise Refusal("record-changed", why, msg("Add to it with: oversight note {0}", run_id))
        if bar := self.zones.bar(path, path in _listed(self.call, "folders", str)):
            advice = msg(
                "Leave it, or ask for other terms: oversight contract amend {0} FILE", run_id
            )
            if "executor" not in self.roles and self.own["neighbours"]:
                advice = msg(
                    "If {0} is not your contract, first: oversight contract take RUN", run_id
                )
            raise Refusal(bar[0], msg("{0}.", as_clause(bar[1])), advice)
        if "execute" in self.state["signed"] and self._is_watched(path):
            why = msg(
                "The work on {0} is handed in, and must stay as it is until the verdict.", run_id
            )
            raise Refusal("handed-in", why, self._brief())

    def _is_watched(self, path: str) -> bool:
        return not (self.zones.generated.match(path, True) or self.zones.ignored.match(path, True))

    def follow(self) -> None:
        """Whoever writes is an executor from then on, whatever it calls itself."""
        name, own = self.call["actor"], self.own
        if self.call["lone"] or not self.is_attested:
            return
        if written := [path for path in self._work() if self._is_watched(path)]:
            actor = self.state["actors"][name]
            if "executor" not in actor["roles"]:
                actor["roles"].append("executor")
                actor["role"] = "executor"
            own["written"] = list(dict.fromkeys([*own["written"], *written]))[-_MOST_WRITTEN:]
        elif self.call["opaque"] and name not in own["unseen"]:
            remember(own["unseen"], name)
