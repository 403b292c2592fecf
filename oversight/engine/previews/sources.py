"""Where a preview's files come from, as plain data, and how to read them."""

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from oversight.core.changes import Diff, FileChange
from oversight.core.errors import OversightError
from oversight.core.previews import PreviewRow, most_telling_first, preview_lines
from oversight.i18n.message import msg, plural
from oversight.store.diffs import file_changes
from oversight.store.files import read_bytes
from oversight.store.inspection import LARGEST_FILE, ON_DISK, Pair, Repository, require_time

# ["commits", FOLDER, BASE, TIP]; ["commit", FOLDER, *STAGINGS], where a staging is
# [FOLDER, SCOPE, *PATHSPECS]; ["discard", FOLDER, STAGING]; ["send" or "delete", FOLDER, *PATHS].
Source = Sequence[Any]


class Limits(NamedTuple):
    files: int
    size: int


ON_CARD, AT_DESK = Limits(300, 4 * 1024 * 1024), Limits(2000, 24 * 1024 * 1024)
_DESKS_PATIENCE = 30.0
_MOST_WALKED = 20_000
_COMMITS = ("commit", "dropped")


class Listing(NamedTuple):
    folder: str  # where its paths begin
    pairs: list[Pair]
    repository: Repository | None = None


def list_source(source: Source, deadline: float, known: Repository | None = None) -> Listing:
    kind, folder, *rest = source
    if kind in ("send", "delete"):
        files = files_in([os.path.join(folder, path) for path in rest], deadline)
        pairs = [Pair(named(path, folder), "", ON_DISK) for path in files]
        return Listing(folder, pairs if kind == "send" else [*map(Pair.reversed, pairs)])
    repository = known or Repository(folder, deadline)
    if kind == "commits":
        return Listing(repository.top, repository.between(*rest), repository)
    found: dict[str, Pair] = {}
    for where, scope, *pathspecs in rest:
        there = repository if where == repository.folder else Repository(where, deadline)
        found |= {pair.path: pair for pair in there.uncommitted(scope, pathspecs)}
    pairs = [pair if kind == "commit" else pair.reversed() for pair in found.values()]
    return Listing(repository.top, [pair for pair in pairs if pair.old or pair.new], repository)


def named(path: str, folder: str) -> str:
    return path.removeprefix(f"{folder.rstrip('/')}/")


def files_in(paths: Sequence[str], deadline: float) -> list[str]:
    """Each file at or under them. A link to a folder is not entered."""
    found, waiting = [], [*reversed(paths)]
    while waiting:
        require_time(deadline)
        if os.path.isdir(path := waiting.pop()) and not os.path.islink(path):
            waiting += (os.path.join(path, name) for name in sorted(os.listdir(path), reverse=True))
        elif os.path.lexists(path):
            found.append(path)
        if len(found) > _MOST_WALKED:
            raise OversightError(msg("it concerns more than {0} files", f"{_MOST_WALKED:,}"))
    return list(dict.fromkeys(found))


def on_disk(path: str) -> bytes | None:
    """As git would keep it. None if it is too large, or cannot be read."""
    with suppress(OSError):
        if stat.S_ISLNK(os.lstat(path).st_mode):
            return os.fsencode(os.readlink(path))
        return read_bytes(path, LARGEST_FILE)
    return None


def contents(listing: Listing, limits: Limits) -> dict[Pair, tuple[bytes | None, bytes | None]]:
    """Both sides of the pairs that can be read within the limits."""
    folder, pairs, repository = listing
    pairs, room, found = pairs[: limits.files], limits.size, {}
    ids = [side for pair in pairs for side in (pair.old, pair.new) if side not in ("", ON_DISK)]
    blobs = repository.blobs(ids, room) if repository and ids else {}
    for pair in pairs:
        sides: list[bytes | None] = []
        for side in (pair.old, pair.new):
            if side and pair.is_submodule:
                sides.append(f"Submodule at {side}\n".encode())
            elif side == ON_DISK and room > 0:
                sides.append(on_disk(os.path.join(folder, pair.path)))
                room -= len(sides[-1] or b"")
            else:
                sides.append(blobs.get(side))
        old, new = sides
        if (old is None, new is None) == (not pair.old, not pair.new):
            found[pair] = old, new
    return found


def changes_in(listing: Listing, limits: Limits) -> list[FileChange]:
    """One for each pair. Those past the limits have no counts."""
    read = contents(listing, limits)
    compared = file_changes([(pair.path, *sides) for pair, sides in read.items()])
    changes, found = [], dict(zip(read, compared, strict=True))
    for pair in listing.pairs:
        change = found.get(pair) or FileChange(
            pair.path,
            "added" if not pair.old else "modified" if pair.new else "deleted",
            None,
            None,
            remark=msg("too large or missing"),
        )
        if pair.old_path:
            change = change._replace(status="renamed", old_path=pair.old_path)
        if pair.old and pair.new and len({*pair.modes}) > 1 and not change.remark:
            change = change._replace(remark=msg("mode {0} → {1}", pair.modes[0], pair.modes[1]))
        changes.append(change)
    return changes


def full_diff(sources: Sequence[Source], rows: Sequence[PreviewRow]) -> Diff:
    """Above the files stand the preview's own words and its commits."""
    deadline = time.monotonic() + _DESKS_PATIENCE
    said = [text for kind, text in rows if kind in ("warn", "note")]
    summary = preview_lines(
        row
        for before, row in pairwise([("", ""), *rows])
        if row[0] in ("head", "loss", *_COMMITS) or (row[0] == "more" and before[0] in _COMMITS)
    )
    files: list[FileChange] = []
    for source in sources:
        try:
            listing = list_source(source, deadline)
            first = listing._replace(pairs=listing.pairs[: AT_DESK.files])
            files += most_telling_first(changes_in(first, AT_DESK))
        except (OversightError, OSError, ValueError, TypeError) as error:
            said.append(msg("Preview cut short: {0}.", error))
            continue
        if (more := len(listing.pairs) - AT_DESK.files) > 0:
            said.append(
                plural("{0} more file is not listed.", "{0} more files are not listed.", more)
            )
        if source[0] != "commits":
            said.append(msg("Uncommitted files are shown as they are now, not as when it asked."))
    return Diff(tuple(files), tuple(dict.fromkeys(said)), tuple(summary))
