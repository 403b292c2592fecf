"""Crashes, races, full disks and caches."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from oversight.core.clock import Stamp
from oversight.core.lifecycle import RULES_VERSION
from oversight.store.files import reader
from oversight.store.journals import journal

NOTE = ("note", "R1", "--as", "works")

# Prints each number once it is acknowledged. One given a `fatal` number dies half-way through
# that line, holding the lock.
WRITER = """
import os, signal, sys
from oversight.engine.workspace import Workspace
root, name, fatal = sys.argv[1], sys.argv[2], int(sys.argv[3])
write = os.write
def write_half_and_die(descriptor, line):
    write(descriptor, line[: len(line) // 2])
    os.kill(os.getpid(), signal.SIGKILL)
for number in range(20):
    if number == fatal:
        os.write = write_half_and_die
    text = f"{name}/{number}"
    Workspace(root).run("R1").submit(("note", {"actor": name, "role": "works", "text": text}))
    print(text, flush=True)
"""


def test_sixteen_writers_some_killed_lose_no_acknowledged_event(office):
    office.start()
    chance = random.Random(7)
    fatal = [chance.randrange(20) if n < 5 else -1 for n in range(16)]
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, office.root, f"w{n}", str(fatal[n])],
            stdout=subprocess.PIPE,
            text=True,
        )
        for n in range(16)
    ]
    acknowledged = set()
    for writer in writers[5:8]:
        acknowledged.add(writer.stdout.readline().strip())
        writer.kill()
    for writer in writers:
        with writer:
            acknowledged.update(writer.stdout.read().split())
    assert [w.returncode for w in writers[:5]] == [-signal.SIGKILL] * 5
    assert [w.returncode for w in writers[8:]] == [0] * 8
    office.ok(*NOTE, "last")
    texts = [e["data"]["text"] for e in office.events() if e["kind"] == "note"]
    assert acknowledged <= set(texts)
    assert len(texts) == len(set(texts))
    assert (office.status()["state"], office.alarms()) == ("running", ["torn_line"])
    office.ok("check")


@pytest.mark.parametrize("command", [("status",), (*NOTE, "next")])
def test_a_torn_last_line_is_set_aside_and_reported(office, command):
    office.start()
    with office.journal().open("ab") as file:
        file.write(b'{"v":1,"seq":2,"ki')
    assert "torn" in office.ok("check").out
    office.ok(*command)
    (aside,) = office.journal().parent.glob("torn-*")
    assert aside.read_bytes() == b'{"v":1,"seq":2,"ki'
    assert aside.name in office.status()["alarms"][0]["message"]
    office.ok("check")


def test_a_full_disk_gives_a_clear_error_and_leaves_the_journal_whole(office, monkeypatch):
    office.start()
    before, write, room = office.journal().read_bytes(), os.write, [30]

    def fill_up(descriptor, content):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(descriptor, content[: room.pop()])

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", fill_up)
        result = office.cli(*NOTE, "x")
    assert result.code == 1
    assert f"{office.journal()}: the disk is full" in result.err
    assert office.journal().read_bytes() == before
    office.ok(*NOTE, "x")


def test_a_routine_command_reads_only_what_is_new(office, monkeypatch):
    office.start()
    for _ in range(30):
        office.ok(*NOTE, "x")
    office.forge("R1", "note", {"actor": "a", "role": "works", "text": "new"})
    read, unseal = [], journal.unseal
    monkeypatch.setattr(journal, "unseal", lambda line: read.append(line) or unseal(line))
    office.ok("status")
    office.ok(*NOTE, "x")
    office.ok("halt", "R1")
    assert len(read) == 1


@pytest.mark.parametrize("harm", ["missing", "stale", "flipped", "empty"])
def test_a_bad_checkpoint_changes_no_result(office, home, harm):
    office.start(at="audit")
    (checkpoint,) = home.glob("state/oversight/places/*/checkpoints/R1")
    stale = checkpoint.read_bytes()
    office.ok("spend", "R1", "--tokens", "777")
    office.ok("approve", office.ask())
    office.ok("halt", "R1")
    expected = office.status()
    flipped = checkpoint.read_bytes().replace(b"777", b"111")
    checkpoint.unlink()
    if harm != "missing":
        checkpoint.write_bytes({"stale": stale, "flipped": flipped, "empty": b""}[harm])
    assert office.status() == expected


def test_agents_work_where_the_users_folders_cannot_be_written(office, home, monkeypatch):
    office.start()
    request = office.ask()
    office.ok("approve", request)
    real_open = os.open

    def sandboxed(path, flags, *rest, **options):
        if str(path).startswith(str(home)) and flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return real_open(path, flags, *rest, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", sandboxed)
        office.ok("wait", request)
        office.advance("R1", to="execute")
        office.start("R2")
        office.ok("halt", "R2")
    assert (office.status()["stage"], office.alarms()) == ("execute", [])
    assert office.status("R2")["state"] == "halted"


@pytest.mark.parametrize("newer", ["format", "rules"])
def test_a_journal_from_a_newer_version_is_read_only(office, monkeypatch, newer):
    with monkeypatch.context() as patch:
        if newer == "rules":
            patch.setattr("oversight.engine.workspace.RULES_VERSION", RULES_VERSION + 1)
        office.start()
        if newer == "format":
            patch.setattr(journal, "FORMAT", 2)
            office.forge("R1", "from-the-future", {})
    shutil.rmtree(Path(office.workspace().memory_folder) / "checkpoints")
    before = office.journal().read_bytes()
    assert office.alarms() == ["newer_version"]
    assert office.refused(*NOTE, "x") == "newer-version"
    office.ok("halt", "R1")
    assert (office.status()["state"], office.journal().read_bytes()) == ("halted", before)


def test_one_unreadable_run_leaves_the_others_usable(office):
    office.start("R1")
    office.start("R2")
    office.journal().unlink()
    os.mkfifo(office.journal())
    assert "unreadable" in office.alarms("R1")
    office.ok("note", "R2", "--as", "works", "x")


def test_every_flipped_byte_of_a_line_is_noticed():
    _, line = journal.seal(("note", {"text": "你好 \ud800"}), 1, "", Stamp(1, 1))
    assert journal.unseal(line)["data"] == {"text": "你好 \ud800"}
    for index in range(len(line)):
        assert journal.unseal(line[:index] + bytes([line[index] ^ 1]) + line[index + 1 :]) is None


def test_lines_read_the_same_in_both_directions(tmp_path):
    chance = random.Random(3)
    lines = [b"x" * chance.choice([0, 1, 200, 65_535, 65_536, 150_000]) + b"\n" for _ in range(60)]
    path = tmp_path / "lines"
    path.write_bytes(b"".join(lines))
    with reader(str(path)) as file:
        forward = list(journal.lines_forward(file, 0, path.stat().st_size))
        assert [line for line, _ in forward] == lines
        assert list(journal.lines_backward(file, path.stat().st_size)) == forward[::-1]


def test_check_rebuilds_a_missing_decision_file(office):
    office.start()
    path = Path(office.ok("halt", "R1", "--json").json["file"])
    content = path.read_bytes()
    shutil.rmtree(path.parent)
    assert "rebuilt" in office.ok("check", office.journal()).out
    assert path.read_bytes() == content
    assert json.loads(content)["verb"] == "halt"
