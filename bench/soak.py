"""Leaves the demo open in a real pseudo-terminal, and answers whatever its screen asks.

Run from the checkout: python -m bench.soak [MINUTES]
It reports every ten minutes, so a run that is cut short still leaves figures.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import OVERSIGHT
from tests.ui.terminal import Terminal

MISSED_AFTER = 60.0
SAMPLE_EVERY = 10.0
REPORT_EVERY_MINUTES = 10


def is_lit(terminal: Terminal) -> bool:
    """Whether the card's first button, whatever it is called, can be pressed."""
    for y, row in enumerate(terminal.screen.display):
        for label in ("Approve a", "Raise and continue a", "Pick… a"):
            if label in row:
                return terminal.screen.buffer[y][row.index(label)].bold
    return False


def attend(terminal: Terminal, seconds: float) -> list[float]:
    """Press keys by the screen alone, and return the dashboard's memory over time, in MB."""
    process, memory = psutil.Process(terminal.process.pid), []
    began = time.monotonic()
    while (elapsed := time.monotonic() - began) < seconds:
        pause_ends = time.monotonic() + 1
        terminal.until(lambda ends=pause_ends: time.monotonic() > ends)
        if "Pick one" in terminal.text:
            terminal.send("\r")
        elif is_lit(terminal):
            terminal.send("a")
        if elapsed >= len(memory) * SAMPLE_EVERY:
            memory.append(process.memory_info().rss / 1e6)
    return memory


def waits_in(root: Path, ended: float) -> tuple[list[float], int]:
    """How long each request waited, by the journals, and how many events they hold."""
    waits, count = [], 0
    for journal in root.glob(".oversight/runs/*/journal.jsonl"):
        asked = {}
        whole_lines = journal.read_bytes().split(b"\n")[:-1]  # The demo may be mid-write.
        for event in map(json.loads, whole_lines):
            count += 1
            if event["kind"] in ("ask", "limit"):
                asked[event["hash"]] = event["at"]
            elif event["kind"] == "decision":
                digest = json.loads(event["data"]["document"])["digest"]
                waits += [event["at"] - asked.pop(digest)] if digest in asked else []
        waits += [ended - at for at in asked.values()]
    return waits, count


def report(root: Path, minutes: float, memory: list[float]) -> None:
    waits, events = waits_in(root, time.time())
    missed = sum(wait > MISSED_AFTER for wait in waits)
    print(
        f"{minutes:g} minutes: {statistics.median(memory):.1f} MB, {events:,} events, "
        f"{len(waits)} requests, {missed} missed, longest wait {max(waits, default=0):.1f} s",
        flush=True,
    )


def main() -> None:
    minutes = float(sys.argv[1]) if sys.argv[1:] else 60
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, LC_ALL="C.UTF-8", SSH_CONNECTION="no desktop")
        root, done = Path(scratch, "demo"), 0.0
        with Terminal([*OVERSIGHT, "demo", "--dir", str(root)]) as terminal:
            while done < minutes:
                stretch = min(REPORT_EVERY_MINUTES, minutes - done)
                memory = attend(terminal, stretch * 60)
                done += stretch
                report(root, done, memory)
            terminal.send("\x03")  # a `q` straight after an `a` would be taken for typing
            terminal.until(lambda: terminal.process.poll() is not None)


if __name__ == "__main__":
    main()
