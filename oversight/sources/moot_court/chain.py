"""Loads a record's events, as far as their hash chain holds."""

import json
import re
from hashlib import sha256
from typing import Any, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.sources.files import json_of, names_in, read_text, status_of

EVENTS = "events"
MOST_EVENTS = 2000
MOST_EVENT_BYTES = 8 * 2**20
MOST_RECORD_BYTES = 32 * 2**20
_KEYS = {"seq", "kind", "at", "prev_hash", "payload", "hash"}
_NUMBERED = re.compile(r"[0-9]{6}\.json")


class Chain(NamedTuple):
    events: list[dict[str, Any]]  # those before the first fault
    fault: str | None
    faulty: object = None  # the JSON of the file at fault, if it has any


def event_file(seq: int) -> str:
    return f"{EVENTS}/{seq:06d}.json"


def event_files(folder: str) -> list[str]:
    return [f"{EVENTS}/{name}" for name in names_in(folder, EVENTS) if _NUMBERED.fullmatch(name)]


def load_chain(folder: str) -> Chain:
    """Raises OversightError past a size limit. The clerk's lock is never touched."""
    files = event_files(folder)
    if len(files) > MOST_EVENTS:
        raise OversightError(msg("{0}/ holds more than {1} events", EVENTS, f"{MOST_EVENTS:,}"))
    sizes = {file: status.st_size for file in files if (status := status_of(folder, file))}
    if large := [file for file, size in sizes.items() if size > MOST_EVENT_BYTES]:
        raise OversightError(msg("{0} is larger than {1} bytes", large[0], f"{MOST_EVENT_BYTES:,}"))
    if sum(sizes.values()) > MOST_RECORD_BYTES:
        raise OversightError(msg("{0}/ is larger than {1} bytes", EVENTS, f"{MOST_RECORD_BYTES:,}"))
    events: list[dict[str, Any]] = []
    # By number, not by the listing, which may skip a file that the clerk adds meanwhile.
    for seq in range(1, len(files) + 1):
        file = event_file(seq)
        try:
            if (text := read_text(folder, file, MOST_EVENT_BYTES)) is None:
                return Chain(events, msg("{0} is missing", file))
            event = json_of(text, file)
        except OversightError as error:
            return Chain(events, str(error))
        if not isinstance(event, dict) or event.keys() != _KEYS:
            return Chain(
                events, msg("{0} does not have exactly the fields of an event", file), event
            )
        if event["hash"] != _hash_of(event):
            return Chain(events, msg("{0} does not match its hash", file), event)
        if (event["seq"], event["prev_hash"]) != (seq, events[-1]["hash"] if events else None):
            return Chain(events, msg("{0} does not follow the event before it", file), event)
        events.append(event)
    return Chain(events, None)


def _hash_of(event: dict[str, Any]) -> str | object:
    """For what the clerk could not have hashed, a value that equals nothing."""
    covered = {key: value for key, value in event.items() if key != "hash"}
    try:
        text = json.dumps(covered, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
        return sha256(text.encode()).hexdigest()
    except (RecursionError, UnicodeEncodeError):
        return object()
