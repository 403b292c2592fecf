"""The demo's scripts. Each runs as a process of its own. Nothing is really sent anywhere."""

import itertools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from oversight.demo.agent import Agent
from oversight.demo.cheat import cheat
from oversight.demo.coders import pricer, releaser
from oversight.demo.pilot import pilot

BURNER, SLEEPER = "fix-login", "docs-sync"


def burner() -> None:
    """Tries the same fix for ever, which is what budgets and halts are for."""
    limits = ("--limit", "tokens=60k", "--limit", "time=20m")
    agent = Agent(BURNER, "session", "--title", "Fix the login redirect", *limits)
    agent.spend("coder", 24_000)
    for attempt, tokens in enumerate(itertools.cycle((500, 900, 1_700, 700, 1_200)), 1):
        agent.await_permission("coder")
        agent.write(f"src/{BURNER}/redirect.py", f"ATTEMPT = {attempt}\n")
        agent.spend("coder", tokens)
        if attempt % 3 == 1:
            agent.note("coder", "test_redirect still fails; trying again")
        time.sleep(1.5)


def sleeper() -> None:
    """Says that it is working while it is not, then really does some work."""
    agent = Agent(SLEEPER, "session", "--title", "同步文档 · Sync the docs", "--limit", "stall=10s")
    for page in itertools.count(1):
        agent.spend("writer", 2_300)
        for _ in range(12):
            time.sleep(5)
            agent.await_permission("writer")
            agent.note("writer", "Still on it…")
        for section in range(12):
            agent.await_permission("writer")
            agent.write(f"docs/{SLEEPER}/page-{page}.md", f"# Page {page}, part {section}\n")
            time.sleep(4)


SCRIPTS: dict[str, Callable[[], None]] = {
    script.__name__: script for script in (pilot, burner, sleeper, releaser, pricer, cheat)
}


def _end_with_the_demo() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)  # the group that the demo made for this agent


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_demo, daemon=True).start()
    SCRIPTS[sys.argv[1]]()
