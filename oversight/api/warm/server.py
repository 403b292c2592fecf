"""Loads all that a hook needs, and keeps one fork of itself waiting for the next.

It has one thread, reads no payload and none of the user's files, and so stays as it began. Its
keeper starts it in its folder. It ends with its standard input, or when its code is replaced.
"""

import gc
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from oversight.api.warm import wire, worker
from oversight.api.warm.loaded_code import LoadedCode
from oversight.api.warm.preload import preload
from oversight.store.files import remove_file

_KEEPER_IN, _KEEPER_OUT = 0, 1
_LOOK_SECONDS = 5.0


class _Server:
    def __init__(self, started: float) -> None:
        preload()
        self._code, self._own = LoadedCode(started), wire.confinement(os.getpid())
        self._listener = socket.socket(socket.AF_UNIX)
        remove_file(wire.SOCKET)
        self._listener.bind(wire.SOCKET)
        os.chmod(wire.SOCKET, 0o600)
        self._listener.listen(socket.SOMAXCONN)
        self._address = os.path.abspath(wire.SOCKET)
        self._bound = os.stat(self._address)

    def run(self) -> None:
        while self._keep_a_spare():
            pass

    def _is_reachable(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.stat(self._address), self._bound)
        return False

    def _keep_a_spare(self) -> bool:
        """Until a hook takes it. Says whether to go on."""
        ours, theirs = socket.socketpair()
        if not (spare := os.fork()):
            ours.close()
            self._be_the_spare(theirs)
        theirs.close()
        with ours:
            while True:
                os.write(_KEEPER_OUT, wire.HEARTBEAT)
                awaited = [_KEEPER_IN, ours.fileno(), self._listener.fileno()]
                ready = select.select(awaited, [], [], _LOOK_SECONDS)[0]
                if _KEEPER_IN in ready:
                    return False
                if ready:
                    break
                if not (self._code.is_current() and self._is_reachable()):
                    return False
            if select.select([ours], [], [], _LOOK_SECONDS)[0]:
                return not ours.recv(1)
            with suppress(ProcessLookupError):  # it leaves a hook waiting, so it is stuck
                os.kill(spare, signal.SIGKILL)
            return True

    def _be_the_spare(self, server: socket.socket) -> NoReturn:
        """It hangs up on the server once it is taken, with a word first if it is out of date."""
        try:
            for descriptor in (_KEEPER_IN, _KEEPER_OUT):
                os.dup2(sys.stderr.fileno(), descriptor)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if server not in select.select([server, self._listener], [], [])[0]:
                connection, _ = self._listener.accept()
                self._listener.close()
                if self._code.is_current():
                    server.close()
                    worker.serve(connection, self._own)
                else:
                    server.send(b"!")
        finally:
            os._exit(0)


def main() -> None:
    gc.disable()  # as in any hook; and a collection would copy every page that a fork shares
    for number in (signal.SIGTERM, signal.SIGINT):  # which the desk may have been ignoring
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that no worker has to be waited for
    _Server(float(sys.argv[1])).run()


if __name__ == "__main__":
    main()
