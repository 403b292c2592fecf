"""Linux's file events, which can be waited for without waking. watchfiles has to be polled."""

import ctypes
import errno
import os
import select
import struct
import threading
from collections.abc import Collection
from contextlib import suppress

# From inotify(7): whatever changes an entry of a folder, or moves or deletes the folder.
_CHANGES = 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_WATCH_ENDED = 0x400 | 0x800 | 0x8000
_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")


class Inotify:
    def __init__(self, stop: threading.Event) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify_init1")
        self._folders: dict[int, str] = {}
        self._is_closed = False
        self._stopped, tell = os.pipe()
        self._poll = select.poll()
        for descriptor in (self._descriptor, self._stopped):
            self._poll.register(descriptor, select.POLLIN)
        threading.Thread(target=self._pass_on, args=(stop, tell), daemon=True).start()

    def _pass_on(self, stop: threading.Event, pipe: int) -> None:
        """An Event cannot be waited for together with a descriptor."""
        while not (stop.wait(60) or self._is_closed):
            pass
        os.close(pipe)

    def close(self) -> None:
        self._is_closed = True
        os.close(self._descriptor)
        os.close(self._stopped)

    def watch(self, folders: Collection[str]) -> bool:
        """These and no others. Says whether any was not watched before."""
        wanted = {*folders}
        for number in [n for n, folder in self._folders.items() if folder not in wanted]:
            self._forget(number)
        count = len(self._folders)
        for folder in wanted.difference(self._folders.values()):
            number = self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), _CHANGES)
            if number >= 0:
                self._folders.setdefault(number, folder)
            elif (code := ctypes.get_errno()) in (errno.ENOSPC, errno.ENOMEM):
                raise OSError(code, "inotify_add_watch")
        return len(self._folders) > count

    def _forget(self, number: int) -> None:
        del self._folders[number]
        self._libc.inotify_rm_watch(self._descriptor, number)

    def changed(self, timeout: float) -> set[str]:
        """Waits for a change, or for the stop. A folder stands for whatever may have been lost."""
        events, at, paths = b"", 0, set[str]()
        if self._poll.poll(max(0.0, timeout) * 1000):
            with suppress(BlockingIOError):
                events = os.read(self._descriptor, 256 * 1024)
        while at < len(events):
            number, kind, _, length = _EVENT.unpack_from(events, at)
            at += _EVENT.size + length
            if kind & _OVERFLOW:
                paths.update(self._folders.values())
            elif folder := self._folders.get(number):
                name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
                paths.add(os.path.join(folder, name) if name else folder)
                if kind & _WATCH_ENDED:  # so that another of its name is watched in its place
                    self._forget(number)
        return paths
