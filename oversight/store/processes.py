"""Names a process so that we can later tell whether it still runs."""

import os
from contextlib import suppress

# What may stand between a runtime and its hook.
_GO_BETWEENS = frozenset({"sh", "bash", "dash", "zsh", "fish", "env", "timeout"})


def _namespace() -> str:
    with suppress(OSError):
        return str(os.stat("/proc/self/ns/pid").st_ino)
    return ""


def _status(pid: int) -> tuple[str, list[str]] | None:
    """The process's name, and the fields that follow it in proc_pid_stat(5)."""
    with suppress(OSError), open(f"/proc/{pid}/stat", errors="replace") as file:
        head, _, tail = file.read().rpartition(")")
        return head.partition("(")[2], tail.split()
    return None


def process_name(pid: int) -> str:
    """With its start time, since numbers are reused, and the namespace in which it has one."""
    status = _status(pid)
    return f"{pid}:{status[1][19] if status else ''}:{_namespace()}"


def calling_process() -> int | None:
    """The nearest ancestor that is more than a shell, where the system lets us find it."""
    pid = os.getppid()
    while (status := _status(pid)) and status[0] in _GO_BETWEENS:
        pid = int(status[1][1])
    return pid if status else None


def has_ended(name: str) -> bool:
    """True only if that is certain: a process in another namespace cannot be seen from here."""
    pid, _, rest = name.partition(":")
    started, _, namespace = rest.partition(":")
    if not (pid.isdecimal() and 0 < int(pid) < 2**31) or namespace != _namespace():
        return False
    if status := _status(int(pid)):
        return status[1][0] == "Z" or status[1][19] != started
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def is_running(name: str | None) -> bool:
    """Whether there is such a process, as far as can be told."""
    return name is not None and not has_ended(name)
