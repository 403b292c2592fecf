"""Measures the real dashboard over linked machines, each of which is a local process.

Run from the checkout: python -m bench.machines [MACHINES [RUNS [REQUESTS]]]
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bench.dashboard import OVERSIGHT, cpu_seconds, drain, wait_for
from tests.link.far import Far, listed
from tests.support import Office
from tests.ui.terminal import Terminal

SIZES = (25, 20, 100)
IDLE_SECONDS = 10


def make_machine(scratch: Path, number: int, runs: int) -> Far:
    far = Far(scratch, f"machine-{number:02}")
    for each in range(runs):
        run = far.start(f"run-{each:02}", "--title", f"Task {each}", at="audit")
        far.ok("spend", run, "--tokens", 100 * each + 100)
    listed(far.name, far.end)
    return far


def request_delay(terminal: Terminal, home: Office, far: Far, run: str, number: int) -> float:
    """From when the request is written until its card reaches the terminal. It is then denied."""
    request = far.ask(run, f"<{number}>")
    wait_for(terminal, b"<%d>" % number)
    shown_at = time.time()
    with far.there():
        state = far.workspace().run(run).read()
    asked_at = next(each["at"] for each in state["requests"] if each["id"] == request)
    denial = home.spawn("deny", f"{far.name}:app/{request}")
    while denial.poll() is None:
        terminal.read(0.05)
    if denial.returncode:
        raise SystemExit(denial.communicate()[1])
    denial.communicate()
    return shown_at - asked_at


def main() -> None:
    if len(sys.argv) > 4 or not all(word.isdigit() and int(word) > 1 for word in sys.argv[1:]):
        raise SystemExit(__doc__)
    count, runs, requests = (*map(int, sys.argv[1:]), *SIZES[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            os.environ[name] = os.path.join(scratch, name.lower())
        os.mkdir(os.environ["HOME"])
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["SSH_CONNECTION"] = "bench"  # keeps notifications off the desktop
        home = Office(Path(scratch, "home-project"))
        machines = [make_machine(Path(scratch), number, runs) for number in range(count)]
        load = f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
        print(f"{count} machines of {runs} runs, 120×36, {load}")
        began, chance = time.monotonic(), random.Random(1)
        with Terminal([OVERSIGHT, "--everywhere"]) as terminal:
            terminal.until(lambda: f"{count * runs} running" in terminal.text, 300)
            print(f"every run shown as live after {time.monotonic() - began:.1f} s")
            drain(terminal, 3)
            desk = psutil.Process(terminal.process.pid)
            before = cpu_seconds(desk)
            drain(terminal, IDLE_SECONDS)
            print(f"idle: CPU {(cpu_seconds(desk) - before) / IDLE_SECONDS:.1%} of one core")
            delays = []
            for number in range(requests):
                run = f"run-{chance.randrange(runs):02}"
                delays.append(request_delay(terminal, home, chance.choice(machines), run, number))
                drain(terminal, 0.3 + chance.random() / 4)
            memory = desk.memory_info().rss / 1e6
        median, tail = (statistics.quantiles(delays, n=20, method="inclusive")[n] for n in (9, 18))
        print(f"request to screen: median {median * 1000:.0f} ms")
        print(f"request to screen: 95th percentile {tail * 1000:.0f} ms (target 150)")
        print(f"the desk's memory: {memory:.0f} MB (target 150)")


if __name__ == "__main__":
    main()
