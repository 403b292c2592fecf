"""The bytes of a journal: one event a line, each ending in the hash of what precedes it."""

import io
import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from oversight.core.clock import Stamp
from oversight.core.errors import Refusal
from oversight.core.events import FORMAT, Action, Data, Event
from oversight.core.hashing import sha256
from oversight.i18n.message import msg
from oversight.i18n.stored import KEY, restore_messages, with_templates
from oversight.store.files import open_plain, reader, sync, sync_folder

LONGEST_LINE = 1024 * 1024
LATEST_TIME = 2**37
COMPRESSED = ".gz"  # ends the name of an archived one

SEAL = b',"hash":"%s"}\n'
SEAL_LENGTH = len(SEAL % (b"0" * 64))
_LINE_BREAK = ord("\n")
_BLOCK = 64 * 1024
_DEEPEST = 400
_SHALLOW_LINE = 2 * _DEEPEST + SEAL_LENGTH  # too short to be deeper than that
_WORTH_AN_IMPORT = 5000


class _Parser:
    """The standard parser, until a process has read so many lines that a quicker one pays."""

    def __init__(self) -> None:
        self._lines = 0
        self._quick: Callable[[bytes], Any] | None = None

    def parse(self, line: bytes) -> Any:
        if self._quick:
            try:
                return self._quick(line)
            except ValueError:
                pass  # it is the stricter one, about lone surrogates for instance
        elif (lines := self._lines + 1) < _WORTH_AN_IMPORT:
            self._lines = lines
        else:
            from msgspec.json import Decoder

            self._quick = Decoder().decode
        return json.loads(line.decode())


_parse = _Parser().parse
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _is_too_deep(line: bytes, event: object) -> bool:
    """Well short of where Python gives up, which depends on who is calling."""
    if line.count(b"[") + line.count(b"{") <= _DEEPEST:
        return False
    level: list[Any] = [event]
    for _ in range(_DEEPEST):
        members = (part.values() if isinstance(part, dict) else part for part in level)
        level = [item for items in members for item in items if isinstance(item, dict | list)]
    return bool(level)


def seal(action: Action, seq: int, prev: str, stamp: Stamp) -> tuple[Event, bytes]:
    """The event that `action` becomes at this position, and its line."""
    kind, data = action
    try:
        return _seal(kind, with_templates(data), seq, prev, stamp)
    except Refusal:  # the templates are not worth a refusal
        return _seal(kind, data, seq, prev, stamp)


def quick_sealer() -> Callable[[Action, int, str, Stamp], tuple[Event, bytes]]:
    """A `seal` that is worth its import for many events."""
    from msgspec.json import decode, encode

    def sealed(action: Action, seq: int, prev: str, stamp: Stamp) -> tuple[Event, bytes]:
        try:
            return _seal(*action, seq, prev, stamp, encode, decode)
        except (TypeError, ValueError):  # it takes neither a Message nor a lone surrogate
            return seal(action, seq, prev, stamp)

    return sealed


def _encoded(fields: object) -> bytes:
    # A lone surrogate cannot be UTF-8; this handler happens to write JSON's own escape for it.
    return _encode(fields).encode(errors="backslashreplace")


def _seal(
    kind: str,
    data: Data,
    seq: int,
    prev: str,
    stamp: Stamp,
    encode: Callable[[object], bytes] = _encoded,
    parse: Callable[[bytes], Any] = _parse,
) -> tuple[Event, bytes]:
    fields = {
        "v": FORMAT,
        "seq": seq,
        "at": round(stamp.at, 3),
        "awake": round(stamp.awake, 3),
        "kind": kind,
        "data": data,
        "prev": prev,
    }
    body = encode(fields)[:-1]
    line = body + SEAL % sha256(body).hexdigest().encode()
    if len(line) > _SHALLOW_LINE and _is_too_deep(line, fields):
        raise Refusal(
            "too-large", msg("An event is nested at most {0} deep.", _DEEPEST), msg("Send less.")
        )
    if len(line) > LONGEST_LINE:
        raise Refusal(
            "too-large",
            msg("An event is at most {0} bytes.", f"{LONGEST_LINE:,}"),
            msg("Send less."),
        )
    # Read back, so that the writer folds exactly what every later reader will.
    event: Event = parse(line)
    restore_messages(event["data"])
    return event, line


def unseal(line: bytes) -> Event | None:
    """The event in a line, or None if the line is not as it was written."""
    body = line[:-SEAL_LENGTH]
    if line[-SEAL_LENGTH:] != SEAL % sha256(body).hexdigest().encode():
        return None
    try:
        event: Event = _parse(line)
        well_formed = (
            type(event["v"]) is type(event["seq"]) is int
            and type(event["kind"]) is type(event["prev"]) is str
            and type(event["data"]) is dict
            and 0 <= event["at"] < LATEST_TIME
            and 0 <= event["awake"] < LATEST_TIME
            and (len(line) < _SHALLOW_LINE or not _is_too_deep(line, event))
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    if well_formed and KEY in event["data"]:
        restore_messages(event["data"])
    return event if well_formed else None


def journal_in(path: str) -> str:
    """The plain one, unless there is only a compressed one."""
    packed = path + COMPRESSED
    return path if os.path.lexists(path) or not os.path.lexists(packed) else packed


def journal_status(path: str) -> os.stat_result:
    """With the size that it has when plain."""
    if not path.endswith(COMPRESSED):
        return os.stat(path)
    from oversight.store.journals.compressed import plain_status

    return plain_status(path)


def open_journal(path: str) -> io.BufferedReader:
    if not path.endswith(COMPRESSED):
        return reader(path)
    from oversight.store.journals.compressed import plain_reader

    return plain_reader(path)


def lines_forward(file: io.BufferedReader, start: int, end: int) -> Iterator[tuple[bytes, int]]:
    """Each finished line between two offsets, with its end. An over-long one comes as b""."""
    file.seek(start)
    position, overlong, readline = start, False, file.readline
    while piece := readline(LONGEST_LINE if end - position > LONGEST_LINE else end - position):
        position += len(piece)
        finished = piece[-1] == _LINE_BREAK
        if finished:
            yield b"" if overlong else piece, position
        overlong = not finished


def lines_backward(file: io.BufferedReader, end: int) -> Iterator[tuple[bytes, int]]:
    """Each line before the line boundary `end`, newest first, with its end."""
    position, rest = end, b""
    while position:
        size = min(_BLOCK, position)
        position -= size
        file.seek(position)
        rest = file.read(size) + rest[: LONGEST_LINE + 1]
        stop = len(rest)
        while stop and ((start := rest.rfind(b"\n", 0, stop - 1) + 1) or not position):
            yield rest[start:stop], end
            end, stop = position + start, start
        rest = rest[:stop]


def open_for_append(path: str) -> int:
    is_new = not os.path.exists(path)
    descriptor = open_plain(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW)
    if is_new:
        sync_folder(os.path.dirname(path))
        sync_folder(os.path.dirname(os.path.dirname(path)))
    return descriptor


def append_line(descriptor: int, line: bytes, at_offset: int) -> None:
    """Write a whole line or, if the disk fills up half-way, none of it."""
    try:
        while line:
            line = line[os.write(descriptor, line) :]
    except OSError:
        os.ftruncate(descriptor, at_offset)
        raise


def set_tail_aside(descriptor: int, offset: int, destination: str) -> None:
    """Move everything from `offset` on into a new file."""
    with open(destination, "xb") as aside:
        position = offset
        while block := os.pread(descriptor, _BLOCK, position):
            position += aside.write(block)
        aside.flush()
        sync(aside.fileno())
    os.ftruncate(descriptor, offset)
