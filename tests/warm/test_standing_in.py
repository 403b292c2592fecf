"""A worker acts as its hook would have, or leaves the work to it."""

import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from unittest import mock

import psutil
import pytest

from oversight.api.warm import client, wire
from oversight.store import processes
from oversight.store.folders import state_folder
from tests.asking import Asking, decision_of
from tests.session import Session, boss_at_the_desk, until
from tests.warm.serving import Install, is_gone, own_server_folder, server_of, workers_of

PUSH = "git push origin main"
pytestmark = pytest.mark.usefixtures("warm")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs namespaces")
start = Install().start


@pytest.fixture
def session(office):
    return Session(office)


@pytest.fixture
def server():
    return server_of(psutil.Process())


def events(session, kind):
    return [e["data"] for e in session.office.events(session.run) if e["kind"] == kind]


def held(session, server, **options):
    hook = start(session, PUSH, **options)
    request = until(lambda: session.status()["requests"])[0]["id"]
    (worker,) = until(lambda: workers_of(server))
    return hook, worker, request


def test_the_line_of_the_first_release_is_served_and_loads_next_to_nothing(session):
    def imports(*words):
        said = subprocess.run([sys.executable, "-IX", "importtime", *words], capture_output=True)
        return {line.rpartition(b"|")[2].strip().decode() for line in said.stderr.splitlines()}

    until(lambda: start(session, "ls", patience=None).outcome == ("pass", "warm"))
    ask = "import oversight.__main__, oversight.cli.hook, oversight.api.warm.client as c"
    loaded = imports("-c", f"{ask}; c.is_served()") - imports("-c", "")
    assert {name for name in loaded if "oversight" not in name} <= {"gc", "_socket", "resource"}


def test_the_two_ways_to_the_state_folder_agree(monkeypatch):
    for value in ("/somewhere", "relative", ""):
        monkeypatch.setenv("XDG_STATE_HOME", value)
        assert os.path.dirname(wire.servers_folder()) == state_folder()


def test_each_call_has_its_own_hooks_language_and_variables(session, home):
    chinese = start(session, PUSH, env=os.environ | {"LC_ALL": "", "LANG": "zh_CN.UTF-8"})
    assert chinese.outcome == ("deny", "warm")
    assert not chinese.message.isascii()
    assert "needs the boss" in start(session, PUSH).finish().message
    for variables, action in (({"CODEX_HOME": str(home / "moved")}, "deny"), ({}, "pass")):
        hook = start(session, f"touch {home}/moved/hooks.json", env=os.environ | variables)
        assert hook.outcome == (action, "warm")


def test_a_worker_has_the_hooks_folder_umask_and_none_of_the_servers_variables(
    office, session, server
):
    with boss_at_the_desk(office):
        hook, worker, _ = held(session, server, cwd=office.root, root=".", umask=0o027)
        assert worker.cwd() == str(office.root)
        if sys.platform == "linux":
            with open(f"/proc/{worker.pid}/status") as status:
                assert "Umask:\t0027\n" in status.read()
    assert hook.outcome == ("deny", "warm")
    assert not {"PATH", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK"} & set(server.environ())


def test_a_day_begins_in_the_hooks_time_zone(office, session):
    (office.root / ".oversight/config.toml").write_text("[budget]\ntokens_per_day = 10\n")
    session.respond(100)
    said = {}
    for zone in ("AAA-13", "BBB+11"):
        for path, cold in (("warm", {}), ("cold", {"LD_PRELOAD": " "})):
            hook = start(session, "ls", env=os.environ | {"TZ": zone} | cold)
            assert hook.outcome == ("halt", path)
            said[zone, path] = hook.message
        assert said[zone, "warm"] == said[zone, "cold"]
    assert said["AAA-13", "warm"] != said["BBB+11", "warm"]


def test_the_journal_names_the_hook_and_its_runtime(office, session, server):
    with boss_at_the_desk(office):
        hook, _, request = held(session, server)
        assert events(session, "ask")[0]["call"]["listener"] == processes.process_name(
            hook.process.pid
        )
        office.ok("approve", request)
        assert hook.outcome == ("allow", "warm")
    newcomer = Session(office, "s2", agent="helper")
    assert start(newcomer, "ls", before=["sh", "-c", '"$@"; true', "sh"]).outcome[1] == "warm"
    (attached,) = office.workspace().run(newcomer.run).read()["sessions"].values()
    assert attached["process"] == processes.process_name(os.getpid())


@pytest.mark.parametrize("has_proc", [processes._HAS_PROC, False])
def test_the_callers_change_once_the_hook_has_ended(monkeypatch, has_proc):
    monkeypatch.setattr(processes, "_HAS_PROC", has_proc)
    with subprocess.Popen(["sleep", "60"]) as hook:
        monkeypatch.setattr(processes, "_served_hook", hook.pid)
        assert processes.hook_callers() == (os.getpid(), os.getpid())
        hook.kill()
        until(lambda: processes.hook_callers() == (0, None))


@pytest.mark.parametrize(
    ("number", "status"),
    [(signal.SIGKILL, -9), (signal.SIGTERM, -15), (signal.SIGHUP, -1), (signal.SIGINT, 2)],
)
def test_a_held_call_ends_with_its_hook_and_spends_nothing(office, session, server, number, status):
    with boss_at_the_desk(office):
        hook, worker, request = held(session, server, preexec_fn=lambda: default(number))
        hook.process.send_signal(number)
        assert hook.finish().process.returncode == status
        assert session.request()["unheard"]
        office.ok("approve", request)
        until(lambda: is_gone(worker))
    assert session.call(PUSH).action == "allow"


def test_a_stopped_hook_takes_no_approval_and_hears_a_later_halt(office, session, server):
    with boss_at_the_desk(office):
        hook, _, request = held(session, server)
        with office.workspace().run(session.run).changing():  # which the worker has left
            hook.process.send_signal(signal.SIGSTOP)
        try:
            time.sleep(0.5)
            office.ok("approve", request)
            time.sleep(0.2)
            office.ok("halt", session.run)
        finally:
            hook.process.send_signal(signal.SIGCONT)
        assert hook.outcome == ("halt", "warm")


def default(number):
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)


def test_a_held_call_notices_that_its_runtime_is_gone(office, session, server):
    runtime = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    with boss_at_the_desk(office):
        hook, _, _ = held(session, server, before=runtime)
        hook.process.kill()
        assert "The runtime is gone" in hook.finish().message
        assert hook.was_warm


def test_a_relayed_prompt_hears_of_a_polite_kill(office, server):
    asking = Asking(office)
    with boss_at_the_desk(office):
        hook = asking.asks("make deploy-preview")
        asking.card()
        hook.terminate()
        assert decision_of(hook) is None


def test_a_hook_that_loses_its_worker_denies_and_does_not_try_again(office, session, server):
    with boss_at_the_desk(office):
        hook, worker, _ = held(session, server)
        worker.kill()
        assert hook.outcome == ("deny", "warm")
    assert "lost in mid-call" in hook.message
    assert (len(events(session, "ask")), events(session, "repeat")) == (1, [])


def test_a_stopped_worker_is_ended_before_it_can_spend_an_approval(office, session, server):
    def stop_it():
        until(lambda: session.office.workspace().run(session.run).read()["requests"])
        stopped.extend(workers_of(server))
        stopped[0].suspend()

    stopped, stopper = [], threading.Thread(target=stop_it)
    with boss_at_the_desk(office), mock.patch.object(client, "_LONGEST_SILENCE", 3):
        stopper.start()
        with pytest.raises(ConnectionError, match="timed out"):
            session.call(PUSH)
    stopper.join()
    until(lambda: is_gone(stopped[0]))
    office.ok("approve", session.request()["id"])
    assert session.call(PUSH).action == "allow"


def test_a_payload_of_megabytes_and_one_that_is_no_json(office, session):
    assert start(session, "echo " + "x" * 3_000_000).outcome[1] == "warm"
    line = {"runtime": "claude-code", "folder": str(office.root)}
    assert "could not judge" in "".join(client.hand_over(line, b"\xff{")[:2])
    with pytest.raises(client.WorkerFailed, match="ValueError"):
        client.hand_over({"runtime": "nothing"}, b"{}")


@on_linux
@pytest.mark.parametrize(
    "before",
    ["unshare -rm", "unshare -rpf --mount-proc", "unshare -rn", "setpriv --no-new-privs"],
)
def test_a_confined_hook_does_its_own_work_and_is_not_served_if_it_asks(session, before):
    words = before.split()
    if not shutil.which(words[0]) or subprocess.run([*words, "true"]).returncode:
        pytest.skip(f"{before} does not work here")
    if "setpriv" in words and b"NoNewPrivs:\t1" in wire.confinement(os.getpid()):
        pytest.skip("the tests are as confined themselves")
    assert start(session, "ls", before=words).outcome == ("pass", "cold")
    unchecked = (
        "import sys; from oversight.api.warm import client, wire; client._PATIENCE = 60;"
        "wire.server_folder = lambda _: sys.argv[1]; wire.trusted_peer = lambda *_: 0;"
        "print(client.is_served())"
    )
    asking = [sys.executable, "-c", unchecked, own_server_folder()]
    assert subprocess.check_output(asking) == b"True\n"
    assert subprocess.check_output([*words, *asking]) == b"False\n"


def test_a_hook_with_other_limits_does_its_own_work(session):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**30, 2**30))

    assert start(session, "ls", preexec_fn=limit).outcome == ("pass", "cold")


def test_a_hook_must_show_that_it_may_write_the_state_folder(monkeypatch):
    assert client.is_served()
    monkeypatch.setattr(os, "O_RDWR", os.O_RDONLY)
    assert not client.is_served()


def test_another_user_is_not_trusted_at_either_end(monkeypatch):
    own = wire.confinement(os.getpid())
    one, other = socket.socketpair()
    with one, other:
        assert wire.trusted_peer(one, own) == os.getpid()
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        with pytest.raises(PermissionError):
            wire.trusted_peer(one, own)


def test_the_folder_is_private_or_is_not_used(session):
    folder = own_server_folder()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / wire.SOCKET)]
    assert modes == [0o700, 0o600]
    folder.chmod(0o770)
    try:
        assert start(session, "ls").outcome == ("pass", "cold")
    finally:
        folder.chmod(0o700)


@pytest.mark.parametrize(
    "command",
    [
        "nc -lU {}",
        "ncat --listen --unixsock {}",
        "socat UNIX-LISTEN:{},fork EXEC:./yes.sh",
        "socat - UNIX-CONNECT:{}",
        "ln -sf /tmp/mine {}",
        "mv /tmp/mine {}",
        "rm {}",
        "python3 -c \"import socket; socket.socket(socket.AF_UNIX).bind('{}')\"",
        "node -e \"require('net').createServer().listen('{}')\"",
        "ssh -N -L {}:localhost:9 localhost",
        "python3 -m oversight.api.warm.server 0",
        "python3 -c 'from oversight.api.warm import server'",
        "oversight watch",
    ],
)
def test_the_guard_keeps_agents_from_the_socket(session, command):
    said = session.call(command.format(own_server_folder() / wire.SOCKET))
    assert "never lets an agent" in said.message


def test_other_sockets_are_an_agents_own_business(session):
    for command in ("nc -lU /tmp/app.sock", "node -e \"server.listen(port, 'app.sock')\""):
        assert session.call(command).action == "pass"
