"""Measures how soon a 200 MB conversation shows its end, and what it adds to the dashboard.

Run from the checkout: python -m bench.conversation
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bench.dashboard import cpu_seconds, dashboard, drain, wait_for
from tests.runtimes.test_transcript_pages import Talk, called, returned, said
from tests.runtimes.transcripts import append, claude_prompt
from tests.ui.terminal import Terminal

MB = 1024 * 1024
STARTS = 3
REPLY = (
    "The **build** passes now:\n\n- `make test` ran 412 tests\n- two were skipped\n\nShall I go on?"
)


def exchange(second: int, output: str) -> bytes:
    records = (
        claude_prompt(second, f"Step {second}: run the build again"),
        called(second + 1, "Bash", command="make test"),
        returned(second + 2, second + 1, output),
        said(second + 3, REPLY),
    )
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def make(folder: Path, size: int, last_line: int) -> Talk:
    """A waiting run comes first in the list, so that one key opens the session."""
    talk = Talk(folder)
    talk.imports(claude_prompt(1, "Build it"), said(2, "The needle"))
    talk.office.start("first", at="execute")
    with talk.path.open("ab") as file:
        second = 10
        while file.tell() < size - last_line:
            file.write(exchange(second := second + 4, "ok: a test passed\n" * 150))
        file.write(exchange(second + 4, "ok: a test passed\n" * (last_line // 19)))
    append(talk.path, said(second + 9, "FINIS"))
    return talk


def measure(talk: Talk) -> tuple[float, ...]:
    """Milliseconds to open, and of CPU; megabytes added; seconds to find the first reply."""
    with Terminal(dashboard(talk.office), (160, 50)) as terminal:
        wait_for(terminal, b"first")
        drain(terminal, 1)
        process = psutil.Process(terminal.process.pid)
        before, began = process.memory_info().rss, time.perf_counter()
        cpu = cpu_seconds(process)
        terminal.send("j")
        wait_for(terminal, b"FINIS")
        opened, cpu = time.perf_counter() - began, cpu_seconds(process) - cpu
        wait_for(terminal, b"Context")
        added = process.memory_info().rss - before
        for keys in ("\r", "/", "needle"):
            terminal.send(keys)
            drain(terminal, 0.3)
        began = time.perf_counter()
        terminal.send("\r")
        wait_for(terminal, b"earlier")
        return opened * 1000, cpu * 1000, added / MB, time.perf_counter() - began


def main() -> None:
    cases = {"1 MB": (MB, 0), "200 MB": (200 * MB, 0), "with a 20 MB line": (200 * MB, 20 * MB)}
    small, misses = 0.0, 0
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name, sizes in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
                os.environ[variable] = f"{folder}/{variable.lower()}"
            talk = make(Path(folder), *sizes)
            talk.overview()  # copies the model's window from the price table, as happens once
            runs = [measure(talk) for _ in range(STARTS)]
        opened, cpu, added, searched = map(statistics.median, zip(*runs, strict=True))
        small, misses = small or opened, misses + (opened > 150 or added >= 30)
        print(
            f"{name}: opens in {opened:.0f} ms ({opened / small:.1f}x the small one; goal 150 ms),"
            f" with {cpu:.0f} ms of CPU,"
            f" adds {added:.1f} MB (goal 30), is searched whole in {searched:.2f} s"
        )
    sys.exit(bool(misses))


if __name__ == "__main__":
    main()
