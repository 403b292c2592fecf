"""Times a first snapshot of 10,000 files beside `git add -A`, and the snapshots of a turn in a
warm repository of 20,000 beside `git status`.

Run from the checkout: python -m bench.snapshots [first|turns]
"""

import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from oversight.engine.sessions.snapshots import begin_turn, end_turn
from oversight.store.snapshots.repository import Store
from oversight.views.changes import turns_of
from tests.hooked import git
from tests.support import Office

FILES, TURN_FILES, ROUNDS = 10_000, 20_000, 7


def make_scope(root: Path, count: int = FILES) -> None:
    chance = random.Random(0)
    words = [f"name_{number:x}" for number in range(2000)]
    for number in range(count):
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


def timed(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """Seconds by the wall clock, and of CPU with that of the processes that it started."""

    def clocks() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime

    wall, cpu = clocks()
    work(*arguments)
    return clocks()[0] - wall, clocks()[1] - cpu


def turns() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME="", XDG_STATE_HOME="")
        office = Office(Path(scratch, "work"))
        root = office.root
        make_scope(root, TURN_FILES)
        for words in (["init"], ["add", "org"], ["-c", "gc.auto=0", "commit", "-qm", "Begin"]):
            git(root, *words)
        office.start("BENCH", pipeline="session")
        workspace = office.workspace()
        turn = workspace, workspace.run("BENCH"), "session"
        while True:
            print(f"a cold snapshot: {timed(begin_turn, *turn, str(root))[0]:.1f} s")
            end_turn(*turn)
            if not turns_of(turn[1].ledger)[-1].remarks:
                break
        os.sync()
        times = defaultdict(list)
        for number in range(3 * ROUNDS):
            times["git status"].append(timed(git, root, "status"))
            times["start"].append(timed(begin_turn, *turn, str(root)))
            names = ("file-0.py", "file-400.py", f"new-{number}.py") if number % 2 else ()
            for name in names:
                (root / "org/part-0/module-0" / name).write_text(f"{name} {number}\n")
            time.sleep(0.1)
            times[f"end, {len(names)} files changed"].append(timed(end_turn, *turn))
            if len(turns_of(turn[1].ledger)[-1].files) != len(names):
                raise SystemExit("The turn lacks some files.")
    medians = {name: [*map(statistics.median, zip(*t, strict=True))] for name, t in times.items()}
    git_wall, git_cpu = medians["git status"]
    for name, (wall, cpu) in medians.items():
        print(
            f"{TURN_FILES:,} files, {name}: {wall * 1000:.0f} ms, ratio {wall / git_wall:.2f}; "
            f"CPU {cpu * 1000:.0f} ms, ratio {cpu / git_cpu:.2f}"
        )


def first() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, store = Path(scratch, "work"), Path(scratch, "store")
        make_scope(root)
        pairs = []
        for _ in range(ROUNDS):
            store.mkdir()
            os.sync()
            pairs.append((time_git(root, store / "git"), time_snapshot(root, store / "ours")))
            shutil.rmtree(store)
    theirs, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(
        f"{FILES:,} files: snapshot {ours:.2f} s, git add -A {theirs:.2f} s, {ours / theirs:.2f}x"
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("first", "turns"):
        {"first": first, "turns": turns}[part]()
