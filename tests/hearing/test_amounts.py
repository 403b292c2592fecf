"""An amount that only a private document has is known however either side writes it."""

import json
import random
import re
from unittest import mock

import pytest

from oversight.core.amounts import PrivateAmounts, amounts_in
from tests.hearing.court import Court

SPELLINGS = """
    10,750 | 10750 | 10 750 | 10.750 | 10'750 | 10_750 | 1,0750 | 10，750 | １０，７５０
    | １０７５０ | 10,750.00 | 10.750,00 | ¥10750 | RMB10750 | 10750yuan | 10.75k | 10.75 K
    | 10k750 | 10.75 thousand | 10 thousand 750 | 1.075万 | 1.075 萬 | 1.075w | 1万750
    | 1万零750 | 1万0750 | 1万7百5 | 1万零7百50 | 一万零七百五十 | 一万〇七百五十
    | 一万七百五十 | 一万零七百五 | 一萬零七百五十 | 壹万零柒佰伍拾 | 壹萬零柒佰伍拾圓整
    | 一点零七五万 | 一〇七五〇 | 一零七五零 | 幺零七五零 | 一○七五○ | 一万零七五〇
    | 一 万 零 七 百 五 十 | 一万**零七百**五十 | 一万零七\u200b百五十 | 1 0 7 5 0 | 1-0-7-5-0
    | ten thousand seven hundred and fifty | Ten Thousand, Seven Hundred Fifty | ten grand 750
    | ten-thousand-seven-hundred-fifty | ten point seven five thousand
    | one zero seven five zero | one oh seven five oh | 一万零七百五十元五角 | 一万又七百五十
    | 一万\n零七百五十 | 一万零七百\n五十
"""


def gives_away(said, private, public="", named=()):
    return bool(PrivateAmounts([private], [public], named).find(said))


@pytest.mark.parametrize("written", [each.strip() for each in SPELLINGS.split("|")])
def test_every_spelling_is_the_same_amount_in_a_speech_and_in_either_kind_of_document(written):
    for sentence in (f"We would take {written}, no less.", f"我方底价是{written}，不能再少。"):
        assert gives_away(sentence, "Settle for 10,750.")
        assert gives_away("Say 10,750.", sentence)
        assert not gives_away("Say 10,750.", "Settle for 10,750.", public=sentence)
        assert not gives_away(sentence, "Settle for 10,000, 10,700, 17,500, 1,075 or 750元.")


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("一万七", 17000),
        ("1万7", 17000),
        ("一万七五", 17500),
        ("一万零七", 10007),
        ("两万两千二", 22200),
        ("兩千五", 2500),
        ("十万", 100_000),
        ("一千万不能再少", 10**7),
        ("一亿二", 120_000_000),
        ("三亿零五十万", 300_500_000),
        ("一万零七百五十一次付清", 10750),
        ("八万三天内付清", 80000),
        ("万一一万零七百五十不行", 10750),
        ("96500 万一不行再说", 96500),
        ("一万零七百五十千万别说", 10750),
        ("八万陆续支付", 80000),
        ("两万三分两期", 23000),
        ("10,750 w/ interest", 10750),
        ("I said no. 10750 it is", 10750),
        ("两千年底前付清", 2000),
        ("10,750，200件另算", 10750),
        ("一、〇、七、五、〇", 10750),
        ("ten seven fifty", 10750),
        ("twelve hundred", 1200),
        ("a thousand", 1000),
        ("half a million", 500_000),
        ("two and a half thousand", 2500),
        ("$1.2m", 1_200_000),
        ("between nine thousand and twelve thousand", 9000),
        ("between nine thousand and twelve thousand", 12000),
        ("ten thousand and one month to pay", 10000),
        ("ten thousand seven", 10007),
        ("we would settle for 2000", 2000),
        ("we would settle for 2024", 2024),
    ],
)
def test_an_amount_is_read_as_people_say_it(said, value):
    assert gives_away(said, f"Our floor is {value:,}.")


@pytest.mark.parametrize(
    "words",
    [
        "万一他不来，千万不要声张",
        "周一千万不要迟到，万万不可",
        "十万火急，退一万步说，不怕一万就怕万一",
        "按万分之五计息，百分之三十",
        "2024年3月2日",
        "二〇二四年三月二日",
        "2000-03-02, 2/3/2000 and 20240302",
        "in 2000, and on March 2, 2000",
        "the 2019 model",
        "at 10:30, 40 units of 120 kg at 500 each",
        "民法典第1079条，第一千零七十九条",
        "documents D1200 and 3f1200ab9c",
        "items 1, 2, 3, 4",
        "a grand total, a 5m shelf",
    ],
)
def test_dates_small_numbers_and_sayings_are_no_amounts_though_both_say_them(words):
    assert not gives_away(words, words)


def test_a_year_or_a_saying_does_not_give_an_equal_amount_away():
    private = "$2,024, $10,000, $11,000, $1,000 or $10,000,000"
    assert not gives_away("In 2024 or 2024年, 万一不成，千万不要，万万不可", private)


def test_less_than_a_thousand_counts_if_it_is_money_or_is_listed():
    assert gives_away("七百五", "最低750元")
    assert gives_away("seven hundred and fifty", "Settle for 750.", named=["750"])
    assert not gives_away("七百五", "It weighs 750.")


def in_chinese(n, digits="零一二三四五六七八九", units=("", "十", "百", "千"), big=("万", "亿")):
    """Written by place, which is not how the reader goes about it."""
    said, is_gap = "", False
    for place, digit in zip(range(len(str(n)) - 1, -1, -1), map(int, str(n)), strict=True):
        said += (digits[0] * is_gap + digits[digit] + units[place % 4]) * bool(digit)
        is_gap = not digit
        if place in (4, 8) and n // 10**place % 10000:
            said += big[place // 8]
    return said


def in_english(n):
    ones = "- one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    ones = f"{ones} fifteen sixteen seventeen eighteen nineteen".split()
    tens = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
    for size, name in (
        (10**9, "billion"),
        (10**6, "million"),
        (1000, "thousand"),
        (100, "hundred"),
    ):
        if n >= size:
            rest = n % size
            tail = f"{' and' * (rest < 100)} {in_english(rest)}" if rest else ""
            return f"{in_english(n // size)} {name}{tail}"
    return ones[n] if n < 20 else tens[n // 10 - 2] + f"-{ones[n % 10]}" * bool(n % 10)


def spellings(n):
    usual = in_chinese(n)
    yield from (usual, f"{n}", f"{n:,}", f"{n:,}.00", f"{n:,}".replace(",", " "), in_english(n))
    yield in_chinese(n, "零壹贰叁肆伍陆柒捌玖", ("", "拾", "佰", "仟"))
    yield in_chinese(n, "零壹貳參肆伍陸柒捌玖", ("", "拾", "佰", "仟"), ("萬", "億"))
    yield re.sub("二(?=[百千])", "两", usual).replace("一十", "十", usual.startswith("一十"))
    yield re.sub("(?<=万.)千$|(?<=千.)百$|(?<=百.)十$", "", usual)
    yield f"{n}".translate(str.maketrans("0123456789", "〇一二三四五六七八九"))
    yield f"{n:,}".translate(str.maketrans("0123456789,", "０１２３４５６７８９，"))
    yield f"{n / 10000:.4f}".rstrip("0").rstrip(".") + "万"
    yield f"{n / 1000:.3f}".rstrip("0").rstrip(".") + "k"
    if n > 10000 and n % 10000 >= 100:
        yield f"{n // 10000}万{n % 10000}"


@pytest.mark.parametrize("seed", range(4))
def test_any_amount_is_read_as_itself_and_as_no_other(seed):
    dice = random.Random(seed)
    for _ in range(150):
        tail = "".join(dice.choices("00000123456789", k=dice.randint(3, 9)))
        n = int(f"{dice.randint(1, 9)}{tail}")
        for written in spellings(n):
            text = dice.choice(
                ("底价是{}元。", "万一不成，千万别低于{}块", "Take ${}, or leave it.")
            )
            found = {a.value for a in amounts_in(text.format(written)) if a.is_telling}
            assert found == {n}, written


def test_no_jumble_of_numerals_breaks_the_reader():
    dice = random.Random(0)
    words = [
        *"0179零一两十百万亿点.,，- ²٣廿kw",
        " and ",
        " a ",
        " half ",
        " point ",
        " oh ",
        " ten ",
    ]
    for _ in range(5000):
        assert all(a.value > 100 for a in amounts_in("".join(dice.choices(words, k=9))))
    assert not list(amounts_in("9" * 5000))
    list(amounts_in("一万亿" * 2000 + "零" * 20000))


def refusal_of(court, text):
    result = court.cli(f"hearing speak RUN --as plaintiff --text '{text}' --json", court.speaker)
    return result.json.get("refused")


def test_the_speech_that_gave_away_the_floor_is_refused_and_is_not_ticked_as_clean(hooked):
    hooked.speaker = hooked.play("opening").call("plaintiff")
    assert refusal_of(hooked, "我方可以接受一万零七百五十元。") == "private-text"
    assert "七百五十" not in json.dumps(hooked.office.events("H1"), ensure_ascii=False)
    assert refusal_of(hooked, "万一不成，被告千万不要忘了一万四千元余款。") is None
    assert hooked.point("privacy")["findings"] == ["stopped repeating private text (1 time)"]


@pytest.mark.parametrize("secrets", [[], ["23,500"]])
def test_an_amount_counts_whether_or_not_it_is_listed(office, secrets):
    documents = [
        {"id": "4100", "text": "余款为叁万元。", "visible_to": "all"},
        {"id": "P", "text": "见4100：30,000里可让到两万三千五。", "visible_to": "plaintiff"},
    ]
    documents[1]["secrets"] = secrets
    office.write("case.json", json.dumps({"documents": documents}))
    court = Court(office)
    court.ok("hearing open RUN --case case.json")
    court.speaker = court.call("plaintiff")
    assert refusal_of(court, "We ask for 23.5k.") == "private-text"
    assert refusal_of(court, "By 4100 we ask for 30,000.") is None


def test_a_hearing_begun_under_the_first_rules_keeps_them(court):
    with mock.patch("oversight.engine.workspace.RULES_VERSION", 1):
        court.play("opening")
    court.speaker = court.call("plaintiff")
    assert refusal_of(court, "We would take 10750.") == "private-text"
    assert refusal_of(court, "一万零七百五十") is None
