"""How a well-behaved agent uses the commands: it stops when told, and goes on when allowed."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

OVERSIGHT = (sys.executable, "-P", "-m", "oversight")

_REFUSED = 3
HOLDS = ("halted", "waiting", "failed-locked", "done")


def command(*words: str) -> dict[str, Any]:
    result = subprocess.run(
        [*OVERSIGHT, *words, "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    if result.returncode not in (0, _REFUSED):
        sys.exit(f"oversight {words[0]} ended with status {result.returncode}")
    reply: dict[str, Any] = json.loads(result.stdout)
    return reply


class Agent:
    def __init__(self, run: str, pipeline: str, *options: str) -> None:
        self.run = run
        while "refused" in command("start", pipeline, "--id", run, *options):
            time.sleep(1)

    def await_permission(self, role: str) -> dict[str, Any]:
        """Block while the run is held, then return its brief."""
        while not (brief := command("brief", self.run, "--as", role))["may_work"]:
            time.sleep(1)
        return brief

    def work(self, verb: str, role: str, *words: str) -> None:
        while command(*verb.split(), self.run, *words, "--as", role).get("refused") in HOLDS:
            time.sleep(1)

    def step(self, stage: str, role: str, evidence: str | None = None, text: str = "") -> None:
        if evidence is None:
            return self.work("step", role, stage)
        self.write(evidence, text)
        return self.work("step", role, stage, "--evidence", evidence)

    def spend(self, role: str, tokens: int) -> None:
        self.work("spend", role, "--tokens", str(tokens))

    def note(self, role: str, text: str) -> None:
        self.work("note", role, text)

    def ask(self, role: str, reason: str, text: str) -> bool:
        """Whether the boss says yes. A halt in between voids a yes, so then it asks again."""
        while True:
            self.await_permission(role)
            asked = command("ask", self.run, text, "--as", role, "--reason", reason)
            if "refused" in asked:
                continue
            while (answer := command("wait", asked["id"])).get("refused") == "halted":
                time.sleep(1)
            if "status" in answer:
                return bool(answer["status"] == "approved")

    @staticmethod
    def write(path: str, text: str) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")
