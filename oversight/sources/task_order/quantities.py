"""Finds amounts and durations in a sentence, in digits or in Chinese or English words."""

import re
from typing import Literal, NamedTuple

from oversight.core.errors import OversightError
from oversight.core.units import LARGEST, parse_amount

_HAN_DIGITS = {**{digit: n for n, digit in enumerate("零一二三四五六七八九")}, "两": 2, "〇": 0}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
}
_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "w": 10**4, "million": 10**6}
_SECONDS = {
    r"hours?|hrs?|h|小时|钟头": 3600,
    r"minutes?|mins?|分钟|分(?![之析发派支段别])": 60,
    r"seconds?|secs?|s|秒钟?": 1,
    r"days?|d|天": 86400,
    r"刻钟": 900,
    r"m": 60,
}
_IDIOMS = {
    r"\b(?:half an|a half|one half|half)[ -]hour\b": "30 minutes",
    r"\bthree[ -]quarters of an hour\b": "45 minutes",
    r"\b(?:a )?quarter(?: of an|-| ) ?hour\b": "15 minutes",
    r"\bhalf a million\b": "500000",
    r"\ban?(?= (?:hour|minute|day|hundred|thousand|million)\b)|\ba single\b": "one",
    r"\b(hour|minute|day)s? and a half\b": r"and a half \1",
    r"\btwice\b": "2 times",
    r"\bthrice\b": "3 times",
    r"(?<!\bat )\bonce(?=\s*(?:$|[.,;:)|]|at most|only|and\b|then\b))": "1 times",
    r"(?<![个\d一二两三四五六七八九十])半个?(?=小时|钟头|分钟)": "0.5",
    r"(?<![时一二三四五六七八九])十分(?=[^\W钟])": "很",  # "very", not ten minutes
    r"(小时|钟头|分)半": r"个半\1",
}

_HAN = "".join([*_HAN_DIGITS, *_HAN_POWERS])
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_SCALE = "hundred|thousand|million"
# Takes in more than is valid, so that `1,5` or `1/2` is refused whole and never read as `5` or `2`.
_DIGITS = r"\.?\d+(?:[ol]*[.,_'’/⁄:]\d+|[eol]\d+| \d{3}(?!\d)| \d+[/⁄]\d+)*"
_NUMBER = (
    rf"{_DIGITS}(?: ?(?:[十百千万亿](?:[{_HAN}]|\d(?![\d次]))*|(?:k|w|{_SCALE})(?![a-z])))?"
    rf"|[{_HAN}]+(?:点[{_HAN}]+)?"
    rf"|\b(?:{_WORD})(?:[ -](?:{_WORD}|{_SCALE})|(?<=[dn]) and (?:{_WORD}))*\b"
)
_QUANTITY = re.compile(
    rf"(?P<number>{_NUMBER})(?P<half> ?个半| and a half)?"
    rf"(?:[ -]?个? ?(?P<unit>{'|'.join(_SECONDS)})(?![a-z]))?"
)
_VAGUE = re.compile("[几数上][十百千万]")  # "some tens of"


class Quantity(NamedTuple):
    start: int
    end: int
    value: float | None  # seconds if it has a unit; None if it is malformed or ambiguous
    unit: Literal["", "time", "m"]  # a lone `m` is minutes here, but may have meant millions
    in_words: bool


def spelled_out(words: str) -> str:
    """Rewrite idioms such as "half an hour" and "twice" as a number and a unit."""
    for idiom, plain in _IDIOMS.items():
        words = re.sub(idiom, plain, words)
    return words


def seconds_in(unit: str) -> int | None:
    return next((size for name, size in _SECONDS.items() if re.fullmatch(name, unit)), None)


def quantities(words: str) -> list[Quantity]:
    """The quantities in folded text. The parts of `1 hour 30 minutes` come back as one."""
    found: list[Quantity] = []
    last_size = 0
    for match in _QUANTITY.finditer(words):
        size = seconds_in(match["unit"] or "") or 0
        value = _value(match["number"], whole=not size)
        if _VAGUE.match(words, max(0, match.start() - 1)):
            value = None
        if value is not None:
            value = round((value + (0.5 if match["half"] else 0)) * (size or 1), 3)
        gap = words[found[-1].end : match.start()].strip() if found else None
        if 0 < size < last_size and gap in ("", "and", "又"):
            head = found.pop()
            total = None if value is None or head.value is None else head.value + value
            found.append(head._replace(end=match.end(), value=total, unit="time"))
        elif last_size and gap == "":  # `1h30` leaves its last unit to the imagination
            found.append(found.pop()._replace(end=match.end(), value=None))
        elif not re.search(r"[a-z_§#$¥€£]$", words[: match.start()][-1:]):
            unit: Literal["", "time", "m"] = "m" if match["unit"] == "m" else "time" if size else ""
            in_words = not re.search(r"\d", match["number"])
            found.append(Quantity(match.start(), match.end(), value, unit, in_words))
        else:
            size = 0
        last_size = size
    return found


def _value(number: str, whole: bool) -> float | None:
    if len(number) > 80:
        return None
    if re.search(f"[{_HAN}]", number):
        value = _han(number.replace(" ", ""))
    elif number[0].isalpha():
        value = _english(number)
    else:
        value = _digits(number, whole)
    return value if value is not None and value <= LARGEST else None


def _digits(number: str, whole: bool) -> float | None:
    digits = number.rstrip("abcdefghijklmnopqrstuvwxyz")
    scale = _SCALES.get(number[len(digits) :], 1)
    digits = re.sub("['’]", ",", digits.strip())
    if re.fullmatch(r"\d*\.\d+", digits) and (scale > 1 or not whole):
        return float(digits) * scale
    try:
        return parse_amount(digits) * scale
    except OversightError:
        return None


def _english(number: str) -> float:
    total = group = 0
    for word in re.split("[ -]", number):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group


def _han(number: str) -> float | None:
    if number[0] in "万亿":
        return None
    if decimal := re.fullmatch(r"(.)点(.)([万亿]?)", number):
        whole, tenth = _HAN_DIGITS.get(decimal[1]), _HAN_DIGITS.get(decimal[2])
        if whole is None or tenth is None:
            return None
        return (whole + tenth / 10) * _HAN_POWERS.get(decimal[3], 1)
    total = group = 0.0
    digit: float | None = None
    last_power = 10
    for part in re.findall(r"[\d.,]+|.", number):
        if part in _HAN_POWERS:
            last_power = _HAN_POWERS[part]
            if last_power >= 10**4:
                total, group = total + (group + (digit or 0)) * last_power, 0
            else:
                group += (1 if digit is None else digit) * last_power
            digit = None
        elif digit:  # 两三次, "two or three times"
            return None
        elif part in _HAN_DIGITS:
            digit = _HAN_DIGITS[part]
            last_power = last_power if digit else 10
        elif (digit := _digits(part, whole=False)) is None:
            return None
    # A digit at the end takes the next place down: 三万五 is 35,000.
    return total + group + (digit or 0) * last_power / 10
