"""The preview of deleting, overwriting or sending files."""

import os
from collections.abc import Sequence
from contextlib import suppress
from glob import iglob

from oversight.engine.previews.draft import MOST_FILES, Draft, count_files
from oversight.engine.previews.sources import Listing, files_in, named
from oversight.guard.call import Act
from oversight.guard.findings import UNKNOWN
from oversight.i18n.formats import show_amount
from oversight.i18n.message import fill, join, msg
from oversight.store.files import reader
from oversight.store.inspection import ON_DISK, Pair, Repository, require_time
from oversight.store.worktrees import top_of

_FIRST_LINES = 5
_DELETES = msg("Deletes {0}")


def describe_deletions(draft: Draft, acts: Sequence[Act]) -> None:
    for kind, template in (("delete", _DELETES), ("overwrite", msg("Overwrites {0}"))):
        paths = []
        for act in (chosen := [a for a in acts if a.kind == kind and UNKNOWN not in a.path]):
            if "**" in act.path:  # the guard keeps only the names that `find` looks for
                template = msg("Deletes at most {0}")
            matches = iglob(act.path, recursive=True, include_hidden="**" in act.path)
            for path in [act.path] if os.path.lexists(act.path) else matches:
                require_time(draft.deadline)
                if act.words or os.path.islink(path) or not os.path.isdir(path):
                    paths.append(path if kind == "delete" else os.path.realpath(path))
        if chosen:
            describe_deletion(draft, paths, template)


def describe_other_writes(draft: Draft, acts: Sequence[Act], writes: Sequence[str | None]) -> None:
    """The guard asks about some files only, and their count must not pass for the whole."""
    known = {os.path.realpath(act.path) for act in acts if act.kind != "git"}
    files = dict.fromkeys(
        os.path.realpath(path) for path in writes if path and os.path.isfile(path)
    )
    if known and (others := [path for path in files if path not in known]):
        names = [named(path, _around(others)) for path in others[:3]]
        names += [msg("and {0} more", len(others) - 3)] if others[3:] else []
        draft.add("head", msg("It also writes to {0}.", join(", ", names)))


def describe_deletion(draft: Draft, paths: list[str], template: str = _DELETES) -> None:
    if not (files := files_in(paths, draft.deadline)):
        draft.add("head", msg("No file is there now."))
        return
    folder = _around(paths)
    for top in sorted(_repositories_among(files))[:2]:
        draft.warn(msg("It deletes the repository in {0}, history and all.", os.path.basename(top)))
    in_git = git_states(files, draft.deadline, "unstaged")
    lost = [path for path in files if in_git.get(path) != "kept"]
    edited = {path for path in lost if in_git.get(path) == "edited"}
    lost.sort(key=lambda path: (path not in edited, "/.git/" in path))
    extent = fill(template, _extent(files))
    if lost:
        share = msg("any of it") if len(lost) == len(files) else _extent(lost)
        draft.add("loss", msg("{0}. Git cannot bring back {1}.", extent, share))
    else:
        draft.add("head", msg("{0}. Git can bring back all of it.", extent))
    draft.offer_files("delete", folder, paths)
    states = {
        path: msg("uncommitted edits") if path in edited else msg("not in git") for path in lost
    }
    for path in [*dict.fromkeys([*lost, *files])][:MOST_FILES]:
        about = join(", ", (_size([path]), states.get(path, msg("in git"))))
        draft.add("file", join("  ", (f"D {named(path, folder)}", about)))
    draft.add_unlisted(len(files))


def git_states(files: Sequence[str], deadline: float, scope: str) -> dict[str, str]:
    """Each as "kept", "edited" within `scope`, "untracked" or "ignored", if a repository that is
    not itself among them holds it."""
    states: dict[str, str] = {}
    tops = {each: top_of(each) for each in {*map(os.path.dirname, files)}}
    for top in {*filter(None, tops.values())} - _repositories_among(files):
        repository = Repository(top, deadline)
        listed = repository.fields("ls-files", "-z", "-v", "-c", "-o", "--exclude-standard")
        # A letter other than H may mark a file whose edits git has been told to overlook.
        known = {entry[2:]: "kept" if entry[0] == "H" else "untracked" for entry in listed}
        known |= {pair.path: "edited" for pair in repository.uncommitted(scope)}
        inside = (path for path in files if tops[os.path.dirname(path)] == top)
        states |= {path: known.get(named(path, top), "ignored") for path in inside}
    return states


def _repositories_among(files: Sequence[str]) -> set[str]:
    return {path.partition("/.git/")[0] for path in files if "/.git/" in path}


def describe_upload(draft: Draft, paths: Sequence[str], writes: Sequence[str | None]) -> None:
    if not paths:
        return
    folder = _around(paths)
    for path in paths:
        if path in writes:
            draft.warn(msg("The call writes {0} first, so other contents go.", named(path, folder)))
        elif not os.path.exists(path):
            draft.add("note", msg("{0} does not exist yet.", named(path, folder)))
    # What is sent of a link is what it leads to.
    targets = [os.path.realpath(path) if os.path.islink(path) else path for path in paths]
    files = [
        os.path.realpath(path) if os.path.islink(path) and os.path.isfile(path) else path
        for path in files_in(targets, draft.deadline)
    ]
    if not files:
        return
    files.sort(key=lambda path: "/." in os.path.dirname(path[len(folder) :]))  # such as .git
    # Of a folder, an option may leave some out.
    template = msg("Sends up to {0}") if any(map(os.path.isdir, paths)) else msg("Sends {0}")
    draft.add("head", fill(template, _extent(files)))
    draft.offer_files("send", folder, targets)
    unread = []
    for path in files[:MOST_FILES]:
        start = _start_of(path)
        about = [_size([path]), *([msg("binary")] if b"\0" in start else [])]
        draft.add("file", join("  ", (f"↑ {named(path, folder)}", join(", ", about))))
        if b"\0" not in start:
            lines = start.decode(errors="replace").split("\n")
            lines = [line for line in lines if line.strip()][:_FIRST_LINES]
            draft.add_lines("\n".join(f"+{line}" for line in lines), path)
        else:
            unread.append(path)
    draft.add_unlisted(len(files))
    if unread:
        draft.add("note", msg("Binary files are not searched for secrets."))
    draft.sent.append(Listing(folder, [Pair(named(path, folder), "", ON_DISK) for path in files]))


def _start_of(path: str) -> bytes:
    with suppress(OSError), reader(path) as file:
        return file.read(8000)
    return b""


def _around(paths: Sequence[str]) -> str:
    """The folder that they are named from: their repository's, if they have one."""
    common = os.path.commonpath([os.path.dirname(path) for path in paths])
    return top_of(common) or common


def _extent(files: Sequence[str]) -> str:
    return msg("{0} ({1})", count_files(len(files)), _size(files))


def _size(files: Sequence[str]) -> str:
    total = 0
    for path in files:
        with suppress(OSError):
            total += os.lstat(path).st_size
    return f"{show_amount(total)}B"
