"""Runs that release 5b64b4d left half-way finish under the rules that they began with."""

import pytest

from tests.golden.stored import clock_of, restore, user_at
from tests.ministries.conftest import Ministry
from tests.ministries.half_way import KEPT, LAX_DISPATCH, play
from tests.support import RECOVERY


@pytest.fixture
def office(tmp_path):
    with user_at(tmp_path), clock_of(KEPT):
        yield Ministry(restore(KEPT, tmp_path), init=False)


def finish(office, run_id):
    office.advance(run_id, to="done")
    office.ok("check")
    assert office.status(run_id)["outcome"] == "completed"
    return [row["mark"] for row in office.sheet("Acceptance", run_id).values()].count("done")


def test_its_drafter_may_still_audit_and_send_placeholders(office):
    play(office, "DRAFTED", "step RUN audit --as chancellery --actor ann")
    play(office, "DRAFTED", "step RUN guardian-sign --as war", *LAX_DISPATCH)
    assert finish(office, "DRAFTED") == 4


def test_its_empty_log_counts_without_the_packets_file(office):
    log = office.write("org/SENT_EXECUTION_LOG.md", "")
    office.ok("step", "SENT", "execute", "--as", "works", "--evidence", log)
    play(office, "SENT", "submit RUN budget-log --as revenue --note TEXT")
    assert finish(office, "SENT") == 4


def test_its_previewed_rollback_is_carried_out(office):
    play(office, "LOCKED", RECOVERY[0] + " --also site/index.md")
    play(office, "LOCKED", RECOVERY[1] + " --also site/index.md", *RECOVERY[2:], "reopen RUN")
    assert office.read("site/index.md") == "Stable\n"
    assert finish(office, "LOCKED") == 5


def test_a_new_run_beside_them_has_the_new_rules_even_from_a_copy_of_the_old_pipeline(office):
    pipeline = office.events("SENT")[0]["data"]["pipeline"]
    office.workspace().start("R1", pipeline)
    office.advance("R1", to="dispatch")
    assert office.rule_against(LAX_DISPATCH[0]) == "placeholder"
