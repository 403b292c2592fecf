"""Where an OpenClaw session works, and when its model was last asked something."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress

from oversight.runtimes.openclaw import whereabouts
from oversight.runtimes.openclaw.usage_database import NAME, Database, databases, unpacked
from oversight.runtimes.transcripts.recent import Role, exchanges_in
from oversight.runtimes.transcripts.tally import DAMAGE, Record, text_of, time_of
from oversight.views.live.unguarded import LASTS, Transcript

FILES = f"agents/*/agent/{NAME}*"  # new rows change only the write-ahead log beside it

_LAST_ROWS = 200

usual_folder = whereabouts.state_folder


def transcripts_in(path: str) -> Iterator[Transcript]:
    path, since = path.removesuffix("-wal"), time.time() - LASTS
    with databases() as held:
        if path.endswith(NAME) and (database := held.at(path)):
            for key in database.windows.keys() - database.labels:  # only sub-agents have a label
                for session in database.windows[key]:
                    if any(time_of(last) > since for last in _rows(database, session, "DESC", 1)):
                        yield from _transcript(database, key, session)


def _transcript(database: Database, key: str, session: str) -> Iterator[Transcript]:
    header = next(_rows(database, session, "ASC", 1), {})
    end = exchanges_in([*_rows(database, session, "DESC", _LAST_ROWS)][::-1], _role_of)
    if folder := text_of(header.get("cwd")):
        yield Transcript("openclaw", f"{key}#{session}", folder, time_of(header), lambda: end)


def _rows(database: Database, session: str, order: str, most: int) -> Iterator[Record]:
    query = (
        "SELECT coalesce(event_json, event_zstd, '') FROM transcript_events"
        f" WHERE session_id = ? ORDER BY seq {order} LIMIT ?"
    )
    for (content,) in database.connection.execute(query, (session, most)).fetchall():
        with suppress(*DAMAGE):
            yield dict(json.loads(unpacked(content)))


def _role_of(record: Record) -> Role:
    """Only a prompt is an input, as a plugin stays loaded through a turn."""
    message = record["message"]
    if message["role"] == "assistant":  # what OpenClaw itself says in that role costs nothing
        return "answer" if message["usage"]["output"] else None
    return "input" if message["role"] == "user" else None
