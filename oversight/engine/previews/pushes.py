"""The preview of a push."""

from collections import Counter
from collections.abc import Sequence

from oversight.engine.previews.draft import Draft, count_commits, totals
from oversight.engine.previews.refspecs import HEADS, TAGS, Commit, Push, Update
from oversight.engine.previews.sources import Listing, list_source
from oversight.i18n.message import join, msg, plural
from oversight.store.inspection import Repository

_MOST_REFS = 6
_MOST_SCANNED_COMMITS = 200


def describe_push(draft: Draft, push: Push) -> None:
    repository = push.repository
    repository.deadline = draft.deadline
    for doubt in push.doubts:
        draft.warn(doubt)
    updates = [u for u in push.updates if u.tip != u.base or u.source in push.commits]
    # Tags come last, and the old ones last of all: the remote probably has those already.
    fetched = (f"--merged={tip}" for tip in push.fetched[:100])
    old = repository.refs(*fetched, TAGS) if push.fetched and updates[1:] else {}
    updates.sort(key=lambda u: (not u.target.startswith(HEADS), u.source in old, not u.base))
    for update in updates[:_MOST_REFS]:
        _describe_update(draft, push, update)
    if rest := updates[_MOST_REFS:]:
        names = join(", ", [_short(update.target) for update in rest[:20]])
        draft.warn(
            plural(
                "{0} more ref is not shown: {1}",
                "{0} more refs are not shown: {1}",
                len(rest),
                names,
            )
        )
    if not updates and not push.doubts:
        draft.add("head", msg("Nothing new for {0}, as of the last fetch.", push.remote))
    if push.after_program:
        draft.add("note", msg("{0} runs first, and may change this.", push.after_program))


def _describe_update(draft: Draft, push: Push, update: Update) -> None:
    repository, (source, target, tip, base, _) = push.repository, update
    name, commit = f"{push.remote}/{_short(target)}", push.commits.get(source)
    if not source:
        others = [*(Counter(push.fetched) - Counter([base]))]
        dropped = repository.commits(base, others) if base else []
        alone = msg("{0} on no other branch there", count_commits(len(dropped)))
        draft.add("head", msg("Deletes {0}: {1}", name, alone if base else msg("contents unknown")))
        draft.add_commits(repository, dropped, "dropped")
        return
    kept = repository.resolve(f"{tip}^") if commit and commit.is_amending else tip
    commits = repository.commits(tip, [base] if base else push.fetched) if tip else []
    dropped = repository.commits(base, [kept]) if base else []
    if dropped and update.is_forced:
        draft.warn(msg("The force drops {0} from {1}.", count_commits(len(dropped)), name))
    elif update.is_forced and base:
        draft.add("note", msg("The force drops nothing from {0}, as of the last fetch.", name))
    elif dropped:
        draft.add(
            "note",
            msg("{0} is ahead by {1}, so git will refuse.", name, count_commits(len(dropped))),
        )
    label = msg("tag {0}", _short(source)) if source.startswith(TAGS) else _short(source)
    is_new = not base and target.startswith(HEADS)
    route = push.remote if source == target and source.startswith(TAGS) else name
    route = msg("{0} (new)", route) if is_new and push.fetched else route
    if not push.fetched:
        draft.add("note", msg("Nothing was fetched from {0}, so all history counts.", push.remote))
    start = base if update.is_forced and base else fork_of(repository, tip, commits)
    changes, listing = [], Listing(repository.top, [])
    if commits or (dropped and update.is_forced and tip != base):
        between = ["commits", repository.folder, start, tip]
        listing = list_source(between, draft.deadline, repository)
        changes = draft.read(between, listing)
    extent = [count_commits(len(commits)), totals(changes)] if changes or commits else []
    if not (extent or commit):
        extent = [msg("no new commits, at {0}", "".join(repository.subjects([tip])))]
    draft.add("head", join(": ", filter(None, (join(" → ", (label, route)), join(", ", extent)))))
    draft.add_commits(repository, dropped if update.is_forced else [], "dropped")
    draft.add_commits(repository, commits, "commit")
    draft.add_changes(repository.top, changes)
    if commit:
        _describe_commit(draft, commit)
    draft.is_all_scanned &= len(commits) <= _MOST_SCANNED_COMMITS
    draft.sent.append(listing)
    if len(commits) > 1:  # a secret that a later commit takes out is sent all the same
        pairs = repository.made_by(commits[:_MOST_SCANNED_COMMITS])
        seen = {pair.new for pair in listing.pairs}
        draft.sent.append(listing._replace(pairs=[pair for pair in pairs if pair.new not in seen]))


def _describe_commit(draft: Draft, commit: Commit) -> None:
    changes = draft.read(commit.source, commit.listing)
    what = msg("Not amended yet") if commit.is_amending else msg("Not committed yet")
    draft.add("head", msg("{0}, and would go: {1}", what, totals(changes)))
    draft.add_changes(commit.listing.folder, changes)
    draft.sent.append(commit.listing)


def fork_of(repository: Repository, tip: str, commits: Sequence[str]) -> str:
    """What the commits were made on. Empty if they go back to the beginning."""
    if not commits:
        return tip
    listed = repository.lines("rev-list", "--no-walk", "--parents", "--stdin", given=commits)
    parents = {parent for line in listed for parent in line.split()[1:]} - {*commits}
    return repository.answer("merge-base", tip, *sorted(parents)[:100]) if parents else ""


def _short(ref: str) -> str:
    return ref.removeprefix(HEADS).removeprefix(TAGS)
