"""SSH keys and ssh-agent, rotation, revocation, and the way back from a lost key."""

import io
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.store.signing import keys
from oversight.store.signing.signers import signers_path
from tests.session import until
from tests.support import Office
from tests.test_keys import needs_openssh, ssh_keygen

pytestmark = needs_openssh


def new_key(folder, kind="ed25519", passphrase=""):
    path = Path(folder) / f"id_{kind}"
    size = ("-b", 2048) * (kind == "rsa")
    assert ssh_keygen("-q", "-t", kind, *size, "-N", passphrase, "-f", path).returncode == 0
    return path


@contextmanager
def ssh_agent(*held):
    """Yields its process and its socket. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        path, quiet = f"{folder}/agent", {"stdout": subprocess.DEVNULL}
        with subprocess.Popen(["ssh-agent", "-D", "-a", path], **quiet) as process:
            try:
                until(lambda: os.path.exists(path))
                environment = os.environ | {"SSH_AUTH_SOCK": path}
                subprocess.run(["ssh-add", "-q", *held], env=environment, check=True)
                yield process, path
            finally:
                process.kill()


class Terminal(io.StringIO):
    def isatty(self):
        return True


def approves(office):
    """The file of a new approval, which the asker has picked up."""
    request = office.ask()
    file = Path(office.ok("approve", request, "--json").json["file"])
    office.ok("wait", request)
    return file


def stock_accepts(file, *options):
    verify = ("-Y", "verify", "-f", signers_path(), "-I", "boss", "-n", "oversight", *options)
    return ssh_keygen(*verify, "-s", f"{file}.sig", given=file.read_bytes()).returncode == 0


def statuses(office):
    return [key["status"] for key in office.ok("key", "list", "--json").json["keys"]]


def is_whole(office):
    return office.cli("check").code == 0 and office.alarms() == []


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_an_existing_key_signs_and_its_decisions_travel(office, tmp_path, kind):
    office.start()
    before = approves(office)
    office.ok("key", "use", new_key(tmp_path, kind))
    assert stock_accepts(approves(office))
    assert stock_accepts(before)
    assert (is_whole(office), statuses(office)) == (True, ["retired", "in use"])
    office.ok("export", "R1", "-o", tmp_path / "run.oversight")
    office.ok("check", tmp_path / "run.oversight")
    decision = [event for event in office.events() if event["kind"] == "decision"][-1]["data"]
    request = office.ask()
    edited = json.loads(decision["document"]) | {"answers": request}
    office.forge("R1", "decision", decision | {"document": json.dumps(edited)})
    assert "signed by a key" in office.status()["alarms"][0]["message"]


def test_an_existing_keys_passphrase_is_asked_for(tmp_path, monkeypatch):
    def typing(text, *words):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        return office.cli(*words)

    office, key = Office(tmp_path / "shop", init=False), new_key(tmp_path, "ecdsa", "芝麻 open")
    assert "Wrong passphrase" in typing("guess\n", "init", "--key", key).err
    assert typing("芝麻 open\n", "init", "--key", key).code == 0
    office.start()
    request = office.ask()
    assert "Wrong passphrase" in typing("guess\n", "approve", request).err
    assert typing("芝麻 open\n", "approve", request).code == 0
    assert typing("", "key", "rotate", "--no-passphrase").code == 3
    assert office.ok("halt", "R1", "--json").json["signed"] is False


def test_ssh_agent_signs_and_a_halt_never_waits_for_it(office, tmp_path, monkeypatch):
    office.start()
    key = new_key(tmp_path)
    assert "does not hold" in office.cli("key", "use", f"{key}.pub").err
    with ssh_agent(key) as (agent, socket):
        monkeypatch.setenv("SSH_AUTH_SOCK", socket)
        key.unlink()
        office.ok("key", "use", "agent")
        assert stock_accepts(approves(office))
        assert "socket" in office.ok("doctor").out
        request = office.ask()
        agent.send_signal(19)  # SIGSTOP: it takes connections and answers none
        assert office.ok("halt", "R1", "--json").json["signed"] is False
    assert "ssh-agent did not sign" in office.cli("approve", request).err
    assert (office.status()["state"], office.cli("doctor").code) == ("halted", 1)


@pytest.mark.parametrize("is_revoked", [False, True])
def test_an_old_key_keeps_its_decisions_and_makes_no_new_one(office, tmp_path, is_revoked):
    elsewhere = Office(tmp_path / "elsewhere")
    for each in (office, elsewhere):
        each.start()
        file = approves(each)
    stolen, desk = shutil.copy(keys.key_path(), tmp_path), WorkspaceDesk(str(office.root))
    desk.unlock("")
    Path(signers_path()).with_name("signed").unlink()  # as if another machine had signed
    office.ok("key", "rotate", "--no-passphrase")
    if is_revoked:
        old = office.ok("key", "list", "--json").json["keys"][0]
        office.ok("key", "revoke", old["fingerprint"])
        assert not stock_accepts(file, "-Overify-time=29990101")
    assert stock_accepts(
        file, f"-Overify-time={time.strftime('%Y%m%d%H%M', time.localtime(time.time() - 60))}"
    )
    assert all(map(is_whole, (office, elsewhere)))

    office.ask()
    (request,) = desk.view().requests
    document = json.loads(file.read_text()) | {"answers": request.id, "digest": request.digest}
    state = office.workspace().run("R1").read()
    text = json.dumps(document | {"workspace": state["workspace"], "place": state["place"]})
    signed = ssh_keygen("-Y", "sign", "-f", stolen, "-n", "oversight", given=text.encode())
    office.forge("R1", "decision", {"document": text, "signature": signed.stdout.decode()})
    assert (office.status()["state"], office.alarms()) == ("waiting", ["tampering"])
    assert "signed by a key" in office.status()["alarms"][0]["message"]
    desk.decide(Intent.answer(request, "approve"))  # an open desk goes over to the new key
    assert office.status()["state"] == "running"


def test_the_way_back_from_a_lost_key(office, monkeypatch):
    office.start()
    approves(office)
    os.unlink(keys.key_path())
    office.ok("halt", "R1")
    assert "--lost" in office.cli("init", "--no-passphrase").err
    rotate = ("key", "rotate", "--no-passphrase")
    assert office.refused(*rotate) == "key-locked"
    monkeypatch.setattr("sys.stdin", io.StringIO("lost\n"))
    assert office.refused(*rotate, "--lost") == "needs-terminal"
    monkeypatch.setattr("sys.stdin", Terminal("lost\n"))
    office.ok(*rotate, "--lost")
    office.ok("reopen", "R1")
    assert (is_whole(office), statuses(office)) == (True, ["revoked", "in use"])


def test_the_key_in_use_cannot_be_revoked_nor_a_revoked_one_used(office, tmp_path):
    key = new_key(tmp_path)
    mark = office.ok("key", "use", key, "--json").json["keys"][-1]["fingerprint"]
    assert mark in ssh_keygen("-l", "-f", key).stdout.decode()
    assert office.refused("key", "revoke", mark) == "key-in-use"
    office.ok("key", "rotate", "--no-passphrase")
    office.ok("key", "revoke", mark)
    assert "revoked" in office.cli("key", "use", key).err
