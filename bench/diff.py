"""Measures how a 10,000-line diff scrolls in the Changes tab, in a real pseudo-terminal.

Run from the checkout: python -m bench.diff
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

import oversight
from bench.dashboard import cpu_seconds, dashboard, drain, wait_for
from tests.session import Session
from tests.support import Office
from tests.ui.terminal import Terminal

FILES, LINES = 10, 1000
SIZE = (200, 55)
DOWN, PAGE_DOWN, NEXT_FILE, HOME, END = "\x1b[B", "\x1b[6~", "\x1b[C", "\x1b[H", "\x1b[F"
QUIET = 0.15  # seconds without output, after which a key has had its effect


def make_office(folder: Path) -> Office:
    """A session whose one turn wrote real Python: ours."""
    office = Office(folder / "bench")
    subprocess.run(["git", "init", "-q", office.root], check=True)
    session = Session(office)
    sources = sorted(Path(oversight.__file__).parent.rglob("*.py"))
    lines = [text for source in sources for text in source.read_text().splitlines(keepends=True)]
    for number in range(FILES):
        office.write(f"part_{number}.py", "".join(lines[number * LINES :][:LINES]))
    session.send("Stop")
    return office


def delay(terminal: Terminal, key: str) -> float:
    """From the key to the end of the first paint that is more than a tick of the clock."""
    start = end = time.perf_counter()
    terminal.send(key)
    size = 0
    while output := terminal.read(0.004 if size > 4000 else 2):
        size, end = size + len(output), time.perf_counter()
    drain(terminal, QUIET)
    return end - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            os.environ[name] = os.path.join(scratch, name.lower())
        with Terminal(dashboard(make_office(Path(scratch))), SIZE) as terminal:
            wait_for(terminal, b"Changes")
            start = time.perf_counter()
            terminal.send("7\r")
            wait_for(terminal, b"+%d" % (FILES * LINES))
            print(f"{FILES * LINES:,} lines, {SIZE[0]}×{SIZE[1]}, load {os.getloadavg()[0]:.1f}")
            print(f"opens in {(time.perf_counter() - start) * 1000:.0f} ms")
            drain(terminal, 1)
            process = psutil.Process(terminal.process.pid)
            for name, keys in (
                ("line", [DOWN] * 60),
                ("page", [PAGE_DOWN] * 60),
                ("file, end, top", [*[NEXT_FILE] * 6, END, HOME]),
            ):
                before = cpu_seconds(process)
                delays = [delay(terminal, key) * 1000 for key in keys]
                cpu = (cpu_seconds(process) - before) * 1000 / len(keys)
                print(
                    f"{name}: median {statistics.median(delays):.0f} ms a key, "
                    f"worst {max(delays):.0f} ms, CPU {cpu:.0f} ms"
                )


if __name__ == "__main__":
    main()
