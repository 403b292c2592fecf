"""What is done differently on macOS, as far as any system can show it."""

import errno
import fcntl
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from oversight.store import processes
from oversight.store.files import write_whole
from oversight.store.processes import arguments_of, groups_under, has_ended, process_name
from tests.session import until


class TestWithoutProc:
    @pytest.fixture(autouse=True)
    def no_proc(self, monkeypatch):
        monkeypatch.setattr(processes, "_HAS_PROC", False)

    def test_a_process_runs_until_it_is_a_zombie_or_gone(self):
        with subprocess.Popen(["sleep", "60"]) as process:
            name = process_name(process.pid)
            assert not has_ended(name)
            process.kill()
            until(lambda: has_ended(name))
        assert has_ended(name)

    def test_a_reused_number_is_another_process(self):
        assert has_ended(f"{os.getpid()}:MonJan10000001990:")

    def test_a_name_with_no_start_time_goes_by_its_number(self):
        with subprocess.Popen(["sleep", "60"]) as process:
            assert not has_ended(f"{process.pid}::")
            process.kill()
        assert has_ended(f"{process.pid}::")

    def test_the_caller_is_found_behind_a_shell(self):
        program = "from oversight.store import processes as p; p._HAS_PROC = False"
        line = f"{sys.executable} -c '{program}; print(p.calling_process())'; true"
        assert int(subprocess.check_output(["sh", "-c", line])) == os.getpid()

    def test_the_groups_of_descendants_are_found(self):
        program = "import os; os.setsid(); print(os.getpid(), flush=True); input()"
        line = f"{sys.executable} -c '{program}'; true"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(["sh", "-c", line], process_group=0, **pipes) as shell:
            child = int(shell.stdout.readline())
            assert groups_under(shell.pid) == [shell.pid, child]


@pytest.mark.parametrize("has_proc", [processes._HAS_PROC, False])
def test_a_command_line_is_read_either_way(monkeypatch, has_proc):
    monkeypatch.setattr(processes, "_HAS_PROC", has_proc)
    words = ["sh", "-c", "echo;cat;true", "--" + "long" * 100]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert arguments_of(process.pid) == words
    assert arguments_of(process.pid) == []


class TestFullSync:
    @pytest.fixture
    def syncs(self, monkeypatch):
        def syncs(error=None):
            def full(_, command):
                done.append(command)
                if error:
                    raise OSError(error, os.strerror(error))

            done = []
            monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
            monkeypatch.setattr(fcntl, "fcntl", full)
            monkeypatch.setattr(os, "fsync", lambda _: done.append("fsync"))
            return done

        return syncs

    def test_a_file_and_its_folder_go_through_the_drives_cache(self, syncs, tmp_path):
        done = syncs()
        write_whole(str(tmp_path / "file"), b"")
        assert done == [51, 51]

    def test_a_file_system_without_it_gets_a_plain_sync(self, syncs, tmp_path):
        done = syncs(errno.ENOTSUP)
        write_whole(str(tmp_path / "file"), b"")
        assert done == [51, "fsync"] * 2

    def test_a_failure_is_not_taken_for_that(self, syncs, tmp_path):
        syncs(errno.EIO)
        with pytest.raises(OSError, match="Input/output"):
            write_whole(str(tmp_path / "file"), b"")


@pytest.mark.parametrize(
    ("name", "last", "later"), [("cryptography", "48.0.1", "49.0.0"), ("bcrypt", "5.0.0", "5.1.0")]
)
@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_only_an_intel_mac_is_held_to_the_last_release_with_a_wheel(name, last, later, machine):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    needs = [
        need.specifier
        for need in map(Requirement, project["dependencies"])
        if need.name == name and (not need.marker or need.marker.evaluate(mac))
    ]
    assert all(last in need for need in needs)
    assert all(later in need for need in needs) == (machine == "arm64")
