"""What a hook and its server share: where they meet, whom they trust, and how they speak.

    hook     its line, variables, umask and limits; its folder and the lock file, as descriptors
    worker   its pid, if it can act exactly as the hook would; or else it hangs up
    hook     the payload
    worker   a heartbeat each second, and then the answer

Every hook imports this, so it imports only what Python has loaded by itself.
"""

import marshal
import os
import sys

import oversight

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import Any

HEARTBEAT = b"\0"
LOCK = "lock"  # in the server's folder, held by the desk that keeps it
SOCKET = "socket"

_MESSAGE, _SIZE_BYTES = b"\1", 4
_NAMESPACES = ("mnt", "pid", "user", "net", "time")
_RIGHTS = (b"Uid:", b"Gid:", b"Groups:", b"NoNewPrivs:", b"Seccomp")
_FILE_CAPABILITIES = 0x1F  # from CAP_CHOWN to CAP_FSETID
_SOL_LOCAL, _LOCAL_PEERCRED, _LOCAL_PEERPID, _XUCRED_BYTES = 0, 1, 2, 76  # macOS's <sys/un.h>
_LARGE_PRIME = 2**61 - 1


def servers_folder() -> str:
    """In `store.folders.state_folder()`, which is too slow to import here."""
    base = os.environ.get("XDG_STATE_HOME", "")
    base = base if os.path.isabs(base) else os.path.expanduser("~/.local/state")
    return os.path.join(base, "oversight", "warm")


def server_folder(own_confinement: list[object]) -> str:
    """Each install has a server of its own, and so has a container that shares the home."""
    key = ascii((oversight.__path__[0], sys.prefix, own_confinement)).encode()
    return os.path.join(servers_folder(), f"{int.from_bytes(key) % _LARGE_PRIME:x}")


def open_private(folder: str) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    status = os.fstat(descriptor)
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        os.close(descriptor)
        raise PermissionError(folder)
    return descriptor


def confinement(pid: int) -> list[object]:
    """What decides which files and processes it sees, and what it may do to them."""
    if sys.platform != "linux":
        return []
    root = os.stat(f"/proc/{pid}/root")
    found: list[object] = [root.st_dev, root.st_ino]
    for name in _NAMESPACES:
        if os.access(path := f"/proc/{pid}/ns/{name}", os.F_OK):
            found.append(os.readlink(path))
    for line in _read(f"/proc/{pid}/status").splitlines():
        if line.startswith(_RIGHTS):
            found.append(line)
        elif line.startswith(b"CapEff:"):
            found.append(int(line.split()[1], 16) & _FILE_CAPABILITIES)
    try:
        return [*found, _read(f"/proc/{pid}/attr/current")]
    except OSError:  # neither SELinux nor AppArmor
        return found


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def trusted_peer(connection: "socket", own_confinement: list[object]) -> int:
    """The pid at the other end, by the kernel's word. Raises unless it has just our rights."""
    from _socket import SOL_SOCKET

    if sys.platform == "linux":
        from _socket import SO_PEERCRED

        pid, user, _ = memoryview(connection.getsockopt(SOL_SOCKET, SO_PEERCRED, 12)).cast("I")
    else:
        credentials = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED_BYTES)
        user = memoryview(credentials).cast("I")[1]
        pid = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
    if user != os.geteuid() or not pid or confinement(pid) != own_confinement:
        raise PermissionError(pid)
    return pid


def fixed_at_start() -> list[object]:
    """What a worker cannot take over from a hook, so that the two must agree in it."""
    import resource

    limits = (resource.RLIMIT_FSIZE, resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_CPU)
    return [
        oversight.__version__,
        oversight.__path__[0],
        sys.version,
        sys.getfilesystemencoding(),
        [resource.getrlimit(limit)[0] for limit in limits],
        os.environ.get("LD_PRELOAD") or None,
        None if sys.flags.ignore_environment else os.environ.get("PYTHONPATH") or None,
    ]


def send(connection: "socket", message: "Any") -> None:
    body = marshal.dumps(message)
    connection.sendall(_MESSAGE + len(body).to_bytes(_SIZE_BYTES) + body)


def receive(connection: "socket", largest: int) -> "Any":
    """The next message, past any heartbeats. Raises OSError unless it comes whole."""
    while (kind := _exactly(connection, 1)) == HEARTBEAT:
        pass
    if kind != _MESSAGE or (size := int.from_bytes(_exactly(connection, _SIZE_BYTES))) > largest:
        raise ConnectionError("the other end does not speak our protocol")
    try:
        return marshal.loads(_exactly(connection, size))
    except (EOFError, TypeError, ValueError) as error:
        raise ConnectionError(error) from None


def _exactly(connection: "socket", size: int) -> bytearray:
    rest = memoryview(whole := bytearray(size))
    while rest:
        if not (count := connection.recv_into(rest)):
            raise ConnectionError("the other end has gone")
        rest = rest[count:]
    return whole
