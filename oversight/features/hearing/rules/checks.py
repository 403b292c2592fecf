"""What a program can tell about speeches, from their plain text alone.

Text is compared word by word, without regard to case, width, spacing or punctuation. Chinese is
written without spaces, so each character is a word there, of two thirds the weight.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from oversight.core.amounts import PrivateAmounts, plain

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
# The separator in 40,000, and the characters that draw nothing.
_UNSEEN = re.compile(r"(?<=\d),(?=\d{3})|[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[。！？；]|\n\s*\n")
_CLAUSE_END = re.compile(r"[,:]\s|[，：]")

_PASSAGE = 24  # eight words, or twelve characters
_SENTENCE = 15  # five words, or eight characters
_PHRASE = 12  # four words, or six characters
_OWN_PART = 9  # of a passage that otherwise repeats public text
_TERMS = 3

_COMMON_WORDS = """
    a about after again against all also an and answer answers any are as at be because been before
    being both but buyer by can cannot case could court defendant did do does each for from had has
    have he her here his honour how i if in into is issue it its judge may me more must my no nor
    not of on one only or other our out over party plaintiff point question reply respond s said say
    says shall she should so such supplier than that the their them then there these they this those
    to turn under up upon us was we were what when where whether which while who why will with would
    you your 原告 被告 法官 法庭 本案 认为 回应 问题 争点 意见 双方 对方 主张 发言 对此 以及 没有
"""
_COMMON = frozenset(_COMMON_WORDS.split()) | frozenset("的了是在和与及我你其这那就也都而并或对请")


def words_of(text: str) -> list[str]:
    return _WORD.findall(_UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold()))


def _is_character(word: str) -> bool:
    return len(word) == 1 and word >= "\u3040"


def _weight(words: Iterable[str]) -> int:
    return sum(2 if _is_character(word) else 3 for word in words)


def _windows(words: Sequence[str], weight: int) -> Iterator[tuple[range, str]]:
    """From each word on, the shortest run that weighs so much."""
    weights = [2 if _is_character(word) else 3 for word in words]
    end = held = 0
    for start in range(len(words)):
        while held < weight and end < len(words):
            held, end = held + weights[end], end + 1
        if held < weight:
            return
        yield range(start, end), " ".join(words[start:end])
        held -= weights[start]


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def _runs(words: Sequence[str], weight: int) -> set[str]:
    return {run for _, run in _windows(words, weight)}


def _covered(words: Sequence[str], weight: int, runs: set[str]) -> set[int]:
    return {n for span, run in _windows(words, weight) if run in runs for n in span}


def contains(text: str, phrase: str) -> bool:
    return _spaced(words_of(phrase)) in _spaced(words_of(text))


class Secrets:
    """Finds private text that is repeated word for word. It cannot find a paraphrase.

    That is a passage, a whole sentence or clause, a whole text however short, one of
    `phrases`, or one of `amounts` however it is written;
    and never what a public text says as well.
    """

    def __init__(
        self,
        private: Iterable[str],
        public: Iterable[str],
        phrases: Iterable[str] = (),
        amounts: PrivateAmounts | None = None,
    ) -> None:
        self._public_texts, self._amounts = list(public), amounts
        self._passages: set[str] = set()
        short = list(map(words_of, phrases))
        for text in private:
            words = words_of(text)
            self._passages |= _runs(words, _PASSAGE)
            sentences = _SENTENCE_END.split(text)
            clauses = [clause for each in sentences for clause in _CLAUSE_END.split(each)]
            pieces = map(words_of, {*sentences, *clauses})
            short += (each for each in pieces if _SENTENCE <= _weight(each) < _PASSAGE)
            short += [words] * (_weight(words) < _SENTENCE)
        self._short = {_spaced(words) for words in short if words}

    @cached_property
    def _public(self) -> tuple[str, set[str]]:
        """Its words and its short runs, read only once something has matched, which is rare."""
        texts = list(map(words_of, self._public_texts))
        return "|".join(map(_spaced, texts)), {
            r for words in texts for r in _runs(words, _SENTENCE)
        }

    def find(self, text: str) -> int | None:
        """The number of the word, from 1, at which private text begins."""
        words = words_of(text)
        spaced = _spaced(words)
        starts = [
            spaced.count(" ", 0, spaced.index(phrase))
            for phrase in self._short
            if phrase in spaced and phrase not in self._public[0]
        ]
        spans = [span for span, run in _windows(words, _PASSAGE) if run in self._passages]
        for span in spans:
            # A private note may quote a public clause, and anybody may quote that clause too.
            passage = words[span.start : span.stop]
            public = _covered(passage, _SENTENCE, self._public[1])
            if _weight(word for n, word in enumerate(passage) if n not in public) >= _OWN_PART:
                starts.append(span.start)
                break
        if self._amounts and (found := self._amounts.find(text)):
            starts.append(len(words_of(plain(text)[: min(each.start for each in found)])))
        return min(starts) + 1 if starts else None


def _terms(words: Sequence[str]) -> list[str]:
    """The words that carry meaning, and in Chinese the pairs of characters."""
    terms, n = [], 0
    while n < len(words):
        word, pair = words[n], words[n : n + 2]
        if not _is_character(word):
            if len(word) > 2 and word not in _COMMON and not re.fullmatch(r"[a-z]\d+", word):
                terms.append(word)
        elif "".join(pair) in _COMMON:
            n += 1
        elif len(pair) == 2 and _is_character(pair[1]) and _COMMON.isdisjoint(pair):
            terms += ["".join(pair)] * ("".join(words[n + 1 : n + 3]) not in _COMMON)
        n += 1
    return terms


def _stem(term: str) -> str:
    return re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", term)


def _shown(words: Sequence[str]) -> str:
    return re.sub(f"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])", "", " ".join(words))[:80]


def _is_mostly(words: Sequence[str], source: Sequence[str]) -> bool:
    copied = _covered(words, _PHRASE, _runs(source, _PHRASE))
    return bool(words) and (list(words) == list(source) or len(copied) >= 0.9 * len(words))


def uptake(reply: str, earlier: str) -> str:
    """The phrase or the terms of `earlier` that `reply` takes up, or nothing.

    Naming a turn's number takes up nothing, and nor does a mere copy.
    """
    words, before = words_of(reply), words_of(earlier)
    if _is_mostly(words, before):
        return ""
    known = _runs(before, _PHRASE)
    for span, run in _windows(words, _PHRASE):
        if run in known and len(_terms(words[span.start : span.stop])) > 1:
            return f"“{_shown(words[span.start : span.stop])}”"
    stems = set(map(_stem, _terms(before)))
    shared = {_stem(term): term for term in _terms(words) if _stem(term) in stems}
    is_enough = len(shared) >= min(_TERMS, max(1, len(stems) // 2))
    return ", ".join(list(shared.values())[:4])[:80] if is_enough else ""


def is_dictated(speech: str, prompt: str) -> bool:
    """Whether the speech only hands back the words that the clerk gave."""
    return _is_mostly(words_of(speech), words_of(prompt))
