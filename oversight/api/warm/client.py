"""The hook's end. Like `wire`, it imports next to nothing: `socket` alone would cost 5 ms."""

import _signal  # type: ignore[import-not-found]
import os
import sys

from oversight.api.warm import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket

LARGEST_PAYLOAD = 64 * 1024 * 1024
LARGEST_MESSAGE = 4 * LARGEST_PAYLOAD  # an answer may repeat the call's input, escaped

_PATIENCE = 0.25  # seconds for a worker to come forward
_LONGEST_SILENCE = 10.0  # from one that has the payload


class WorkerFailed(Exception):
    """Shown as the worker's own error would have been."""

    def __repr__(self) -> str:
        return str(self)


def is_served() -> bool:
    """Whether a hook that started here and now would be answered by a server."""
    if found := _find_worker({}):
        found[0].close()
    return found is not None


def hand_over(line: dict[str, object], given: bytes) -> tuple[str, str, int] | None:
    """The answer. None if no server has taken the payload, and an error if one was lost with it."""
    # A listener outlasts any server, and a probe is to test the install itself.
    if line.get("listen") or os.environ.get("OVERSIGHT_PROBE"):
        return None
    if not (found := _find_worker(line)):
        return None
    connection, worker = found
    try:
        connection.settimeout(_LONGEST_SILENCE)
        try:
            wire.send(connection, given)
        except OSError:  # a worker does nothing with part of a payload
            return None
        return _await_answer(connection, worker)
    finally:
        connection.close()


def _find_worker(line: dict[str, object]) -> "tuple[socket, int] | None":
    if not os.access(wire.servers_folder(), os.F_OK):
        return None
    connection, opened = None, list[int]()
    try:
        own = wire.confinement(os.getpid())
        opened.append(folder := wire.open_private(wire.server_folder(own)))
        os.stat(wire.SOCKET, dir_fd=folder)
        import _socket

        opened.append(here := os.open(os.curdir, os.O_RDONLY))
        # The proof that no sandbox keeps us from writing where the worker would.
        opened.append(lock := os.open(wire.LOCK, os.O_RDWR | os.O_NONBLOCK, dir_fd=folder))
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        connection.settimeout(_PATIENCE)
        _connect(connection, folder, here)
        wire.trusted_peer(connection, own)
        descriptors = b"".join(each.to_bytes(4, sys.byteorder) for each in (here, lock))
        rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors
        connection.sendmsg([wire.HEARTBEAT], [rights])
        os.umask(umask := os.umask(0o077))
        wire.send(connection, (wire.fixed_at_start(), line, dict(os.environb), umask))
        if type(worker := wire.receive(connection, 16)) is int and worker > 1:
            return connection, worker
    except OSError:
        pass
    finally:
        for descriptor in opened:
            os.close(descriptor)
    if connection:
        connection.close()
    return None


def _connect(connection: "socket", folder: int, here: int) -> None:
    """From inside its folder, since a socket's address has room for about a hundred bytes."""
    os.fchdir(folder)
    try:
        connection.connect(wire.SOCKET)
    finally:
        try:
            os.fchdir(here)
        except OSError as error:  # then no work may be done from here
            raise RuntimeError(error) from None


def _await_answer(connection: "socket", worker: int) -> tuple[str, str, int]:
    """A signal is the worker's to take. If that ends it, we end in the same way."""
    received = []

    def forward(number: int, frame: object) -> None:
        received.append(number)
        os.kill(worker, number)

    before = {n: _signal.signal(n, forward) for n in (_signal.SIGTERM, _signal.SIGINT)}
    try:
        answer = wire.receive(connection, LARGEST_MESSAGE)
    except OSError as error:
        if isinstance(error, TimeoutError):  # it may hold a lock, or wake and spend an approval
            os.kill(worker, _signal.SIGKILL)
        lost = error
    else:
        if isinstance(answer, str):
            raise WorkerFailed(answer)
        out, err, status = answer
        return out, err, status
    finally:
        for number, handler in before.items():
            _signal.signal(number, handler)
    for number in received:
        _signal.raise_signal(number)
    raise ConnectionError(f"its service was lost in mid-call ({lost}). Try again.")
