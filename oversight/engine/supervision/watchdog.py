"""Keeps a command's process group under control when we are stopped or killed.

A fork of ours looks at the run whenever we fall silent, and ends the group once we are gone.
In case it is killed with us, as by name, a shell waits for the end of a pipe that only we two hold.
"""

import gc
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from oversight.store.processes import groups_under, has_ended, process_name

GRACE_SECONDS = 2.0

_LONGEST_SILENCE = 0.5
_LAST_RESORT = 'read -r group && [ "$group" ] && ! read -r _ && kill -s KILL -- "-$group"'


def signal_group(group: int, number: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


def end_group(group: int, meanwhile: Callable[[], object] = lambda: None) -> bool:
    """End it, and the groups that its processes have started. False if some are another user's."""
    groups = groups_under(group) if signal_group(group, 0) else [group]
    # One that has gone is dropped at once, since its number is then free for another process.
    left = [
        g for g in groups if signal_group(g, signal.SIGTERM) and signal_group(g, signal.SIGCONT)
    ]
    deadline = time.monotonic() + GRACE_SECONDS
    while left and time.monotonic() < deadline:
        time.sleep(0.01)
        meanwhile()
        left = [each for each in left if signal_group(each, 0)]
    for each in left:
        signal_group(each, signal.SIGKILL)
    return not any(map(_is_beyond_reach, groups))


def _is_beyond_reach(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError as error:
        # macOS gives the same error for a group of zombies.
        return isinstance(error, PermissionError) and sys.platform != "darwin"
    return False


class Watchdog:
    """Enter it, start a new process group with `register_group` as `preexec_fn`, and `beat`.

    The two functions run in the fork. `look` gets the group, and ends it by raising. `ended` is
    told afterwards whether that was the cause, or else our death.
    """

    def __init__(
        self, look: Callable[[int], None], ended: Callable[[bool], None] = lambda _: None
    ) -> None:
        self._look, self._ended = look, ended

    def __enter__(self) -> "Watchdog":
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _LAST_RESORT],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._shell.stdin
        self._to_shell = self._shell.stdin.fileno()
        beats, self._to_fork = os.pipe()
        self._fork = os.fork()
        if not self._fork:
            try:
                _detach(keeping={beats, self._to_shell})
                self._stand_by(beats)
            finally:
                os._exit(0)
        os.close(beats)
        os.set_blocking(self._to_fork, False)
        self._last_beat = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self._shell.kill()
        os.kill(self._fork, signal.SIGKILL)
        self._shell.communicate()
        os.waitpid(self._fork, 0)
        os.close(self._to_fork)

    def register_group(self) -> None:
        """The command names itself before it runs, so there is no moment when it is unwatched."""
        for pipe in (self._to_shell, self._to_fork):
            os.write(pipe, b"%d\n" % os.getpid())

    def beat(self) -> bool:
        """Whether we were silent for so long that the fork may have acted."""
        with suppress(OSError):
            os.write(self._to_fork, b"\n")
        last, self._last_beat = self._last_beat, time.monotonic()
        return self._last_beat - last >= _LONGEST_SILENCE

    def end(self, child: subprocess.Popen[bytes]) -> bool:
        """Also after the command has ended: what it left behind would be beyond any halt."""
        is_ended = end_group(child.pid, lambda: (self.beat(), child.poll()))
        child.wait()
        return is_ended

    def _stand_by(self, beats: int) -> None:
        group = int(os.read(beats, 4096).partition(b"\n")[0])
        leader, is_refused = process_name(group), False
        while True:
            if select.select([beats], [], [], _LONGEST_SILENCE)[0]:
                if not os.read(beats, 4096):
                    break
            elif not signal_group(group, 0) or (is_refused := self._is_refused(group)):
                break
        is_ended = end_group(group)
        with suppress(OSError):
            os.write(self._to_shell, b"\n")  # nothing is left for it to do
        while not is_refused and os.read(beats, 4096):
            pass  # it has ended by itself, which is for us to record unless we die first
        if is_ended and _ends_soon(leader):
            self._ended(is_refused)

    def _is_refused(self, group: int) -> bool:
        try:
            self._look(group)
        except Exception:
            return True
        return False


def _ends_soon(process: str) -> bool:
    deadline = time.monotonic() + 5 * GRACE_SECONDS
    while not has_ended(process) and time.monotonic() < deadline:
        time.sleep(0.02)
    return has_ended(process)


def _detach(keeping: set[int]) -> None:
    """From the terminal, its signals, and every pipe and lock that somebody may be waiting on."""
    os.setsid()
    gc.freeze()  # or a forgotten file would close a descriptor that has since been reused
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - keeping:
        with suppress(OSError):
            os.close(descriptor)
    for _ in range(3):  # so that no journal is opened as standard error
        os.open(os.devnull, os.O_RDWR)
