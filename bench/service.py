"""Shows the memory of `watch --everywhere` and its hook server while agents work without a pause.

Run from the checkout: python -m bench.service [MINUTES]
It reports twelve times, so a run that is cut short still leaves figures.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from bench.big_workspace import use
from oversight.api.warm.client import is_served
from oversight.runtimes.connecting.plans import hook_words
from tests.session import Session, heard, until
from tests.support import Office
from tests.warm.serving import server_of

AGENTS = 8
REPORTS = 12
CALLS_A_SECOND = 3
CALLS_A_TURN, TURNS_A_SESSION = 20, 10
COMMANDS = ("git status --short", "pytest -q 2>&1 | tail", "npm run build", "sed -n 1,8p a.py")


class Traffic:
    def __init__(self, office: Office) -> None:
        self.office, self.chance = office, random.Random(1)
        self.counts: Counter[str] = Counter()
        python, *rest = hook_words("claude-code", str(office.root))
        self.words = [python, "-X", "importtime", *rest]  # which tells the two paths apart

    def send(self, session: Session, event: str, **fields: object) -> str:
        payload = json.dumps(session.payload(event, **fields))
        ran = subprocess.run(self.words, input=payload, capture_output=True, text=True)
        self.counts["cold" if "oversight.api.hook" in ran.stderr else "warm"] += 1
        return heard(ran.stdout, ran.stderr, ran.returncode).action

    def call(self, session: Session, command: str) -> str:
        session.respond(500)
        action = self.send(session, "PreToolUse", **session.fields(command))
        if action in ("pass", "allow"):
            self.send(session, "PostToolUse", **session.last)
        return action

    def agent(self, name: str) -> Iterator[None]:
        """One session after another. It yields after each call, and each turn has a held one."""
        for number in count():
            session = Session(self.office, f"{name}-{number}")
            for turn in range(TURNS_A_SESSION):
                for _ in range(CALLS_A_TURN):
                    self.counts["refused"] += (
                        self.call(session, self.chance.choice(COMMANDS)) != "pass"
                    )
                    yield
                self.call(session, push := f"git push origin topic-{turn}")
                for request in session.status()["requests"]:
                    self.office.ok("approve", request["id"])
                self.counts["refused"] += self.call(session, push) != "allow"
                self.send(session, "Stop", last_assistant_message="Done.")
                self.send(session, "UserPromptSubmit", prompt="Go on")
            self.send(session, "SessionEnd")


def megabytes(process: psutil.Process | None) -> float:
    with suppress(psutil.Error):
        return process.memory_info().rss / 1e6 if process else 0.0
    return 0.0


def main() -> None:
    minutes = float(sys.argv[1]) if sys.argv[1:] else 60
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        office = Office(use(Path(scratch)))
        office.write(".oversight/config.toml", '[requests]\nhold = "0.2s"\n')
        os.environ["SSH_CONNECTION"] = "no desktop"
        traffic = Traffic(office)
        agents = [traffic.agent(f"agent{number}") for number in range(AGENTS)]
        with office.spawn("watch", "--everywhere", stdout=subprocess.DEVNULL, stderr=None) as watch:
            try:
                until(is_served, 120)
                run(psutil.Process(watch.pid), traffic, agents, minutes)
            finally:
                watch.terminate()


def run(
    watch: psutil.Process, traffic: Traffic, agents: list[Iterator[None]], minutes: float
) -> None:
    began, servers = time.monotonic(), set()
    for report in range(1, REPORTS + 1):
        samples = []
        while not samples or time.monotonic() - began < minutes * 60 * report / REPORTS:
            due = time.monotonic() + 1 / CALLS_A_SECOND
            next(traffic.chance.choice(agents))
            time.sleep(max(0, due - time.monotonic()))
            servers.add(server := server_of(watch))
            samples.append((megabytes(watch), megabytes(server)))
        own, served = map(statistics.median, zip(*samples, strict=True))
        counts, forks = traffic.counts, len(server.children()) if server else 0
        print(
            f"{minutes * report / REPORTS:5.1f} minutes: watch {own:.1f} MB, "
            f"server {served:.1f} MB with {forks} forks, {len(servers) - 1} restarts; "
            f"{counts['warm']:,} warm hooks, {counts['cold']} cold, {counts['refused']} refused",
            flush=True,
        )


if __name__ == "__main__":
    main()
