"""Tells amounts from other numbers, and finds those that only a private text has."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from oversight.core.numerals import Number, numbers_in

_TELLING = 1000  # from here on any number is an amount
_SMALL = 100  # up to here none is, and between the two only money

_CODES = ("rmb", "cny", "usd", "eur", "gbp", "hkd", "twd", "jpy")
_MONEY_BEFORE = (*"$¥€£币幣", *_CODES)
_MONEY_AFTER = (*"元圆圓块塊€", "美元", "欧元", "港", "yuan", "dollar", "euro", "pound", *_CODES)
_NOT_AFTER = (*"%‰号號", "per cent", "percent")
_NOT_BEFORE = ("第", "分之", "article", "section")
_SAYINGS = "十万火急 十万八千里 不怕一万 一千零一夜 一万个不 一千个不 退一万步 三千世界"
# 万一 and 千万不要, with any numeral that only seems to belong to them.
_NOT_NUMBERS = (
    r"(?:万|周|星期|统|唯|第)[一二三四五六](?=千万|万一)"
    r"|(?<![\d一二两兩三四五六七八九十百千壹贰叁肆伍陆柒捌玖拾佰仟])万一(?![千百万])"
    r"|(?:(?<=[十百万拾佰])|(?<=\d\d)|(?<=\d\d ))千万(?=[不别別要记記得])"
)
_BEFORE_A_YEAR = (
    r"\b(?:in|since|until|during|year|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?(?: \d\d?(?:st|nd|rd|th)?)?,?(?: of)?) $"
    r"|\d[-/.]\d\d?[-/.]$"
)
_AFTER_A_YEAR = r" ?年|[-/.]\d\d?[-/.]\d|[-/]\d\d?(?!\d)"
_UNSEEN = dict.fromkeys([0xAD, 0xFEFF, *range(0x200B, 0x2010), *range(0x202A, 0x202F)])
_UNSEEN |= dict.fromkeys(range(0x2060, 0x206A))


class Amount(NamedTuple):
    value: int  # in whole units: cents hide nothing
    start: int  # in the text as `plain` gives it
    is_telling: bool  # it can only be this amount, and is not small


def plain(text: str) -> str:
    """A Chinese comma stays one, since it more often ends a clause than groups figures."""
    clauses = text.translate(_UNSEEN).split("，")
    return "，".join(unicodedata.normalize("NFKC", clause) for clause in clauses).casefold()


def amounts_in(text: str) -> Iterator[Amount]:
    text = plain(text)
    if "万" in text or "萬" in text:
        text = re.sub(_NOT_NUMBERS, lambda found: "…" * len(found[0]), text.replace("萬", "万"))
    for saying in _SAYINGS.split():
        text = text.replace(saying, "…" * len(saying))
    for number in numbers_in(text):
        if _SMALL + 1 <= number.value < 10**15 and (amount := _amount(number, text)):
            yield amount


def _amount(number: Number, text: str) -> Amount | None:
    value, start, end = int(round(number.value, 2)), number.start, number.end
    before, written, after = text[max(0, start - 24) : start], text[start:end], text[end : end + 12]
    if before.rstrip().endswith(_MONEY_BEFORE) or after.lstrip().startswith(_MONEY_AFTER):
        return Amount(value, start, number.is_sure or written.endswith("m"))
    if before.rstrip().endswith(_NOT_BEFORE) or after.lstrip(" ").startswith(_NOT_AFTER):
        return None
    if written[0].isdecimal() and _is_in_a_name(before, after):
        return None
    may_be_year = 1900 <= value < 2100 and len(written) == 4 and "千" not in written
    if may_be_year and (re.search(_BEFORE_A_YEAR, before) or re.match(_AFTER_A_YEAR, after)):
        return None
    is_dated = (may_be_year and value % 50) or (written.isdecimal() and _is_a_day(value))
    return Amount(value, start, number.is_sure and value >= _TELLING and not is_dated)


def _is_in_a_name(before: str, after: str) -> bool:
    """Figures in a hash, or in the id of a document. In a command, `\\n` is no letter."""
    beyond = after.lstrip("abcdef")
    is_after_a_letter = "a" <= before[-1:] <= "z" and before[-2:-1] != "\\"
    return is_after_a_letter or (beyond != after and beyond[:1].isdecimal())


def _is_a_day(value: int) -> bool:
    year, month, day = value // 10000, value // 100 % 100, value % 100
    return 1900 <= year < 2100 and 1 <= month <= 12 and 1 <= day <= 31


class PrivateAmounts:
    """The amounts of private texts that no public text has. `named` ones count from 101."""

    def __init__(
        self, private: Iterable[str], public: Iterable[str], named: Iterable[str] = ()
    ) -> None:
        self._private, self._public, self._named = list(private), list(public), list(named)

    @cached_property
    def values(self) -> set[int]:
        """Read only once a text has an amount in it, which few tool calls do."""
        values = {a.value for text in self._private for a in amounts_in(text) if a.is_telling}
        return values | {a.value for text in self._named for a in amounts_in(text)}

    @cached_property
    def _known(self) -> set[int]:
        return {amount.value for text in self._public for amount in amounts_in(text)}

    def find(self, text: str) -> list[Amount]:
        found = (amount for amount in amounts_in(text) if amount.value in self.values)
        return [amount for amount in found if amount.value not in self._known]
