"""Measures the dashboard and replay on 1,000 runs that hold a million events.

Run from the checkout: python -m bench.scale FOLDER [paint] [seek] [keys] [idle] [growth]

FOLDER keeps three workspaces between runs of this: full size, a tenth, and empty. Making them
takes some minutes, and 500 MB.
"""

import multiprocessing
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

import psutil

from bench import big_workspace
from bench.big_workspace import EVENTS, LONG, RUNS
from bench.dashboard import BARE_APP, OVERSIGHT, cpu_seconds, drain, time_to_paint, wait_for
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.engine.workspace import Workspace
from tests.support import Office
from tests.ui.terminal import Terminal

STARTS = 15
SEEKS = 300
PRESSES = 150
RATE = 1000
IDLE_SECONDS = 30
PAINTED = (b"Tokens", b"Approve")
HELD_FOR = 2.0  # seconds of a busy process's CPU time standing still, after which it is done


class Sizes:
    """Each workspace has a HOME of its own, so `use` one before starting anything on it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name, share in (("full", 1), ("tenth", 10)):
            if not (folder / name).exists():
                print(f"Making {folder / name}…", flush=True)
                big_workspace.make(folder / name, RUNS // share, EVENTS // share)
        if not (folder / "empty").exists():
            Office(self.use("empty")).start(LONG, pipeline="session")

    def use(self, name: str) -> Path:
        return big_workspace.use(self.folder / name)

    def command(self, name: str, *words: str) -> list[str]:
        return [OVERSIGHT, "-C", str(self.use(name)), *words]

    def forget(self, name: str, *caches: str) -> None:
        for cache in caches:
            memory = Workspace(str(self.use(name))).memory_folder
            shutil.rmtree(os.path.join(memory, cache), ignore_errors=True)

    def warm(self, name: str) -> None:
        subprocess.run(self.command(name, "status"), stdout=subprocess.DEVNULL, check=True)


def spread(seconds: list[float]) -> str:
    median, high = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    return (
        f"median {median * 1e3:.0f} ms, 95% {high * 1e3:.0f} ms, most {max(seconds) * 1e3:.0f} ms"
    )


def peak_memory(terminal: Terminal) -> float:
    """Resident megabytes at their highest, where the system says; otherwise now."""
    status = Path(f"/proc/{terminal.process.pid}/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) * 1024 / 1e6
    return psutil.Process(terminal.process.pid).memory_info().rss / 1e6


def settle(terminal: Terminal) -> float:
    """Wait until the process has nothing more to read. Returns its CPU time up to then."""
    process, before = psutil.Process(terminal.process.pid), -1.0
    while (now := cpu_seconds(process)) - before > HELD_FOR * 0.03:
        before = now
        drain(terminal, HELD_FOR)
    return before


def answer_time(terminal: Terminal, keys: str, mark: bytes) -> float:
    start = time.perf_counter()
    terminal.send(keys)
    wait_for(terminal, mark)
    return time.perf_counter() - start


def paint(sizes: Sizes) -> None:
    def against_bare(what: str, prepare: Callable[[], None], *words: str) -> None:
        pairs = []
        for _ in range(STARTS + 1):
            prepare()
            bare = time_to_paint([sys.executable, "-c", BARE_APP], b"bare app")
            pairs.append((bare, time_to_paint(sizes.command("full", *words), *PAINTED)))
        bare, ours = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
        print(f"first paint, {what}: {ours * 1e3:.0f} ms, {ours / bare:.2f}× a bare app")

    against_bare("no checkpoints", lambda: sizes.forget("full", "checkpoints"))
    sizes.warm("full")
    against_bare("with checkpoints", lambda: None)
    against_bare("replay, no index", lambda: sizes.forget("full", "replay"), "replay", LONG)


def click_times(terminal: Terminal, count: int) -> list[float]:
    """Clicks on the scrubber, never twice running in one place."""
    chance, seconds, column = random.Random(3), [], 0
    for _ in range(count):
        drain(terminal, 0.15)
        column = chance.choice([x for x in range(20, 105) if x != column])
        click = f"\x1b[<0;{column};4M\x1b[<0;{column};4m"
        seconds.append(answer_time(terminal, click, b"called"))
    return seconds


def seek(sizes: Sizes) -> None:
    """In the engine, and then from a click on the scrubber to the timeline's new rows."""
    sizes.forget("full", "replay")
    for what in ("from nothing", "from a saved index"):
        seeker, start = WorkspaceDesk(str(sizes.use("full"))).seeker(LONG), time.process_time()
        for _ in seeker.read():
            pass
        print(
            f"read {len(seeker.index.times):,} events {what}: {time.process_time() - start:.1f} s"
        )
    chance, seconds = random.Random(1), []
    for _ in range(SEEKS):
        start = time.perf_counter()
        seeker.scene(seeker.position_at(chance.randrange(len(seeker.index.times))), 64)
        seconds.append(time.perf_counter() - start)
    print(f"seek, engine: {spread(seconds)}")
    start = time.perf_counter()
    seeker.search("in no event", 1, 1)
    print(f"search through all of it: {(time.perf_counter() - start) * 1e3:.0f} ms")
    with Terminal(sizes.command("full", "replay", LONG)) as terminal:
        before, seconds = settle(terminal), click_times(terminal, SEEKS)
        each = (cpu_seconds(psutil.Process(terminal.process.pid)) - before) / len(seconds)
        print(f"seek, click to screen: {spread(seconds)}; CPU {each * 1e3:.0f} ms each")
        print(f"memory of a replay: {peak_memory(terminal):.0f} MB")
    sizes.forget("full", "replay")
    with Terminal(sizes.command("full")) as terminal:
        settle(terminal)
        terminal.send(f"/{LONG}\rr")
        wait_for(terminal, b"Moments")
        drain(terminal, 1)
        print(f"seek, while a replay is read: {spread(click_times(terminal, 80))}")


def _pour(root: str, run_id: str, written: Synchronized) -> None:
    run, start = Workspace(root).run(run_id), time.monotonic()
    while True:
        with run.changing():
            while written.value < (time.monotonic() - start) * RATE:
                run.record(("note", {"actor": "a", "role": "a", "text": f"note {written.value}"}))
                written.value += 1
        time.sleep(0.005)


@contextmanager
def pouring(root: Path) -> Iterator[None]:
    """Events into a run of their own, which is put back afterwards so that the sizes stay."""
    workspace, run_id = Workspace(str(root)), "poured"
    if not workspace.open(run_id).is_present():
        Office(root, init=False).start(run_id, pipeline="session")
    files = [Path(workspace.open(run_id).ledger.path)]
    files.append(Path(workspace.memory_folder, "witnessed", run_id))
    kept, written = [file.read_bytes() for file in files], multiprocessing.Value("q", 0)
    writer = multiprocessing.Process(target=_pour, args=(str(root), run_id, written))
    start = time.monotonic()
    writer.start()
    try:
        yield
    finally:
        writer.kill()
        writer.join()
        print(f"  ({written.value / (time.monotonic() - start):.0f} events a second arrived)")
        for file, content in zip(files, kept, strict=True):
            file.write_bytes(content)


def refusal_times(terminal: Terminal, count: int) -> list[float]:
    """Two keys in turn, whose answers differ from each other and from all that events draw."""
    chance, seconds = random.Random(2), []
    for number in range(count):
        drain(terminal, chance.uniform(0.03, 0.15))
        key, mark = (("u", b"Cannot unlock"), ("G", b"Cannot revoke"))[number % 2]
        seconds.append(answer_time(terminal, key, mark))
    return seconds


def keys(sizes: Sizes) -> None:
    sizes.forget("full", "checkpoints", "replay")
    with Terminal(sizes.command("full")) as terminal:
        wait_for(terminal, *PAINTED)
        print(f"key, while loading with no checkpoints: {spread(refusal_times(terminal, 40))}")
        settle(terminal)
        terminal.send(f"/{LONG}\rr")
        print(f"key, while a replay is read: {spread(refusal_times(terminal, 40))}")
        settle(terminal)
        print(f"memory after both: {peak_memory(terminal):.0f} MB")
    with pouring(sizes.use("full")), Terminal(sizes.command("full")) as terminal:
        wait_for(terminal, b"poured")
        drain(terminal, 3)
        terminal.send("/poured\r\x1b")  # the filter selects it; Escape shows all again
        wait_for(terminal, b"noted")
        seconds = refusal_times(terminal, PRESSES)
        print(f"key, under load: {spread(seconds)}; memory {peak_memory(terminal):.0f} MB")


def idle(sizes: Sizes) -> None:
    for name in ("tenth", "full"):
        sizes.warm(name)
        with Terminal(sizes.command(name)) as terminal:
            settle(terminal)
            process = psutil.Process(terminal.process.pid)
            before = cpu_seconds(process)
            drain(terminal, IDLE_SECONDS)
            busy = (cpu_seconds(process) - before) / IDLE_SECONDS
            print(
                f"idle, {name}: CPU {busy:.2%} of one core, memory {peak_memory(terminal):.0f} MB"
            )


def growth(sizes: Sizes) -> None:
    """CPU time and peak memory, from starting until everything is read."""
    cases = {
        "dashboard, no checkpoints": (("checkpoints",), ()),
        "dashboard": ((), ()),
        "replay, no index": (("replay",), ("replay", LONG)),
        "replay": ((), ("replay", LONG)),
    }

    def cost(name: str, forgotten: tuple[str, ...], words: tuple[str, ...]) -> tuple[float, float]:
        sizes.forget(name, *forgotten)
        with Terminal(sizes.command(name, *words)) as terminal:
            wait_for(terminal, *PAINTED)
            return settle(terminal), peak_memory(terminal)

    def compared(rounds: list[list[float]], unit: str) -> str:
        full = statistics.median(full - empty for empty, _, full in rounds)
        tenth = statistics.median(tenth - empty for empty, tenth, _ in rounds)
        return f"{full:.2f} {unit} against {tenth:.2f}, {full / max(tenth, 1e-9):.1f}×"

    for what, (forgotten, words) in cases.items():
        # With its caches, a tenth costs little more than start-up varies by, so it needs more.
        rounds = [
            [cost(name, forgotten, words) for name in ("empty", "tenth", "full")]
            for _ in range(5 if forgotten else 15)
        ]
        seconds = compared([[cpu for cpu, _ in each] for each in rounds], "s")
        memory = compared([[peak for _, peak in each] for each in rounds], "MB")
        print(f"growth, {what}: {seconds}; {memory}")


def main() -> None:
    measures = {"paint": paint, "seek": seek, "keys": keys, "idle": idle, "growth": growth}
    chosen = sys.argv[2:] or list(measures)
    if len(sys.argv) < 2 or sys.argv[1] in measures or not set(chosen) <= set(measures):
        raise SystemExit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode cached
    os.environ["SSH_CONNECTION"] = "bench"  # keeps notifications off the desktop
    sizes = Sizes(Path(sys.argv[1]))
    print(f"120×36, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name in chosen:
        measures[name](sizes)


if __name__ == "__main__":
    main()
