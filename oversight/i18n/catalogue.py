"""Finds the translation of finished English text, by matching it against templates.

A table is a *place*. Its keys are English templates, with `{0}` for what varies. A translation
copies `{0}` untouched, and translates `{0:role}` as the place "role". Four places are built in:
"ours" goes sentence by sentence, "list" clause by clause, "word" ignores case, and "closed" is a
sentence that has lost its full stop. Matching never backtracks, and each text has a budget of
steps, so that nothing an agent writes can make it slow.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

LONGEST_TEXT = 6000
_MOST_STEPS = 3000
_DEEPEST = 30
_LONGEST_SPAN = 8  # pieces that one template may cover, where what it quotes has full stops

_HOLE = re.compile(r"\{(\d+)(?::([\w ]+))?\}")
_WORD = re.compile(r"[A-Za-z]{2,}")
_SENTENCE_END = re.compile(r"(?<=[^.\s][.?!])( +)")
_CLAUSE_END = re.compile(r"(, and |; |, | · | and )")
_NOT_IN_A_SUBJECT = (". ", ": ", "; ", " · ")
_SMALL_WORDS = {"and", "as", "at", "by", "for", "from", "in", "is", "of", "on", "the", "to", "with"}
_QUOTED = re.compile("`[^`]*`")
_PHRASE = re.compile(r"(?:[A-Za-z]{2},?|\ba) [a-z]|\b[a-z]{2,},? [A-Z]|[.?]$")  # a name is none


class Catalogue:
    def __init__(self, tables: dict[str, dict[str, Any]]) -> None:
        self._tables = tables
        self._indexes: dict[str, dict[str, list[str]]] = {}
        self.translate = lru_cache(maxsize=8192)(self._translate)
        self.place_of = lru_cache(maxsize=1024)(self._place_of)

    def _translate(self, text: str, place: str, pipeline: str) -> str:
        if len(text) > LONGEST_TEXT:
            return text
        return _Attempt(self, pipeline).within(text, place) or text

    def _place_of(self, field: str) -> str | None:
        for place, patterns in self._tables["fields"].items():
            if any(fnmatchcase(field[:300], pattern) for pattern in patterns):
                return place
        return None

    def entry(self, place: str, template: str) -> str | None:
        """`true` borrows the translation from "ours"."""
        found: str | bool | None = self._tables.get(place, {}).get(template)
        return self.entry("ours", template) if found is True else found or None

    def candidates(self, place: str, text: str) -> list[str]:
        """The templates that could match, those with the most words of their own first."""
        if place not in self._indexes:
            self._indexes[place] = {}
            for template in self._tables.get(place, ()):
                if "{0}" in template:
                    # A word that touches a placeholder may be only a part of one in the text.
                    words = re.findall(r"(?<![}A-Za-z])[A-Za-z]{2,}(?![{A-Za-z])", template)
                    key = max(words, key=len, default="")
                    self._indexes[place].setdefault(key, []).append(template)
        index = self._indexes[place]
        found = [t for word in {"", *_WORD.findall(text)} for t in index.get(word, ())]
        return sorted(found, key=lambda t: (3 * t.count("{") - len(t), t))


class _Attempt:
    """The translation of one text. Each method gives None for what it does not know."""

    def __init__(self, catalogue: Catalogue, pipeline: str) -> None:
        self._catalogue = catalogue
        self._pipeline = pipeline
        self._steps = 0
        self._depth = 0

    def within(self, text: str, place: str) -> str | None:
        core = text.strip() if place in ("ours", "list") else text
        if not core or self._depth > _DEEPEST or self._steps > _MOST_STEPS:
            return None
        self._depth += 1
        if place == "list":
            found = self._series(core, _CLAUSE_END, "ours")
        elif place == "ours":
            found = self._catalogue.entry(place, core) or self._series(core, _SENTENCE_END, "")
        elif place == "word":
            plain = re.sub("[_-]", " ", core.lower())
            spellings = (core, core.lower(), plain, plain.capitalize())
            entries = (self._catalogue.entry("ours", word) for word in spellings)
            found = next(filter(None, entries), None) or self.within(core, "ours")
        elif place == "closed":
            found = (self.within(f"{core}.", "ours") or "").rstrip("。.") or None
        else:
            # A stage's label is its id with a capital.
            name = core.lower() if place == "stage" else core
            own = self._catalogue.entry(f"{place} in {self._pipeline}", name)
            found = own or self._catalogue.entry(place, name) or self._one(core, place)
        self._depth -= 1
        return found and text.replace(core, found, 1)

    def _series(self, text: str, separator: re.Pattern[str], place: str) -> str | None:
        """Pieces one after another, of which any may be unknown. With no `place`, sentences."""
        parts = separator.split(text)
        known: dict[tuple[int, int], str | None] = {}

        def span(first: int, last: int) -> str | None:
            if (first, last) not in known and self._steps <= _MOST_STEPS:
                piece = "".join(parts[first : last + 1])
                known[first, last] = self._one(piece, place) if place else self._sentence(piece)
            return known.get((first, last))

        def ends(first: int) -> Iterator[int]:
            near = range(first, min(len(parts), first + 2 * _LONGEST_SPAN), 2)
            return (last for last in (*near, len(parts) - 1) if span(first, last))

        shown, first = "", 0
        while first < len(parts):
            # What a piece quotes may hold the separator, so it runs on to where ours resume.
            resumed = (
                n for n in ends(first) if n + 1 == len(parts) or next(ends(n + 2), None) is not None
            )
            last = next(resumed, next(ends(first), first))
            if not place and self._quotes_to_the_end("".join(parts[first : last + 1])):
                last = len(parts) - 1
            found = span(first, last)
            shown += found or "".join(parts[first : last + 1])
            if between := "".join(parts[last + 1 : last + 2]):
                is_closed = found and not found[-1].isascii() and not place
                shown += "" if is_closed else self._catalogue.entry("joints", between) or between
            first = last + 2
        return shown if any(known.values()) else None

    def _quotes_to_the_end(self, sentence: str) -> bool:
        """As "The boss's note: {0}" does, whatever the note's later sentences look like."""
        for template in self._catalogue.candidates("ours", sentence):
            if _match(template, sentence) and not _is_weak(template):
                quoted = template.rpartition(": ")[2]
                is_copied = quoted in f"{self._catalogue.entry('ours', template)}"
                return bool(_HOLE.fullmatch(quoted)) and is_copied
        return False

    def _sentence(self, text: str) -> str | None:
        found = self._one(text, "ours", frames=False)
        if text.endswith(".") and (not found or found.endswith(".")):
            # Phrases of ours that were made into a sentence, as the guard's findings are.
            plain = text[0].lower() + text[1:-1]
            readings = [self._one(each, "ours", frames=False) for each in (text[:-1], plain)]
            readings.insert(0, self.within(plain, "list") if text[0].isupper() else None)
            phrases = min(filter(None, readings), key=_english_words, default=None)
            if phrases and not (found and phrases.startswith(text[0].lower())):
                return phrases + (self._catalogue.entry("joints", ".") or ".")
        return found or self._one(text, "frames")

    def _one(self, text: str, place: str, *, frames: bool = True) -> str | None:
        self._steps += 1
        if (exact := self._catalogue.entry(place, text)) and "{0}" not in text:
            return exact
        for template in self._catalogue.candidates(place, text):
            self._steps += 1
            if (values := _match(template, text)) and (
                found := self._fill(place, template, values)
            ):
                return found
        return self._one(text, "frames") if frames and place == "ours" else None

    def _fill(self, place: str, template: str, values: list[str]) -> str | None:
        pieces = _HOLE.split(self._catalogue.entry(place, template) or template)
        # A template with no word of its own proves nothing, unless what it holds is ours.
        shown, is_ours = pieces[0], bool(_WORD.search(template))
        for number, inner, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            value = values[int(number)]
            found = self.within(value, inner) if inner else None
            if (not found or _is_weak(template)) and _is_swallowed(
                found or value, template, number
            ):
                return None
            is_ours = is_ours or found is not None
            shown = _spaced(_spaced(shown, found or value), after)
        return shown if is_ours else None


def _match(template: str, text: str) -> list[str] | None:
    """What stands for each placeholder, each as short as it can be."""
    head, *middle, tail = _HOLE.split(template)[::3]
    start, end, values = len(head), len(text) - len(tail), []
    if not text.startswith(head) or not text.endswith(tail) or start > end:
        return None
    for literal in middle:
        if (at := text.find(literal, start, end)) < 0:
            return None
        values.append(text[start:at])
        start = at + len(literal)
    values.append(text[start:end])
    # With nothing before it, the first must not swallow the words of another template.
    if _is_subject(template) and (not values[0] or any(m in values[0] for m in _NOT_IN_A_SUBJECT)):
        return None
    return values


def _english_words(text: str) -> int:
    return len(_WORD.findall(text))


def _is_subject(template: str) -> bool:
    return template.startswith("{0}") and template[3:4] != ":" and bool(_WORD.search(template))


def _is_swallowed(value: str, template: str, number: str) -> bool:
    """Whether `value` in that placeholder more likely means that this is the wrong template."""
    if not _WORD.search(template):
        return False
    value = _QUOTED.sub("_", value)
    is_open_end = template.endswith(f"{{{number}}}") and template[-5:-3] not in (": ", "· ")
    if (value.endswith(".") or "; " in value) if is_open_end else value.endswith(":"):
        return True
    is_subject = template.startswith(f"{{{number}}} ")
    return (is_subject or _is_weak(template)) and bool(_PHRASE.search(value))


def _is_weak(template: str) -> bool:
    """Like "{0} in {1}", which would fit half of all sentences."""
    return set(_WORD.findall(template.lower())) <= _SMALL_WORDS


def _spaced(left: str, right: str) -> str:
    """Chinese is set off from Latin letters and figures by a space."""
    ends = sorted(left[-1:] + right[:1])
    is_mixed = len(ends) == 2 and "!" <= ends[0] <= "~" and "\u4e00" <= ends[1] <= "\u9fff"
    return f"{left} {right}" if is_mixed and ends[0] not in "*,:;()" else left + right
