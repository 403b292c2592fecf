"""Real `watch`es and their servers, and hooks that say which path they took."""

import json
import os
import shutil
import subprocess
import sys
import threading
import venv
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil
import pytest

import oversight
from oversight.api import hook
from oversight.api.warm import client, wire
from oversight.api.warm.keeper import serving_hooks
from tests.session import heard, until

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
# The real entry point, but with no reason to give up on a server that a busy machine delays.
_PATIENT = "from oversight.api.warm import client; client._PATIENCE = {}; {}"
_MAIN = "from oversight.__main__ import main; main()"


@contextmanager
def shared_server(state):
    """One for all tests: it takes nothing from the home in which it was started."""
    with ExitStack() as stack:
        with mock.patch.dict(os.environ, XDG_STATE_HOME=str(state)):
            stack.enter_context(serving_hooks())
            until(client.is_served, 120)
        yield state / "oversight/warm"


def send_hooks_to(servers, home):
    """Once a test has put a stand-in into this process, the calls from here stay here."""
    link, in_this_process = home / "state/oversight/warm", hook.answer_for
    link.parent.mkdir(parents=True, mode=0o700)
    link.symlink_to(servers)

    patched = []

    def noting(method):
        def patch(self, target, *rest, **options):
            patched.extend([] if target is os.environ else [target])
            return method(self, target, *rest, **options)

        return patch

    def answer_for(line, given):
        if patched or threading.current_thread() is not threading.main_thread():
            return in_this_process(line, given)
        answer = client.hand_over(line._asdict(), given)
        return answer or in_this_process(line, given)

    with (
        mock.patch.object(hook, "answer_for", answer_for),
        mock.patch.object(client, "_PATIENCE", 60),
        mock.patch.object(pytest.MonkeyPatch, "setattr", noting(pytest.MonkeyPatch.setattr)),
        mock.patch.object(pytest.MonkeyPatch, "setitem", noting(pytest.MonkeyPatch.setitem)),
    ):
        yield


class Install:
    """The program under test or, given a folder, a copy of it that can be upgraded."""

    def __init__(self, folder=None):
        self.python, self.package = sys.executable, Path(oversight.__path__[0])
        if folder:
            venv.create(folder, symlinks=True)
            (site,) = folder.glob("lib/*/site-packages")
            (site / "libraries.pth").write_text("\n".join(p for p in sys.path if "-packages" in p))
            source, self.package = self.package, site / "oversight"
            shutil.copytree(source, self.package)
            if (settings := source.parent / "config.toml").exists():
                shutil.copy(settings, self.package)
            self.python = str(folder / "bin/python")

    def append(self, module, code):
        """As an installer does it: by a new file."""
        path = self.package / module
        draft = path.with_suffix(".new")
        draft.write_text(f"{path.read_text()}\n{code}\n")
        draft.replace(path)

    def is_served(self):
        ask = _PATIENT.format(1, "raise SystemExit(not client.is_served())")
        return subprocess.run([self.python, "-Ic", ask]).returncode == 0

    @contextmanager
    def watch(self, office, *words, **options):
        line = [self.python, "-Im", "oversight", "-C", str(office.root), "watch", *words]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, **options) as process:
            try:
                until(self.is_served, 120)
                yield process
            finally:
                process.kill()

    def start(self, session, command, *, before=(), patience=60, **options):
        """With no `patience`, by the line that the first release installed."""
        entry = (
            ["-c", _PATIENT.format(patience, _MAIN)] if patience else [self.package / "__main__.py"]
        )
        line = ["hook", "claude-code", "-C", options.pop("root", session.office.root)]
        words = [*before, self.python, "-IX", "importtime", *entry, *line]
        return Hook(words, session.payload("PreToolUse", **session.fields(command)), options)


class Hook:
    def __init__(self, words, payload, options):
        self.process = subprocess.Popen(words, text=True, **PIPES, **options)
        self.id = payload["tool_use_id"]
        self.process.stdin.write(json.dumps(payload))
        self.process.stdin.close()
        self.process.stdin = None

    def finish(self):
        out, err = self.process.communicate(timeout=120)
        self.was_warm = "oversight.api.hook" not in err
        said = "".join(line for line in err.splitlines(True) if not line.startswith("import time:"))
        self.action, self.message = heard(out, said, self.process.returncode)
        return self

    @property
    def outcome(self):
        return self.finish().action, "warm" if self.was_warm else "cold"


def server_of(watch):
    with suppress(psutil.Error):
        children = psutil.Process(watch.pid).children()
        return next((c for c in children if "oversight.api.warm.server" in c.cmdline()), None)
    return None


def workers_of(server):
    """Those that have a payload, and so a second thread."""
    found = []
    with suppress(psutil.Error):
        for child in server.children():
            with suppress(psutil.Error):
                found += [child] if child.num_threads() > 1 else []
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def own_server_folder():
    return Path(wire.server_folder(wire.confinement(os.getpid())))
