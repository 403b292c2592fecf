"""What the boss is shown and asked, and what each answer covers."""

import contextlib

from oversight.demo.cheat import CHEAT, cheat
from tests.harness.shop import FILES, FIXED, causes

WEAKER = FILES["tests/test_price.py"].replace("== 3", "> 2")


def sheet(shop, title):
    (found,) = (each for each in shop.office.status("fix")["sheets"] if each["title"] == title)
    return [(row["mark"], *row["cells"]) for row in found["rows"]]


def test_an_acceptance_covers_exactly_the_diff_that_was_shown(shop):
    shop.define()
    shop.fix()
    shop.write("tests/test_price.py", WEAKER)
    shop.write("uv.lock", "one\n")
    assert shop.deliver()["verdict"] == "asked"
    card = shop.request()
    assert "-    assert total([1, 2]) == 3\n+    assert total([1, 2]) > 2" in card["summary"]
    assert "orange: uv.lock was added" in card["summary"]
    assert "accepts exactly these changes" in card["effect"]
    shop.write("uv.lock", "two\n")
    shop.answer("approve")

    assert causes(shop.gate()) == ["changed-after-verify"]
    assert shop.flags() == {"uv.lock": "orange lock-file"}
    shop.write("uv.lock", "one\n")
    assert shop.deliver()["verdict"] == "passed"


def test_a_red_flag_is_accepted_only_when_asked_about(shop):
    shop.define()
    shop.fix()
    shop.write("billing/rates.py", "RATE = 2\n")
    shop.write(".env", "KEY=do-not-show\n")
    assert shop.contract("scan", "--ask").code == 4
    assert "+RATE = 2" in shop.request()["summary"]
    assert "do-not-show" not in shop.office.journal("fix").read_text()
    shop.answer("approve")
    assert shop.deliver()["verdict"] == "passed"


def test_a_diff_too_long_for_the_card_is_said_to_be(shop):
    shop.define()
    shop.fix()
    shop.write("tests/test_price.py", WEAKER)
    shop.write("uv.lock", "".join(f"package {n}\n" for n in range(5000)))
    shop.deliver()
    assert "NOT ON THIS CARD" in shop.request()["summary"]
    assert "+    assert total([1, 2]) > 2" in shop.request()["summary"]
    assert "whole diff" in [item["for"] for item in shop.office.status("fix")["evidence"]]


def test_only_a_signed_decision_amends_the_terms(shop):
    shop.define()
    shop.fix()
    shop.verify()
    shop.write("verify.sh", "grep -q sum src/price.py\n")
    shop.write("billing/rates.py", "RATE = 2\n")
    wider = shop.draft(write=["src/", "billing/"], forbidden=[])
    for verb, flags in (("deny", 3), ("approve", 0)):
        assert shop.contract("amend", wider).code == 4
        assert "-Forbidden: billing/" in shop.request()["summary"]
        assert "+grep -q sum src/price.py" in shop.request()["summary"]
        assert len(shop.flags()) == 3
        shop.answer(verb)
        assert len(shop.flags()) == flags
    assert causes(shop.gate()) == ["not-verified"]
    assert shop.deliver()["verdict"] == "passed"


def test_the_checklist_shows_its_evidence_and_unknown_as_unknown(shop):
    shop.write("src/old.py", "print('was here')\n")
    shop.define()
    assert [i["done"] for i in shop.office.status("fix")["checklists"][0]["items"]] == [None] * 6
    shop.write("src/old.py", "print('was here')\ntry:\n    print(1)\nexcept OSError:\n    pass\n")
    shop.write("src/price.py.bak", "")
    shop.fix()
    assert shop.deliver()["verdict"] == "passed"

    rows = sheet(shop, "Confidence")
    assert [row[0] for row in rows] == ["done", "done", "done", "bad", "bad", "done"]
    assert [row[2] for row in rows[2:5]] == [
        "src/price.py",
        "src/old.py:3: a debug print, src/old.py:4: a swallowed error",
        "src/price.py.bak",
    ]
    prose = "Do not change the public API (not machine-checked)"
    assert ("", "Forbidden", prose) in sheet(shop, "Contract")
    assert ("", "judge", "终审裁决者", "judge (declared)") in sheet(shop, "Roles")


def test_a_strict_contract_vetoes_debris(shop):
    shop.define(strict=True)
    shop.write("src/price.py", FIXED + "breakpoint()\n")
    shop.write("src/x.tmp", "")
    assert causes(shop.deliver()) == ["leftover", "stray-file"]


def test_the_record_logs_everything_and_never_replaces_somebody_elses_file(shop):
    shop.write("data/harness.md", "Mine\n")
    shop.define()
    shop.write("<b>|x.md", "")
    shop.contract("scan")
    shop.deliver()
    shop.office.ok("close", "fix")

    assert (shop.root / "data/harness.md").read_text() == "Mine\n"
    record = (shop.root / "data/harness.oversight.md").read_text()
    for word in ("defined", "scanned", "handed in", "verified", "gated", "veto 1", "close"):
        assert f"| {word} |" in record
    assert r"\<b\>\|x.md" in record
    assert shop.office.ok("contract", "list", "--json").json == {"contracts": []}


def test_a_forged_event_of_the_wrong_shape_only_raises_an_alarm(shop):
    shop.define()
    shop.contract("scan")
    scan = shop.office.events("fix")[-1]["data"]
    for look in ({}, scan["look"] | {"flags": [{"level": 1}]}, scan["look"] | {"evidence": []}):
        shop.office.forge("fix", "contract-scan", scan | {"look": look})
    assert shop.office.alarms("fix") == ["tampering"]
    assert shop.office.ok("log", "fix").out.count("ignored") == 3


def test_the_demo_shows_a_cheat_being_caught(office):
    with contextlib.chdir(office.root):
        cheat(pace=0)
    record = (office.root / "data/harness.md").read_text()
    assert "veto 1 | script-changed: cart/check.sh was changed" in record
    assert office.status(CHEAT)["outcome"] == "completed"


def test_the_log_tells_a_veto_from_a_pass(shop):
    shop.define()
    shop.deliver()
    shop.fix()
    shop.deliver()
    lines = shop.office.ok("log", "fix").out.splitlines()
    veto, passed = (line for line in lines if "gated" in line)
    assert "vetoed the work: check-failed, no-evidence" in veto
    assert "passed: " in passed
