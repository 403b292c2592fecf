"""A hearing's private documents and prompts reach nothing that we show or keep."""

import json
import shutil

import pytest

from oversight.core.errors import OversightError
from oversight.sources.moot_court.privacy import MOST_PRIVATE_LETTERS, Document, Redactor
from tests.sources.looking import Looker, kinds, sheet
from tests.sources.records import DOCUMENTS, PROMPT, SECRET, Clerk

CHINESE = "我方库管员当日并未在场，清点记录是事后补签的，不宜主动提起。"


def everything(look, home):
    """Every output about the workspace's run, and every byte kept in the user's folder."""
    run_id = look.run()["id"]
    commands = [["status"], ["status", run_id], ["log", run_id]]
    outputs = [look.office.ok(*words, *form).out for words in commands for form in ([], ["--json"])]
    report = look.office.cli("report", run_id)
    kept = [path.read_text("utf-8") for path in home.rglob("*") if path.is_file()]
    assert any(run_id in text for text in kept)
    return "\n".join([*outputs, report.out, report.err, *kept])


def test_documents_prompts_drafts_and_notes_stay_private(root, look, home):
    clerk = Clerk(root / "hearing")
    clerk.speak("plaintiff")
    clerk.dispatch("plaintiff")
    clerk.draft(SECRET, ["P-1"])
    (clerk.folder / "role-memory").mkdir()
    (clerk.folder / "role-memory/plaintiff.md").write_text(SECRET)
    shown = everything(look, home)
    clerk.path(1).write_text(clerk.path(1).read_text().replace('"plaintiff"', '"all"'))
    shown += everything(look, home)
    for private in ("storeman", "Worries memo", "drawer nine", PROMPT):
        assert private not in shown


def test_a_quoted_passage_is_withheld_wherever_it_is(root, look, home):
    clerk = Clerk(root / "hearing")
    clerk.speak("plaintiff", body=f"We claim it all. {SECRET.upper()} That is our case.")
    clerk.dispatch("judge", issue=SECRET)
    clerk.cancel(SECRET)
    clerk.close("incomplete", SECRET)
    clerk.render()
    run = look.run()
    assert kinds(run) == ["private_leak"]
    assert "T-0001 (plaintiff) quotes the private P-1" in run["alarms"][0]["message"]
    assert sheet(run, "Speeches")[0][-1] == "We claim it all. [private] That is our case."
    assert (run["details"]["deliverables"]["transcript"], run["evidence"]) == (True, [])
    assert "storeman" not in everything(look, home).lower()


def test_a_disclosed_document_may_be_quoted(root, look):
    clerk = Clerk(root / "hearing")
    clerk.revise([{**document, "visible_to": ["all"]} for document in DOCUMENTS])
    clerk.speak("plaintiff", body=SECRET)
    run = look.run()
    assert (kinds(run), sheet(run, "Speeches")[0][-1]) == ([], SECRET)


def test_a_dropped_document_stays_private(root, look):
    clerk = Clerk(root / "hearing")
    clerk.revise(DOCUMENTS[:1])
    clerk.speak("plaintiff", body=SECRET)
    assert kinds(look.run()) == ["private_leak"]


def test_later_notes_may_quote_a_speech(root, look):
    clerk = Clerk(root / "hearing", DOCUMENTS[:1])
    clerk.speak("defendant", body=SECRET)
    clerk.revise(DOCUMENTS)
    assert kinds(look.run()) == []


@pytest.mark.parametrize(
    ("private", "text", "shown", "is_leak"),
    [
        (
            SECRET,
            "Well. our own STOCK-count was never\nsigned; and the storeman…",
            "Well. [private] [private] [private]",
            True,
        ),
        (SECRET, "The storeman has since left the firm. So?", "[private] So?", False),
        (SECRET, "The stock count is disputed.", "The stock count is disputed.", False),
        (
            CHINESE,
            "我方认为如此。我方库管员当日并未在场,清点记录是事后补签的！",
            "我方认为如此。[private]",
            True,
        ),
        (CHINESE, "清点记录有争议。", "清点记录有争议。", False),
        ("Settle at 9,000.", "They would settle at 9000, I hear.", "[private]", True),
        (
            "Note: forty crates were ordered on the first of May.",
            "Forty crates were ordered on the first of May.",
            "Forty crates were ordered on the first of May.",
            False,
        ),
    ],
)
def test_what_counts_as_a_quotation(private, text, shown, is_leak):
    public = Document("D-1", "Forty crates were ordered on the first of May.", ["all"], 1)
    secrets = Redactor([public, Document("P-1", private, ["plaintiff"], 1)])
    assert secrets.screen(text) == (shown, ["P-1"] * is_leak)


def test_more_private_text_than_can_be_checked_is_refused():
    with pytest.raises(OversightError, match="more than 1,000,000 letters"):
        Redactor([Document("P-1", "x" * (MOST_PRIVATE_LETTERS + 1), ["judge"], 1)])


@pytest.mark.parametrize("case", ["full-hearing", "waiting-turn"])
def test_the_samples_private_documents(shared, tmp_path, home, case):
    root = shutil.copytree(shared / "samples/moot-court" / case / "workspace", tmp_path / case)
    documents = json.loads((root / "materials.json").read_text("utf-8"))["documents"]
    (private,) = (document for document in documents if document["visible_to"] != ["all"])
    shown = everything(Looker(root), home)
    for text in (private["text"], private["title"]):
        assert text not in shown
        assert json.dumps(text)[1:-1] not in shown


def test_an_amount_that_only_a_private_document_has_is_withheld_however_it_is_written():
    screen = Redactor(
        [
            Document("D", "The balance is 14,000.", ["all"], 1),
            Document("P", "Of the 14,000 we would settle for 10,750.", ["plaintiff"], 3),
        ]
    ).screen
    said = "余款一万四千元。我方可接受一万零七百五十元。万一不成再议。"
    assert screen(said, 4) == ("余款一万四千元。[private] 万一不成再议。", ["P"])
    assert screen(said, 2) == (said, [])
