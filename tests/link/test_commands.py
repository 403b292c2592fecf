"""`init --trust`, `machine`, and `link` as a stranger with its ssh key would find it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from oversight.api.boss import Boss, Intent
from oversight.store.signing.keys import key_path
from tests.session import Session
from tests.support import Office


@pytest.fixture
def public(office):
    return Path(key_path() + ".pub").read_text()


@pytest.fixture
def server(public, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return Office(tmp_path / "app", init=False)


def test_trusting_makes_no_key_and_nor_does_anything_after_it(server, public, tmp_path):
    saved = server.write("key.pub", "\ufeff\n" + public.replace("\n", "\r\n"))
    for named in (public, saved):
        assert server.ok("init", "--trust", named, "--json").json["key"] is None
    Office(tmp_path / "second", init=False).ok("init")
    server.ok("connect", "claude-code", "--user")
    assert not os.path.exists(key_path())
    assert len(server.ok("key", "list", "--json").json["keys"]) == 1
    assert "your desk's is trusted" in server.ok("doctor").out


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("-----BEGIN OPENSSH PRIVATE KEY-----\nsecret", "is a private key"),
        ("ssh-ed25519 AAAA", "holds no SSH key"),
    ],
)
def test_what_is_no_public_key_is_refused(server, content, told):
    for named in (content, server.write("key", content)):
        said = server.cli("init", f"--trust={named}")
        assert (said.code, told in said.err, "secret" in said.err) == (1, True, False)
    assert "nowhere.pub" in server.cli("init", "--trust", "nowhere.pub").err
    assert not (server.root / ".oversight").exists()


def test_adding_listing_and_removing(office, far, home):
    added = office.ok("machine", "add", "server", "--json", "--", *far.command).json
    assert (added["status"], added["workspaces"]) == ("live", [str(far.root)])
    assert "already" in office.cli("machine", "add", "Server").err
    far.cut()
    listed = office.ok("machine", "list")
    assert ("stale" in listed.out, "No route to host" in listed.err) == (True, True)
    assert "Did you mean server?" in office.cli("machine", "remove", "servre").err
    office.ok("machine", "remove", "server")
    assert office.ok("machine", "--json").json == {"machines": []}
    assert not (home / "state/oversight/machines/server").exists()


def test_the_default_is_the_users_own_ssh(office, monkeypatch):
    ssh = office.write("bin/ssh", '#!/bin/sh\necho "Permission denied: $*" >&2; exit 255')
    ssh.chmod(0o700)
    monkeypatch.setenv("PATH", str(ssh.parent))
    said = office.ok("machine", "add", "me@build.example").err
    assert "denied: me@build.example oversight link" in said
    assert "without asking for a password" in said


@pytest.mark.parametrize("name", ["-oBatchMode=yes", "..", "a/b", "a b", "a:b", ""])
def test_a_name_is_no_option_and_no_path(office, name):
    assert "cannot be a machine's name" in office.cli("machine", "add", "--", name).err


def test_a_damaged_list_is_named(office, home):
    (home / "config/oversight/machines.json").write_text('{"a": "ssh a"}')
    assert "machines.json is damaged" in office.cli("machine", "list").err


def test_no_agent_may_link_or_trust(office, home):
    session = Session(office)
    for words in ("machine add x -- sh", "machine", "link", "init --trust k.pub"):
        assert session.call(f"oversight {words}").action == "deny"
    for path in ("config/oversight/machines.json", "state/oversight/machines/a/outbox/1"):
        assert session.write(home / path).action == "deny"
    assert session.status()["requests"] == []


def test_without_a_signature_the_link_lets_nothing_go_on(far, tmp_path):
    far.start()
    asked, before = far.ask(), far.journal().read_bytes()
    with far.there():
        intent = Intent("approve", "R1", digest=far.events()[-1]["hash"], answers=asked)
        unsigned = {"document": Boss(str(far.root)).prepare(intent), "signature": ""}
    here = {"root": str(far.root), "run": "R1"}
    calls = [
        ("submit", here | unsigned),
        ("submit", unsigned | {"root": str(tmp_path)}),
        ("pins", here | unsigned),
        ("changes", here | {"run": "../../x"}),
        ("__init__", {}),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(far.end, **pipes) as link:

        def answer(line):
            print(line, file=link.stdin, flush=True)
            return next(m for m in map(json.loads, filter(str.strip, link.stdout)) if "id" in m)

        def call(method, params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return answer(json.dumps(message))

        assert "error" in answer("ls")
        assert "result" in call("follow", {"have": {str(far.root): {"../x": [1, ""]}}})
        assert all("error" in call(*each) for each in calls)
    assert (link.returncode, far.journal().read_bytes()) == (0, before)
