"""Home's end of one connection: the command's process, and calls over its pipes.

One thread drives it, by `pump`. Any thread may call, and none ever waits for a pipe.
"""

import os
import re
import select
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from oversight.api.link import protocol
from oversight.api.link.protocol import Envelope, Garbled
from oversight.core.errors import OversightError
from oversight.core.excerpts import excerpt
from oversight.i18n.message import join, msg, term
from oversight.store.config.machines import Machine
from oversight.store.folders import home_folder

_LONGEST_BANNER, _MOST_BANNER_LINES = 64 * 1024, 500
# A flood is read no faster than this, in seconds for each, beyond a burst of `_BURST` seconds.
_PER_MESSAGE, _PER_BYTE, _BURST = 1 / 500, 1 / (20 * 1024 * 1024), 2.0
_MOST_UNANSWERED = 1000
_LOGIN_FAILED = re.compile("Permission denied|Host key|authentication", re.IGNORECASE)


class Dropped(OversightError):
    """The connection is over, so what became of an unanswered call is unknown."""


class Channel:
    def __init__(self, machine: Machine, notify: Callable[[str, dict[str, Any]], None]) -> None:
        self._machine, self._notify = machine, notify
        self._lock = threading.Lock()
        self._numbers = count(1)
        self._waiting: dict[object, Future[Any]] = {}
        self._unsent = bytearray()
        self._buffer = protocol.LineBuffer()
        self._banner = self._complaint = b""
        self._has_spoken = self._is_closed = False
        self._banner_lines, self._owed_until = 0, 0.0
        self.heard_at = time.time(), time.monotonic()
        try:
            self._process = subprocess.Popen(
                machine.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=home_folder(),  # not a folder that agents fill
                env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
                start_new_session=True,  # with no terminal, ssh fails instead of prompting
            )
        except OSError as error:
            cause = term(error.strerror, "system")
            raise Dropped(msg("Cannot start {0}: {1}.", machine.command[0], cause)) from None
        pipes = (self._process.stdin, self._process.stdout, self._process.stderr)
        self._input, self._output, self._errors = (pipe.fileno() for pipe in pipes if pipe)
        self._woken, self._wake = os.pipe()
        for descriptor in (self._input, self._output, self._errors, self._wake):
            os.set_blocking(descriptor, False)
        self._poll = select.poll()
        for descriptor in (self._output, self._errors, self._woken):
            self._poll.register(descriptor, select.POLLIN)

    def call(self, method: str, **params: object) -> Future[Any]:
        """Its result is not checked yet. It is set on the thread that pumps."""
        answer: Future[Any] = Future()
        line = protocol.encode(id=(number := next(self._numbers)), method=method, params=params)
        with self._lock:
            if self._is_closed or len(self._waiting) >= _MOST_UNANSWERED:
                answer.set_exception(Dropped(msg("It does not answer.")))
                return answer
            self._waiting[number] = answer
            self._unsent += line
        self.wake()
        return answer

    def wake(self) -> None:
        with self._lock, suppress(BlockingIOError):
            if not self._is_closed:
                os.write(self._wake, b".")

    def pump(self, timeout: float) -> None:
        """Send and take in what can be. Raises once the connection is of no more use."""
        self._send()
        for descriptor, _ in self._poll.poll(max(0.0, timeout) * 1000):
            if descriptor == self._woken:
                os.read(descriptor, 4096)
            elif descriptor == self._errors:
                self._read_complaint()
            elif descriptor == self._output:
                self._read()

    def _send(self) -> None:
        with self._lock:
            try:
                while self._unsent:
                    del self._unsent[: os.write(self._input, self._unsent[:65_536])]
            except BlockingIOError:
                self._poll.register(self._input, select.POLLOUT)
                return
            except OSError:
                self._unsent.clear()  # its output will end too, and tell why
        with suppress(KeyError):
            self._poll.unregister(self._input)

    def _read_complaint(self) -> None:
        with suppress(BlockingIOError):
            if block := os.read(self._errors, 65_536):
                self._complaint = (self._complaint + block)[-2000:]
                self._slow_down(1, len(block))
            else:
                with suppress(KeyError):
                    self._poll.unregister(self._errors)

    def _read(self) -> None:
        if not (block := os.read(self._output, 65_536)):
            raise Dropped(self._why_it_ended())
        if not self._has_spoken:
            self._banner += block
        self._slow_down(0, len(block) + 100 * block.count(b"\n"))
        if self._has_spoken and self._buffer.rest:  # a long message over a slow line
            self.heard_at = time.time(), time.monotonic()
        for line in self._buffer.lines_in(block):
            self._slow_down(1, 0)
            try:
                message = protocol.decode(line)
            except Garbled:
                self._banner_lines += 1
                if self._has_spoken or self._banner_lines > _MOST_BANNER_LINES:
                    raise Garbled(_last_line(line[:200])) from None
            else:
                self._take(message)
        if not self._has_spoken and len(self._banner) > _LONGEST_BANNER:
            raise Garbled(_last_line(self._banner[:200]))

    def _slow_down(self, messages: int, size: int) -> None:
        now = time.monotonic()
        self._owed_until = max(now, self._owed_until) + messages * _PER_MESSAGE + size * _PER_BYTE
        if (wait := self._owed_until - now - _BURST) > 0:
            time.sleep(wait)

    def _take(self, message: Envelope) -> None:
        self._has_spoken, self.heard_at = True, (time.time(), time.monotonic())
        if "method" in message and "id" in message:
            raise Garbled(msg("It asks questions, or echoes ours."))
        if "method" in message:
            self._notify(message["method"], message.get("params", {}))
            return
        with self._lock:
            answer = self._waiting.pop(message.get("id"), None)
        if answer and "error" in message:
            answer.set_exception(protocol.error_from(message["error"], self._machine.name))
        elif answer:
            answer.set_result(message.get("result"))

    def silence(self) -> float:
        """By both clocks, so that after this machine's sleep nothing old passes for live."""
        return max(time.time() - self.heard_at[0], time.monotonic() - self.heard_at[1])

    def last_words(self) -> str:
        said = _last_line(self._complaint) or ("" if self._has_spoken else _last_line(self._banner))
        return said and msg("It said: {0}", f"{said}." if said[-1].isalnum() else said)

    def _why_it_ended(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._read_complaint()
        status, command = self._process.returncode, self._machine.command
        said, advice = self._complaint.decode(errors="replace"), ""
        if self._has_spoken:
            return join(" ", filter(None, (msg("The connection ended."), self.last_words())))
        if "'link'" in said and status == 2:
            return msg("Its oversight is too old to have `link`. Upgrade it there.")
        if status in (126, 127):
            advice = msg("If oversight is not on the PATH there, give its whole path after `--`.")
        elif status == 255 and os.path.basename(command[0]) == "ssh" and _LOGIN_FAILED.search(said):
            advice = msg("ssh must get in without asking for a password or about the host's key.")
        ended = msg("`{0}` ended with status {1}.", excerpt(shlex.join(command), 80), status)
        if status is None:
            ended = msg("The connection ended.")
        return join(" ", filter(None, (ended, self.last_words(), advice)))

    def close(self, why: str) -> None:
        with self._lock:
            self._is_closed, waiting, self._waiting = True, self._waiting, {}
        for answer in waiting.values():
            answer.set_exception(Dropped(why))
        process = self._process
        for pipe in (process.stdin, process.stdout, process.stderr):
            with suppress(OSError):
                pipe.close() if pipe else None
        os.close(self._woken)
        os.close(self._wake)
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
                return
            with suppress(OSError):
                os.killpg(process.pid, ending)
        process.wait()


def _last_line(said: bytes) -> str:
    lines = said.decode(errors="replace").strip().splitlines()
    return excerpt(lines[-1], 200) if lines else ""
