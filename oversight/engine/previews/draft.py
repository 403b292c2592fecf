"""A preview in the making: rows of a bounded number and length, with likely secrets masked."""

import json
import os
import re
from collections.abc import Callable, Sequence
from itertools import groupby

from oversight.core.changes import FileChange
from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.core.previews import LONGEST_ROW, MOST_ROWS, Kind, most_telling_first
from oversight.engine.previews.sources import ON_CARD, Listing, Source, changes_in, contents, named
from oversight.i18n.message import join, msg, plural
from oversight.store.inspection import Repository, require_time
from oversight.store.masking import holds_a_secret, mask

MOST_FILES = 15
_MOST_COMMITS = 8
_LINES_EACH_WAY, _MOST_LINES = 8, 40
_MOST_SCANNED = 1024 * 1024
_SCANNED_AT_ONCE = 64 * 1024
_MOST_PATHS = 200
_LARGEST_SOURCES = 20_000
# Source code that passes a secret around, as `password = form["password"]` does, holds none.
_CODE = r"(?m)(?:[=:] ?[A-Za-z_][\w.]{0,80}(?=[(\[])|[=:] ?[a-z_.]{1,40}(?=[,)])| = [a-z_.]{1,40}$)"
_LETTERS = {"added": "A", "modified": "M", "deleted": "D", "renamed": "R"}


def count_files(count: int) -> str:
    return plural("{0} file", "{0} files", count)


def count_commits(count: int) -> str:
    return plural("{0} commit", "{0} commits", count)


def totals(changes: Sequence[FileChange]) -> str:
    added, removed = sum(c.added or 0 for c in changes), sum(c.removed or 0 for c in changes)
    counts = f" +{added} -{removed}" if added or removed else ""
    return count_files(len(changes)) + counts


class Draft:
    def __init__(self, deadline: float, is_private: Callable[[str], bool]) -> None:
        self.deadline = deadline
        self.rows: list[tuple[Kind, str]] = []
        self.sources: list[Source] = []
        self._is_private = is_private
        self._secrets: list[str] = []
        self._lines_left, self._scan_left = _MOST_LINES, _MOST_SCANNED
        self.is_all_scanned = True
        self.sent: list[Listing] = []  # searched last, so that it cannot use up the others' time

    def add(self, kind: Kind, text: str) -> None:
        text = mask(text[: 10 * LONGEST_ROW])
        self.rows.append(
            (kind, text if len(text) <= LONGEST_ROW else f"{text[: LONGEST_ROW - 1]}…")
        )

    def warn(self, text: str) -> None:
        if ("warn", text) not in self.rows:
            self.add("warn", text)

    def add_rest(self, count: int) -> None:
        if count > 0:
            self.add("more", msg("and {0} more", count))

    def add_unlisted(self, files: int) -> None:
        if (count := files - MOST_FILES) > 0:
            self.add("unlisted", plural("and {0} more file", "and {0} more files", count))

    def add_commits(self, repository: Repository, commits: Sequence[str], kind: Kind) -> None:
        for subject in repository.subjects(commits[:_MOST_COMMITS]):
            self.add(kind, subject)
        self.add_rest(len(commits) - _MOST_COMMITS)

    def read(self, source: Source, listing: Listing) -> list[FileChange]:
        self.sources.append(source)
        if len(listing.pairs) > ON_CARD.files:
            self.warn(msg("Lines are counted in the first {0} files only.", ON_CARD.files))
        return changes_in(listing, ON_CARD)

    def offer_files(self, kind: str, folder: str, paths: Sequence[str]) -> None:
        """For the full diff."""
        self.sources.append([kind, folder, *(named(path, folder) for path in paths[:_MOST_PATHS])])
        if len(paths) > _MOST_PATHS:
            self.add("note", msg("The full diff has only the first {0} paths.", _MOST_PATHS))

    def add_changes(self, folder: str, changes: Sequence[FileChange]) -> None:
        for change in most_telling_first(changes)[:MOST_FILES]:
            name = f"{change.old_path} → {change.path}" if change.old_path else change.path
            counts = "" if change.added is None else f"+{change.added} -{change.removed}"
            about = join(", ", filter(None, (counts, change.remark)))
            self.add("file", join("  ", (f"{_LETTERS[change.status]} {_end_of(name)}", about)))
            paths = (os.path.join(folder, p) for p in (change.path, change.old_path) if p)
            self.add_lines(change.patch, *paths)
        self.add_unlisted(len(changes))

    def add_lines(self, patch: str, *paths: str) -> None:
        """The first changed lines of a file that has, or had, these paths."""
        if not patch:
            return
        if any(map(self.is_private, paths)):
            self.add("more", msg("a private file: its lines are not kept"))
            return
        kept, left_out = _telling_lines(patch, _LINES_EACH_WAY if self._lines_left > 0 else 0)
        if "PRIVATE KEY" in patch:  # alone, a key's later lines look like no secret
            kept = [row for row in kept if not re.fullmatch(r".\W*[\w+/=]{16,}\W*", row)]
        indent = min((len(row[1:]) - len(row[1:].lstrip()) for row in kept), default=0)
        for row in kept:
            self.add("added" if row[0] == "+" else "removed", row[1 + indent :].expandtabs(4))
        self._lines_left -= len(kept)
        if left_out:
            self.add("more", plural("and {0} more line", "and {0} more lines", left_out))

    def is_private(self, path: str) -> bool:
        return self._is_private(path) or self._is_private(os.path.realpath(path))

    def _scan_files(self, listing: Listing) -> None:
        """For secrets in what they gain. Small ones first: settings are small, and hold most."""
        gaining = [pair for pair in listing.pairs if pair.new]
        read = contents(listing._replace(pairs=gaining), ON_CARD)
        self.is_all_scanned &= len(read) == len(gaining)
        for pair in sorted(gaining, key=lambda p: len(read.get(p, (b"", b""))[1] or b"")):
            require_time(self.deadline)
            old, new = read.get(pair, (None, None))
            if self.is_private(os.path.join(listing.folder, pair.path)):
                self._secrets.append(pair.path)
            elif new and b"\0" not in new[:8000]:
                known = set((old or b"").split(b"\n"))
                gained = b"\n".join(row for row in new.split(b"\n") if row not in known)
                self.scan(pair.path, gained.decode(errors="replace"))

    def scan(self, name: str, text: str) -> None:
        self.is_all_scanned &= len(text) <= self._scan_left
        text, self._scan_left = text[: self._scan_left], max(0, self._scan_left - len(text))
        for start in range(0, len(text), _SCANNED_AT_ONCE):
            require_time(self.deadline)
            if holds_a_secret(re.sub(_CODE, " ()", text[start : start + _SCANNED_AT_ONCE + 500])):
                self._secrets.append(name)
                return

    def finished(self) -> Data:
        """Warnings come first, so that no limit cuts them off."""
        try:
            for listing in self.sent:
                self._scan_files(listing)
        except (OversightError, OSError, ValueError):
            self.is_all_scanned = False
        if not self.is_all_scanned:
            self.warn(msg("Too much to search all of it for secrets."))
        if names := [*dict.fromkeys(self._secrets)]:
            more = [msg("and {0} more", len(names) - 2)] if len(names) > 2 else []
            self.add(
                "warn", msg("Likely secret in {0}", join(", ", [*map(_end_of, names[:2]), *more]))
            )
            self.rows.insert(0, self.rows.pop())
        if len(json.dumps(self.sources)) > _LARGEST_SOURCES:
            self.sources = []
            self.warn(msg("It names too many paths for a full diff."))
        if len(self.rows) > MOST_ROWS:
            self.warn(msg("Preview cut short: {0}.", msg("it is too large to read")))
        rows = sorted(self.rows, key=lambda row: row[0] != "warn")[:MOST_ROWS]
        return {"rows": [list(row) for row in rows], "sources": self.sources}


def _telling_lines(patch: str, most: int) -> tuple[list[str], int]:
    """At most so many each way, and the count of the rest. Replaced lines come first, and never
    without what replaces them; then removed ones; then added ones."""
    edits = []
    for is_changed, group in groupby(patch.split("\n"), lambda row: row[:1] in ("+", "-", "\\")):
        if is_changed:
            rows = [row.rstrip("\r") for row in group if row[1:].strip()]
            edits.append([[row for row in rows if row[0] == sign] for sign in "-+"])
    kept: list[str] = []
    old_room = new_room = most
    for old, new in sorted(edits, key=lambda edit: (not edit[0], not edit[1])):
        if not (old and new) or (old_room > 0 and new_room > 0):
            kept += old[: max(0, old_room)] + new[: max(0, new_room)]
            old_room, new_room = old_room - len(old), new_room - len(new)
    return kept, sum(len(old) + len(new) for old, new in edits) - len(kept)


def _end_of(path: str) -> str:
    return path if len(path) <= 100 else f"…{path[-99:]}"
