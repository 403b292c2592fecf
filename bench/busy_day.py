"""Plays many hours' events and requests to an open dashboard, in minutes, and follows its memory.

Run from the checkout: python -m bench.busy_day [CALLS]
It shows whether what grows during the soak's hour goes on growing.
"""

import os
import sys
import tempfile
from pathlib import Path

import psutil

from bench import big_workspace
from bench.dashboard import dashboard, drain, wait_for
from tests.session import Session
from tests.support import Office
from tests.ui.terminal import Terminal

HELD_EVERY = 12  # calls, which gives the demo's share of requests
REPORTS = 10


def work(session: Session, terminal: Terminal, number: int) -> None:
    """No two calls are alike, so nothing that is cached about one serves again."""
    command = f"make target-{number}"
    if number % HELD_EVERY == 0:
        command = f"git push origin branch-{number}"
        session.call(command)
        drain(terminal, 0.1)
        session.office.ok("approve", session.request()["id"])
    session.call(command)
    session.finish_call()
    drain(terminal, 0.02)


def main() -> None:
    calls = int(sys.argv[1]) if sys.argv[1:] else 8000
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SSH_CONNECTION"] = "no desktop"
        office = Office(big_workspace.use(Path(scratch)))
        office.write(".oversight/config.toml", "[requests]\nhold = 0\n")
        session = Session(office)
        with Terminal(dashboard(office)) as terminal:
            wait_for(terminal, b"Approve")
            process = psutil.Process(terminal.process.pid)
            for number in range(1, calls + 1):
                work(session, terminal, number)
                if number % max(1, calls // REPORTS) == 0:
                    events = office.journal(session.run).read_bytes().count(b"\n")
                    print(
                        f"{events:,} events, {number // HELD_EVERY:,} requests: "
                        f"{process.memory_info().rss / 1e6:.1f} MB",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
