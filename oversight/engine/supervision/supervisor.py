"""Runs a command as a process group that obeys its run, even in the middle of its work."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data
from oversight.core.holds import open_requests, require_free, require_not_halted
from oversight.core.state import Request, State
from oversight.engine.budget import Budget
from oversight.engine.run import Run
from oversight.engine.supervision.watchdog import GRACE_SECONDS, Watchdog, signal_group
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.processes import process_name

# The variable by which a command of ours knows the supervisor that it runs under.
SUPERVISOR = "OVERSIGHT_SUPERVISOR"
POLL_SECONDS = 0.03

# The command may be a whole team, whose own calls are judged one by one.
_UNJUDGED: Data = {"grant": None, "writes": [], "opaque": False}
_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Supervisor:
    # The command is one role's session: the rules bind its calls, and a lock may need its work.
    is_a_role = False

    def __init__(
        self, run: Run, command: list[str], works_in: Run | None = None, name: str = ""
    ) -> None:
        """The command is recorded in `run`. It obeys that, and the run that it `works_in`."""
        self.run = run
        self.works_in = works_in or run
        self.command = command
        self.name = name or f"exec-{os.urandom(3).hex()}"
        self.status: int | None = None  # once the command has exited
        self._call = {"actor": self.name, "id": self.name, "summary": shlex.join(command)[:200]}
        self._budget = Budget(Workspace(run.root))
        self._is_paused = False
        self._has_lent_terminal = False
        self._grace_until = 0.0

    def supervise(self) -> int:
        """The command's exit status. Raises a Refusal if it may not start, or had to be ended."""
        with closing(self.steps()) as steps:
            for _ in steps:
                time.sleep(POLL_SECONDS)
        assert self.status is not None
        return self.status

    def steps(self) -> Generator[bool, None, None]:
        """Starts the command, and yields after each look at it. Closing this ends the command."""
        self._begin()
        is_ended = True
        try:
            ours = {"OVERSIGHT_RUN": self.works_in.id, SUPERVISOR: self.name}
            with Watchdog(self._check_while_stopped, self._finish_for_us) as watchdog:
                child = self.spawn(os.environ | ours, watchdog.register_group)
                with self.while_running(child):
                    try:
                        yield from self._follow(child, watchdog)
                    finally:
                        is_ended = watchdog.end(child)
        finally:
            if is_ended:  # or it stays on screen as a call that has lost its supervisor
                self._finish(self.status)

    def spawn(
        self, environment: dict[str, str], register_group: Callable[[], None]
    ) -> subprocess.Popen[bytes]:
        """Start the command as the leader of a new process group."""
        return subprocess.Popen(
            self.command, env=environment, process_group=0, preexec_fn=register_group
        )

    def while_running(self, child: subprocess.Popen[bytes]) -> AbstractContextManager[object]:
        return self._in_the_foreground(child.pid)

    def announce(self, stop: Request | None) -> None:
        """The command has been paused for this passed limit or, with None, goes on."""

    def look(self) -> list[Request]:
        """The open requests. Called again and again; an exception from here ends the command."""
        states = [run.poll() for run in {self.run, self.works_in}]
        for run in (self.run, self.works_in):
            if run.ledger.doubted_key and (distrust := run.distrust()):
                raise distrust
        for state in states:
            _require_alive(state)
        if pause := self._budget.poll():
            states[0] = pause.over(states[0])
        return [request for state in states for request in open_requests(state)]

    def _begin(self) -> None:
        require_not_halted(self.run.read())  # told at once, even if the lock is stuck
        if distrust := self.run.distrust():
            raise distrust
        pause = self._budget.check()
        with self.run.changing() as state:
            try:
                require_free(state, to_recover=self.is_a_role)
                if pause:
                    raise pause.refusal
            except Refusal as refusal:
                self.run.record_refusal(("exec", {"actor": self.name}), refusal)
                raise
            session = {"runtime": "exec", "id": self.name, "apart": self.is_a_role, "membership": 0}
            process = {"process": process_name(os.getpid()), "cursor": {}}
            self.run.record(("attach", {"session": self.name, **session, **process}))
            self._set_status("working")
            self.run.record(("call", {**self._call, **_UNJUDGED, "lone": self.is_a_role}))

    def _set_status(self, status: str) -> None:
        names = {"session": self.name, "actor": self.name, "parent": None}
        label = os.path.basename(self.command[0])[:200]
        self.run.record(("agent", {**names, "status": status, "label": label}))

    def _follow(
        self, child: subprocess.Popen[bytes], watchdog: Watchdog
    ) -> Generator[bool, None, None]:
        announced = None
        while (status := self._poll(child)) is None:
            if was_away := watchdog.beat():
                self._has_lent_terminal &= _has_terminal(child.pid)  # a shell takes it back
            stop = _passed_limit(self.look())
            self._set_paused(child.pid, bool(stop) and time.monotonic() >= self._grace_until)
            if not self._is_paused and (self._lend_terminal(child.pid) or (was_away and not stop)):
                signal_group(child.pid, signal.SIGCONT)
            if (self._is_paused or not stop) and announced != (stop and stop["id"]):
                announced = stop and stop["id"]
                self.announce(stop)
            yield True
        if watchdog.beat():
            self.look()  # it may be the watchdog that ended it
        self.status = status if status >= 0 else 128 - status

    def _poll(self, child: subprocess.Popen[bytes]) -> int | None:
        """Ctrl-Z reaches only the command, so we stop with it, and the shell gets the terminal."""
        pid, status = os.waitpid(child.pid, os.WNOHANG | os.WUNTRACED)
        if pid and not os.WIFSTOPPED(status):
            child.returncode = os.waitstatus_to_exitcode(status)
        elif pid and os.WSTOPSIG(status) == signal.SIGTSTP and self._has_lent_terminal:
            self._take_terminal()
            os.killpg(0, signal.SIGTSTP)
            self._lend_terminal(child.pid)
            if not _passed_limit(self.look()):
                signal_group(child.pid, signal.SIGCONT)
        return child.returncode

    def _check_while_stopped(self, group: int) -> None:
        """In the watchdog, while we are stopped. Only we let a paused command go on."""
        self._is_paused = False
        self._set_paused(group, bool(_passed_limit(Supervisor.look(self))))

    def _finish_for_us(self, was_stopped: bool) -> None:
        self._finish(None if was_stopped else msg("its supervisor killed"))

    def _grant_grace(self) -> None:
        """A stopped process acts on no signal, so it gets a moment to, and is then paused again."""
        self._grace_until = time.monotonic() + GRACE_SECONDS

    def _set_paused(self, group: int, is_over: bool) -> None:
        if is_over and not self._is_paused:
            # Under the lock, so that no process is frozen while holding it.
            with suppress(Refusal), self.works_in.changing(patience=0):
                self._is_paused = signal_group(group, signal.SIGSTOP)
                self._take_terminal()  # or Ctrl-C would go only to processes that cannot hear it
        elif self._is_paused and not is_over:
            self._lend_terminal(group)
            self._is_paused = not signal_group(group, signal.SIGCONT)

    def _is_attached(self, state: State) -> bool:
        return self.name not in state["sessions"] or state["sessions"][self.name]["open"]

    def _finish(self, ending: int | str | None) -> None:
        """With the exit status, another cause of its end, or None if it was stopped."""
        with suppress(OversightError), self.run.changing(patience=1) as state:
            if not self._is_attached(state):
                return
            if ending is None:
                self._set_status("stopped")
            else:
                error = msg("exit {0}", ending) if isinstance(ending, int) else ending
                outcome = {"mark": self.name, "error": error if ending else None}
                self.run.record(("result", self._call | outcome))
            self.run.record(("left", {"session": self.name, "joined": None}))

    def _lend_terminal(self, group: int) -> bool:
        """If it is ours, as at the start and after each `fg`."""
        with suppress(OSError):
            if _has_terminal(os.getpgrp()):
                os.tcsetpgrp(0, group)
                self._has_lent_terminal = True
                return True
        return False

    def _take_terminal(self) -> None:
        if self._has_lent_terminal:
            self._has_lent_terminal = False
            with suppress(OSError):
                os.tcsetpgrp(0, os.getpgrp())

    @contextmanager
    def _in_the_foreground(self, group: int) -> Iterator[None]:
        """Give the group our signals and our terminal, as a shell would."""

        def forward(number: int, _: object) -> None:
            self._grant_grace()
            signal_group(group, number)
            signal_group(group, signal.SIGCONT)

        handlers = {number: signal.signal(number, forward) for number in _FORWARDED}
        handlers[signal.SIGTTOU] = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        try:
            yield
        finally:
            self._take_terminal()
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _has_terminal(group: int) -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(0) == group
    return False


def _passed_limit(requests: list[Request]) -> Request | None:
    return next((request for request in requests if request["budget"]), None)


def _require_alive(state: State) -> None:
    require_not_halted(state)
    if state["outcome"] == "closed":
        require_free(state)
