"""What one reading of a journal yields, so that no later seek reads more than a chunk of it."""

import json
import zlib
from array import array
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from oversight.i18n.language import language
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store.journals.checkpoints import load_parts, save_parts
from oversight.views.replay.lanes import Lanes

MarkKind = Literal["request", "alarm", "failure", "decision"]

_FORMAT = 2


class Position(NamedTuple):
    """A number of lines folded, and a time from the last of them up to the next."""

    line: int
    at: float


class Mark(NamedTuple):
    line: int
    at: float
    kind: MarkKind
    text: str

    @property
    def position(self) -> Position:
        return Position(self.line, self.at)


class Chunk(NamedTuple):
    """Some hundreds of lines. The numbers say where it ends."""

    lines: int
    offset: int
    seq: int
    digest: str  # of its bytes
    checkpoint: bytes | memoryview  # the state and the cursor at its end, packed
    words: bytes | memoryview  # a row of searchable text for each line, packed


def digest_of(lines: Iterable[tuple[bytes, int]]) -> str:
    """Of lines with their ends. An over-long one is empty, so its end stands in for it."""
    return sha256(b"".join([line or b"%d" % end for line, end in lines])).hexdigest()[:24]


def pack(content: object) -> bytes:
    noted = with_templates({"": content})
    return zlib.compress(json.dumps(noted, separators=(",", ":")).encode(), 1)


def unpack(packed: bytes | memoryview) -> Any:
    return restore_messages(json.loads(zlib.decompress(packed)))[""]


class Index:
    """Only ever added to, so one thread may read it while another builds it.

    Its marks and words are cut and searched as they are shown, so it is for one language.
    """

    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self.times = array("d")  # of each line; never earlier than the one before
        self.marks: list[Mark] = []
        self.lanes: Lanes = {}
        self.carried: dict[str, Any] = {}  # what finding marks must remember between lines

    def save(self, path: str, basis: str) -> None:
        ends = [chunk[:4] for chunk in self.chunks]
        head = pack([ends, self.marks, self.lanes, self.carried])
        packed = [part for chunk in self.chunks for part in chunk[4:]]
        save_parts(path, f"{_FORMAT} {language()} {basis}", [head, self.times.tobytes(), *packed])

    @classmethod
    def load(cls, path: str, basis: str) -> "Index":
        """What was saved, or an empty one. Whether it still fits its journal is not checked."""
        index = cls()
        if parts := load_parts(path, f"{_FORMAT} {language()} {basis}"):
            ends, marks, index.lanes, index.carried = unpack(parts[0])
            index.times.frombytes(parts[1])
            index.marks = list(map(Mark._make, marks))
            index.chunks = [
                Chunk._make((*end, checkpoint, words))
                for end, checkpoint, words in zip(ends, parts[2::2], parts[3::2], strict=True)
            ]
        return index
