"""A halt ends a command whatever has become of the `exec` that started it."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress

import pytest

from oversight.store.processes import has_ended, process_name
from tests.harness.shop import Shop
from tests.session import until
from tests.support import OVERSIGHT
from tests.test_exec_and_watch import STUBBORN


@pytest.fixture(autouse=True)
def run(office):
    office.start("R1", "--limit", "tokens=100", pipeline="session")


def ps(column, *which):
    said = subprocess.run(["ps", f"-o{column}=", *map(str, which)], capture_output=True, text=True)
    return said.stdout


def is_stopped(pid):
    return ps("state", "-p", pid).strip().startswith("T")


def fork_of(pid):
    rows = map(str.split, ps("ppid", "-A", "-opid=").splitlines())
    children = [int(child) for parent, child in rows if int(parent) == pid]
    return next(child for child in children if "oversight" in ps("args", "-ww", "-p", child))


@contextmanager
def supervised(office, script=STUBBORN):
    """`exec`, and the processes whose ids the script prints."""
    with office.spawn("exec", "R1", "--", "sh", "-c", script, process_group=0) as process:
        try:
            yield process, [process_name(int(pid)) for pid in process.stdout.readline().split()]
        finally:
            process.kill()


def all_end(processes):
    return processes and until(lambda: all(map(has_ended, processes)))


def statuses(office):
    return [agent["status"] for agent in office.status()["agents"]]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGUSR1])
def test_the_command_dies_with_exec_and_the_log_says_so(office, number):
    with supervised(office) as (process, group):
        os.killpg(process.pid, number)
        assert all_end(group)
    until(lambda: statuses(office) == ["ended"])
    (result,) = (event["data"] for event in office.events() if event["kind"] == "result")
    assert result["error"] == "its supervisor killed"


def test_it_dies_even_if_the_watchdog_is_killed_too(office):
    with supervised(office) as (process, group):
        os.kill(fork_of(process.pid), signal.SIGKILL)
        process.kill()
        assert all_end(group)
    assert office.alarms() == ["dead"]
    office.ok("halt", "R1")
    assert (office.status()["reach"], office.alarms()) == ("cooperative", ["dead"])


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGTSTP])
@pytest.mark.parametrize("stop", [("halt", "R1"), ("halt", "--all")])
def test_a_halt_ends_the_command_of_a_stopped_exec(office, number, stop):
    with supervised(office) as (process, group):
        process.send_signal(number)
        until(lambda: is_stopped(process.pid))
        office.ok(*stop)
        until(lambda: office.status()["decisions"][0]["status"] == "obeyed")
        assert all(map(has_ended, group))
        process.send_signal(signal.SIGCONT)
        assert process.wait(timeout=30) == 125
    assert [event["kind"] for event in office.events()].count("left") == 1


def test_a_passed_limit_pauses_the_command_of_a_stopped_exec(office):
    with supervised(office, "echo $$; exec sleep 60") as (process, (command,)):
        pid = command.partition(":")[0]
        process.send_signal(signal.SIGSTOP)
        office.ok("spend", "R1", "--tokens", 101)
        until(lambda: is_stopped(pid))
        office.ok("approve", office.status()["requests"][0]["id"])
        process.send_signal(signal.SIGCONT)
        until(lambda: not is_stopped(pid))
        assert not has_ended(command)


def test_a_command_that_ends_while_exec_is_stopped_keeps_its_status(office):
    script = f"echo $$; until [ -e {office.root}/go ]; do sleep .1; done; exit 7"
    with supervised(office, script) as (process, group):
        process.send_signal(signal.SIGSTOP)
        office.write("go", "")
        assert all_end(group)
        process.send_signal(signal.SIGCONT)
        assert process.wait(timeout=30) == 7


def test_a_halt_ends_a_child_that_has_a_session_of_its_own(office):
    leaving = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(60)"
    with supervised(office, f"{sys.executable} -c '{leaving}' & wait") as (_, child):
        office.ok("halt", "R1")
        assert all_end(child)


def test_a_halt_is_not_called_obeyed_while_another_users_process_lives_on(office, monkeypatch):
    def barred(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", barred)
    monkeypatch.setattr(sys, "platform", "linux")
    (office.root / "job").write_text(f"{' '.join(OVERSIGHT)} -C {office.root} halt R1")
    office.cli("exec", "R1", "--team", "--", "sh", office.root / "job")
    assert (office.status()["decisions"][0]["status"], statuses(office)) == ("written", ["working"])


def test_a_halt_ends_the_check_of_a_stopped_verification(office):
    shop = Shop(office)
    shop.define(verify=["echo $$ > pid.log; sleep 60"])
    office.ok("step", "fix", "execute", "--as", "executor")
    file = office.root / "pid.log"
    with office.spawn("contract", "verify", "fix") as process:
        try:
            check = process_name(int(until(lambda: file.exists() and file.read_text())))
            process.send_signal(signal.SIGSTOP)
            office.ok("halt", "fix")
            assert all_end([check])
        finally:
            process.kill()


class Terminal:
    """An interactive shell, with job control."""

    def __init__(self):
        self.keys, terminal = os.openpty()
        self.shown = ""
        self.shell = subprocess.Popen(
            ["bash", "--norc", "-i"],
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(terminal)

    def type(self, text, expected):
        """Returns the rest of the line that begins as expected."""
        os.write(self.keys, text.encode())

        def has_answered():
            if select.select([self.keys], [], [], 0.05)[0]:
                self.shown += os.read(self.keys, 4096).decode()
            return "\n" in self.shown.partition(expected)[2]

        until(has_answered)
        answer, _, self.shown = self.shown.partition(expected)[2].partition("\n")
        return answer.strip()


@pytest.fixture
def in_a_terminal(office):
    # With `exec`, since a Ctrl-Z that meets the shell in its vfork stops only the child.
    script = office.write("job", "trap '' HUP; echo pid $$; read -r x; echo got $x; exec sleep 60")
    terminal = Terminal()
    line = f"{' '.join(OVERSIGHT)} -C {office.root} exec R1 --team -- sh {script}\n"
    yield terminal, process_name(int(terminal.type(line, "pid ")))
    office.cli("halt", "R1")
    terminal.shell.kill()
    terminal.shell.wait()
    with suppress(OSError):
        os.close(terminal.keys)


def test_ctrl_z_gives_the_shell_back_and_fg_the_command(office, in_a_terminal):
    terminal, command = in_a_terminal
    until(lambda: os.tcgetpgrp(terminal.keys) == int(command.partition(":")[0]))
    terminal.type("\x1a", "Stopped")
    terminal.type("fg\n", "exec R1")
    assert terminal.type("tea\n", "got ") == "tea"
    terminal.type("\x1a", "Stopped")
    office.ok("halt", "R1")
    assert all_end([command])


def test_a_halt_ends_a_command_that_outlived_its_terminal(office, in_a_terminal):
    terminal, command = in_a_terminal
    terminal.type("tea\n", "got ")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), terminal.keys)
    terminal.shell.wait(timeout=30)
    office.ok("halt", "R1")
    assert all_end([command])
