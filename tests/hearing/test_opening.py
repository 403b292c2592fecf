"""What `oversight run hearing` opens, and what it lets each role do."""

import json
from pathlib import Path

import pytest

from oversight.api.team.plan import Wish, make_plan
from oversight.core.errors import OversightError
from oversight.engine.opening import Allowance
from oversight.features.hearing.case_file import built_in_case
from oversight.features.hearing.effects import HearingEffects
from oversight.i18n.language import showing_in


def plan(office, case=None, **wish):
    wish["files"] = {"case": case} if case else {}
    return make_plan(office.workspace(), Wish("hearing", runtime="codex", **wish), str(office.root))


def own_case(office, name="lease.json", **changes):
    office.write(name, json.dumps(json.loads(Path(built_in_case()).read_text()) | changes))
    return name


def test_with_no_input_it_is_the_built_in_case_of_the_user_s_language(office):
    english = plan(office)
    with showing_in("zh"):
        chinese = plan(office)
    assert ("shelving" in english.opening.title, "展示柜" in chinese.opening.title) == (True, True)
    assert plan(office).id == english.id != chinese.id


def test_a_speaker_may_write_drafts_and_nobody_may_run_anything(office):
    allowances = plan(office, case=own_case(office)).opening.allowances
    assert allowances.pop("clerk") == Allowance()
    assert [*allowances.values()] == [Allowance(writes=["hearings/lease/drafts"])] * 3


def test_a_case_whose_name_is_no_id_gets_one(office):
    assert plan(office, case=own_case(office, "租赁 纠纷.json")).id.startswith("hearing-")


def test_a_sentence_is_the_only_document_and_the_boss_is_told(office):
    opening = plan(office, sentence="The tenant wants the deposit back.").opening
    (document,) = opening.kept["hearing"]["documents"]
    assert (document["text"], document["visible_to"]) == ("The tenant wants the deposit back.", [])
    assert "--case FILE" in opening.warnings[0]


@pytest.mark.parametrize("key", ["sentence", "title"])
def test_what_every_role_reads_may_give_nothing_away(office, key):
    with pytest.raises(OversightError, match="repeats a private document"):
        plan(office, case=own_case(office), **{key: "底价一万零七百五十"})


def test_it_is_opened_once_and_does_not_go_on_with_a_changed_case(office):
    first, workspace = plan(office, case=own_case(office)), office.workspace()
    run = workspace.start(first.id, first.opening.table)
    for _ in range(2):
        HearingEffects().finish_opening(workspace, run, plan(office, case="lease.json").opening)
    assert [event["kind"] for event in office.events("lease")].count("convene") == 1
    with pytest.raises(OversightError, match="lease was opened on another case"):
        plan(office, case=own_case(office, title="Another"))
