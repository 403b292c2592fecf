"""Times a first snapshot of 10,000 files beside `git add -A` on the same files.

Run from the checkout: python -m bench.snapshots
"""

import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from oversight.store.snapshots.repository import Store

FILES, ROUNDS = 10_000, 7


def make_scope(root: Path) -> None:
    chance = random.Random(0)
    words = [f"name_{number:x}" for number in range(2000)]
    for number in range(FILES):
        path = root / f"org/part-{number % 20}/module-{number % 400}/file-{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(chance.choices(words, k=chance.randint(20, 800))))


def time_git(root: Path, repository: Path) -> float:
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(repository)}
    subprocess.run(["git", "init", "-q"], cwd=root, env=env, check=True)
    start = time.perf_counter()
    subprocess.run(["git", "--work-tree=.", "add", "-A"], cwd=root, env=env, check=True)
    return time.perf_counter() - start


def time_snapshot(root: Path, folder: Path) -> float:
    start = time.perf_counter()
    _, tree = Store(str(folder), lambda: 1 << 40).take(str(root), ["org"])
    elapsed = time.perf_counter() - start
    if sum(entry.kind == "file" for entry in tree.values()) != FILES:
        raise SystemExit("The snapshot lacks some files.")
    return elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, store = Path(scratch, "work"), Path(scratch, "store")
        make_scope(root)
        pairs = []
        for _ in range(ROUNDS):
            store.mkdir()
            os.sync()
            pairs.append((time_git(root, store / "git"), time_snapshot(root, store / "ours")))
            shutil.rmtree(store)
    git, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{FILES:,} files: snapshot {ours:.2f} s, git add -A {git:.2f} s, ratio {ours / git:.2f}")


if __name__ == "__main__":
    main()
