"""Reads transcripts out of OpenClaw's databases, of which each of its agents has one."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes.transcripts.counting import Record
from oversight.runtimes.transcripts.lines import LONGEST_LINE, parsed, size_of

NAME = "openclaw-agent.sqlite"
LARGEST_ARCHIVE = 1024 * 1024 * 1024

_TIMEOUT = 5.0
_URI_ESCAPES = str.maketrans({"%": "%25", "?": "%3F", "#": "%23"})
_TABLES = ("transcript_events", "session_windows", "session_nodes", "session_transcript_archives")


class Database:
    """One consistent view of a database. Its credentials are in tables that we never select."""

    def __init__(self, path: str) -> None:
        self.path = path
        uri = f"file://{os.path.abspath(path).translate(_URI_ESCAPES)}?mode=ro"
        # Reading a WAL database makes files beside it, which a read-only copy does not allow.
        if not os.path.exists(f"{path}-wal") and not os.access(os.path.dirname(path), os.W_OK):
            uri += "&immutable=1"
        self.connection = sqlite3.connect(uri, uri=True, timeout=_TIMEOUT)
        # Each session key's transcripts, by session id: how many archives there are of each.
        self.windows: dict[str, dict[str, int]] = {}
        self._opened: dict[str, float] = {}
        self._spawned: dict[str, list[tuple[str, float]]] = {}
        self.labels: dict[str, str] = {}
        self.is_known = False  # whether it has the tables that we read

    def scan(self) -> None:
        select = self.connection.execute
        select("BEGIN")
        tables = {name for (name,) in select("SELECT name FROM sqlite_master")}
        if tables.isdisjoint(_TABLES):
            return  # the Gateway has only just made it
        self.is_known = True
        for key, session, opened in select(
            "SELECT session_key, session_id, created_at FROM session_windows"
        ):
            self.windows.setdefault(key, {})[session] = 0
            self._opened[session] = opened
        for key, session in select(
            "SELECT session_key, session_id FROM session_transcript_archives"
        ):
            archives = self.windows.setdefault(key, {})
            archives[session] = archives.get(session, 0) + 1
        for key, parent, born, label in select(
            "SELECT session_key, coalesce(spawned_by, parent_session_key), created_at, label"
            " FROM session_nodes WHERE spawned_by IS NOT NULL OR session_key LIKE '%:subagent:%'"
        ):
            self._spawned.setdefault(parent, []).append((key, born or 0))
            self.labels[key] = label or ""

    def children(self, key: str, session: str) -> list[str]:
        """The keys spawned while this transcript was its key's newest: a reset keeps the key."""
        if (opened := self._opened.get(session)) is None:
            return []
        others = (self._opened.get(other, 0) for other in self.windows.get(key, ()))
        closed = min((at for at in others if at > opened), default=float("inf"))
        return [child for child, born in self._spawned.get(key, ()) if opened <= born < closed]

    def rows(self, session: str, first: int) -> Iterator[tuple[int, str | bytes]]:
        """Each row's number and content, which is compressed if it is bytes."""
        return self.connection.execute(
            "SELECT seq, coalesce(event_json, event_zstd, '') FROM transcript_events"
            " WHERE session_id = ? AND seq >= ? ORDER BY seq",
            (session, first),
        )

    def records(self, session: str) -> Iterator[Record]:
        """The sound ones, archived or not."""
        for archive in self.archives(session):
            with suppress(ValueError):
                yield from parsed(archived_lines(*archive))
        yield from self.row_records(session, "ASC", -1)

    def row_records(self, session: str, order: str, most: int) -> Iterator[Record]:
        for (content,) in self.connection.execute(
            "SELECT coalesce(event_json, event_zstd, '') FROM transcript_events"
            f" WHERE session_id = ? ORDER BY seq {order} LIMIT ?",
            (session, most),
        ).fetchall():
            with suppress(ValueError):
                yield from parsed([unpacked(content)])

    def has_failed(self, key: str) -> bool:
        """Whether the session failed or was aborted, and will not go on."""
        query = "SELECT status FROM session_nodes WHERE session_key = ?"
        statuses = self.connection.execute(query, (key,))
        return any(status in ("failed", "killed", "timeout") for (status,) in statuses)

    def archives(self, session: str) -> Iterator[tuple[str, bytes]]:
        """Each archive's encoding and content, oldest first."""
        return self.connection.execute(
            "SELECT encoding, CAST(archive_blob AS BLOB) FROM session_transcript_archives"
            " WHERE session_id = ? ORDER BY created_at",
            (session,),
        )


class Databases:
    def __init__(self) -> None:
        self.open: dict[str, Database] = {}
        self.latest = ""

    def at(self, path: str) -> Database | None:
        self.latest = path
        if path not in self.open and size_of(path):
            self.open[path] = Database(path)
            self.open[path].scan()
        return self.open.get(path)

    def holding(self, key: str, parents: Database) -> Database | None:
        """A sub-agent of another agent is in that agent's database."""
        agent = key.partition(":")[2].partition(":")[0]
        if key in parents.windows or not agent or agent != os.path.basename(agent):
            return parents
        return self.at(os.path.normpath(f"{parents.path}/../../../{agent}/agent/{NAME}"))


@contextmanager
def databases() -> Iterator[Databases]:
    held = Databases()
    try:
        yield held
    except sqlite3.Error as error:
        raise OversightError(msg("Cannot read {0}: {1}", held.latest, error)) from error
    finally:
        for database in held.open.values():
            database.connection.close()


def unpacked(content: str | bytes, largest: int = LONGEST_LINE) -> bytes:
    if isinstance(content, str):
        return content.encode()
    import zstandard

    whole = bytearray()
    try:
        stream = zstandard.ZstdDecompressor().stream_reader(content, read_across_frames=True)
        while block := stream.read(1024 * 1024):
            whole += block
            if len(whole) > largest:
                raise ValueError(msg("it unpacks to more than {0} bytes", f"{largest:,}"))
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None
    if not whole:
        raise ValueError(msg("it is cut short"))
    return bytes(whole)


def archived_lines(encoding: str, content: bytes) -> list[bytes]:
    return (unpacked(content, LARGEST_ARCHIVE) if encoding == "zstd" else content).splitlines()
