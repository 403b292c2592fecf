"""The preview of a git command that throws work away."""

import os
from collections.abc import Callable, Sequence

from oversight.core.errors import OversightError
from oversight.engine.previews.draft import Draft, count_commits, totals
from oversight.engine.previews.files import describe_deletion
from oversight.engine.previews.pushes import fork_of
from oversight.engine.previews.sources import list_source
from oversight.guard.command import Options
from oversight.guard.findings import UNKNOWN
from oversight.i18n.message import msg
from oversight.store.inspection import Repository

Open = Callable[[], Repository]  # called only once the command is seen to lose something
_MOST_STASHES = 5


def _known(words: list[str]) -> list[str]:
    if any(UNKNOWN in word for word in words):
        raise OversightError(msg("some of its words are only known when it runs"))
    return words


def _discard(draft: Draft, repository: Repository, scope: str, pathspecs: list[str]) -> None:
    source = ["discard", repository.folder, [repository.folder, scope, *_known(pathspecs)]]
    listing = list_source(source, draft.deadline, repository)
    if changes := draft.read(source, listing):
        draft.add(
            "loss", msg("Git cannot bring back these uncommitted edits: {0}", totals(changes))
        )
        draft.add_changes(listing.folder, changes)
    else:
        draft.add("head", msg("No uncommitted edit would be lost."))


def _replace_untracked(draft: Draft, repository: Repository, target: str) -> None:
    """A forced move to another commit writes over whatever is in the way of its files."""
    added = (
        pair.path for pair in repository.between("HEAD", target) if not pair.old or pair.old_path
    )
    paths = [
        p for p in (os.path.join(repository.top, path) for path in added) if os.path.lexists(p)
    ]
    if paths:
        describe_deletion(draft, paths, msg("Overwrites {0}"))


def _leave(
    draft: Draft, repository: Repository, ref: str, new_tip: str = "", going: Sequence[str] = ()
) -> None:
    """The commits that a branch loses, or that go with it."""
    name, refs = ref.removeprefix("refs/heads/"), repository.refs()
    if not (tip := refs.pop(ref, "") or repository.resolve(ref)):
        raise OversightError(msg("{0} names no commit", name))
    alone = repository.commits(tip, [new_tip, *(refs[r] for r in refs if r not in going)])
    commits = repository.commits(tip, [new_tip]) if new_tip else alone
    if alone:
        lost = count_commits(len(commits))
        loss = msg("{0} loses {1}; {2} would be in the reflog at most.", name, lost, len(alone))
        draft.add("loss", loss)
        source = ["commits", repository.folder, tip, fork_of(repository, tip, alone)]
        draft.add_commits(repository, alone, "dropped")
        if source[-1]:
            listing = list_source(source, draft.deadline, repository)
            draft.add_changes(listing.folder, draft.read(source, listing))
    elif commits or not new_tip:
        draft.add("head", msg("Every commit of {0} is also on another ref.", name))
        draft.add_commits(repository, commits, "dropped")


def _reset(draft: Draft, words: list[str], opened: Open) -> None:
    options = Options(words[1:])
    if options.has("--hard --merge"):
        repository = opened()
        _discard(draft, repository, "tracked" if options.has("--hard") else "staged", [])
        for name in _known(options.operands[:1]):
            if not (target := repository.resolve(name)):
                raise OversightError(msg("{0} names no commit", name))
            _replace_untracked(draft, repository, target)
            _leave(draft, repository, repository.branch() or "HEAD", target)


def _checkout(draft: Draft, words: list[str], opened: Open) -> None:
    options = Options(words[1:], "-b -B -c -C --orphan")
    is_forced, operands = options.has("-f --force --discard-changes"), options.operands
    if not is_forced and (words[0] == "switch" or options.has("-b -B --orphan") or not operands):
        return
    repository = opened()
    paths = words[words.index("--") + 1 :] if "--" in words else None
    is_named = bool(operands) and paths != operands
    target = repository.resolve(_known(operands)[0]) if is_named else ""
    if paths := operands[bool(target) :] if paths is None else paths:
        if is_forced or target or repository.answer("ls-files", "--", *_known(paths)):
            _discard(draft, repository, "tracked" if target else "unstaged", paths)
    elif is_forced:
        _discard(draft, repository, "tracked", [])
        _replace_untracked(draft, repository, target or "HEAD")


def _restore(draft: Draft, words: list[str], opened: Open) -> None:
    options = Options(words[1:], "-s --source")
    is_staged = options.has("-S --staged")
    if options.has("-W --worktree") or not is_staged:
        _discard(draft, opened(), "tracked" if is_staged else "unstaged", options.operands)


def _clean(draft: Draft, words: list[str], opened: Open) -> None:
    options = Options(_known(words[1:]), "-e --exclude")
    if options.has("-n --dry-run"):
        return
    repository = opened()
    flags = [f"--exclude={pattern}" for pattern in options.values("-e --exclude")]
    flags += [] if options.has("-x") else ["--exclude-standard"]
    flags += ["--ignored"] if options.has("-X") else []
    flags += [] if options.has("-d") or options.operands else ["--directory"]
    listed = repository.fields("ls-files", "-z", "--others", *flags, "--", *options.operands)
    # What ends in a slash is a folder that it does not enter, or else another repository.
    takes_all = "--directory" not in flags and len(options.values("-f --force")) > 1
    kept = (path.rstrip("/") for path in listed if takes_all or not path.endswith("/"))
    describe_deletion(draft, [os.path.join(repository.folder, path) for path in kept])


def _stash(draft: Draft, words: list[str], opened: Open) -> None:
    if words[1:2] not in (["drop"], ["clear"]):
        return
    repository, given = opened(), [*_known(Options(words[2:]).operands), "0"][0]
    names = [f"stash@{{{given}}}" if given.isdigit() else given]
    if not repository.resolve("refs/stash"):
        draft.add("head", msg("There is no stash."))
        return
    if words[1] == "clear":
        names = [
            f"stash@{{{n}}}" for n in range(len(repository.lines("rev-list", "-g", "refs/stash")))
        ]
    for name in names[:_MOST_STASHES]:
        if not (tip := repository.resolve(name)):
            raise OversightError(msg("{0} names no commit", name))
        changes, untracked = [], repository.resolve(f"{tip}^3")
        empty = repository.answer("hash-object", "-t", "tree", "--stdin")
        for pair in [(tip, f"{tip}^"), *([(untracked, empty)] if untracked else [])]:
            source = ["commits", repository.folder, *pair]
            changes += draft.read(source, list_source(source, draft.deadline, repository))
        draft.add("loss", msg("No ref or reflog would keep {0}: {1}", name, totals(changes)))
        draft.add_commits(repository, [tip], "dropped")
        draft.add_changes(repository.top, changes)
    if len(names) > _MOST_STASHES:
        draft.warn(msg("{0} stashes go, and not all are shown.", len(names)))


def _branch(draft: Draft, words: list[str], opened: Open) -> None:
    options = Options(words[1:])
    if options.has("-D") or (options.has("-d --delete") and options.has("-f --force")):
        repository = opened()
        place = "refs/remotes/" if options.has("-r --remotes") else "refs/heads/"
        doomed = [place + name for name in _known(options.operands)]
        for ref in doomed:
            _leave(draft, repository, ref, going=doomed)


def _worktree(draft: Draft, words: list[str], opened: Open) -> None:
    if words[1:2] == ["remove"]:
        folder, names = opened().folder, _known(Options(words[2:]).operands)
        describe_deletion(draft, [os.path.normpath(os.path.join(folder, name)) for name in names])


LOSSES = {
    "reset": _reset,
    "checkout": _checkout,
    "switch": _checkout,
    "restore": _restore,
    "clean": _clean,
    "stash": _stash,
    "branch": _branch,
    "worktree": _worktree,
}
