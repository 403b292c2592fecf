"""Measures the gate's own work on a 20,000-file repository against `git status` there.

The gate's own work is all of `oversight contract gate` in a process that has started: reading the
journal, comparing the tree, the flags and the checklist, the verdict, and rendering the record.

Run from the checkout: python -m bench.gate
"""

import contextlib
import io
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from oversight.cli.main import run

FILES = 20_000
CHANGED = 10
PAIRS = 15
CONTRACT = (
    'intent = "Change some files"\nverify = ["true"]\nwrite = ["src/"]\nforbidden = ["*.sql"]\n'
)
IGNORED = "build/\ndist/\n*.log\n*.py[cod]\n.env\n"


def path_of(number: int) -> str:
    return f"src/part_{number // 1000}/module_{number // 20}/file_{number}.py"


def oversight(*words: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert run(list(words)) == 0, words


def git(*words: str) -> None:
    author = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *author, *words], check=True, stdout=subprocess.DEVNULL)


def set_up() -> None:
    for number in range(FILES):
        path = Path(path_of(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE_{number} = {number}\n" * 60)
    Path(".gitignore").write_text(IGNORED)
    Path("bench.toml").write_text(CONTRACT)
    oversight("init", "--no-passphrase")
    time.sleep(1.1)  # or git would read again each file that is as young as its index
    for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Begin")):
        git(*words)
    began = time.perf_counter()
    oversight("contract", "new", "bench.toml")
    print(f"contract new: {time.perf_counter() - began:.1f} s")
    for number in range(0, FILES, FILES // CHANGED):
        Path(path_of(number)).write_text("VALUE = 0\n")
    Path("src/test_new.py").write_text("def test_new():\n    assert True\n")
    oversight("step", "bench", "execute", "--as", "executor")
    oversight("contract", "verify", "bench")


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the wall, and of CPU with the children's."""

    def now() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime

    before = now()
    work()
    after = now()
    return after[0] - before[0], after[1] - before[1]


def measure() -> bool:
    def command(*words: str) -> None:
        started = [sys.executable, "-m", "oversight", *words]
        subprocess.run(started, check=True, stdout=subprocess.DEVNULL)

    cases: dict[str, Callable[[], object]] = {
        "git status": lambda: git("status", "--porcelain"),
        "the gate's own work": lambda: oversight("contract", "gate", "bench"),
        "the whole command": lambda: command("contract", "gate", "bench"),
        "start-up (contract list)": lambda: command("contract", "list"),
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for _ in range(PAIRS):
        for name, work in cases.items():
            times[name].append(timed(work))
            if name.startswith("the"):
                oversight("reopen", "bench", "--stage", "gate")
    medians = {
        name: list(map(statistics.median, zip(*t, strict=True))) for name, t in times.items()
    }
    git_wall, git_cpu = medians["git status"]
    for name, (wall, cpu) in medians.items():
        ratios = f"{wall / git_wall:.2f}x git status, {cpu / git_cpu:.2f}x in CPU time"
        print(f"{name:26} {wall * 1000:6.0f} ms, {cpu * 1000:4.0f} ms of CPU  {ratios}")
    return medians["the gate's own work"][0] <= 3 * git_wall


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, XDG_CONFIG_HOME=f"{folder}/c", XDG_STATE_HOME=f"{folder}/s")
        os.mkdir(f"{folder}/project")
        with contextlib.chdir(f"{folder}/project"):
            set_up()
            return 0 if measure() else 1


if __name__ == "__main__":
    sys.exit(main())
