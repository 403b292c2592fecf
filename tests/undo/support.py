"""A repository with a hooked session, whose turns are scripted."""

import os
import signal
import sys
from unittest import mock

from oversight.store.snapshots import restoring
from tests.hooked import git
from tests.session import Session
from tests.test_snapshots_support import in_child, lay, state_of

POEM = "".join(f"line {number}\n" for number in range(1, 21))


def edited(text, **lines):
    """`edited(POEM, l3="x")` has x for its third line."""
    rows = text.splitlines(keepends=True)
    for name, row in lines.items():
        rows[int(name[1:]) - 1] = f"{row}\n"
    return "".join(rows)


class Project:
    def __init__(self, office, files=None):
        self.office, self.root = office, office.root
        lay(self.root, files or {"poem.txt": POEM, ".gitignore": ".env\n*.pyc\n"})
        git(self.root, "init")
        git(self.root, "add", *(files or ["poem.txt", ".gitignore"]))
        git(self.root, "commit", "-m", "Begin")
        self.session = Session(office)
        self.session.send("Stop")  # of turn 1, which changes nothing
        self.run = self.session.run

    def turn(self, work, session=None):
        """What a script of the agent's does: files to lay, or a function."""
        session = session or self.session
        heard = session.prompt("Go on")
        session.call("./script")
        work() if callable(work) else lay(self.root, work)
        session.finish_call()
        session.send("Stop")
        return heard

    def write(self, name, content):
        lay(self.root, {name: content})

    def read(self, name="poem.txt"):
        return (self.root / name).read_text()

    def files(self):
        found = state_of(self.root, leave=".oversight")
        return {path: what for path, what in found.items() if path.split("/")[0] != ".git"}

    def undo(self, *words):
        return self.office.ok("undo", self.run, *words)

    def refused(self, *words):
        before = self.files()
        rule = self.office.refused("undo", self.run, *words)
        assert self.files() == before
        return rule

    def killed_undo(self, steps, *words):
        """Kill it after that many steps in the folder. Says whether it came to that."""
        left = iter(range(steps))

        def fatal(act):
            def step(*arguments, **options):
                is_restoring = sys._getframe(1).f_code.co_filename == restoring.__file__
                if (is_restoring or options.get("dst_dir_fd")) and next(left, None) is None:
                    os.kill(os.getpid(), signal.SIGKILL)
                return act(*arguments, **options)

            return step

        def work():
            names = ("replace", "mkdir", "rmdir", "unlink", "fchmod")
            with mock.patch.multiple(os, **{name: fatal(getattr(os, name)) for name in names}):
                self.undo("--yes", *words)

        return in_child(work)
