"""Helpers of the snapshot tests. They look at the disk without using the code under test."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from oversight.store.snapshots.repository import Store
from oversight.store.snapshots.restoring import restore
from oversight.store.snapshots.trees import changes

NOBODY = 65534


class Site:
    """A workspace with its store, and a folder beside it that nothing may touch."""

    def __init__(self, folder, scope=("org",)):
        self.root, self.outside, self.scope = folder / "workspace", folder / "outside", scope
        self.root.mkdir(parents=True)
        lay(self.outside, {"secret": "mine", "inner/secret": "mine too"})
        self.room = sys.maxsize
        self.folder = self.root / ".oversight/snapshots"
        self.store = Store(str(self.folder), lambda: self.room)

    def take(self):
        return self.store.take(str(self.root), self.scope)[0]

    def apply(self, steps):
        restore(str(self.root), self.scope, self.store, steps)

    def steps_to(self, snapshot):
        """The snapshot of what is there now, and the changes that lead away from it."""
        replaced, now = self.store.take(str(self.root), self.scope)
        return replaced, changes(now, self.store.tree(snapshot), lambda path: False)

    def roll_back(self, snapshot):
        replaced, steps = self.steps_to(snapshot)
        self.apply(steps)
        return replaced

    def state(self):
        return state_of(self.root, leave=".oversight")


def lay(root, entries):
    """Text or bytes make a file, a Path makes a link, and None makes a folder."""
    for name, content in entries.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir()
        elif isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(os.fsencode(content))


def state_of(folder, leave=None):
    found = {}
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if path.name == leave:
            continue
        if stat.S_ISLNK(mode):
            found[path.name] = "link", os.readlink(path)
        elif stat.S_ISDIR(mode):
            found[path.name] = oct(mode), None
            found |= {f"{path.name}/{name}": what for name, what in state_of(path).items()}
        else:
            found[path.name] = oct(mode), path.read_bytes() if stat.S_ISREG(mode) else None
    return found


def wipe(path):
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    path.chmod(0o700)
    for child in path.iterdir():
        wipe(child)
    path.rmdir()


def git(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@b", "-C", folder, *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def in_child(work):
    """Run in a forked process, which must not fail. Says whether it was killed."""
    if (child := os.fork()) == 0:
        try:
            work()
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the child failed; see the captured stderr"
    return status != 0


def unprivileged(work):
    """Give `work` a scratch folder, as a user whom modes bind; they do not bind root."""
    folder = Path(tempfile.mkdtemp())

    def as_user():
        if os.getuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        (folder / "tmp").mkdir()
        tempfile.tempdir = str(folder / "tmp")
        work(folder)

    try:
        assert not in_child(as_user)
    finally:
        wipe(folder) if os.getuid() else shutil.rmtree(folder)
