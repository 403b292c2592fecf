"""Reads the numbers in a text: in figures, in Chinese numerals, in English words, or in a mix."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_DIGITS = "〇○◯零 一壹幺 二两兩贰貳弍 三叁參叄参 四肆 五伍 六陆陸 七柒 八捌 九玖"
_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SCALES = {
    10: "十 拾",
    100: "百 佰 hundred",
    1000: "千 仟 thousand grand k",
    10**4: "万 萬 w",
    10**6: "million mn m",
    10**8: "亿 億",
    10**9: "billion bn",
}
_FIGURES = (
    {word: str(n) for n, forms in enumerate(_DIGITS.split()) for word in forms}
    | {word: str(n) for n, word in enumerate(_ONES.split())}
    | {"nought": "0"}
)
_TENS_OF = {word: n for n, word in enumerate(_TENS.split(), 2)} | {"廿": 2, "卅": 3}
_SCALE_OF = {word: scale for scale, words in _SCALES.items() for word in words.split()}
# After these, a last digit may begin the next word: 一万一次付清, ten thousand and one month.
_COUNTED = "次天日个個笔筆期年月周并並起共分续續加与與照考直定旦律致切样樣"
_PERIODS = ("day", "week", "month", "year")
_LONGEST = 24  # words in one number, or characters in one figure

# Figures in groups of three or of four, figures, a word, or any one character.
_WORD = re.compile(
    r"[1-9]\d{0,2}([,，.'’_ ])\d{3}(?:\1\d{3})*(?!\d|,\d{3})(?:(?!\1)[.,]\d\d?(?!\d))?"
    r"|\d{1,4}(?:,\d{4})+(?!\d)|\d+(?:\.\d+)?|[a-z]+|[^ \t*_`~]"
)


class Number(NamedTuple):
    value: float
    start: int
    end: int
    is_sure: bool = True  # otherwise it is one of several ways to read those words


class _Word(NamedTuple):
    text: str
    start: int
    end: int
    figures: str = ""
    scale: int = 0


def numbers_in(text: str) -> Iterator[Number]:
    """`text` is in lower case, with figures of ordinary width."""
    for words in _phrases(text):
        yield from _recited(words, text)
        yield from _counted(_with_decimals(words), text)


def _phrases(text: str) -> Iterator[list[_Word]]:
    """The runs of words that may belong to one number."""
    found = list(_WORD.finditer(text))
    names = [*(each[0] for each in found), "", "", "", ""]
    words: list[_Word] = []
    for n, each in enumerate(found):
        name, at, ahead = each[0], each.span(), names[n + 1 : n + 5]
        if name[0].isdecimal() and len(name) <= _LONGEST:
            words.append(_Word(name, *at, _plain(name, ahead[0] in _SCALE_OF)))
        elif name in _FIGURES or (words and name in ("oh", "o")):
            words.append(_Word(name, *at, _FIGURES.get(name, "0")))
        elif name in _TENS_OF:
            words += (_Word(name, *at, str(_TENS_OF[name])), _Word(name, *at, scale=10))
        elif name in _SCALE_OF and _is_scale(name, words):
            words.append(_Word(name, *at, scale=_SCALE_OF[name]))
        elif name == "half" and ahead[0] == "a" and ahead[1] in _SCALE_OF:
            words.append(_Word(name, *at, "0.5"))
        elif words and name == "half" and names[n - 2] == "and":
            words += (_Word(name, *at), _Word(name, *at, "5"))
        elif words and name in ("点", "點", "point") and _is_digit(ahead[0]):
            words.append(_Word(name, *at))
        elif words and not _links(words[-1], name, ahead):
            yield words
            words = []
    if words:
        yield words


def _is_scale(name: str, before: list[_Word]) -> bool:
    """Not the 万 that begins 万一, nor the "grand" of "10,750 grand total"."""
    if name in ("m", "w", "grand"):
        return bool(before) and float(before[-1].figures or 0) < 1000
    return bool(before) or name in "十拾" or len(name) > 2


def _is_digit(name: str) -> bool:
    return name.isdecimal() or name in _FIGURES or name == "oh"


def _links(last: _Word, name: str, ahead: list[str]) -> bool:
    """Whether a number may go on past this word."""
    if name == "a":
        return ahead[0] == "half" or last.text == "half"
    if name == "and":
        return (last.scale >= 100 and len(last.text) > 1) or ahead[:2] == ["a", "half"]
    if name in "又\n" and last.scale >= 100 and not _is_english(last):
        return ahead[0] in _FIGURES
    if name in ",，、" and len(last.figures) == 1:
        return len(_FIGURES.get(ahead[0], ahead[0])) == 1
    if name == ",":
        return last.scale >= 1000 and len(last.text) > 1 and not _SCALE_OF.keys().isdisjoint(ahead)
    return name in "-\n" and (_is_english(last) or len(last.figures) == 1)


def _is_english(word: _Word) -> bool:
    return word.text.isascii() and word.text.isalpha()


def _plain(figures: str, is_scaled: bool) -> str:
    """Without separators. 10.750 is ten thousand and more, and 1.075万 has a fraction."""
    if figures.isdecimal() or figures.startswith("0."):
        return figures
    *groups, last = re.split(r"\D", figures)
    has_one_point = len(groups) == 1 and "." in figures
    is_fraction = len(last) < 3 or (has_one_point and (is_scaled or len(last) > 3))
    is_fraction |= has_one_point and len(groups[0]) > 3
    return "".join(groups) + ("." if is_fraction else "") + last


def _recited(words: list[_Word], text: str) -> Iterator[Number]:
    """A number given piece by piece: 一〇七五〇, 1 0 7 5 0, ten seven fifty."""
    if not 1 < len(words) <= _LONGEST or any(w.scale > 10 or "." in w.figures for w in words):
        return
    start, end = words[0].start, words[-1].end
    if all(len(word.figures) == 1 for word in words):
        is_list = any(mark in text[start:end] for mark in ",，、\n")
        if len(words) > (3 if is_list else 2):
            yield Number(float("".join(word.figures for word in words)), start, end, not is_list)
    elif _is_english(words[0]) and all(word.figures or word.scale for word in words):
        pieces = (f"{number.value:.0f}" for number in _counted(words, text))
        yield Number(float("".join(pieces) or 0), start, end, False)


def _with_decimals(words: list[_Word]) -> list[_Word]:
    """Joins digits into one figure: after a spoken point, and in 一〇七五万 or 一万七五."""
    joined: list[_Word] = []
    n = 0
    while n < len(words):
        word, is_point = words[n], not words[n].figures and not words[n].scale
        may_join = (lambda w: w.figures.isdecimal()) if is_point else _is_chinese_digit
        rest = list(takewhile(may_join, words[n + 1 : n + _LONGEST]))
        figures, end = "".join(each.figures for each in (word, *rest)), (word, *rest)[-1].end
        ends_a_number = bool(joined) and n + len(rest) + 1 == len(words)
        if is_point:
            whole = joined.pop() if joined and joined[-1].figures.isdecimal() else word
            word = whole._replace(figures=f"{whole.figures or 0}.{figures}", end=end)
        elif _is_chinese_digit(word) and (len(figures.lstrip("0")) > 2 or ends_a_number):
            word = word._replace(figures=figures, end=end)
        else:
            rest = []
        joined.append(word)
        n += 1 + len(rest)
    return joined


def _is_chinese_digit(word: _Word) -> bool:
    return bool(word.figures) and word.text in _DIGITS


def _counted(words: list[_Word], text: str) -> Iterator[Number]:
    """Adds up digits and scales, and begins another number where they cannot go on."""
    terms: list[tuple[float, _Word]] = []  # each with its scale's word, the largest first
    held: _Word | None = None  # figures that have no scale yet
    start, after_zero = words[0].start, False
    for word in words:
        if word.scale:
            lower = [term for term in terms if term[1].scale < word.scale]
            del terms[len(terms) - len(lower) :]
            count = sum(value for value, _ in lower) + (float(held.figures) if held else 0)
            value = (count if held or lower else 1) * word.scale
            if terms and value >= terms[-1][1].scale:
                yield from _total(terms, None, False, start, text)
                terms, start = [], (held or word).start
            terms.append((value, word))
            held, after_zero = None, False
            continue
        if held or (terms and float(word.figures) >= terms[-1][1].scale):
            yield from _total(terms, held, after_zero, start, text)
            terms, held, start, after_zero = [], None, word.start, False
        if terms and not float(word.figures):
            after_zero = True
        else:
            held = word
    yield from _total(terms, held, after_zero, start, text)


def _total(
    terms: list[tuple[float, _Word]], rest: _Word | None, after_zero: bool, start: int, text: str
) -> Iterator[Number]:
    total = sum(value for value, _ in terms)
    if not rest or not terms:
        last = rest or terms[-1][1]
        is_sure = last.text != "m"  # or metres
        yield Number(float(rest.figures) if rest else total, start, last.end, is_sure)
        return
    scale, figures = terms[-1][1], rest.figures
    is_apart = text[rest.end : rest.end + 9].lstrip(" ").startswith((*_COUNTED, *_PERIODS))
    if is_apart:
        yield Number(total, start, scale.end)
    is_sure = not is_apart or rest.text not in ("一", "陆", "陸", "参", "參", "one")
    # In speech 一万七 is 17,000, as the next scale down goes without saying.
    is_clipped = len(scale.text) == 1 and not after_zero and figures[0] != "0"
    is_clipped &= figures.isdecimal() and len(figures) < 3
    if is_clipped:
        yield Number(total + float(f"0.{figures}") * scale.scale, start, rest.end, is_sure)
    if not is_clipped or len(figures) == 2:
        yield Number(total + float(figures), start, rest.end, is_sure and not is_clipped)
