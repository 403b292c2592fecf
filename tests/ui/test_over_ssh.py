"""The desk on a server: a real sshd on loopback, tmux, a forwarded key, and a dropped link."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress

import pytest

from oversight.store.user_state.presence import is_watched
from tests.session import until
from tests.support import OVERSIGHT
from tests.test_key_changes import new_key, ssh_agent
from tests.ui.terminal import Terminal
from tests.ui.test_terminal import is_armed

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
CAN_SERVE = SSHD and (os.geteuid() or os.path.isdir("/run/sshd"))  # root's sshd needs that folder
pytestmark = pytest.mark.skipif(not (CAN_SERVE and shutil.which("tmux")), reason="needs sshd, tmux")


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@pytest.fixture
def ssh(tmp_path, home, monkeypatch):
    """Gives the command that runs some words on the server, with the agent forwarded."""
    (tmp_path / "host").mkdir()
    host_key, key = new_key(tmp_path / "host"), new_key(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    scratch = {name: os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")}
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": host_key,
        "AuthorizedKeysFile": f"{key}.pub",
        "PidFile": "none",
        "SetEnv": " ".join(f"{name}={value}" for name, value in scratch.items()) + " LANG=C.UTF-8",
        **dict.fromkeys(("StrictModes", "UsePAM", "PasswordAuthentication", "PermitUserRC"), "no"),
    }
    (tmp_path / "sshd_config").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    (tmp_path / "hosts").write_text(
        f"[127.0.0.1]:{port} {host_key.with_suffix('.pub').read_text()}"
    )
    client = ["ssh", "-F", "/dev/null", "-A", "-p", str(port), "-i", str(key), "-oBatchMode=yes"]
    client += [f"-oUserKnownHostsFile={tmp_path}/hosts", f"{getpass.getuser()}@127.0.0.1"]
    serve = [SSHD, "-D", "-E", tmp_path / "sshd.log", "-f", tmp_path / "sshd_config"]
    with ssh_agent(key) as (_, agent), subprocess.Popen(serve) as server:
        try:
            until(lambda: is_listening(port))
            env = ["env", f"SSH_AUTH_SOCK={agent}"]
            yield lambda *words: [
                *env,
                *client[:1],
                "-tt",
                *client[1:],
                shlex.join(map(str, words)),
            ]
        finally:
            server.terminate()


@pytest.fixture
def tmux():
    with tempfile.TemporaryDirectory() as folder:
        words = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
        yield words
        subprocess.run([*words, "kill-server"], capture_output=True)


def test_a_forwarded_key_signs_and_a_dropped_link_loses_nothing(office, ssh, tmux):
    oversight = [*OVERSIGHT, "-C", office.root]
    subprocess.run(ssh(*oversight, "key", "use", "agent"), check=True, stdin=subprocess.DEVNULL)
    desk = ssh(*tmux, "new-session", "-A", "-s", "desk", *oversight)
    first = office.ask(text="the first send")
    assert "ssh-agent did not sign" in office.cli("approve", first).err  # no key on the server

    def approve(terminal, text):
        terminal.until(lambda: text in terminal.text and is_armed(terminal), 60)
        terminal.send("a")
        terminal.until(lambda: not office.status()["requests"])

    with Terminal(desk) as terminal:
        approve(terminal, "the first send")
    second = office.ask(text="第二次发送")  # while the link is down
    with Terminal(desk) as terminal:
        approve(terminal, "第")
    office.ok("wait", first)
    office.ok("wait", second)
    office.ok("check")


def test_without_tmux_a_dropped_link_ends_the_desk_and_approves_nothing(office, ssh):
    place = office.workspace().place
    office.ask(text="the send")
    with Terminal(ssh(*OVERSIGHT, "-C", office.root)) as terminal:
        terminal.until(lambda: is_armed(terminal) and is_watched(place), 60)
    until(lambda: not is_watched(place))
    assert (office.status()["state"], office.alarms()) == ("waiting", [])
