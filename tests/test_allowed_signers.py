"""allowed_signers means to us what it means to ssh-keygen."""

import os
import random
import time
from pathlib import Path

import pytest

from oversight.store.signing import keys
from oversight.store.signing.signers import Signers, signers_path
from tests.test_key_changes import approves, is_whole, new_key, statuses
from tests.test_keys import needs_openssh, ssh_keygen

pytestmark = needs_openssh

NAMES = [
    *("boss", "me,boss", "*", "b?ss", "bo*", '"boss"', '"a b,boss"', 'bo"ss"', "  boss", "boss,"),
    *("!boss", "*,!boss", "boss,!b*", "boss,!other", '"boss', "#boss", '""'),
]
OPTIONS = [
    *(f'namespaces="{n}"' for n in ("oversight", "*", "over*", "oversigh?", "git,oversight", "")),
    *(f'namespaces="{n}"' for n in ("git", "!oversight", "*,!oversight", "oversight,!o*", "!git")),
    *(f'namespaces="{n}"' for n in ("*,!git", "Oversight", "[o]versight", "git, oversight")),
    *(r'namespaces="a\"b,oversight"', 'namespaces="a b,oversight"', r'namespaces="oversight\"'),
    *('NameSpaces="oversight"', "namespaces=oversight", 'namespaces="oversight', "namespaces"),
    *(f'namespaces="oversight,{"x" * length}"' for length in (1022, 1023)),
    *("cert-authority", "CERT-AUTHORITY", "no-touch-required", 'command="x"', ""),
    *(
        f'{option}="{moment}"'
        for option in ("valid-before", "valid-after", "VALID-Before")
        for moment in (
            *("20200101", "20990101", "209901011200", "20990101120000", "20200101120000Z"),
            *("20990101z", "20990101UTC", "20990231", "20991301", "2099010", "2099-01-01"),
            *("209901012400", "20990101000061", "19700101Z", "19600101", "", "20990101+0100"),
        )
    ),
]
KEYS = ["{kind} {key}", "{kind}\t {key}", "{kind} {key} a comment", '{kind} {key} "', "{key}"]
KEYS += ["{kind} {key}=", "{kind} {key}!", "{kind} {short}", "ssh-rsa {key}", "{kind}"]
ENDS = ["\n", "", "\r\n", " \r\n", "\n\n", "\0 x\n"]


class Signed:
    """A signature that nothing remembers, and both verdicts on it under a given list."""

    def __init__(self, folder, kind="ed25519"):
        private = new_key(folder, kind)
        self.kind, self.key = Path(f"{private}.pub").read_text().split()[:2]
        self.file = folder / "text.sig"
        made = ssh_keygen("-Y", "sign", "-f", private, "-n", "oversight", given=b"text")
        self.file.write_bytes(made.stdout)

    def verdicts(self, text):
        text = text.format(kind=self.kind, key=self.key, short=self.key[:-4])
        Path(signers_path()).parent.mkdir(parents=True, exist_ok=True)
        Path(signers_path()).write_bytes(text.encode())
        verify = ("-Y", "verify", "-f", signers_path(), "-I", "boss", "-n", "oversight")
        stock = ssh_keygen(*verify, "-s", self.file, given=b"text").returncode == 0
        return Signers().signer_of("text", self.file.read_text()) is not None, stock


@pytest.fixture
def signed(tmp_path):
    return Signed(tmp_path)


@pytest.fixture
def zone(monkeypatch):
    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


def assert_agree(signed, texts):
    verdicts = {text: signed.verdicts(text) for text in texts}
    assert [text for text, (ours, stock) in verdicts.items() if ours != stock] == []
    assert {ours for ours, _ in verdicts.values()} == {True, False}


def test_each_part_of_a_line_is_read_as_ssh_keygen_reads_it(signed):
    texts = [f"{name} {KEYS[0]}\n" for name in NAMES]
    texts += [f"boss {option} {KEYS[0]}\n" for option in OPTIONS]
    texts += [f"boss {key}\n" for key in KEYS] + [f"boss {KEYS[0]}{end}" for end in ENDS]
    texts += [f"# a comment{mark}boss {KEYS[0]}\n" for mark in "\n\r\f\x85\u2028"]
    assert_agree(signed, texts)


def test_so_are_lists_put_together_at_random(signed):
    chance = random.Random(1)

    def mostly(usual, every):
        return chance.choice(every[:usual] if chance.random() < 0.8 else every)

    def line():
        picked = (mostly(5, OPTIONS), chance.choice(OPTIONS))[: chance.randrange(3)]
        options = mostly(1, [",", ",,", " ", ""]).join(picked)
        return f"{mostly(9, NAMES)} {options}\t{mostly(4, KEYS)}{mostly(1, ENDS)}"

    assert_agree(signed, ["\n".join(line() for _ in range(n % 2 + 1)) for n in range(200)])


@pytest.mark.parametrize("kind", ["rsa", "ecdsa"])
def test_so_are_other_types_of_key(tmp_path, kind):
    texts = [f"boss {key}\r\n" for key in (*KEYS, "rsa-sha2-512 {key}")]
    assert_agree(Signed(tmp_path, kind), texts)


@pytest.mark.parametrize("name", ["EAST-9", "WEST8", "STD5DST,J1/0,J365/25"])
def test_so_are_times_in_any_zone(signed, zone, name):
    zone(name)
    moments = [
        time.strftime(f"%Y%m%d%H%M{suffix}", broken_down(time.time() + minutes * 60))
        for minutes in (-90, -30, 30, 90)
        for suffix, broken_down in (("", time.localtime), ("Z", time.gmtime))
    ]
    ends = ("after", "before")
    assert_agree(signed, [f'boss valid-{e}="{m}" {KEYS[0]}\n' for m in moments for e in ends])


def own_key():
    return " ".join(Path(keys.key_path() + ".pub").read_text().split()[:2])


def alarms(office):
    return [(a["kind"], a["message"]) for a in office.ok("status", "--json").json["alarms"]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("boss no-touch-required {key}", "unknown"),
        ('boss valid-before="soon" {key}', "YYYYMMDD"),
        ("boss cert-authority {key}", "certificate authority"),
        ("*,!boss {key}", "rule out the boss"),
        ("boss ssh-ed25519 AAAA", "No public key"),
        ("{key}", "No public key"),
    ],
)
def test_a_line_that_cannot_be_used_is_told(office, line, cause):
    with open(signers_path(), "a") as file:
        file.write(f'\nme namespaces="git" {own_key()}\n{line.format(key=own_key())}\n')
    [(kind, message)] = alarms(office)
    assert kind == "bad_signers"
    assert f"Line 4 of {signers_path()}" in message
    assert cause in message
    assert message in office.ok("key", "list").err


def test_a_list_that_cannot_be_read_is_told(office):
    os.unlink(signers_path())
    os.mkdir(signers_path())
    assert f"Cannot read {signers_path()}" in alarms(office)[0][1]


def test_a_key_decides_until_its_end_and_not_again_when_the_clock_goes_back(office, monkeypatch):
    now = time.time()
    end = time.strftime("%Y%m%d%H%M%S", time.localtime(now + 7200))
    Path(signers_path()).write_text(f'boss namespaces="oversight",valid-before="{end}" {own_key()}')
    office.start()
    approves(office)
    request = office.ask()
    assert (statuses(office), alarms(office)) == (["in use"], [])
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: now + 4 * 3600)
        assert "Line 1" in alarms(office)[0][1]
    assert office.refused("approve", request) == "signature"
    assert is_whole(office)


@pytest.mark.parametrize("is_marked", [True, False], ids=["ours", "the first release's"])
def test_a_revocation_outlasts_the_clock_and_the_zone(office, zone, monkeypatch, is_marked):
    zone("EAST-12")
    old = keys.load_key(None)
    office.ok("key", "rotate", "--no-passphrase")
    office.ok("key", "revoke", office.ok("key", "--json").json["keys"][0]["fingerprint"])
    if not is_marked:
        listed = Path(signers_path())
        listed.write_text(listed.read_text().replace(" (revoked)", ""))
    zone("WEST11")
    monkeypatch.setattr(time, "time", lambda: 1_000_000_000)
    assert Signers().signer_of("new", old("new")) is None
    assert statuses(office) == ["revoked", "in use"]


def test_rotating_keeps_what_else_the_list_holds(office):
    line = f'"the boss,boss" valid-after="20200101",namespaces="*" {own_key()} mine'.encode()
    Path(signers_path()).write_bytes(b"# caf\xe9\r\n" + line + b"\r\n")
    office.start()
    approves(office)
    office.ok("key", "rotate", "--no-passphrase")
    assert Path(signers_path()).read_bytes().startswith(b"# caf\xe9\r\n" + line + b" (retired)\n")
    office.ok("key", "revoke", office.ok("key", "--json").json["keys"][0]["fingerprint"])
    assert (is_whole(office), statuses(office)) == (True, ["revoked", "in use"])
