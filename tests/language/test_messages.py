"""A Message is English to everything but `tr`, and survives being stored."""

import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError, Refusal
from oversight.i18n import po
from oversight.i18n.language import follow_setting
from oversight.i18n.message import as_clause, capitalized, fill, join, msg, plural, term
from oversight.i18n.stored import json_copy, restore_messages, with_templates
from oversight.i18n.translation import tr, translated
from oversight.store.journals.checkpoints import load_checkpoint, save_checkpoint
from oversight.store.journals.journal import LONGEST_LINE, seal, unseal
from oversight.store.masking import mask
from oversight.views.replay.index import pack, unpack

CATALOGUE = r"""
msgid ""
msgstr ""
"Plural-Forms: nplurals=1; plural=0;\n"

msgid "sends {0} to {1}"
msgstr "向{1}发送{0}"

msgid "Ask again."
msgstr "请重新请示。"

msgid ""
"Say \"no\".\n"
"Then {{stop}} {0}."
msgstr "说“不”。\n再{{停}}{0}。"

msgid "Time"
msgstr "时长"

msgctxt "heading"
msgid "Time"
msgstr "时间"

msgid "{0} file"
msgid_plural "{0} files"
msgstr[0] "{0} 个文件"

msgctxt "role"
msgid "judge"
msgstr "法官"

msgctxt "role in harness"
msgid "judge"
msgstr "终审者"

msgctxt "separator"
msgid ", "
msgstr "，"

msgid "Not yet"
msgstr ""
"""
SENDS = msg("sends {0} to {1}", "report to board.pdf", "Time")
SENT = "向 Time 发送 report to board.pdf"
ASK = msg("Ask again.")


@pytest.fixture(autouse=True)
def catalogue(monkeypatch, home, tmp_path):
    (tmp_path / "zh").mkdir()
    (tmp_path / "zh/test.po").write_text(CATALOGUE)
    monkeypatch.setattr(po, "__file__", str(tmp_path / "po.py"))
    monkeypatch.setenv("OVERSIGHT_LANGUAGE", "zh")
    follow_setting(None)
    po._entries.cache_clear()
    yield
    po._entries.cache_clear()


def through_a_checkpoint(text, folder):
    save_checkpoint(path := str(folder / "checkpoint"), "", {"state": {"a": [1, text]}})
    return load_checkpoint(path, "")["state"]["a"][1]


WAYS = {
    "at once": lambda text, _: text,
    "journal": lambda text, _: unseal(seal(("k", {"t": text}), 1, "", Stamp(1, 1))[1])["data"]["t"],
    "writer": lambda text, _: seal(("k", {"t": text}), 1, "", Stamp(1, 1))[0]["data"]["t"],
    "checkpoint": through_a_checkpoint,
    "index": lambda text, _: unpack(pack([(0, text)]))[0][1],
    "twice": lambda text, _: json_copy(msg("{0}", json_copy(json_copy(text)))),
    "deepcopy": lambda text, _: copy.deepcopy(text),
    "unmasked": lambda text, _: mask(text)[:200].strip(),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("text", "english", "chinese"),
    [
        (SENDS, "sends report to board.pdf to Time", SENT),
        ("Ask again.", "Ask again.", "Ask again."),
        (fill(msg("sends {0} to {1}"), "a", "b"), "sends a to b", "向 b 发送 a"),
        (msg("Not yet"), "Not yet", "Not yet"),
        (msg("Time"), "Time", "时长"),
        (msg("Time", context="heading"), "Time", "时间"),
        (plural("{0} file", "{0} files", 1), "1 file", "1 个文件"),
        (plural("{0} file", "{0} files", 3), "3 files", "3 个文件"),
        (term("Judge", "role", "hearing"), "Judge", "法官"),
        (term("judge", "role", "harness"), "judge", "终审者"),
        (term("Time", "role"), "Time", "Time"),
        (
            msg('Say "no".\nThen {{stop}} {0}.', "{1}"),
            'Say "no".\nThen {stop} {1}.',
            "说“不”。\n再{停}{1}。",
        ),
        (join(", ", [msg("Time"), "drafts, done"]), "Time, drafts, done", "时长，drafts, done"),
        (capitalized(SENDS) + "!", "Sends report to board.pdf to Time!", f"{SENT}!"),
        ("> " + as_clause(ASK), "> Ask again", "> 请重新请示"),
        (str(Refusal("r", ASK, ASK)), "Ask again. Ask again.", "请重新请示。请重新请示。"),
        (msg("({0})", OversightError(ASK)), "(Ask again.)", "(请重新请示。)"),
    ],
)
def test_it_is_english_until_it_is_shown(text, english, chinese, way, tmp_path):
    kept = WAYS[way](text, tmp_path)
    assert json.dumps(kept) == json.dumps(english)
    assert (tr(kept), type(tr(kept))) == (chinese, str)
    assert translated({"rows": [(kept, 1)]}) == {"rows": [(chinese, 1)]}


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text(), st.text())
def test_no_argument_is_ever_changed(file, host):
    shown = tr(json_copy(msg("sends {0} to {1}", f"<{file}>", f"<{host}>")))
    assert shown == f"向 <{host}> 发送 <{file}>"


def test_an_argument_is_stored_only_in_the_english():
    written = with_templates({"text": SENDS})
    assert json.dumps(written).count("board.pdf") == 1
    written["text"] = "[private text withheld]"
    assert tr(restore_messages(written)["text"]) == "[private text withheld]"


@pytest.mark.parametrize(
    "layout",
    [
        [12, "", "Ask again."],
        [12, "", "sends {0} to {1}", 1, 2],
        [12, "", "sends {0} to {1}", 1],
        [12, "", "sends {0} to {1}", 1, 1, 1],
        [12, "", "sends {0.__class__} to {1}", 1, 1],
        [12, "", "{0}", [12, "", "Ask again.", 0]],
        [12, "^", "x", 12],
        [12, "+"],
        [12, [], {}],
        "Ask again.",
        None,
    ],
)
def test_a_stored_template_counts_only_if_it_spells_the_english(layout):
    def shown(layout):
        notes = [["t", layout], ["gone", 0, layout], 7, []]
        return tr(restore_messages({"t": "sends a to b", "i18n": notes})["t"])

    assert shown([12, "", "sends {0} to {1}", 1, 1]) == "向 b 发送 a"
    assert shown(layout) == "sends a to b"


def test_templates_never_make_an_event_too_large():
    count = LONGEST_LINE // 20
    event, _ = seal(("k", {"texts": [ASK] * count}), 1, "", Stamp(1, 1))
    assert event["data"] == {"texts": [ASK] * count}


def test_a_secret_is_masked_though_only_the_english_shows_it_to_be_one():
    text = msg("{0} password={1}", ASK, "hunter2hunter2")
    assert mask(text) != text
    assert translated([text, ASK], mask) == [mask(text), "请重新请示。"]
