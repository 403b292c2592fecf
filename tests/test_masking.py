"""Secrets are masked in whatever leaves the desk, and the card still shows the exact call."""

import hashlib
import subprocess
import sys

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.notify.notices import Notices, request_notice, terminal_sequence
from oversight.store.masking import MASK, mask
from tests.session import Session, until
from tests.test_notifications import an_inbox, following

# Put together here, so that no scanner takes this file for a leak.
NOISE = "q7Xw2LmP9zRt4VbN8cKd3HsJ6fGy1AeU5oWi0TnZ" * 3
GITHUB = "ghp_" + NOISE[:36]
DIGEST = hashlib.sha256(b"").hexdigest()
KEY = "PRIVATE KEY-----"

TOKENS = [
    GITHUB,
    "github_pat_11" + NOISE[:80],
    "sk-ant-api03-" + NOISE[:95],
    "sk-proj-" + NOISE[:60],
    "sk_live_" + NOISE[:24],
    "AKIA" + NOISE[:16].upper(),
    "AIza" + NOISE[:35],
    "xoxb-" + "1234567890-1234567890-" + NOISE[:24],
    "glpat-" + NOISE[:20],
    "hf_" + NOISE[:34],
    f"eyJ{NOISE[:20]}.eyJ{NOISE[:30]}.{NOISE[:43]}",
    # Only the library knows these.
    "SK" + DIGEST[:32],
    DIGEST[:32] + "-us12",
    f"M{NOISE[:23]}.{NOISE[:6]}.{NOISE[:27]}",
    "AKC" + NOISE[:40],
]
PLACES = [
    "curl -H 'Authorization: Bearer SECRET' https://x.example",
    'curl -H "Authorization: Basic SECRET" https://x.example',
    "curl -H 'X-Api-Key: SECRET' https://x.example",
    "curl -u admin:SECRET https://x.example",
    "curl 'https://x.example/?access_token=SECRET&page=2'",
    "git push https://bob:SECRET@x.example/a.git main",
    "redis-cli -u redis://:SECRET@db:6379",
    "redis-cli -h db -a SECRET ping",
    "mysql -u root -pSECRET shop",
    "sshpass -p SECRET ssh -p 22 db",
    "docker login -u bob -p SECRET",
    "echo SECRET | docker login --password-stdin",
    "deploy --password SECRET --force",
    "deploy --client-secret='SECRET' --force",
    "PGPASSWORD=SECRET psql shop",
    'export STRIPE_KEY="SECRET"; make',
    "DB_PASS=SECRET make",
    "aws configure set aws_secret_access_key SECRET",
    "gh secret set DEPLOY --body SECRET",
    "psql -c \"alter user bob password 'SECRET'\"",
    '{"password": "SECRET", "user": "bob"}',
    'curl -d "{\\"apiKey\\":\\"SECRET\\"}"',
    "Log in, the password is SECRET and then deploy",
    "My API key is SECRET thanks",
    "数据库密码是SECRET，请登录",
]
ORDINARY = [
    f"git checkout {DIGEST[:40]} && docker pull app@sha256:{DIGEST}",
    f"toolu_01{NOISE[:22]} SHA256:{NOISE[:43]} 123e4567-e89b-12d3-a456-426614174000",
    "git push git@x.example:shop/api.git && curl http://localhost:8080/a@b http://db:5432",
    'curl -H "Authorization: Bearer $TOKEN" --token "${TOKEN}" https://bob:$PASS@x.example',
    "mkdir -p src && ssh -p 2222 db && mysql -u root -p shop && docker run -u 1000:1000 app",
    "pip install sk-learn-examples; npm_config_cache=/tmp npm ci; git switch task-12345678901234",
    "Fix the password reset, since the token is expired and the secret is missing",
    "max_tokens=4096 sort --key=2 TOKEN_FILE=token.txt SSH_KEY=~/.ssh/id PWD=/srv",
    "token = response.json()['token']; sorted(rows, key=len); Tokens: 120,000",
    "pytest tests/test_token.py::test_refresh_token_expires_after_30_days",
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_vendors_token_is_masked_whole(token):
    assert mask(f"use {token} for it") == f"use {MASK} for it"


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_known_by_its_place(place):
    masked = place.replace("SECRET", MASK)
    assert mask(place.replace("SECRET", "hunter2Hunter9")) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("password = swordfish", f"password = {MASK}"),
        (f'"a\\nsk-ant-{NOISE}"', f'"a\\n{MASK}"'),
        ("PASSWORD='two words' make", f"PASSWORD='{MASK}' make"),
        ("psql postgres://bob:p/a@ssw0rd@db/shop", f"psql postgres://bob:{MASK}@db/shop"),
        (
            f"-----BEGIN {KEY}\nMII\nab\n-----END {KEY} ok",
            f"-----BEGIN {KEY}{MASK}-----END {KEY} ok",
        ),
        (f"echo '-----BEGIN RSA {KEY} MIIab", f"echo '-----BEGIN RSA {KEY}{MASK}"),
        (f"Use {GITHUB[:11]}… · main", f"Use {MASK}… · main"),
        ("`git push https://bob:hunt` failed", f"`git push https://bob:{MASK}` failed"),
        ('deploy --password "two wo', f'deploy --password "{MASK}'),
    ],
)
def test_a_secret_with_spaces_or_with_its_end_cut_off(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("text", ORDINARY)
def test_hashes_ids_and_ordinary_words_stay(text):
    assert mask(text) == text


@pytest.mark.parametrize("piece", ["eyJ", "://a:", "token=(", "curl ", "--a-", "sk-", "1", "set "])
def test_a_secret_is_found_after_much_hostile_text(piece):
    assert mask(f"{piece * 50_000}\n{GITHUB}").endswith(f"\n{MASK}")


def test_ordinary_text_does_not_load_the_library():
    program = (
        "import sys; from oversight.store.masking import mask;"
        f"mask('git push origin {DIGEST}'); sys.exit('detect_secrets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("words", [(), ("--json",)])
def test_a_report_is_masked_and_the_card_is_not(office, words):
    session = Session(office, prompt=f"{'Deploy it. ' * 5}Use {GITHUB}")
    command = f"git push https://bob:hunter2@x.example/a.git {'main ' * 28}{GITHUB}"
    session.call(command)
    assert session.request()["summary"] == command
    office.ok("deny", session.request()["id"], "--note", f"not with {GITHUB}")
    said = office.ok("report", session.run, *words).out
    assert ("x.example/a.git" in said, "hunter2" in said, GITHUB[:8] in said) == (
        True,
        False,
        False,
    )


def test_a_notice_is_masked_before_it_is_cut():
    notice = request_notice("shop", "R1", "external", f"{'x ' * 90}SK{DIGEST[:32]} now")
    assert notice.body.endswith(f"x {MASK} now")


def test_the_terminal_and_a_service_are_told_no_secret(office, home):
    office.start()
    desk, notices = WorkspaceDesk(str(office.root)), Notices()
    notices.new_in(desk.view())
    office.ask(text=f"post with {GITHUB}")
    assert f"post with {MASK}" in terminal_sequence(
        notices.new_in(WorkspaceDesk(str(office.root)).view())
    )
    with an_inbox(home) as inbox, following(WorkspaceDesk(str(office.root))):
        inbox.up()
        until(lambda: inbox.has(f"post with {MASK}"))


def test_rendered_records_are_masked(office):
    office.start("R1", "--title", f"Deploy with {GITHUB}", at="execute")
    records = "".join(path.read_text() for path in office.root.glob("org/*.md"))
    assert (f"Deploy with {MASK}" in records, GITHUB in records) == (True, False)


def test_an_export_warns_of_secrets_in_events_and_in_evidence(office):
    office.start(at="execute")
    assert "looks like" not in office.ok("export", "R1").out
    office.write("org/log.md", f"Logged in with {GITHUB}\n")
    office.ok("step", "R1", "execute", "--as", "works", "--evidence", "org/log.md")
    office.ask(text="run mysql -phunter2")
    said = office.ok("export", "R1").out
    assert "is in the file org/log.md." in said
    assert f"is in event(s) {office.events()[-1]['seq']}." in said
