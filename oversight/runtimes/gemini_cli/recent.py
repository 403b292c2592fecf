"""Where a Gemini CLI session works, and when its model was last asked something."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from oversight.runtimes.transcripts.history import text_in
from oversight.runtimes.transcripts.lines import first_records
from oversight.runtimes.transcripts.recent import Role, reading_end
from oversight.runtimes.transcripts.tally import DAMAGE, Record, text_of, time_of
from oversight.store.files import read_bytes
from oversight.views.live.unguarded import Transcript

FILES = "tmp/*/chats/session-*.jsonl"

_LARGEST = 4 * 1024 * 1024


def usual_folder() -> str:
    return os.path.expanduser("~/.gemini")


def transcripts_in(path: str) -> Iterator[Transcript]:
    header = next(first_records(path, 1), {})
    session = text_of(header.get("sessionId"))
    if session and header.get("kind") != "subagent" and (folder := _folder_of(path)):
        began = time_of({"timestamp": header.get("startTime")})
        read = reading_end(path, (b'"user"', b'"gemini"'), _role_of)
        yield Transcript("gemini-cli", session, folder, began, read)


def _folder_of(path: str) -> str | None:
    """A chat is kept under a short name for its project, which two files explain."""
    own = os.path.dirname(os.path.dirname(path))
    with suppress(OSError):
        return os.fsdecode(read_bytes(f"{own}/.project_root", _LARGEST)).strip()
    with suppress(OSError, *DAMAGE):
        names = json.loads(read_bytes(f"{own}/../../projects.json", _LARGEST))["projects"]
        return next((each for each in names if names[each] == os.path.basename(own)), None)
    return None


def _role_of(record: Record) -> Role:
    if record["type"] == "user":
        return None if text_in(record["content"]).startswith("<session_context>") else "input"
    return "answer" if record["type"] == "gemini" else None
