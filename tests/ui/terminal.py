"""A program in a real pseudo-terminal, and the screen that its output makes."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte


class Terminal:
    def __init__(self, command, size=(120, 36)):
        columns, rows = size
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        settings = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        settings |= {"COLUMNS": str(columns), "LINES": str(rows)}
        self.process = subprocess.Popen(
            command,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | settings,
            start_new_session=True,
        )
        os.close(theirs)
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def read(self, timeout):
        """Raw output, or nothing after `timeout` seconds or once the program has gone."""
        if not select.select([self.fd], [], [], timeout)[0]:
            return b""
        try:
            return os.read(self.fd, 1 << 16)
        except OSError:
            return b""

    @property
    def text(self):
        """Not pyte's own `display`, which fails on a half-overwritten wide character."""
        rows, columns = self.screen.buffer, range(self.screen.columns)
        return "\n".join(
            "".join(rows[y][x].data for x in columns) for y in range(self.screen.lines)
        )

    def until(self, condition, patience=30):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, self.text
            self._stream.feed(self.read(0.05))

    def hang_up(self):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.fd)

    def send(self, keys):
        os.write(self.fd, keys.encode())
