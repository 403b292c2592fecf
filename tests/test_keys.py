import io
import shutil
import subprocess
from pathlib import Path

import pytest

from oversight.store.signing import keys
from oversight.store.signing.signers import Signers, signers_path
from tests.support import Office

needs_openssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")


def ssh_keygen(*words, given=b""):
    return subprocess.run(["ssh-keygen", *map(str, words)], input=given, capture_output=True)


@needs_openssh
def test_stock_ssh_keygen_verifies_each_kind_of_decision(office):
    office.start()
    commands = [("approve", office.ask()), ("deny", office.ask())]
    commands += [("halt", "R1"), ("reopen", "R1"), ("close", "R1"), ("halt", "--all")]
    for words in commands:
        path = Path(office.ok(*words, "--note", "准奏", "--json").json["file"])
        verify = ("-Y", "verify", "-f", signers_path(), "-I", "boss", "-n", "oversight")
        assert ssh_keygen(*verify, "-s", f"{path}.sig", given=path.read_bytes()).returncode == 0
        assert ssh_keygen(*verify, "-s", f"{path}.sig", given=b"other").returncode != 0


@needs_openssh
@pytest.mark.parametrize(("namespace", "signer"), [("oversight", "boss"), ("git", None)])
def test_a_signature_by_ssh_keygen_counts_only_in_our_namespace(office, namespace, signer):
    signed = ssh_keygen("-Y", "sign", "-f", keys.key_path(), "-n", namespace, given=b"text")
    assert signed.returncode == 0
    assert Signers().signer_of("text", signed.stdout.decode()) == signer


@pytest.mark.parametrize(
    ("line", "signer"),
    [
        ("\ufeffme@example,other {key} a comment\r\n", "me@example"),
        ('me namespaces="git,oversight" {key}', "me"),
        ('me namespaces="git" {key}', None),
        ('me valid-before="20200101" {key}', None),
        ("me cert-authority {key}", None),
        ("# me {key}", None),
    ],
)
def test_allowed_signers(office, line, signer):
    key = " ".join(Path(keys.key_path() + ".pub").read_text().split()[:2])
    Path(signers_path()).write_text(line.format(key=key))
    assert Signers().signer_of("text", keys.load_key(None)("text")) == signer


def test_a_key_with_a_passphrase_signs_only_with_it(tmp_path, monkeypatch):
    def typing(text, *words):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        return office.cli(*words)

    office = Office(tmp_path, init=False)
    assert "--no-passphrase" in typing("", "init").err
    assert typing("芝麻开门\n", "init").code == 0
    office.start()
    request = office.ask()
    assert "no passphrase" in typing("", "approve", request).err
    assert "Wrong passphrase" in typing("guess\n", "approve", request).err
    assert office.status()["state"] == "waiting"
    assert typing("芝麻开门\n", "approve", request).code == 0


def test_init_is_repeatable_private_and_invisible_to_git(office):
    office.start()
    key = Path(keys.key_path()).read_bytes()
    assert office.ok("init", "--json").json["created"] is False
    assert (Path(keys.key_path()).read_bytes(), office.status()["state"]) == (key, "running")
    for path in (Path(keys.key_path()), office.root / ".oversight", office.journal()):
        assert path.stat().st_mode & 0o077 == 0
    subprocess.run(["git", "init", "-q"], cwd=office.root, check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=office.root) == b""


def test_doctor_finds_a_key_that_nobody_trusts(office):
    assert "no passphrase" in office.ok("doctor").out
    Path(signers_path()).write_text("")
    assert office.cli("doctor").code == 1
