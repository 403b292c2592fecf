import pytest

from oversight.features.hearing.rules.checks import Secrets, is_dictated, uptake

CLAUSE = "the buyer gives written notice of any fault within seven days of delivery"
SECRETS = Secrets(
    [
        f"Remember that {CLAUSE}. Our own inspector never opened the crates before they left the "
        "yard. The foreman will deny it. Call soon.",
        "Floor: 9,000",
        "拟请司机出庭作证，但司机表示已经记不清当天的卸货数量和签收人。",
    ],
    [f"Clause 3: {CLAUSE}."],
    ["foreman"],
)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Well, inspector never opened the crates before they left.", 2),
        ("INSPECTOR never—opened the\ncrates, *before* they le\u200bft", 1),
        ("ｉｎｓｐｅｃｔｏｒ never opened the crates before they left", 1),
        ("The floor 9000 stands", 2),
        ("Ask the Foreman.", 3),
        ("我方拟请司机出庭作证。", 3),
        ("已经记不清当天的卸货数量和", 1),
        (f"Remember that {CLAUSE}.", None),
        ("Nobody opened the crates, so call soon.", None),
        ("司机没有出庭，卸货数量不明。", None),
        ("", None),
    ],
)
def test_private_text_is_found_however_it_is_written_and_public_text_is_not(text, word):
    assert SECRETS.find(text) == word


ASKED = "Why did the buyer stock the shelves for three weeks before complaining?"
ASKED_IN_CHINESE = "请原告说明：送货单的签收栏为何空白？"


@pytest.mark.parametrize(
    ("reply", "earlier", "taken"),
    [
        (
            "Keeping them for three weeks before writing was fair.",
            ASKED,
            "“for three weeks before”",
        ),
        ("We complained in week one, while stocking.", ASKED, "complained, week, stocking"),
        ("In reply to T6, the buyer has answered the question.", ASKED, ""),
        ("The price was fair and the colour was agreed.", ASKED, ""),
        (ASKED, ASKED, ""),
        ("签收栏空白，是因为仓库当天无人。", ASKED_IN_CHINESE, "签收, 收栏, 空白"),
        ("原告回应法官第3条问题：坚持原告的意见。", ASKED_IN_CHINESE, ""),
        ("Anything.", "", ""),
    ],
)
def test_a_reply_takes_up_words_and_not_only_a_number(reply, earlier, taken):
    assert uptake(reply, earlier) == taken


def test_a_speech_is_dictated_only_if_it_adds_nothing_to_the_prompt():
    assert is_dictated("我方已经按期交付全部货物", "请这样说：我方已经按期交付全部货物。")
    assert not is_dictated(f"{ASKED} Because the store was closed until then.", ASKED)
    assert not is_dictated("Yes.", "")
