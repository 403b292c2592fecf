"""Measures a snapshot of 10,000 files against `git add -A` of them into a fresh repository.

Run from the checkout: python -m bench.snapshots
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oversight.store.snapshots import Store

FILES = 10_000
PAIRS = 7
LAYOUTS = {
    "nested": lambda n: f"org/part-{n // 1000}/module-{n // 20}/file-{n}.txt",
    "flat": lambda n: f"org/file-{n}.txt",
}


def fill(root: Path, layout: str) -> int:
    """Text files that all differ, most of them a few kilobytes, as source files are."""
    chance = random.Random(4)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(2000)]
    total = 0
    for number in range(FILES):
        path = root / LAYOUTS[layout](number)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = " ".join(chance.choices(words, k=int(chance.lognormvariate(5.5, 1))))
        total += path.write_text(f"{number}\n{text}\n")
    return total


def time_git(root: Path, folder: Path) -> float:
    """Stock git: SHA-1, no fsync, and the repository made before the clock starts."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(folder)}
    subprocess.run(["git", "init", "--quiet", "--bare"], env=environment, check=True)
    start = time.perf_counter()
    subprocess.run(["git", "--work-tree=.", "add", "-A"], cwd=root, env=environment, check=True)
    return time.perf_counter() - start


def time_take(root: Path, folder: Path) -> float:
    start = time.perf_counter()
    _, tree = Store(str(folder), lambda: sys.maxsize).take(str(root), ["org"])
    elapsed = time.perf_counter() - start
    assert sum(entry.kind == "file" for entry in tree.values()) == FILES
    return elapsed


def measure(scratch: Path, layout: str) -> None:
    root = scratch / "workspace"
    size = fill(root, layout)
    pairs = [
        (time_git(root, scratch / f"git-{n}"), time_take(root, scratch / f"store-{n}"))
        for n in range(PAIRS + 1)
    ][1:]
    git, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratios = [b / a for a, b in pairs]
    again = time_take(root, scratch / "store-0")
    print(
        f"{layout}, {size / 1e6:.0f} MB: take {ours * 1000:.0f} ms, "
        f"git add -A {git * 1000:.0f} ms, ratio {ours / git:.2f} "
        f"(pairs {min(ratios):.2f} to {max(ratios):.2f}); unchanged {again * 1000:.0f} ms"
    )
    shutil.rmtree(scratch)


def main() -> None:
    print(f"{FILES:,} files, {PAIRS} pairs, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        for layout in LAYOUTS:
            measure(Path(scratch, layout), layout)


if __name__ == "__main__":
    main()
