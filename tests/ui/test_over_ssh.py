"""The desk on a server: a real sshd on loopback, tmux, a forwarded key, and a dropped link."""

import getpass
import os
import shlex
import shutil
import subprocess
import tempfile

import pytest

from oversight.store.user_state.presence import is_watched
from tests.session import until
from tests.sshd import CAN_SERVE, sshd
from tests.support import OVERSIGHT
from tests.test_key_changes import new_key, ssh_agent
from tests.ui.terminal import Terminal
from tests.ui.test_terminal import is_armed

pytestmark = pytest.mark.skipif(not (CAN_SERVE and shutil.which("tmux")), reason="needs sshd, tmux")


@pytest.fixture
def ssh(tmp_path, home, monkeypatch):
    """Gives the command that runs some words on the server, with the agent forwarded."""
    key = new_key(tmp_path)
    scratch = {name: os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")}
    with ssh_agent(key) as (_, agent), sshd(tmp_path, f"{key}.pub", scratch) as port:
        client = ["env", f"SSH_AUTH_SOCK={agent}", "ssh", "-tt", "-F", "/dev/null", "-A"]
        client += ["-p", str(port), "-i", str(key), "-oBatchMode=yes", "-oHostKeyAlias=server"]
        client += [f"-oUserKnownHostsFile={tmp_path}/hosts", f"{getpass.getuser()}@127.0.0.1"]
        yield lambda *words: [*client, shlex.join(map(str, words))]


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
