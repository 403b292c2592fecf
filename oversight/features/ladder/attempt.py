"""One start of the client: under the run's halt and gauges, and ended if it makes no progress."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from oversight.core.errors import OversightError, Refusal
from oversight.core.excerpts import excerpt
from oversight.core.state import Request
from oversight.engine.run import Run
from oversight.engine.supervision.supervisor import Supervisor
from oversight.features.ladder.meter import Meter
from oversight.features.ladder.site import Site
from oversight.i18n.message import join, msg, term
from oversight.runtimes.headless import HeadlessTask, Session
from oversight.runtimes.transcripts.lines import size_of
from oversight.store.files import naming, reader

LARGEST_OUTPUT = 64 * 1024 * 1024

_LOOK_EVERY = 0.25
_TAIL_BYTES = 256 * 1024
_MOST_FILES_WATCHED = 5000
_STOPPING_PATIENCE = 60
# A stack's frames have numbers that look like HTTP statuses.
_NOISE = re.compile(r"\s+at |Loaded cached credentials")
_COMPLAINT = re.compile(r"error|fail|retry|invalid|please", re.IGNORECASE)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class _Stalled(Exception):
    pass


class Attempt(Supervisor):
    """With no prompt it only asks the client about itself, and so has no session to follow."""

    def __init__(
        self, site: Site, task: HeadlessTask, arguments: list[str], works_in: Run | None = None
    ) -> None:
        super().__init__(site.run, [site.program, *arguments], works_in)
        self.site, self.task = site, task
        self.errors_file = os.path.join(os.path.dirname(task.output), "errors.txt")
        self.session: Session | None = None
        self.status: int | None = None
        self.is_stalled = False
        self._meter = Meter(site, self.works_in, task.folder)
        self._looked = self._next_look = self._silence = 0.0
        self._progress: object = None
        self._told: set[str] = set()
        self._errors_outlived = 0
        self._failure = ""  # why it could not be started

    @property
    def has_acted(self) -> bool:
        return bool(self.session and self.session.main.outputs)

    def make(self) -> None:
        """Raises a Refusal if the boss stops it."""
        self._looked, self._progress = time.monotonic(), self._measure()
        is_over = False
        try:
            self.status = self.supervise()
            self._read()
            while self.status == 0 and self.session and self.session.goes_on:
                self.look()
                time.sleep(_LOOK_EVERY)
            is_over = self.status == 0 or not self.session
        except _Stalled:
            self.is_stalled = True
        except OSError as error:
            self.status, cause = 126, term(error.strerror, "system")
            self._failure = msg("Cannot run {0}: {1}", self.site.program, cause)
            with naming(self.errors_file, "write"), open(self.errors_file, "a") as file:
                print(self._failure, file=file)
        finally:
            if not is_over:
                self._stop_the_rest()
            with suppress(OversightError):
                self._read(has_ended=True)
            for path in (self.task.output, self.errors_file):
                if (size_of(path) or 0) > LARGEST_OUTPUT:
                    os.truncate(path, _TAIL_BYTES)

    def spawn(
        self, environment: dict[str, str], register_group: Callable[[], None]
    ) -> subprocess.Popen[bytes]:
        environment.pop("OVERSIGHT_ACTOR", None)
        with open(self.task.output, "wb") as output, open(self.errors_file, "wb") as errors:
            # With no terminal, it cannot stop to ask a question.
            return subprocess.Popen(
                self.command,
                cwd=self.task.folder,
                env=environment | {"PWD": self.task.folder},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                preexec_fn=register_group,
                start_new_session=True,
            )

    def while_running(self, child: subprocess.Popen[bytes]) -> AbstractContextManager[object]:
        return nullcontext()

    def look(self) -> list[Request]:
        requests = super().look()
        if self._has_flooded():
            raise _stop(msg("The client has printed more than {0} MB.", LARGEST_OUTPUT >> 20))
        if (now := time.monotonic()) >= self._next_look:
            self._follow_progress(now, self._waits_for_the_boss(requests))
        return requests

    def _follow_progress(self, now: float, is_held: bool) -> None:
        self._read()
        if (progress := self._measure()) != self._progress:
            self._progress, self._silence = progress, 0.0
            self._errors_outlived = len(self._errors())
            self._meter.note_progress()
        elif not is_held:
            self._silence += now - self._looked
        if self._silence > self.site.quiet():
            raise _Stalled
        # A long record is read less often, so that following it takes a tenth of the time at most.
        self._looked = now
        self._next_look = now + max(_LOOK_EVERY, 10 * (time.monotonic() - now))

    def _waits_for_the_boss(self, requests: list[Request]) -> bool:
        for request in requests:
            if request["budget"] and self._stopping():
                raise _stop(msg("{0} This client cannot be paused.", request["text"]))
            if request["id"] not in self._told:
                self._told.add(request["id"])
                self.site.tell_of(request)
        return any(not request["call"] or request["call"]["listener"] for request in requests)

    def _has_flooded(self) -> bool:
        return (
            sum(size_of(path) or 0 for path in (self.task.output, self.errors_file))
            > LARGEST_OUTPUT
        )

    def _read(self, *, has_ended: bool = False) -> None:
        if self._has_flooded():
            return
        if self.task.prompt and (session := self.site.driver.session(self.task)):
            self.session = session
            self._meter.count(session, has_ended=has_ended)

    def _measure(self) -> object:
        """What the model has done. A client's own chatter, such as retrying, is no progress."""
        if not self.session or not self.has_acted:
            return None
        files = []
        for folder, _, names in os.walk(self.task.folder):
            for name in names:
                with suppress(OSError):
                    files.append(os.lstat(os.path.join(folder, name)).st_mtime_ns)
            if len(files) > _MOST_FILES_WATCHED:
                break
        return [(agent.outputs, len(agent.uses)) for agent in self.session.agents], sum(files)

    def _stopping(self) -> list[str]:
        return self.site.driver.stopping(self.task) if self.task.prompt else []

    def _stop_the_rest(self) -> None:
        if not (arguments := self._stopping()):
            return
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                [self.site.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                start_new_session=True,
                timeout=_STOPPING_PATIENCE,
            )
            return
        self.site.tell(msg("It may still be at work: `{0}` failed.", " ".join(arguments[:3])))

    def _errors(self) -> list[str]:
        if not self.task.prompt:
            return []
        return [*self.site.driver.errors(self.task), *(self.session.errors if self.session else ())]

    def errors(self) -> list[str]:
        """The client's own, the most telling last. For a stall, only those since it last moved."""
        reported = self._errors()[self._errors_outlived if self.is_stalled else 0 :]
        lines = [line for line in _tail(self.errors_file).splitlines() if not _NOISE.match(line)]
        if self.is_stalled:  # it has not given up, so most of what it printed is no complaint
            lines = [line for line in lines if not self.has_acted and _COMPLAINT.search(line)]
        return [*lines, *reported]

    def last_output(self) -> str:
        said = [self._failure] if self._failure else [e for e in self.errors() if e.strip()]
        return msg("It said: “{0}”", excerpt(join(" ", said[-3:]), 400)) if said else ""

    def printed(self) -> str:
        return _tail(self.task.output) or _tail(self.errors_file)


def _stop(why: str) -> Refusal:
    return Refusal("limit", why, msg("Probe again."))


def _tail(path: str) -> str:
    with suppress(OSError), reader(path) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return _COLOURS.sub("", file.read().decode(errors="replace"))
    return ""
