"""Ends the dashboard when its terminal goes, whether or not a SIGHUP says so.

Textual would spin on the closed input, and agents would wait for a boss who cannot see them.
"""

import os
import select
import signal
import threading


def exit_on_hangup(descriptor: int) -> None:
    threading.Thread(target=_wait, args=(descriptor,), daemon=True).start()


def _wait(descriptor: int) -> None:
    terminal = select.poll()
    terminal.register(descriptor, select.POLLHUP)
    if any(events & select.POLLHUP for _, events in terminal.poll()):
        os.kill(os.getpid(), signal.SIGTERM)  # SIGHUP may be ignored
