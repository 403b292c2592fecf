"""Leaves the demo open in a real pseudo-terminal, and answers whatever its screen asks.

Run from the checkout: python -m bench.soak [MINUTES]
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
        for event in map(json.loads, journal.read_bytes().splitlines()):
            count += 1
            if event["kind"] in ("ask", "limit"):
                asked[event["hash"]] = event["at"]
            elif event["kind"] == "decision":
                digest = json.loads(event["data"]["document"])["digest"]
                waits += [event["at"] - asked.pop(digest)] if digest in asked else []
        waits += [ended - at for at in asked.values()]
    return waits, count


def main() -> None:
    minutes = float(sys.argv[1]) if sys.argv[1:] else 60
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, LC_ALL="C.UTF-8", SSH_CONNECTION="no desktop")
        root = Path(scratch, "demo")
        with Terminal([*OVERSIGHT, "demo", "--dir", str(root)]) as terminal:
            memory = attend(terminal, minutes * 60)
            ended = time.time()
            terminal.send("q")
            terminal.until(lambda: terminal.process.poll() is not None)
        waits, events = waits_in(root, ended)
    size = max(1, len(memory) // 6)
    sixths = [statistics.median(memory[n : n + size]) for n in range(0, size * 6, size)]
    print(f"{minutes:g} minutes, {events:,} events")
    print("memory in each sixth:", ", ".join(f"{each:.1f}" for each in sixths), "MB")
    missed = sum(wait > MISSED_AFTER for wait in waits)
    print(f"{len(waits)} requests, {missed} missed, the longest wait {max(waits):.1f} s")


if __name__ == "__main__":
    main()
