"""A recorded set: a project and its user's folders, kept as files that git can hold."""

import fcntl
import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import oversight

FOLDER = Path(__file__).parent
# Signatures and the user's side name a workspace's path, so an upgrade in place needs the same one.
SCRATCH = Path("/tmp/oversight-golden")
PROJECT = "shop"

_INSTALL = {b"{PYTHON}": sys.executable, b"{PACKAGE}": os.path.dirname(oversight.__file__)}
_LEFT_OUT = (".git", "__pycache__", "prices", "oversight-probes")
_LARGEST_CHECKPOINT = 6000  # they are caches, of which the small ones are sample enough


def sets_with(name):
    return sorted(path.parent for path in FOLDER.glob(f"*/{name}"))


def read(kept, name):
    return json.loads((kept / name).read_text())


@contextmanager
def user_at(folder):
    """The environment of a user whose home is in the folder, and who has set nothing else."""
    home = str(folder / "home")
    variables = {"HOME": home, "PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
    variables |= {"XDG_CONFIG_HOME": f"{home}/.config", "XDG_STATE_HOME": f"{home}/.local/state"}
    with mock.patch.dict(os.environ, variables, clear=True):
        yield folder


@contextmanager
def scratch():
    """The folder where every set was recorded, empty, for one process at a time."""
    descriptor = os.open(f"{SCRATCH}.lock", os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        shutil.rmtree(SCRATCH, ignore_errors=True)
        SCRATCH.mkdir(mode=0o700)
        with user_at(SCRATCH):
            yield SCRATCH
    finally:
        shutil.rmtree(SCRATCH, ignore_errors=True)
        os.close(descriptor)


def store(source, kept):
    """Dot files and source files are renamed, so that no tool takes them for the checkout's own."""
    empty = []
    for path in sorted((*(source / PROJECT).rglob("*"), *(source / "home").rglob("*"))):
        parts = path.relative_to(source).parts
        is_spare = "checkpoints" in parts[:-1] and path.stat().st_size > _LARGEST_CHECKPOINT
        if is_spare or any(part in _LEFT_OUT for part in parts):
            continue
        if path.is_file():
            content = path.read_bytes()
            for placeholder, real in _INSTALL.items():
                content = content.replace(real.encode(), placeholder)
            names = (f"dot{part}" if part.startswith(".") else part for part in parts)
            target = kept.joinpath("files", *names)
            target = target.with_name(target.name + ".kept" * (target.suffix in (".py", ".js")))
            _write(target, content)
        elif not any(path.iterdir()):
            empty.append("/".join(parts))
    return empty


def restore(kept, target):
    recording = read(kept, "recording.json")
    for name in recording["empty_folders"]:
        (target / name).mkdir(parents=True)
    for path in filter(Path.is_file, (kept / "files").rglob("*")):
        content = path.read_bytes()
        for placeholder, real in _INSTALL.items():
            content = content.replace(placeholder, real.encode())
        name = f"/{path.relative_to(kept / 'files')}".replace("/dot.", "/.").removesuffix(".kept")
        _write(copy := target / name[1:], content)
        copy.chmod(0o600)
        os.utime(copy, (recording["began"], recording["began"]))
    return target / PROJECT


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def clock_of(kept):
    """Stops the clock where the recording ended, so that no grant or time limit runs out."""
    at, awake = read(kept, "recording.json")["ended"]
    stopped = SimpleNamespace(time=lambda: at, monotonic=lambda: awake)
    return mock.patch("oversight.engine.workspace.time", stopped)


def kinds_in(kept):
    journals = kept.rglob("journal.jsonl")
    return {
        json.loads(line)["kind"] for each in journals for line in each.read_bytes().splitlines()
    }
