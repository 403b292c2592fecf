"""The files around a record's events: the clerk's summary, the roles' drafts, the deliverables."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.core.events import is_name
from oversight.i18n.message import msg
from oversight.sources.fields import Fields
from oversight.sources.files import json_of, names_in, read_text, status_of

STATE = "state.json"
SUBMISSIONS = "submissions"
SESSIONS = "calls/role-sessions.json"
TRANSCRIPT = "transcript.md"
DELIVERABLES = ("transcript", "review", "action_list")
MOST_BYTES = 4 * 2**20
MOST_MARKDOWN_FILES = 100
MOST_DRAFTS = 2000

# Only the transcript has a fixed name. The templates fix the others' first headings.
_HEADINGS = {"review": "争点攻防复盘", "action_list": "庭前补强清单"}
_HEADING = re.compile(r"^ {0,3}#.*", re.MULTILINE)
_TURN_ID = re.compile(r"T-[0-9]{4,}")


def summary_seq(folder: str) -> int | None:
    """The last event that `state.json` knows of; None without it. Raises OversightError."""
    if (text := read_text(folder, STATE, MOST_BYTES)) is None:
        return None
    summary = json_of(text, STATE)
    seq = Fields(summary, "", []).count("last_seq") if isinstance(summary, dict) else None
    if seq is None:
        raise OversightError(msg("{0} has no last_seq that is a whole number", STATE))
    return seq


def draft_files(folder: str) -> list[str]:
    with suppress(OversightError):
        names = [name for name in names_in(folder, SUBMISSIONS) if name.lower().endswith(".json")]
        return [f"{SUBMISSIONS}/{name}" for name in names[:MOST_DRAFTS]]
    return []


def uncommitted_drafts(folder: str, spoken: set[str]) -> list[str]:
    return [file for file in draft_files(folder) if _turn_of_draft(folder, file) not in spoken]


def _turn_of_draft(folder: str, file: str) -> str | None:
    """By its content or, while that is half-written, by the habit of naming it."""
    with suppress(OversightError):
        draft = json_of(read_text(folder, file, MOST_BYTES) or "", file)
        if isinstance(draft, dict) and isinstance(turn_id := draft.get("turn_id"), str):
            return turn_id
    named = _TURN_ID.search(file)
    return named[0] if named else None


def session_files(folder: str) -> list[str]:
    return [os.path.normpath(f"{place}/{SESSIONS}") for place in _in_and_beside(folder)]


def role_sessions(root: str, folder: str, run_id: str, roles: tuple[str, ...]) -> dict[str, str]:
    """The sub-task that the coordinator says played each role, where it keeps such an index."""
    for file in session_files(folder):
        with suppress(OversightError):
            index = json_of(read_text(root, file, MOST_BYTES) or "", file)
            if isinstance(index, dict) and index.get("run_id") == run_id:
                rows = Fields(index, "", []).rows("role_sessions")
                pairs = ((row.text("role"), row.text("native_session_id")) for row in rows)
                return {role: call for role, call in pairs if role in roles and is_name(call)}
    return {}


def _in_and_beside(folder: str) -> list[str]:
    return list(dict.fromkeys((folder, os.path.dirname(folder) or os.curdir)))


def markdown_files(root: str, folder: str) -> Iterator[str]:
    """Those in the record's folder and then beside it, relative to `root`."""
    for place in _in_and_beside(folder):
        with suppress(OversightError):
            names = [name for name in names_in(root, place) if name.lower().endswith(".md")]
            # Where there are too many to open, those named like a deliverable come first.
            names.sort(key=lambda name: not any(h in name for h in _HEADINGS.values()))
            yield from (os.path.normpath(f"{place}/{name}") for name in names[:MOST_MARKDOWN_FILES])


def deliverables(root: str, folder: str) -> dict[str, str | None]:
    found: dict[str, str | None] = dict.fromkeys(DELIVERABLES)
    transcript = os.path.normpath(os.path.join(folder, TRANSCRIPT))
    if status_of(root, transcript):
        found["transcript"] = transcript
    for file in markdown_files(root, folder):
        heading = _HEADING.search(text_if_readable(root, file) or "")
        for name, words in _HEADINGS.items():
            if heading and words in heading[0]:
                found[name] = found[name] or file
    return found


def text_if_readable(root: str, file: str) -> str | None:
    with suppress(OversightError):
        return read_text(root, file, MOST_BYTES)
    return None
