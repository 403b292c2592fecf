"""One fork of the server, which stands in for one hook and ends with it."""

import _thread
import fcntl
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from oversight.api.hook import HookLine, answer_for
from oversight.api.warm import wire
from oversight.api.warm.client import LARGEST_MESSAGE
from oversight.store.processes import stand_in_for

_PATIENCE = 10.0  # seconds for a hook to say its part
_HEARTBEAT_SECONDS = 1.0


def serve(connection: socket.socket, own: list[object]) -> None:
    """`own` is our confinement. Until the payload is here, an error leaves the work to the hook."""
    connection.settimeout(_PATIENCE)
    hook = wire.trusted_peer(connection, own)
    if _is_sandboxed(hook):
        return
    line = _take_the_place_of(hook, connection)
    wire.send(connection, os.getpid())
    given = wire.receive(connection, LARGEST_MESSAGE)
    connection.settimeout(None)
    speaking = _thread.allocate_lock()
    # Not by `threading`: a scan forks only where it counts no other thread, and this one is safe.
    _thread.start_new_thread(_stay_in_touch, (connection, speaking))
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        out, err, status = answer_for(HookLine(**line), given)
        answer: object = (_plain(out), _plain(err), status)
    except BaseException as error:
        answer = _plain(repr(error))
    with speaking:
        wire.send(connection, answer)


def _plain(text: str) -> str:
    """As the hook will write it. `marshal` takes no subclass, such as a Message."""
    return text.encode(errors="backslashreplace").decode()


def _take_the_place_of(hook: int, connection: socket.socket) -> dict[str, Any]:
    _, (folder, lock), _, _ = socket.recv_fds(connection, 1, 2)
    fixed, line, variables, umask = wire.receive(connection, LARGEST_MESSAGE)
    may_write = fcntl.fcntl(lock, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR
    is_our_lock = os.path.samestat(os.fstat(lock), os.stat(wire.LOCK))
    if not (may_write and is_our_lock and fixed == wire.fixed_at_start()):
        raise PermissionError(hook)
    os.fchdir(folder)
    os.close(folder)
    os.close(lock)
    # macOS may keep a service out of folders that a terminal is let into, such as Documents.
    for needed in (os.curdir, line.get("folder") or os.curdir):
        os.scandir(needed).close()
    os.environb.clear()
    os.environb.update(variables)
    time.tzset()
    os.umask(umask)
    stand_in_for(hook)
    return dict(line)


def _is_sandboxed(pid: int) -> bool:
    """On Linux, that is part of its confinement."""
    if sys.platform != "darwin":
        return False
    import ctypes

    check = ctypes.CDLL(None).sandbox_check
    return any(check(each, None, 0) for each in (pid, os.getpid()))


def _stay_in_touch(connection: socket.socket, speaking: _thread.LockType) -> None:
    """A hook says nothing after its payload, so whatever can be read is its end."""
    while not select.select([connection], [], [], _HEARTBEAT_SECONDS)[0]:
        with speaking, suppress(OSError):  # a stopped hook reads none
            connection.send(wire.HEARTBEAT, socket.MSG_DONTWAIT)
    os._exit(1)
