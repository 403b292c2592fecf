"""Past sessions in no runtime's own terms. Each runtime's `history` finds them."""

import errno
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from operator import not_
from tempfile import TemporaryFile
from typing import Any, NamedTuple
from zlib import crc32

import msgspec

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.engine.hook.calls import call_record, call_summary
from oversight.i18n.message import msg
from oversight.runtimes.transcripts.counting import DAMAGE, Mark, Record, Response, time_of
from oversight.runtimes.transcripts.lines import (
    CHECKED,
    LONGEST_LINE,
    is_unchanged,
    open_transcript,
    whole_lines,
)
from oversight.runtimes.transcripts.model import FinalAnswer, Item, Prompt, ToolCall, TurnEnd
from oversight.runtimes.transcripts.problems import Problem, Problems
from oversight.store.files import naming

LARGEST_UNPACKED = 1024 * 1024 * 1024

_LONGEST_PROMPT = 400
_PACKED_PIECE = 1024  # which may unpack to 32 MiB


class RecordedCall(msgspec.Struct, gc=False):
    id: str
    at: float
    fields: Data  # as the journal keeps a call, so that what it wrote is not held in memory


HistoryItem = Response | Prompt | RecordedCall | TurnEnd
ItemsIn = Callable[[Record], Iterable[Item]]


class Entry(msgspec.Struct, gc=False):  # which is made much more quickly than a NamedTuple
    item: HistoryItem
    to: int  # a mark's `to` and `check`, once this has been read
    check: int


@dataclass
class Head:
    """Enough of a thread to place it in a session. Plain JSON, which is cached."""

    key: str  # of its mark in the cursor, where the hook keeps it too
    agent: str | None
    label: str = ""
    parent: str | None = None
    began: float = 0
    about: Record = field(default_factory=dict)  # for its runtime's `sessions_of`
    path: str = ""  # of the file that holds it
    place: int = 0  # among that file's threads
    length: int = 0  # of its entries
    size: int = 0  # its last mark's `to`


@dataclass
class Thread(Head):
    """One agent's transcript. It is pickled, so its functions cannot be closures."""

    folder: str = ""  # where it was started
    spawned_by: str = ""  # the id of a call, whose agent is its parent
    last_message: str = ""  # empty unless its last turn ended with one
    entries: list[Entry] = field(default_factory=list)
    end: Mark = field(default_factory=dict)  # its mark's fields, once it has all been read
    continues: Callable[[Mark], bool] = not_  # False if rewritten since that mark
    # The ids of what stands before a mark, and yet was not read by the release that left it.
    passed_over: Callable[[Mark], set[str]] | None = None
    # The client's own requests, which say nothing of when its agent works.
    is_side_requests: bool = False

    def take(self, source: bytes | Record, items_in: ItemsIn, to: int, check: int) -> bool:
        """Keep what an import needs of a line or a record. False if it is damaged."""
        try:
            record = decoded(source) if isinstance(source, bytes) else source
            self.began = self.began or time_of(record)
            for item in items_in(record):
                if type(item) is Response or type(item) is TurnEnd:
                    self.entries.append(Entry(item, to, check))
                elif type(item) is ToolCall:
                    fields = {"summary": call_summary(item.call), **call_record(item.call)}
                    self.entries.append(Entry(RecordedCall(item.id, item.at, fields), to, check))
                    self.last_message = ""
                elif type(item) is Prompt:
                    short = item._replace(text=item.text[:_LONGEST_PROMPT])
                    self.entries.append(Entry(short, to, check))
                    self.last_message = ""
                elif type(item) is FinalAnswer:
                    self.last_message = item.text
        except DAMAGE:
            return False
        return True


def decoded(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, ValueError):
        return json.loads(line)  # which is slower, and takes half an emoji, as clients may write


class PastSession(NamedTuple):
    id: str
    threads: list[Thread]


@contextmanager
def _opened(path: str, problems: Problems) -> Iterator[io.BufferedReader]:
    """A compressed file is read as the plain one that it was, so that its marks stay true."""
    with naming(path, "read"), open_transcript(path) as file:
        if not path.endswith(".zst"):
            yield file
            return
        with TemporaryFile() as plain:
            if fault := unpack(file, plain):
                problems.append(Problem(path, fault))
            plain.flush()
            with open(plain.fileno(), "rb", closefd=False) as unpacked:
                yield unpacked


def unpack(packed: io.BufferedReader, plain: io.BufferedRandom) -> str:
    """Write as much as can be unpacked, and say why if that is not all."""
    import zstandard

    unpacker, rest = zstandard.ZstdDecompressor(), b""
    frame = unpacker.decompressobj()
    while piece := rest or packed.read(_PACKED_PIECE):
        frame = unpacker.decompressobj() if frame.eof else frame
        try:
            plain.write(frame.decompress(piece))
        except zstandard.ZstdError as error:
            return msg("cannot be unpacked: {0}", error)
        if plain.tell() > LARGEST_UNPACKED:
            raise OSError(
                errno.EFBIG, msg("it unpacks to more than {0} bytes", f"{LARGEST_UNPACKED:,}")
            )
        rest = frame.unused_data
    return "" if frame.eof else msg("it is cut short")


def read_thread(thread: Thread, path: str, items_in: ItemsIn, problems: Problems) -> None:
    """Fill the thread from a JSON Lines file, as far as that can be read."""
    damaged, tail, to = [], b"", 0
    try:
        with _opened(path, problems) as file:
            size = os.fstat(file.fileno()).st_size
            for number, (line, end) in enumerate(whole_lines(file, 0, size), 1):
                tail, to = (tail + line[-CHECKED:])[-CHECKED:], end
                if not line.isspace() and not thread.take(line, items_in, to, crc32(tail)):
                    damaged.append(number)
            file.seek(to)
            if (rest := file.read(min(size - to, LONGEST_LINE))).strip():
                # An editor may drop the last newline. Half a record never parses.
                if thread.take(rest, items_in, size, crc32((tail + rest)[-CHECKED:])):
                    tail, to = (tail + rest)[-CHECKED:], size
                else:
                    problems.append(Problem(path, msg("its last line is unfinished")))
    except OversightError as error:
        problems.unreadable(path, error)
    problems.damaged(path, "line", damaged)
    drop_unbilled(thread, path, problems)
    thread.end |= {"to": to, "check": crc32(tail)}
    thread.continues = partial(_continues, path, to, crc32(tail))


def _continues(path: str, to: int, check: int, mark: Mark) -> bool:
    if not mark or (mark.get("to"), mark.get("check")) == (to, check):
        return True
    with _opened(path, Problems()) as file:
        return is_unchanged(file, mark)


def drop_unbilled(thread: Thread, path: str, problems: Problems) -> None:
    """Take out the answers that have no counts, and say so if there are no others."""
    answers = [entry.item for entry in thread.entries if isinstance(entry.item, Response)]
    if answers and not any(any(answer.counts) for answer in answers):
        problems.append(Problem(path, msg("it has no counts of tokens, so they are unknown")))
    thread.entries = [
        entry
        for entry in thread.entries
        if not isinstance(entry.item, Response) or any(entry.item.counts)
    ]
