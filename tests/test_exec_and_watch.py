import fcntl
import json
import os
import signal
import sys
import termios
from contextlib import contextmanager

import pytest

from oversight.store.processes import has_ended, process_name
from tests.session import Session, until

# It ignores SIGTERM, as does the child that it starts, and says who they are.
STUBBORN = "trap '' TERM; sleep 60 & echo $$ $!; wait"


def is_stopped(pid):
    with open(f"/proc/{pid}/stat") as file:
        return file.read().split()[2] == "T"


@pytest.fixture(autouse=True)
def run(office):
    office.start("R1", "--limit", "tokens=100", pipeline="session")


def test_exec_passes_on_output_status_and_the_runs_id(office):
    process = office.spawn(
        "exec", "R1", "--", "sh", "-c", "echo $OVERSIGHT_RUN $1; exit 7", "-", "--"
    )
    assert (process.communicate()[0], process.returncode) == ("R1 --\n", 7)


@pytest.mark.parametrize("stop", [("halt", "R1"), ("halt", "--all"), ("close", "R1")])
def test_a_stop_ends_the_whole_group_in_mid_command(office, stop):
    process = office.spawn("exec", "R1", "--", "sh", "-c", STUBBORN)
    group = [process_name(int(pid)) for pid in process.stdout.readline().split()]
    assert not any(map(has_ended, group))
    office.ok(*stop)
    process.communicate(timeout=30)
    assert process.returncode == 125
    until(lambda: all(map(has_ended, group)))
    assert office.status()["decisions"][0]["status"] == "obeyed"


def test_exec_starts_nothing_in_a_halted_run(office):
    office.ok("halt", "R1")
    assert office.cli("exec", "R1", "--", "touch", office.root / "ran").code == 125
    assert not (office.root / "ran").exists()


def test_a_missing_command_is_127_and_leaves_no_agent_at_work(office):
    result = office.cli("exec", "R1", "--", "no-such-command")
    assert (result.code, "no-such-command" in result.err) == (127, True)
    assert [agent["status"] for agent in office.status()["agents"]] == ["ended"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_passed_limit_pauses_the_command_until_it_is_raised(office):
    process = office.spawn("exec", "R1", "--", "sh", "-c", "echo $$; exec sleep 60")
    pid = int(process.stdout.readline())
    office.ok("spend", "R1", "--tokens", 101)
    until(lambda: is_stopped(pid))
    request = office.status()["requests"][0]["id"]
    assert process.stderr.readline() == (
        "oversight: Tokens passed the limit: 101 of 100. "
        f"The command is paused until the boss answers {request}.\n"
    )
    office.ok("approve", request)
    assert process.stderr.readline() == "oversight: The command goes on.\n"
    assert not is_stopped(pid)
    os.kill(process.pid, signal.SIGTERM)
    process.communicate(timeout=30)
    assert process.returncode == 128 + signal.SIGTERM


@contextmanager
def paused(office, script, **options):
    """`exec` and the id of its command, which has run the script and been paused since."""
    program = f"import os, signal, time; {script}; print(os.getpid(), flush=True); time.sleep(60)"
    with office.spawn("exec", "R1", "--", sys.executable, "-c", program, **options) as process:
        try:
            pid = int(process.stdout.readline())
            office.ok("spend", "R1", "--tokens", 101)
            assert "paused" in process.stderr.readline()
            yield process, pid
        finally:
            office.ok("halt", "R1")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_a_paused_command(office, number):
    with paused(office, f"signal.signal({number:d}, signal.SIG_DFL)") as (process, _):
        process.send_signal(number)
        assert process.wait(timeout=30) == 128 + number


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_command_that_outlives_the_signal_is_paused_again(office):
    with paused(office, "signal.signal(15, lambda *_: os.write(1, b'heard\\n'))") as (process, pid):
        process.terminate()
        assert process.stdout.readline() == "heard\n"
        until(lambda: is_stopped(pid))


def test_ctrl_c_ends_a_paused_command(office):
    keyboard, terminal = os.openpty()
    own_terminal = {
        "stdin": terminal,
        "start_new_session": True,
        "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    }
    with (
        open(keyboard, "wb", buffering=0) as keys,
        open(terminal, "rb"),
        paused(office, "signal.signal(2, signal.SIG_DFL)", **own_terminal) as (process, _),
    ):
        keys.write(b"\x03")
        assert process.wait(timeout=30) == 128 + signal.SIGINT


def test_watch_holds_calls_and_streams_what_needs_the_boss(office):
    session = Session(office)
    with office.spawn("watch", "--json") as watch:
        try:
            lines = map(json.loads, watch.stdout)
            assert next(lines)["event"] == "watching"
            said = session.call_in_a_process("git push")
            request = next(line for line in lines if line["event"] == "request")
            office.ok("approve", request["id"])
            assert said().action == "allow"
        finally:
            watch.kill()
