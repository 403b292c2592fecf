"""Names a process so that we can later tell whether it still runs: by /proc, or else by ps(1)."""

import os
import time
from _thread import get_ident
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import NamedTuple

_HAS_PROC = os.path.exists("/proc/self/stat")
# What may stand between a runtime and its hook.
_WRAPPERS = frozenset({"sh", "bash", "dash", "zsh", "fish", "env", "timeout"})
_PS_CACHED_SECONDS = 3  # a dashboard asks after every session each second
_STOPPED_POLL_SECONDS = 0.05
_ENDED_ELSEWHERE: dict[int, Collection[str]] = {}  # by thread

_served_hook: int | None = None


class _Status(NamedTuple):
    program: str
    is_zombie: bool
    parent: int
    group: int
    started: str
    is_stopped: bool = False  # known only from /proc


def _namespace() -> str:
    with suppress(OSError):
        return str(os.stat("/proc/self/ns/pid").st_ino) if _HAS_PROC else ""
    return ""


def _is_absent(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _status(pid: int) -> _Status | None:
    if not _HAS_PROC:
        period = int(time.monotonic() / _PS_CACHED_SECONDS)
        return None if pid <= 0 or _is_absent(pid) else _recently_by_ps(pid, period)
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", errors="replace") as file:
        head, _, tail = file.read().rpartition(")")
        program, fields = head.partition("(")[2], tail.split()  # as in proc_pid_stat(5)
        state, parent, group = fields[0], int(fields[1]), int(fields[2])
        return _Status(program, state == "Z", parent, group, fields[19], state == "T")
    return None


@lru_cache(maxsize=256)
def _recently_by_ps(pid: int, period: int) -> _Status | None:
    return _by_ps("-p", str(pid)).get(pid)


def _ps(*words: str) -> str:
    import subprocess

    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(
            ["/bin/ps", "-ww", *words],
            env={"LC_ALL": "C", "TZ": "UTC0"},  # so that a start time is always spelled alike
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
        )
        return os.fsdecode(said.stdout)
    return ""


def _by_ps(*which: str) -> dict[int, _Status]:
    columns = (f"-o{name}=" for name in ("pid", "state", "ppid", "pgid", "lstart", "comm"))
    found = {}
    for line in _ps(*which, *columns).splitlines():
        with suppress(ValueError):
            pid, state, parent, group, *date, path = line.split(None, 9)
            # macOS gives the program's whole path, and "-zsh" for a login shell.
            program, started = os.path.basename(path).lstrip("-"), "".join(date).replace(":", "")
            found[int(pid)] = _Status(program, state[0] == "Z", int(parent), int(group), started)
    return found


def arguments_of(pid: int) -> list[str]:
    """Its command line. Without /proc, an argument that holds spaces comes as several."""
    if not _HAS_PROC:
        return _ps("-p", str(pid), "-oargs=").split()
    with suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as file:
        return os.fsdecode(file.read()).split("\0")[:-1]
    return []


def process_name(pid: int) -> str:
    """With its start time, since numbers are reused, and the namespace in which it has one."""
    status = _status(pid)
    return f"{pid}:{status.started if status else ''}:{_namespace()}"


def stand_in_for(hook: int) -> None:
    """From now on, this process does the work of that one."""
    global _served_hook
    _served_hook = hook


def hook_pid() -> int:
    """The process that the runtime started."""
    return _served_hook or os.getpid()


def _hooks_parent() -> int:
    """0 once the hook has ended. While it is stopped, so is its stand-in, here."""
    if _served_hook is None:
        return os.getppid()
    while (parent := _parent_unless_stopped(_served_hook)) is None:
        time.sleep(_STOPPED_POLL_SECONDS)
    return parent


def _parent_unless_stopped(pid: int) -> int | None:
    if _HAS_PROC:
        status = _status(pid)
        if status is None or status.is_zombie:
            return 0
        return None if status.is_stopped else status.parent
    import psutil  # what ps(1) said may be seconds old

    with suppress(psutil.Error):
        state = (process := psutil.Process(pid)).status()
        if state != psutil.STATUS_ZOMBIE:
            return None if state == psutil.STATUS_STOPPED else process.ppid()
    return 0


def hook_callers() -> tuple[int, int | None]:
    """Changes when nobody is left to hear the hook's answer."""
    return _hooks_parent(), calling_process()


def calling_process() -> int | None:
    """The hook's nearest ancestor that is more than a shell, where the system lets us find it."""
    pid = _hooks_parent()
    while (status := _status(pid)) and status.program in _WRAPPERS:
        pid = status.parent
    return pid if status else None


def ancestry(name: str) -> list[int]:
    """The process and its ancestors, nearest first. Empty unless it is seen to be running."""
    number, _, rest = name.partition(":")
    is_here = number.isdecimal() and rest.partition(":")[2] == _namespace() and not has_ended(name)
    pid, found = int(number) if is_here else 0, []
    while 0 < pid < 2**31 and pid not in found and (status := _status(pid)):
        found.append(pid)
        pid = status.parent
    return found


def groups_under(group: int) -> list[int]:
    """The process group, and each that a descendant of one of its processes is in."""
    if _HAS_PROC:
        pids = map(int, filter(str.isdecimal, os.listdir("/proc")))
        every = {pid: status for pid in pids if (status := _status(pid))}
    else:
        every = _by_ps("-A")
    found = [pid for pid, status in every.items() if status.group == group]
    for parent in found:
        found += [p for p, status in every.items() if status.parent == parent and p not in found]
    # A process may have joined a group that is older than it, such as ours.
    return [group, *(pid for pid in found if every[pid].group == pid != group)]


@contextmanager
def seen_elsewhere(ended: Collection[str]) -> Iterator[None]:
    """Meanwhile this thread's processes are another machine's, of which these have ended."""
    _ENDED_ELSEWHERE[get_ident()] = ended
    try:
        yield
    finally:
        del _ENDED_ELSEWHERE[get_ident()]


def has_ended(name: str) -> bool:
    """True only if that is certain: a process in another namespace cannot be seen from here."""
    if (ended := _ENDED_ELSEWHERE.get(get_ident())) is not None:
        return name in ended
    pid, _, rest = name.partition(":")
    started, _, namespace = rest.partition(":")
    if not (pid.isdecimal() and 0 < int(pid) < 2**31) or namespace != _namespace():
        return False
    if status := _status(int(pid)):
        # Without /proc, a name has no start time if ps was barred or an earlier release gave it.
        return status.is_zombie or (status.started != started and bool(started or _HAS_PROC))
    return _is_absent(int(pid))


def is_running(name: str | None) -> bool:
    """Whether there is such a process, as far as can be told."""
    return name is not None and not has_ended(name)
