"""What the core and the views make of a Message keeps its words and its arguments."""

import subprocess

from oversight.core.excerpts import cut
from oversight.i18n.message import join, msg
from oversight.i18n.stored import json_copy
from oversight.i18n.translation import tr
from oversight.views.timeline import timeline_row
from tests.session import Session


def test_a_cut_text_is_its_beginning_with_whole_sentences_still_translated(chinese):
    text = json_copy(join(" · ", (msg("Keep waiting."), join("\n", (msg("Wait again."), "done")))))
    assert all(cut(text, n) == str.__getitem__(text, slice(n)) for n in range(len(text) + 2))
    assert tr(cut(text, len(text) - 1)) == "请继续等待。 · 请再次等待。\ndon"


def test_a_row_names_the_judge_in_its_pipelines_terms_and_leaves_a_note_alone(chinese):
    event = {"at": 0, "kind": "note", "data": {"actor": "judge", "role": "judge", "text": "done"}}
    rows = [timeline_row(event, True, pipeline) for pipeline in ("harness", "hearing")]
    assert [tr(row.who) for row in rows] == ["终审者", "法官"]
    assert (tr(rows[0].what), tr(rows[0].text)) == ("备注", "done")


def test_a_folder_that_the_sentence_names_is_not_named_again(chinese, office):
    billing = office.root.parent / "billing"
    subprocess.run(["git", "init", "-q", billing], check=True)
    session = Session(office)
    session.call("git -C ../billing push")
    assert office.ok("status").out.count(f"{billing.name}") == 2  # the command, and the sentence
