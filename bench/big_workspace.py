"""Makes a large workspace of agent sessions, through the real rules and with real signatures.

Run from the checkout: python -m bench.big_workspace FOLDER [RUNS EVENTS]

One run, `long`, holds half of the events. It and ten others are still open. FOLDER gets the
workspace and a HOME of its own, and cannot be moved afterwards. `use` points a process at it.
"""

import os
import random
import sys
import time
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from oversight.api.boss import Boss, Intent
from oversight.core.clock import Stamp
from oversight.core.events import Action
from oversight.core.holds import open_requests
from oversight.engine.pipelines import load_pipeline
from oversight.engine.sessions.membership import actor_name, session_run_id
from oversight.engine.workspace import Workspace
from oversight.store.signing.keys import load_key
from tests.support import Office

RUNS, EVENTS = 1000, 1_000_000
LONG = "long"
OPEN = 10

_TASKS = ("Fix", "Speed up", "Document", "Test", "Rewrite", "Review")
_PARTS = ("checkout", "login", "search", "invoices", "prices", "reports", "uploads")
_COMMANDS = ("pytest tests/{}", "git diff src/{}", "grep -rn TODO src/{}", "npm run lint -- {}")
_HELPERS = ("Explore", "Reviewer", "Tester")


def use(folder: Path) -> Path:
    """Take on the folder's HOME, key and caches, and return the workspace's root."""
    for name, part in (("HOME", ""), ("XDG_CONFIG_HOME", "config"), ("XDG_STATE_HOME", "state")):
        os.environ[name] = str(folder.resolve() / "home" / part)
    return folder.resolve() / "shop"


class Sitting:
    """One scripted session: turns of tool calls, with some failures, helpers and requests."""

    def __init__(self, root: str, run_id: str, began: float, seed: int) -> None:
        self.at, self.chance = began, random.Random(seed)
        workspace = Workspace(root, clock=self.now)
        self.boss = Boss(root, load_key(None), clock=self.now)
        self.title = f"{self.chance.choice(_TASKS)} the {self.chance.choice(_PARTS)}"
        self.run = workspace.start(run_id, load_pipeline("session"), title=self.title)
        self.key = run_id

    def now(self) -> Stamp:
        return Stamp(self.at, self.at)

    def play(self, events: int, *, ends: bool) -> None:
        attach = {"runtime": "claude-code", "id": self.key, "apart": True, "process": None}
        self._write([("attach", {"session": self.key, "membership": 0, "cursor": {}, **attach})])
        while (left := events - self.run.ledger.cursor["seq"]) > 0:
            self._write([self._status(self.key, "working"), self._prompt()])
            self._write(self._turn(min(left // 3, self.chance.randrange(20, 200))))
            if self.chance.random() < 0.3:
                self._ask_the_boss()
            self._write([self._status(self.key, "idle")])
            self.at += self.chance.expovariate(1 / 90)
        if ends:
            self._write([("left", {"session": self.key, "joined": None})])

    def _write(self, actions: Iterator[Action] | list[Action]) -> None:
        with self.run.changing():
            for action in actions:
                self.at += self.chance.expovariate(1 / 1.5)
                self.run.ledger.append(action, self.now())

    def _prompt(self) -> Action:
        return "prompt", {"actor": self.key, "title": self.title}

    def _status(self, actor: str, status: str, label: str = "") -> Action:
        parent = None if actor == self.key else self.key
        about = {"status": status, "label": label, "parent": parent}
        return "agent", {"session": self.key, "actor": actor, **about}

    def _turn(self, calls: int) -> Iterator[Action]:
        label = self.chance.choice(_HELPERS)
        helper = actor_name(self.key, label)
        for number in range(calls):
            if number == calls // 2:
                yield self._status(helper, "working", label)
            yield from self._call(helper if number >= calls // 2 else self.key)
        if calls:
            yield self._status(helper, "ended", label)

    def _call(self, actor: str) -> Iterator[Action]:
        chance = self.chance
        command = chance.choice(_COMMANDS).format(f"{chance.choice(_PARTS)}/{chance.randrange(99)}")
        about = {"actor": actor, "id": f"toolu_{chance.getrandbits(96):024x}", "summary": command}
        call = {"kind": "shell", "tool": "Bash", "cwd": self.run.root, "command": command}
        yield "call", about | call | {"lone": False, "grant": None, "writes": [], "opaque": True}
        error = "exit 1" if chance.random() < 0.02 else None
        yield "result", about | {"mark": _digest(command), "error": error}
        fresh, output = chance.randrange(2000), chance.randrange(400)
        tokens = {"input": fresh, "cache_write": 0, "cache_read": 20_000, "output": output}
        usd = round((fresh * 3 + output * 15 + 6000) / 1e6, 6)
        entry = {"actor": actor, "model": "claude-sonnet-4-5", "usd": usd, **tokens}
        yield "usage", {"session": self.key, "entries": [entry], "cursor": {"main": {"to": fresh}}}

    def _ask_the_boss(self) -> None:
        command = f"git push origin {self.chance.choice(_PARTS)}-{self.chance.randrange(10**6)}"
        mark, why = _digest(command), "Sends commits to origin."
        held = {"fingerprint": mark, "why": why, "grantable": None, "listener": None}
        ask = {"actor": self.key, "role": None, "reason": "external", "folder": "."}
        self._write([("ask", {**ask, "text": command, "call": held})])
        (request,), cursor = open_requests(self.run.ledger.state), self.run.ledger.cursor
        self.at += self.chance.expovariate(1 / 60)
        verb = "approve" if self.chance.random() < 0.8 else "deny"
        run, position = self.boss.use(self.run), (cursor["seq"], cursor["hash"])
        self.boss.decide(
            Intent(verb, run.id, "", request["digest"], position, answers=request["id"])
        )
        self._write(
            [("pickup", {"actor": self.key, "request": request["id"], "fingerprint": mark})]
        )


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def make(folder: Path, runs: int = RUNS, events: int = EVENTS) -> Path:
    root = str(Office(use(folder)).root)
    each = events // 2 // (runs - 1)
    # Early enough for the last event to lie in the past.
    began = time.time() - events * 1.2 - 3600
    for number in range(runs - 1):
        run_id = session_run_id("claude-code", str(number))
        sitting = Sitting(root, run_id, began + number * events / runs, number)
        sitting.play(each, ends=number < runs - 1 - OPEN)
    Sitting(root, LONG, began, -1).play(events // 2, ends=False)
    return Path(root)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4) or os.path.exists(sys.argv[1]):
        raise SystemExit(f"{__doc__}\nFOLDER must not exist yet.")
    print(make(Path(sys.argv[1]), *map(int, sys.argv[2:])))
