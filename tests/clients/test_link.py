"""A real client on a machine with no key, answered from the dashboard through a real sshd."""

import getpass
import json
import os
import select
import shlex
import socket
import threading
from contextlib import ExitStack, closing, suppress

import pytest

from oversight.api.link.outbox import Outbox
from oversight.store.config.machines import Machine
from oversight.store.signing.keys import key_path
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn
from tests.sshd import CAN_SERVE, sshd
from tests.support import OVERSIGHT
from tests.test_key_changes import new_key
from tests.ui.terminal import Terminal
from tests.ui.test_terminal import is_armed

pytestmark = [pytest.mark.client, pytest.mark.skipif(not CAN_SERVE, reason="needs sshd")]
FOLDERS = ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


class Wire:
    """Between ssh and sshd. It can lose all that goes one way, and be cut."""

    def __init__(self, far_port):
        self._far_port, self._listener = far_port, socket.create_server(("127.0.0.1", 0))
        self.port, self.loses, self._ends = self._listener.getsockname()[1], None, []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                home = self._listener.accept()[0]
                self._ends = [home, socket.create_connection(("127.0.0.1", self._far_port))]
                threading.Thread(target=self._carry, args=self._ends, daemon=True).start()

    def _carry(self, home, far):
        with home, far, suppress(OSError):
            while True:
                for end in select.select([home, far], [], [])[0]:
                    if not (data := end.recv(65_536)):
                        return
                    if self.loses != ("decisions" if end is home else "answers"):
                        (far if end is home else home).sendall(data)

    def cut(self):
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.loses = None

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def test_a_push_is_approved_from_home_and_a_cut_loses_and_doubles_nothing(office, tmp_path):
    client, login = CLIENTS["claude-code"], new_key(tmp_path)
    at_home = {name: os.environ[name] for name in FOLDERS}
    command = ("ssh", "-F", str(tmp_path / "ssh_config"), "server", "oversight", "link")
    outbox = Outbox(Machine("server", command))
    forced = f'restrict,command="{shlex.join([*OVERSIGHT, "link"])}"'
    (tmp_path / "authorized").write_text(f"{forced} {login.with_suffix('.pub').read_text()}")

    with rehearsing(client, trusting=key_path() + ".pub") as stage, ExitStack() as stack:
        port = stack.enter_context(sshd(tmp_path, tmp_path / "authorized", {"HOME": stage.home}))
        wire = stack.enter_context(closing(Wire(port)))
        (tmp_path / "ssh_config").write_text(
            f"Host server\nHostName 127.0.0.1\nPort {wire.port}\nUser {getpass.getuser()}\n"
            f"IdentityFile {login}\nIdentitiesOnly yes\nIdentityAgent none\nHostKeyAlias server\n"
            f"UserKnownHostsFile {tmp_path}/hosts\n"
        )
        add = ("machine", "add", "--json", "server", "--", *command)
        added = office.spawn(*add, env=os.environ | at_home)
        assert json.loads(added.communicate()[0])["workspaces"] == [str(stage.root)]
        settings = (f"{name}={value}" for name, value in at_home.items())
        desk = stack.enter_context(Terminal(["env", *settings, *OVERSIGHT, "--everywhere"]))

        def approve(text, loses=None):
            desk.until(lambda: text in desk.text.partition("On server")[2] and is_armed(desk), 120)
            wire.loses = loses
            desk.send("a")

        def decisions(run):
            return [e for e in stage.office.events(run) if e["kind"] == "decision"]

        desk.until(lambda: "2 workspaces" in desk.text and "connecting" not in desk.text, 60)
        pushes = [turn(client.shell(f"git push origin main:{to}")) for to in ("one", "two")]
        stage.start({"[main]": pushes})
        approve("main:one")
        approve("main:two", loses="answers")
        desk.until(lambda: stage.pushed() == ["one", "two"], 120)
        assert len(outbox.waiting()) == 1  # home does not know that it arrived
        wire.cut()
        desk.until(lambda: not outbox.parcels(), 60)
        stage.finish()
        assert len(decisions(stage.run()["id"])) == 2

        stage.office.start("R1", at="audit")
        asked = stage.office.ask(text="send the list")
        desk.until(lambda: "1 needs you" in desk.text, 60)
        approve("send the list", loses="decisions")
        desk.until(outbox.waiting, 60)
        assert decisions("R1") == []
        wire.cut()
        desk.until(lambda: not outbox.parcels(), 60)
        stage.office.ok("wait", asked)
        assert len(decisions("R1")) == 1

        stage.office.ok("check")
        files = (path for path in stage.home.rglob("*") if path.is_file())
        assert not [path for path in files if b"OPENSSH PRIVATE KEY" in path.read_bytes()]
        assert stage.office.cli("close", "R1").code != 0  # nothing there can sign
