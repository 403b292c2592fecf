"""The demo's scripts. Each runs as a process of its own. Nothing is really sent anywhere."""

import itertools
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from oversight.demo.agent import Agent, command
from oversight.demo.session import Halted, Session

PILOT, BURNER, SLEEPER = "PILOT-001", "fix-login", "docs-sync"

_PLAN = """\
# Publish the price list

**Goal.** Give our partner the winter prices before Friday.

| item | old | new |
|---|--:|--:|
| Jasmine tea 茉莉花茶 | 4.20 | 4.50 |
| Oolong 乌龙茶 | 5.00 | 5.40 |

1. Export the prices.
2. Ask the boss before sending anything.
"""


def pilot() -> None:
    team = Agent("ministries", PILOT, "Publish the price list")
    team.step("intake", "state-affairs")
    team.step("draft", "secretariat", f"org/{PILOT}-plan.md", _PLAN)
    team.step("audit", "chancellery")
    team.step("guardian-sign", "war")
    team.step("dispatch", "state-affairs")
    team.spend("works", 11_400)
    send = "curl -X POST https://partner.example/prices -d @org/prices.json"
    result = "Sent the prices." if team.ask("works", "external", send) else "Nothing was sent."
    team.note("works", result)
    for stage, role, tokens in (
        ("execute", "works", 3_900),
        ("verify", "chancellery", 2_100),
        ("verify", "state-affairs", 1_200),
        ("report", "state-affairs", 2_600),
        ("archive", "state-affairs", 700),
    ):
        time.sleep(5)
        team.spend(role, tokens)
        record = f"org/{PILOT}-{stage}-{role}.md"
        team.step(stage, role, record, f"# {stage.capitalize()}\n\n{result}\n")


def burner() -> None:
    """Tries the same fix for ever, which is what budgets and halts are for."""
    agent = Agent("session", BURNER, "Fix the login redirect", "tokens=60k", "time=20m")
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
    agent = Agent("session", SLEEPER, "同步文档 · Sync the docs", "stall=10s")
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


def releaser() -> None:
    """A session that knows nothing of oversight: only its hooks report, hold and stop it."""
    claude = Session("claude-sonnet-4-5")
    while True:
        with suppress(Halted):
            claude.send("UserPromptSubmit", prompt="Release the new checkout")
            _release(claude)
            claude.send("Stop")
            time.sleep(40)
        time.sleep(3)


def _release(claude: Session) -> None:
    claude.call("Edit", 0.5, file_path="CHANGELOG.md")
    # One thing at a time for a newcomer: the push comes once the first request is answered.
    while not any(run["decisions"] for run in command("status")["runs"]):
        claude.call("Bash", 1, command="npm run build")
    for _ in range(3):
        if not claude.call("Bash", 1, command="git push origin checkout"):
            return
        tester = Session("claude-haiku-4-5", claude, "tester")
        tester.call("Bash", 5, command="npm test -- checkout")
        tester.send("SubagentStop")
        claude.call("Edit", 1, file_path="src/cart.ts")


SCRIPTS = {script.__name__: script for script in (pilot, burner, sleeper, releaser)}


def _end_with_the_demo() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)  # the group that the demo made for this agent


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_demo, daemon=True).start()
    SCRIPTS[sys.argv[1]]()
