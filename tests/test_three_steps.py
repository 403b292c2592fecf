"""A decision is prepared, signed and submitted, and only plain text passes between the steps."""

import json
import shutil
import subprocess

import pytest

from oversight.api.boss import Boss, Intent, Signed
from oversight.core.errors import OversightError, Refusal
from oversight.store.signing.keys import key_path
from oversight.views.lookup import find_run

needs_ssh_keygen = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="no ssh-keygen")


def shown(office):
    return find_run(str(office.root), "R1", ()).view()


def boss(office, **options):
    return Boss(str(office.root), **options)


def signed_elsewhere(document, key=None):
    command = ["ssh-keygen", "-Y", "sign", "-n", "oversight", "-f", key or key_path()]
    done = subprocess.run(command, input=document.encode(), capture_output=True, check=True)
    return Signed(*json.loads(json.dumps([document, done.stdout.decode()])))


@pytest.fixture
def approval(office):
    office.start()
    office.ask(text="寄出 the report")
    return boss(office).prepare(Intent.answer(shown(office).requests[0], "approve", "好"))


@needs_ssh_keygen
def test_stock_ssh_keygen_signs_between_preparing_and_submitting(office, approval):
    assert len(shown(office).requests) == 1
    receipt = boss(office).submit(signed_elsewhere(approval))
    assert (receipt.signed, shown(office).requests) == (True, ())
    with open(receipt.file) as copy:
        assert copy.read() == approval
    office.ok("key", "rotate", "--no-passphrase")
    assert office.ok("check", "R1", "--json").json["journals"][0]["signed"] == 1


@needs_ssh_keygen
@pytest.mark.parametrize("harm", ["edited", "stranger", "unsigned"])
def test_only_the_trusted_key_over_the_same_bytes_counts(office, approval, tmp_path, harm):
    stranger = tmp_path / "stranger"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", stranger], check=True)
    signed = {
        "edited": signed_elsewhere(approval)._replace(document=approval.replace("好", "不")),
        "stranger": signed_elsewhere(approval, stranger),
        "unsigned": Signed(approval, ""),
    }[harm]
    before = office.journal().read_bytes()
    with pytest.raises(Refusal) as refused:
        boss(office).submit(signed)
    assert (refused.value.rule, office.journal().read_bytes()) == ("signature", before)


def test_a_document_counts_only_while_what_was_shown_stands(office):
    office.start()
    office.ok("halt", "R1")
    reopening = boss(office).sign(boss(office).prepare(Intent.reopen(shown(office))))
    office.ok("halt", "R1")
    with pytest.raises(Refusal) as refused:
        boss(office).submit(reopening)
    assert (refused.value.rule, shown(office).state) == ("outdated", "halted")


def test_a_halt_needs_no_signature_and_counts_once(office):
    office.start()
    halt = Signed(boss(office).prepare(Intent.halt(shown(office))), "")
    assert (boss(office).submit(halt).signed, shown(office).state) == (False, "halted")
    office.ok("reopen", "R1")
    with pytest.raises(Refusal, match="recorded already"):
        boss(office).submit(halt)


@pytest.mark.parametrize("field", ["id", "run"])
def test_a_submitted_halt_cannot_name_a_path(office, field):
    office.start()
    document = json.loads(boss(office).prepare(Intent.halt(shown(office)))) | {field: "../x"}
    with pytest.raises(OversightError):
        boss(office).submit(Signed(json.dumps(document), ""))
    assert shown(office).state == "running"


@pytest.mark.parametrize(("mode", "rule"), [("read_only", "read-only"), ("is_replaying", "replay")])
def test_read_only_and_replay_refuse_every_step(office, approval, mode, rule):
    signed, idle = boss(office).sign(approval), boss(office, **{mode: True})
    steps = ((idle.prepare, Intent.halt_all()), (idle.sign, approval), (idle.submit, signed))
    for step, argument in steps:
        with pytest.raises(Refusal) as refused:
            step(argument)
        assert refused.value.rule == rule


def test_the_command_line_takes_the_same_path(office, approval):
    assert office.refused("--read-only", "approve", shown(office).requests[0].id) == "read-only"
    assert len(shown(office).requests) == 1
