"""One start of a client: under the run's halt and gauges, and ended if it makes no progress.

One thread can poll several. Each has a watchdog, which is a fork, so none may have a thread.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing, nullcontext, suppress

from oversight.core.errors import OversightError, Refusal
from oversight.core.excerpts import excerpt
from oversight.core.hashing import sha256
from oversight.core.state import Request
from oversight.engine.run import Run
from oversight.engine.sessions.membership import session_run_id
from oversight.engine.supervision.supervisor import POLL_SECONDS, Supervisor
from oversight.engine.supervision.watchdog import end_group
from oversight.i18n.message import join, msg, term
from oversight.runtimes import runtime_named
from oversight.runtimes.headless import HeadlessTask, Session, our_program
from oversight.runtimes.launching.meter import Meter
from oversight.runtimes.launching.printed import LARGEST_OUTPUT, Printed, tail
from oversight.runtimes.launching.progress import Progress
from oversight.runtimes.launching.troubles import Trouble, trouble_in
from oversight.store.files import naming, write_whole
from oversight.store.masking import mask
from oversight.store.processes import ancestry, process_name

LONGEST_PROMPT = 4 * 1024 * 1024  # bytes: the least that any of the clients takes

_LOOK_EVERY = 0.25
_STOPPING_PATIENCE = 60


class _Stalled(Exception):
    pass


class Attempt(Supervisor):
    """With `arguments` it only asks the client about itself, and so has no session to follow."""

    def __init__(
        self,
        run: Run,
        runtime: str,
        task: HeadlessTask,
        *,
        quiet: float = 300,
        tell: Callable[[str], None] = lambda _: None,
        tell_of: Callable[[Request], None] = lambda _: None,
        works_in: Run | None = None,
        arguments: list[str] | None = None,
    ) -> None:
        self.runtime = runtime_named(runtime)
        if not (driver := self.runtime.headless):
            raise OversightError(msg("{0} cannot be run unattended.", self.runtime.title))
        self.driver, self.task = driver, task._replace(run=(works_in or run).id)
        found = shutil.which(self.runtime.program)
        self.program = os.path.abspath(found) if found else self.runtime.program
        command = [self.program, *(arguments or driver.arguments(self.task))]
        # Named after its task, so that it can be found again after a kill.
        name = f"exec-{sha256(task.name.encode()).hexdigest()[:6]}"
        super().__init__(run, command, works_in, name)
        self.is_a_role = task.folder == task.root
        self.printed = Printed(task)
        self.session: Session | None = None
        self.is_stalled = False
        self._has_session = arguments is None
        self._tell, self._tell_of = tell, tell_of
        self._meter = Meter(run, self.works_in, self.runtime, task.folder)
        self._progress = Progress(task, quiet)
        self._steps = self.steps()
        self._next_look = 0.0
        self._told: set[str] = set()
        self._errors_outlived = 0
        self._failure = ""  # why it could not be started

    @property
    def has_acted(self) -> bool:
        return bool(self.session and self.session.main.outputs)

    @property
    def key(self) -> str | None:
        """What the journal calls the client's session, once that has begun."""
        return session_run_id(self.runtime.name, self.session.id) if self.session else None

    def poll(self) -> bool:
        """Whether it is at work. The first call starts it. Raises a Refusal if it is stopped."""
        return next(self._steps, False)

    def end(self) -> None:
        self._steps.close()

    def make(self) -> None:
        """From its start to its end."""
        with closing(self._steps):
            while self.poll():
                time.sleep(POLL_SECONDS)

    def recover(self) -> None:
        """For a task whose supervisor was killed: end what is left, and count what it spent."""
        for leader in ancestry(tail(self.task.record("process")))[:1]:
            end_group(leader)
        if self.name in self.run.read()["sessions"]:
            self._finish_for_us(was_stopped=False)

    def steps(self) -> Generator[bool, None, None]:
        is_over = False
        try:
            yield from super().steps()
            self._read()
            while self.status == 0 and self.session and self.session.goes_on:
                self.look()
                yield True
            is_over = self.status == 0
        except _Stalled:
            self.is_stalled = True
        except OSError as error:
            self.status, cause = 126, term(error.strerror, "system")
            self._failure = msg("Cannot run {0}: {1}", self.program, cause)
            with naming(self.printed.errors, "write"), open(self.printed.errors, "a") as file:
                print(self._failure, file=file)
        finally:
            # A client that gave up before it had a session has left nothing at work.
            self._wind_up(may_go_on=not is_over and (self.status is None or bool(self.session)))

    def spawn(
        self, environment: dict[str, str], register_group: Callable[[], None]
    ) -> subprocess.Popen[bytes]:
        task = self.task
        environment.pop("OVERSIGHT_ACTOR", None)
        environment |= {"PWD": task.folder} | (
            {"OVERSIGHT_ACTOR": task.actor} if task.actor else {}
        )
        if not shutil.which("oversight") and (ours := our_program()):
            # Last, so that our environment's Python does not take the place of the project's.
            environment["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(ours)])
        with (
            open(self._write_prompt() if task.is_piped else os.devnull, "rb") as prompt,
            open(task.output, "wb") as output,
            open(self.printed.errors, "wb") as errors,
            open(task.record("process"), "w") as process,
        ):
            # With no terminal, it cannot stop to ask a question.
            child = subprocess.Popen(
                self.command,
                cwd=task.folder,
                env=environment,
                stdin=prompt,
                stdout=output,
                stderr=errors,
                preexec_fn=register_group,
                start_new_session=True,
            )
            process.write(process_name(child.pid))
        return child

    def _write_prompt(self) -> str:
        prompt = self.driver.piped(self.task).encode(errors="backslashreplace")
        if len(prompt) > LONGEST_PROMPT:
            raise OversightError(msg("A prompt may have {0} MB at most.", LONGEST_PROMPT >> 20))
        write_whole(path := self.task.record("prompt.txt"), prompt, durable=False)
        return path

    def while_running(self, child: subprocess.Popen[bytes]) -> AbstractContextManager[object]:
        return nullcontext()

    def look(self) -> list[Request]:
        requests = super().look()
        if self.printed.has_flooded():
            raise _stop(msg("The client has printed more than {0} MB.", LARGEST_OUTPUT >> 20))
        if (now := time.monotonic()) >= self._next_look:
            is_held = self._waits_for_the_boss(requests)
            self._read()
            if self._progress.has_moved(self.session, is_held=is_held):
                self._errors_outlived = len(self._errors())
                self._meter.note_progress()
            elif self._progress.is_stalled:
                raise _Stalled
            # A long record is read less often, so that following it takes a tenth of the time.
            self._next_look = now + max(_LOOK_EVERY, 10 * (time.monotonic() - now))
        return requests

    def _waits_for_the_boss(self, requests: list[Request]) -> bool:
        for request in requests:
            if request["budget"] and self._stopping():
                raise _stop(msg("{0} This client cannot be paused.", request["text"]))
            if request["id"] not in self._told:
                self._told.add(request["id"])
                self._tell_of(request)
        return any(not request["call"] or request["call"]["listener"] for request in requests)

    def _read(self, *, has_ended: bool = False) -> None:
        if not self._has_session or self.printed.has_flooded():
            return
        if session := self.driver.session(self.task):
            self.session = session
            self._meter.count(session, has_ended=has_ended)

    def _finish_for_us(self, was_stopped: bool) -> None:
        with suppress(OversightError):
            self._read()
        self._wind_up(may_go_on=not self.session or self.session.goes_on)
        super()._finish_for_us(was_stopped)

    def _wind_up(self, *, may_go_on: bool) -> None:
        if may_go_on and os.path.exists(self.task.output):  # or else it never started
            self._stop_the_rest()
        with suppress(OversightError):
            self._read(has_ended=True)
        self.printed.trim()

    def _stopping(self) -> list[str]:
        return self.driver.stopping(self.task) if self._has_session else []

    def _stop_the_rest(self) -> None:
        if not (arguments := self._stopping()):
            return
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                start_new_session=True,
                timeout=_STOPPING_PATIENCE,
            )
            return
        self._tell(msg("It may still be at work: `{0}` failed.", " ".join(arguments[:3])))

    def _errors(self) -> list[str]:
        if not self._has_session:
            return []
        return [*self.driver.errors(self.task), *(self.session.errors if self.session else ())]

    def errors(self) -> list[str]:
        """The client's own, the most telling last. For a stall, only those since it last moved."""
        if not self.is_stalled:
            return [*self.printed.error_lines(), *self._errors()]
        # It has not given up, so most of what it printed is no complaint.
        complaints = [] if self.has_acted else self.printed.complaints()
        return [*complaints, *self._errors()[self._errors_outlived :]]

    def trouble(self) -> Trouble | None:
        """What kept it from its model, unless it got over that."""
        has_ended_well = self.status == 0 and self.session and self.session.main.is_finished
        return None if has_ended_well else trouble_in(self.errors())

    def hindrance(self) -> Trouble | None:
        """What keeps it from its model now, while it tries again."""
        return trouble_in(self._errors()[self._errors_outlived :])

    def denied(self) -> list[str]:
        """The calls that the client's own permissions refused."""
        calls = self.driver.denied(self.task, self.session) if self.session else []
        return [excerpt(mask(call), 200) for call in dict.fromkeys(calls)]

    def is_guarded(self) -> bool:
        """Whether our hooks were heard from it."""
        self.works_in.ledger.catch_up()
        events = (event for event, counts in self.works_in.ledger.events_backward() if counts)
        return any(e["kind"] == "agent" and e["data"]["session"] == self.key for e in events)

    def last_output(self) -> str:
        said = [self._failure] if self._failure else [e for e in self.errors() if e.strip()]
        return msg("It said: “{0}”", excerpt(join(" ", said[-3:]), 400)) if said else ""


def _stop(why: str) -> Refusal:
    return Refusal("limit", why, msg("Start it again."))
