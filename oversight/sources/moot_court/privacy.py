"""Finds passages of a hearing's private documents in other text, and withholds them.

Text is compared by its letters and digits alone, so case, spacing and punctuation hide nothing.
An amount that only they have is found however it is written. A paraphrase is not found.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import add
from typing import NamedTuple

from oversight.core.amounts import PrivateAmounts
from oversight.core.errors import OversightError
from oversight.i18n.message import msg

# In letters, of which a Chinese character counts as two. A short match may be a stock phrase:
# withholding that costs little, while calling it a leak would be a false alarm.
WITHHELD_FROM = 24
LEAK_FROM = 40
SHORTEST_DOCUMENT = 8
MOST_PRIVATE_LETTERS = 1_000_000
MOST_PRIVATE_TEXTS = 1000

_NOT_A_LETTER = re.compile(r"[\W_]+")
_WIDE = re.compile("[\u2e80-\U0003ffff]+")
_AFTER_A_SENTENCE = re.compile(r"(?<=[。！？；\n])|(?<=[.!?;] )")


class Document(NamedTuple):
    id: str
    text: str
    visible_to: Sequence[str]
    since: int  # the event that brought it in

    @property
    def is_public(self) -> bool:
        return list(self.visible_to) == ["all"]


class Screened(NamedTuple):
    text: str  # safe to show
    leaks: list[str]  # the ids of the private documents that it plainly quotes


class _Secret(NamedTuple):
    id: str
    since: int
    letters: int


def _letters(text: str) -> str:
    plain = _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())
    return _WIDE.sub(lambda run: "".join(map(add, run[0], run[0])), plain)


def _windows(letters: str) -> Iterator[str]:
    return (letters[at : at + WITHHELD_FROM] for at in range(len(letters) - WITHHELD_FROM + 1))


class Redactor:
    """Withholds what only private documents say. A document counts as its latest version has it."""

    def __init__(self, documents: Sequence[Document]) -> None:
        latest = {document.id: document for document in documents}
        private: dict[str, _Secret] = {}
        public: dict[str, str] = {}
        texts: dict[_Secret, str] = {}
        for document in documents:
            letters = _letters(document.text)
            if document.is_public and latest[document.id].is_public:
                public[letters] = document.text
            elif not document.is_public and len(letters) >= SHORTEST_DOCUMENT:
                secret = _Secret(document.id, document.since, len(letters))
                texts[private.setdefault(letters, secret)] = document.text
        if len(private) > MOST_PRIVATE_TEXTS:
            why = msg("it has had more than {0} private documents", f"{MOST_PRIVATE_TEXTS:,}")
            raise OversightError(why)
        if sum(map(len, private)) > MOST_PRIVATE_LETTERS:
            raise OversightError(
                msg("its private documents hold more than {0} letters", f"{MOST_PRIVATE_LETTERS:,}")
            )
        self._short = {
            letters: secret
            for letters, secret in private.items()
            if len(letters) < WITHHELD_FROM and not any(letters in known for known in public)
        }
        self._windows = {
            window: secret
            for letters, secret in reversed(private.items())
            for window in _windows(letters)
        }
        for letters in public if self._windows else ():
            for window in self._windows.keys() & _windows(letters):
                del self._windows[window]
        self._amounts = PrivateAmounts(texts.values(), public.values())
        self._holders = {secret: PrivateAmounts([text], []) for secret, text in texts.items()}
        # A live hearing is read again at each event, with all its earlier speeches.
        self.screen = lru_cache(maxsize=256)(self._screen)

    def _screen(self, text: str, seq: int | None = None) -> Screened:
        """`seq` dates the text, since private notes may well quote an earlier speech."""
        if not self._holders:
            return Screened(text, [])
        sentences = _AFTER_A_SENTENCE.split(text)
        pieces = [_letters(sentence) for sentence in sentences]
        letters = "".join(pieces)
        quoted = bytearray(len(letters))
        leaks = set()
        for start, end, secret in self._passages(letters):
            if seq is None or secret.since < seq:
                quoted[start:end] = b"\1" * (end - start)
                if end - start >= min(LEAK_FROM, secret.letters):
                    leaks.add(secret.id)
        ends = list(accumulate(map(len, pieces)))
        for sentence, end in zip(sentences, ends, strict=True):
            for secret in self._given_away(sentence):
                if seq is None or secret.since < seq:
                    quoted[end - 1] = 1
                    leaks.add(secret.id)
        shown = (
            "[private] " if any(quoted[end - len(piece) : end]) else sentence
            for sentence, piece, end in zip(sentences, pieces, ends, strict=True)
        )
        return Screened("".join(shown).rstrip() if any(quoted) else text, sorted(leaks))

    def _given_away(self, sentence: str) -> list[_Secret]:
        values = {amount.value for amount in self._amounts.find(sentence)}
        return [secret for secret, held in self._holders.items() if values and values & held.values]

    def _passages(self, letters: str) -> list[tuple[int, int, _Secret]]:
        found: list[tuple[int, int, _Secret]] = []
        for at, window in enumerate(_windows(letters)):
            if secret := self._windows.get(window):
                goes_on = found and found[-1][1:] == (at + WITHHELD_FROM - 1, secret)
                found.append((found.pop()[0] if goes_on else at, at + WITHHELD_FROM, secret))
        for short, secret in self._short.items():
            found += ((*match.span(), secret) for match in re.finditer(short, letters))
        return found


@lru_cache(maxsize=2)
def redactor_for(documents: tuple[Document, ...]) -> Redactor:
    return Redactor(documents)
