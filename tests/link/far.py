"""Another machine: a scratch HOME with no private key, reached through a process of its own."""

import contextlib
import os
import signal
import sys
import threading
from pathlib import Path
from unittest import mock

from oversight.api.link.machine import LinkedMachine
from oversight.store.config.machines import Machine, changing_machines
from oversight.store.signing.keys import key_path
from tests import session
from tests.support import OVERSIGHT, Office, Result

# Stands for ssh: fails while the file `cut` is there, and says which process to end.
_WIRE = """test -e "$0/cut" && { echo "No route to host" >&2; exit 255; }
echo $$ > "$0/pid"; exec "$@" """


class Far(Office):
    """A workspace there. Home needs a key first, which the `office` fixture makes."""

    def __init__(self, tmp_path, name="server", *, folder="app", words=()):
        self.name, self.home = name, Path(tmp_path) / name
        self.home.mkdir(exist_ok=True)
        self.env = {
            "HOME": str(self.home),
            "XDG_CONFIG_HOME": str(self.home / "config"),
            "XDG_STATE_HOME": str(self.home / "state"),
        }
        super().__init__(self.home / folder, init=False)
        self.ok("init", "--trust", key_path() + ".pub")
        settings = (f"{name}={value}" for name, value in self.env.items())
        self.end = ("env", *settings, *OVERSIGHT, "link", *words)
        self.command = ("sh", "-c", _WIRE, str(self.home), *self.end)

    def cli(self, *words):
        """In this process, unless a link's thread is there to see its variables change."""
        if threading.active_count() == 1:
            with self.there():
                return super().cli(*words)
        child = self.spawn(*words)
        out, err = child.communicate(timeout=120)
        return Result(child.returncode, out, err)

    def there(self):
        return mock.patch.dict(os.environ, self.env)

    def spawn(self, *words, **options):
        return super().spawn(*words, **{"env": os.environ | self.env} | options)

    def cut(self):
        (self.home / "cut").touch()
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int((self.home / "pid").read_text()), signal.SIGKILL)
            (self.home / "pid").unlink()

    def mend(self):
        (self.home / "cut").unlink()


def listed(name, command):
    machine = Machine(name, tuple(command))
    with changing_machines() as machines:
        machines[:] = [*(each for each in machines if each.name != name), machine]
    return machine


def scripted(script, *words):
    return (sys.executable, "-c", script, *map(str, words))


def until(condition, seconds=60):
    return session.until(condition, seconds)


class Links:
    """Opens links, and closes them after the test."""

    def __init__(self):
        self.opened = []

    def to(self, far, command=None, **options):
        machine = listed(getattr(far, "name", far), command or far.command)
        self.opened.append(link := LinkedMachine(machine, **options))
        link.wait(60)
        return link

    def desk(self, far, command=None, **options):
        link = self.to(far, command, **options)
        assert link.is_live, link.state
        return link.desks()[str(far.root)]

    def close(self):
        for timeout in (0, 30):
            for link in self.opened:
                link.close(timeout)
