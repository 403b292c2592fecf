"""Runs a command as a process group that obeys its run, even in the middle of its work."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data
from oversight.core.holds import open_requests, require_free, require_not_halted
from oversight.core.state import Request, State
from oversight.store.processes import process_name
from oversight.workspace.run import Run

GRACE_SECONDS = 2.0
# The variable by which a command of ours knows the supervisor that it runs under.
SUPERVISOR = "OVERSIGHT_SUPERVISOR"

_POLL_SECONDS = 0.03
# The command may be a whole team, whose own calls are judged one by one.
_UNJUDGED: Data = {"lone": False, "grant": None, "writes": [], "opaque": False}
_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Supervisor:
    def __init__(self, run: Run, command: list[str], works_in: Run | None = None) -> None:
        """The command is recorded in `run`. It obeys that, and the run that it `works_in`."""
        self.run = run
        self.works_in = works_in or run
        self.command = command
        self.name = f"exec-{os.urandom(3).hex()}"
        self._call = {"actor": self.name, "id": self.name, "summary": shlex.join(command)[:200]}
        self._is_paused = False
        self._has_terminal = False  # taken from the command while it is paused
        self._spared_until = 0.0

    def supervise(self) -> int:
        """The command's exit status. Raises a Refusal if it may not start, or had to be ended."""
        self._begin()
        status: int | None = None
        try:
            ours = {"OVERSIGHT_RUN": self.works_in.id, SUPERVISOR: self.name}
            child = self.spawn(os.environ | ours)
            with self.attending(child):
                try:
                    status = self._follow(child)
                finally:
                    _end_group(child)
            return status
        finally:
            self._finish(status)

    def spawn(self, environment: dict[str, str]) -> subprocess.Popen[bytes]:
        """Start the command as the leader of a new process group."""
        return subprocess.Popen(self.command, env=environment, process_group=0)

    def attending(self, child: subprocess.Popen[bytes]) -> AbstractContextManager[None]:
        return _in_the_foreground(child.pid, self._spare)

    def announce(self, stop: Request | None) -> None:
        """The command has been paused for this passed limit or, with None, goes on."""

    def look(self) -> list[Request]:
        """The open requests. Called again and again; an exception from here ends the command."""
        states = [run.read() for run in {self.run, self.works_in}]
        for state in states:
            _require_alive(state)
        return [request for state in states for request in open_requests(state)]

    def _begin(self) -> None:
        require_not_halted(self.run.read())  # told at once, even if the lock is stuck
        with self.run.changing() as state:
            try:
                require_free(state)
            except Refusal as refusal:
                self.run.record_refusal(("exec", {"actor": self.name}), refusal)
                raise
            session = {"runtime": "exec", "id": self.name, "apart": False, "membership": 0}
            process = {"process": process_name(os.getpid()), "cursor": {}}
            self.run.record(("attach", {"session": self.name, **session, **process}))
            self._set_status("working")
            self.run.record(("call", {**self._call, **_UNJUDGED}))

    def _set_status(self, status: str) -> None:
        names = {"session": self.name, "actor": self.name, "parent": None}
        label = os.path.basename(self.command[0])[:200]
        self.run.record(("agent", {**names, "status": status, "label": label}))

    def _follow(self, child: subprocess.Popen[bytes]) -> int:
        announced = None
        while (status := child.poll()) is None:
            stop = next((request for request in self.look() if request["budget"]), None)
            self._set_paused(child, bool(stop) and time.monotonic() >= self._spared_until)
            if (self._is_paused or not stop) and announced != (stop and stop["id"]):
                announced = stop and stop["id"]
                self.announce(stop)
            time.sleep(_POLL_SECONDS)
        return status if status >= 0 else 128 - status

    def _spare(self) -> None:
        """A stopped process acts on no signal, so it gets a moment to, and is then paused again."""
        self._spared_until = time.monotonic() + GRACE_SECONDS

    def _set_paused(self, child: subprocess.Popen[bytes], is_over: bool) -> None:
        if is_over and not self._is_paused:
            # Under the lock, so that no process is frozen while holding it.
            with suppress(Refusal), self.works_in.changing(patience=0):
                self._is_paused = _signal_group(child.pid, signal.SIGSTOP)
                # Otherwise Ctrl-C would go only to processes that cannot hear it.
                self._has_terminal = _pass_terminal(child.pid, os.getpgrp())
        elif self._is_paused and not is_over:
            if self._has_terminal:
                _pass_terminal(os.getpgrp(), child.pid)
            self._is_paused = not _signal_group(child.pid, signal.SIGCONT)

    def _finish(self, status: int | None) -> None:
        with suppress(OversightError), self.run.changing(patience=1):
            if status is None:
                self._set_status("stopped")
            else:
                outcome = {"mark": self.name, "error": f"exit {status}" if status else None}
                self.run.record(("result", self._call | outcome))
            self.run.record(("left", {"session": self.name, "joined": None}))


def _require_alive(state: State) -> None:
    require_not_halted(state)
    if state["outcome"] == "closed":
        require_free(state)


def _signal_group(group: int, number: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


def _end_group(child: subprocess.Popen[bytes]) -> None:
    """Also after the command has ended: what it left behind would be beyond any halt."""
    _signal_group(child.pid, signal.SIGTERM)
    _signal_group(child.pid, signal.SIGCONT)
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline and (child.poll() is None or _signal_group(child.pid, 0)):
        time.sleep(0.01)
    _signal_group(child.pid, signal.SIGKILL)
    child.wait()


def _pass_terminal(holder: int, group: int) -> bool:
    with suppress(OSError):
        if os.tcgetpgrp(0) == holder:
            os.tcsetpgrp(0, group)
            return True
    return False


@contextmanager
def _in_the_foreground(group: int, on_signal: Callable[[], None]) -> Iterator[None]:
    """Give the group our signals and our terminal, as a shell would."""

    def forward(number: int, _: object) -> None:
        on_signal()
        _signal_group(group, number)
        _signal_group(group, signal.SIGCONT)

    handlers = {number: signal.signal(number, forward) for number in _FORWARDED}
    handlers[signal.SIGTTOU] = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    if has_terminal := _pass_terminal(os.getpgrp(), group):
        _signal_group(group, signal.SIGCONT)  # it may have read the terminal too early
    try:
        yield
    finally:
        if has_terminal:
            with suppress(OSError):
                os.tcsetpgrp(0, os.getpgrp())
        for number, handler in handlers.items():
            signal.signal(number, handler)
