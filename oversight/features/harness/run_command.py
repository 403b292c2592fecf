"""Runs one verification command, with a time limit, bounded output and nothing left behind."""

import os
import select
import shutil
import subprocess
import time
from collections.abc import Callable
from typing import IO

from oversight.engine.supervision.watchdog import Watchdog
from oversight.i18n.message import msg

KEPT_OF_EACH_END = 16 * 1024

_POLL_SECONDS = 0.03


class _OutputEnds:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._descriptor: int | None = pipe.fileno()
        self._head, self._tail, self._size = b"", b"", 0

    def read(self, patience: float) -> bool:
        if self._descriptor is None:
            time.sleep(patience / 10)  # it has closed its output, and is about to end
            return False
        if not select.select([self._descriptor], [], [], patience)[0]:
            return False
        chunk = os.read(self._descriptor, 1 << 16)
        self._descriptor = self._descriptor if chunk else None
        room, self._size = KEPT_OF_EACH_END - len(self._head), self._size + len(chunk)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-KEPT_OF_EACH_END:]
        return bool(chunk)

    def text(self) -> bytes:
        left_out = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() * bool(left_out)
        return (self._head + gap + self._tail).replace(b"\0", b"\\0")


def run_check(
    command: str, cwd: str, env: dict[str, str], timeout: float, meanwhile: Callable[[], None]
) -> tuple[str | None, bytes]:
    """How it failed, if it did, and its output. Whatever `meanwhile` raises ends it."""
    with Watchdog(lambda _: meanwhile()) as watchdog:
        try:
            child = subprocess.Popen(
                [shutil.which("bash") or "/bin/sh", "-c", command],
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=watchdog.register_group,
            )
        except OSError as error:
            return msg("it could not start"), str(error).encode()
        assert child.stdout
        output, due = _OutputEnds(child.stdout), time.monotonic()
        deadline = due + timeout
        with child:
            try:
                while (status := child.poll()) is None and time.monotonic() < deadline:
                    watchdog.beat()
                    output.read(_POLL_SECONDS)
                    if time.monotonic() >= due:
                        meanwhile()
                        due = time.monotonic() + _POLL_SECONDS
            finally:
                watchdog.end(child)
            for _ in range(64):  # a program that left the group may write for ever
                if not output.read(0):
                    break
    if status is None:
        return msg("over its {0} s", f"{timeout:g}"), output.text()
    code = status if status >= 0 else 128 - status
    return msg("exit {0}", code) if code else None, output.text()
