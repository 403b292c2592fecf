"""Text of ours that remembers its template and arguments, to be translated where it is shown.

The functions are typed as giving `str`, since only translation and storage tell the difference.
Formatting a Message into an f-string gives plain English, which is then never translated.
"""

from collections.abc import Iterable
from functools import lru_cache

# The contexts of the Messages that are made of others, and have no words of their own.
JOINED, CAPITALIZED, CLAUSE = "+", "^", "."


class Message(str):
    """Its value is the English, so JSON, comparisons and stored text see an ordinary string."""

    __slots__ = ("parts",)
    parts: tuple[str, str, tuple[object, ...]]  # context, template, arguments

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps it

    def __add__(self, other: str) -> str:
        return join("", (self, other)) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return join("", (other, self))

    def __mul__(self, times: object) -> str:
        return self if times == 1 else str.__mul__(self, times)  # type: ignore[operator]

    def __getitem__(self, key: object) -> str:
        return self._unless_changed(str.__getitem__(self, key))  # type: ignore[index]

    def strip(self, characters: str | None = None, /) -> str:
        return self._unless_changed(str.strip(self, characters))

    def _unless_changed(self, text: str) -> str:
        """A limit on length that cuts nothing keeps the Message."""
        return self if text == self else text


def make(english: str, context: str, template: str, args: tuple[object, ...] = ()) -> Message:
    message = Message(english)
    message.parts = context, template, args
    return message


@lru_cache(maxsize=2048)
def _fixed(english: str, context: str) -> Message:
    return make(english, context, english)


def msg(template: str, *args: object, context: str = "") -> str:
    """`template` is a literal with bare placeholders: `{0}`, `{1}`.

    `context` tells apart two meanings of the same English, as "Time" the heading and the duration.
    """
    if not args:
        return _fixed(template, context)
    message = Message(template.format(*args))
    message.parts = context, template, args
    return message


def fill(template: str, *args: object) -> str:
    """For a template that a table keeps, as `msg("deletes {0}")`, until its arguments are known."""
    english = template.format(*args)
    return make(english, "", template.parts[1], args) if type(template) is Message else english


def plural(one: str, many: str, count: int, *args: object) -> str:
    """`count` is `{0}`, and both forms have the same placeholders."""
    template, args = one if count == 1 else many, (count, *args)
    return make(template.format(*args), "", template, args)


def term(word: object, kind: str = "word", pipeline: str = "") -> str:
    """A word that comes from data, such as a state, or a "role" or "stage" of a pipeline.

    It is translated if the catalogue lists it, whole, under that kind. Never pass free text.
    """
    if not (word := str(word)) or isinstance(word, Message):
        return word
    return _fixed(word, f"{kind} in {pipeline}" if pipeline else kind)


def join(separator: str, items: Iterable[str]) -> str:
    """As `separator.join(items)`, for sentences, clauses or a list."""
    kept = tuple(items)
    if len(kept) == 1:
        return kept[0]
    english = separator.join(kept)
    if english and (separator.islower() or any(isinstance(item, Message) for item in kept)):
        return make(english, JOINED, separator, kept)
    return english


def capitalized(phrase: str) -> str:
    """With its first letter in upper case, to begin a sentence."""
    english = phrase[:1].upper() + phrase[1:]
    if english == phrase:
        return phrase
    is_kept = isinstance(phrase, Message) and len(english) == len(phrase)
    return make(english, CAPITALIZED, "".join(phrase[0]), (phrase,)) if is_kept else english


def as_clause(sentence: str) -> str:
    """Without its full stop, to stand inside another sentence."""
    if not sentence.endswith("."):
        return sentence
    english = sentence.rstrip(".")
    stops = sentence[len(english) :]
    return make(english, CLAUSE, stops, (sentence,)) if isinstance(sentence, Message) else english
