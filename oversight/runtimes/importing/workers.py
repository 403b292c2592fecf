"""Shares jobs among forks of this process, which end when it does."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn, TypeVar

J = TypeVar("J")
R = TypeVar("R")

_MOST = 8
_MANY = 20  # jobs, so that the smallest is a small part of the whole


def each_done(
    work: Callable[[J], R], jobs: Sequence[J], size_of: Callable[[J], int], *, share: bool
) -> Generator[tuple[J, R], None, None]:
    """In any order. `work` must be safe to repeat: whatever a fork fails at is done again here,
    where its error is raised. Closing this waits for the jobs under way."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A fork would inherit the locks that other threads hold.
    may_fork = share and len(jobs) > 1 and threading.active_count() == 1
    # One more than there are cores, since they wait for the disk.
    count = min((cores or 1) + 1, _MOST, len(jobs)) if may_fork else 0
    waiting = [*reversed(range(len(jobs)))]
    if count:  # the largest first, or one fork may be left with it while the others idle
        waiting.sort(key=lambda number: size_of(jobs[number]))
    if count and len(jobs) >= _MANY:
        # The forks inherit what it loads, such as the table of prices, and do not each load it.
        smallest = jobs[waiting.pop(0)]
        yield smallest, work(smallest)
    forks: dict[Any, int] = {}
    busy: dict[Any, int] = {}

    def give(pipe: Connection) -> None:
        if waiting:
            busy[pipe] = waiting.pop()
            with suppress(OSError):  # it has died, as reading will show
                pipe.send(busy[pipe])

    try:
        with suppress(OSError):  # the system may allow no more processes
            for _ in range(count):
                ours, theirs = Pipe()
                if not (pid := os.fork()):
                    _serve(work, jobs, theirs, [ours, *forks])
                forks[ours] = pid
                theirs.close()
                give(ours)
        while busy:
            pipe: Any = wait([*busy])[0]
            number = busy.pop(pipe)
            try:
                result = pipe.recv()
            except (EOFError, OSError):
                result = work(jobs[number])
            else:
                give(pipe)
            yield jobs[number], result
        yield from ((jobs[number], work(jobs[number])) for number in reversed(waiting))
    finally:
        for pipe in forks:
            pipe.close()
        for pid in forks.values():
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)


def _serve(
    work: Callable[[J], R], jobs: Sequence[J], pipe: Connection, inherited: list[Connection]
) -> NoReturn:
    try:
        gc.freeze()  # or collecting would copy every inherited page
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for other in inherited:  # or a pipe would stay open once our parent is gone
            other.close()
        while True:
            pipe.send(work(jobs[pipe.recv()]))
    finally:
        os._exit(0)
