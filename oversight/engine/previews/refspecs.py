"""Which refs a `git push` would change, and to what, worked out without asking the remote."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from oversight.core.hashing import sha256
from oversight.engine.previews.sources import Listing, Source, list_source, on_disk
from oversight.guard.call import Act
from oversight.guard.command import Options
from oversight.guard.findings import UNKNOWN, shown
from oversight.guard.shell.transparency import only_looks
from oversight.i18n.message import msg
from oversight.store.git import without_secrets
from oversight.store.inspection import ON_DISK, Repository, require_time

HEADS, TAGS = "refs/heads/", "refs/tags/"
# These leave HEAD on its branch, and give no name a new meaning.
_STAYING = "add commit merge pull fetch cherry-pick revert reset restore rm mv apply am clean stash"
_COMMIT_VALUED = "-m --message -F --file -C -c -t --author --date --fixup --squash --trailer"


class Update(NamedTuple):
    source: str  # a local ref in full, or any other revision; empty for a deletion
    target: str  # the remote's ref in full
    tip: str
    base: str  # where the remote had it at the last fetch; empty if nowhere, or not known
    is_forced: bool


class Commit(NamedTuple):
    """One that the call makes before it pushes."""

    is_amending: bool
    source: Source
    listing: Listing


class Push(NamedTuple):
    repository: Repository
    remote: str
    updates: list[Update]
    fetched: list[str]  # the commits that the remote is known to have
    commits: dict[str, Commit]  # by the local refs that will hold them
    doubts: list[str]  # why it may push something else
    after_program: str
    pinned: object
    act: Act
    # Every ref that it may update, and the local ones that git may name them after. Empty if that
    # is not certain, or if it may force, delete or take tags along.
    reach: list[str]
    is_by_head: bool  # which those are, or the remote, depends on the current branch


def plan_push(act: Act, earlier: Sequence[Act], opened: Callable[[str], Repository]) -> list[Push]:
    """Nothing for a dry run."""
    options = Options(act.words[1:], "-o --push-option --repo --receive-pack --exec")
    if options.has("-n --dry-run") and not options.has("--no-dry-run"):
        return []
    repository = opened(act.path)
    for key, _, value in (setting.partition("=") for setting in act.settings):
        section, _, rest = key.partition(".")
        middle, dot, name = rest.rpartition(".")
        repository.settings.append((f"{section.lower()}.{middle}{dot}{name.lower()}", value))
    plan = _Planner(repository, options)
    for step in earlier:
        if step.kind == "git" and not only_looks(list(step.words)):
            is_here = UNKNOWN in step.path or (os.path.realpath(step.path) + "/").startswith(
                f"{repository.top}/"
            )
            if is_here:
                plan.follow(step)
    return [plan.push(act)]


class _Planner:
    def __init__(self, repository: Repository, options: Options) -> None:
        self.repository, self.options = repository, options
        self.refs = repository.refs() | {"HEAD": repository.resolve("HEAD")}
        self.head = repository.branch() or "HEAD"
        self.commits: dict[str, Commit] = {}
        self.doubts: list[str] = []
        self._stagings: list[list[str]] = [[repository.folder, "staged"]]
        self._is_open = False  # any branch may go
        self._is_lost = False  # the branch, or what a name stands for, is no longer known
        self._may_track = False  # a branch may have been given an upstream

    def follow(self, step: Act) -> None:
        """Take in a git command that runs before the push."""
        verb, *args = step.words
        options = Options(args, _COMMIT_VALUED if verb in ("commit", "tag") else "-b -B -c -C")
        words, new = options.operands, options.value("-b -B -c -C")
        said = [arg for arg in args if arg not in ("-q", "--quiet")]
        is_tracking = options.has("-t --track -u --set-upstream") and verb not in ("add", "commit")
        self._may_track |= is_tracking or (
            verb in ("checkout", "switch", "branch")
            and (len(words) > (not new) or bool(self.repository.value("branch.autosetupmerge")))
        )
        if verb in ("fetch", "push") and ":" not in "".join(words[1:]):
            return
        if UNKNOWN in "".join([step.path, *words, new]):
            self._doubt(step)
        elif verb == "add" and not options.has("-n --dry-run -p -i -e --pathspec-from-file"):
            scope = "ignored" if options.has("-f --force") else "untracked"
            scope = "tracked" if options.has("-u --update") else scope
            self._stagings.append([step.path, scope, *words])
        elif verb == "commit":
            self._commit(step, options)
        elif verb in ("checkout", "switch") and new and len(words) < 2:
            self._copy(HEADS + new, *words)
            self.head = HEADS + new
        elif verb in ("checkout", "switch") and HEADS + " ".join(said) in self.refs:
            self.head = HEADS + said[0]
        elif verb in ("tag", "branch") and 0 < len(words) < 3 and _only_names(verb, options):
            self._copy((TAGS if verb == "tag" else HEADS) + words[0], *words[1:])
        else:
            self._doubt(step)

    def _doubt(self, step: Act) -> None:
        verb, *args = step.words
        is_rebase_here = verb == "rebase" and len(args) == 1 and args[0][:1] not in ("-", UNKNOWN)
        is_staying = verb in _STAYING.split() and "branch" not in args[:1]
        self._is_lost |= not (is_staying or is_rebase_here)
        self._is_open = True
        self.doubts.append(msg("`git {0}` runs first, so other commits may go.", shown(verb)))

    def _copy(self, ref: str, start: str = "HEAD") -> None:
        source, self.refs[ref] = self._find(start)
        if source in self.commits:
            self.commits[ref] = self.commits[source]

    def _commit(self, step: Act, options: Options) -> None:
        if options.operands and not options.has("-i --include"):
            self._stagings = []
        if options.operands or options.has("-a --all"):
            self._stagings.append([step.path, "tracked", *options.operands])
        if step.after_writes:
            self.doubts.append(msg("It changes files before it commits, and that is not shown."))
        source = ["commit", self.repository.folder, *self._stagings]
        listing = list_source(source, self.repository.deadline, self.repository)
        self.commits[self.head] = Commit(options.has("--amend"), source, listing)

    def _find(self, name: str) -> tuple[str, str]:
        if name in ("HEAD", "@"):
            return self.head, self.refs.get(self.head, "")
        for ref in (name, f"refs/{name}", TAGS + name, HEADS + name, f"refs/remotes/{name}"):
            if ref in self.refs:
                return ref, self.refs[ref]
        return (
            (self.head, "") if HEADS + name == self.head else (name, self.repository.resolve(name))
        )

    def _of_branch(self, key: str) -> str:
        return self.repository.value(f"branch.{self.head.removeprefix(HEADS)}.{key}")

    def push(self, act: Act) -> Push:
        repository, options = self.repository, self.options
        usual = self._of_branch("pushremote") or repository.value("remote.pushdefault")
        given = [*options.operands, options.value("--repo")][0]
        self.remote = given or usual or self._of_branch("remote") or "origin"
        self.theirs = self._fetched()
        nested = options.value("--recurse-submodules", repository.value("push.recursesubmodules"))
        if nested in ("on-demand", "only"):
            self.doubts.append(msg("It also pushes submodules, which are not shown or pinned."))
        updates = [*{u.target: u for spec in self._specs() for u in self._updates(spec)}.values()]
        updates += self._following(updates)
        commits = {u.source: self.commits[u.source] for u in updates if u.source in self.commits}
        pinned = [
            [(u.target, u.tip, u.base if u.is_forced or not u.tip else "") for u in updates],
            [_digests(commit.listing, repository.deadline) for commit in commits.values()],
            [each for each in self.refs.items() if self._is_open and "/remotes/" not in each[0]],
        ]
        remote, fetched = shown(without_secrets(self.remote)), [*self.theirs.values()]
        names = [spec for spec in self._specs() if ":" not in spec]
        is_by_head = not given or any(name in ("HEAD", "@") for name in names)
        is_sure = nested not in ("on-demand", "only") and (given or not self._may_track)
        reach = self._reach(updates) if is_sure and remote == self.remote else []
        found = repository, remote, updates, fetched, commits, self.doubts
        return Push(*found, act.after_program, pinned, act, reach, is_by_head)

    def _reach(self, updates: list[Update]) -> list[str]:
        repository, specs = self.repository, self._specs()
        configured = repository.values(f"remote.{self.remote}.push")
        names = [self._find(spec)[0] for spec in specs if ":" not in spec]
        is_upstream = repository.value("push.default") in ("upstream", "tracking")
        takes_tags = repository.is_on("push.followtags") and any(TAGS in ref for ref in self.refs)
        if (
            self._is_lost
            or takes_tags
            or len(updates) != len(specs)
            or any(spec == ":" or {*spec} & {*"*^", UNKNOWN} for spec in specs)
            or any(update.is_forced or not update.source for update in updates)
            or (names and any(spec.startswith("+") for spec in configured))
            or (names and is_upstream and self._may_track)
            or any(repository.answer("symbolic-ref", "--quiet", ref) for ref in names)
        ):
            return []
        reach = [*names, *(update.target for update in updates)]
        # Git completes a short name on the remote's side too, by what it finds there.
        shorts = [ref.removeprefix(HEADS) for ref in reach]
        is_unclear = any(
            name in ("HEAD", "@")
            or name.startswith(("heads/", "tags/", "remotes/", "refs/", f"{self.remote}/"))
            or TAGS + name in self.refs
            for name in shorts
        )
        return [] if is_unclear else list(dict.fromkeys(reach))

    def _fetched(self) -> dict[str, str]:
        """The remote's refs, by its own names for them."""
        found: dict[str, str] = {}
        for spec in self.repository.values(f"remote.{self.remote}.fetch"):
            theirs, _, ours = spec.lstrip("+").partition(":")
            if ours.startswith("refs/remotes/"):
                found |= {name: self.refs[ref] for ref, name in _matched(ours, theirs, self.refs)}
        found.pop(f"{HEADS}HEAD", None)
        return found

    def _is_mirror(self) -> bool:
        return self.options.has("--mirror") or self.repository.is_on(f"remote.{self.remote}.mirror")

    def _specs(self) -> list[str]:
        options, specs, words = self.options, [], iter(self.options.operands[1:])
        for word in words:
            spec = TAGS + next(words, "") if word == "tag" else word
            if UNKNOWN in spec:
                self._is_open = True
                self.doubts.append(msg("Its ref is only known when it runs. This assumes HEAD."))
                spec = "HEAD" if UNKNOWN in spec.partition(":")[0] else spec.partition(":")[0]
            specs.append(f":{spec}" if options.has("-d --delete") else spec)
        specs += ["+refs/*"] if self._is_mirror() else []
        specs += [f"{HEADS}*"] if options.has("--all --branches") else []
        specs += [f"{TAGS}*"] if options.has("--tags") else []
        default = {"matching": [":"], "nothing": []}.get(self.repository.value("push.default"))
        configured = self.repository.values(f"remote.{self.remote}.push")
        return specs or configured or (["HEAD"] if default is None else default)

    def _updates(self, spec: str) -> Iterator[Update]:
        is_forced = spec.startswith("+") or self.options.has("-f --force --force-with-lease")
        source, colon, target = spec.lstrip("+").partition(":")
        if spec.startswith("^"):
            self.doubts.append(msg("It leaves out {0}, which may be listed here.", spec[1:]))
            return
        if colon and not (source or target):
            named = [(ref, ref, self.refs[ref]) for ref in self.theirs if ref in self.refs]
        elif "*" in source:
            matched = _matched(source, target or source, self.refs)
            named = [(ref, name, self.refs[ref]) for ref, name in matched]
            if self.options.has("--prune") or self._is_mirror():
                self.doubts.append(msg("It also deletes refs that were never fetched."))
                gone = _matched(target or source, source, self.theirs)
                named += [("", name, "") for name, ref in gone if ref not in self.refs]
        else:
            ref, tip = self._find(source) if source else ("", "")
            if source and not tip and ref not in self.commits:
                self._is_open = True
                self.doubts.append(msg("{0} names no commit yet.", source))
                return
            named = [(ref, self._target(ref, target), tip)]
        for ref, name, tip in named:
            yield Update(ref, name, tip, self.theirs.get(name, ""), is_forced)

    def _target(self, ref: str, given: str) -> str:
        if given.startswith("refs/"):
            return given
        if given.startswith(("heads/", "tags/")):
            return f"refs/{given}"
        if given:
            is_tag = ref.startswith(TAGS) or (not ref and TAGS + given in self.refs)
            return (TAGS if is_tag and HEADS + given not in self.theirs else HEADS) + given
        for spec in self.repository.values(f"remote.{self.remote}.push"):
            ours, _, theirs = spec.lstrip("+").partition(":")
            for _, name in _matched(ours, theirs or ours, {ref: ""}):
                return name
        if self.repository.value("push.default") in ("upstream", "tracking"):
            is_head = self.options.operands[1:] == ["HEAD"]  # git takes that for its own name
            upstream = self.repository.value(f"branch.{ref.removeprefix(HEADS)}.merge")
            return upstream if upstream and not is_head else ref
        return ref

    def _following(self, updates: list[Update]) -> list[Update]:
        """The annotated tags on the commits that go."""
        is_on = self.options.has("--follow-tags") or self.repository.is_on("push.followtags")
        tips = [f"--merged={update.tip}" for update in updates if update.tip]
        if not (is_on and tips) or self.options.has("--no-follow-tags"):
            return []
        known = [f"--no-merged={update.base}" for update in updates if update.base]
        tags = self.repository.lines(
            "for-each-ref", "--format=%(objecttype) %(refname)", *tips, *known, TAGS
        )
        refs = {tag[4:] for tag in tags if tag[:4] == "tag "} - {u.target for u in updates}
        return [Update(ref, ref, self.refs[ref], "", False) for ref in sorted(refs)]


def _only_names(verb: str, options: Options) -> bool:
    """Whether it only makes a new name for a commit."""
    usual = "-f --force" + (" -a --annotate -s -m --message" if verb == "tag" else "")
    return all(name in usual.split() for name, _ in options.given)


def _matched(pattern: str, other: str, refs: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The refs that fit one side of a refspec, each with its name on the other."""
    start, star, end = pattern.partition("*")
    for ref in refs:
        if ref.startswith(start) and ref.endswith(end) if star else ref == pattern:
            yield ref, other.replace("*", ref[len(start) : len(ref) - len(end)])


def _digests(listing: Listing, deadline: float) -> list[object]:
    found: list[object] = []
    for pair in sorted(listing.pairs):
        require_time(deadline)
        path, mark = os.path.join(listing.folder, pair.path), pair.new
        if mark == ON_DISK and (content := on_disk(path)) is not None:
            mark = sha256(content).hexdigest()
        elif mark == ON_DISK:
            with suppress(OSError):
                mark = f"{os.lstat(path).st_size} {os.lstat(path).st_ctime_ns}"
        found.append((pair.path, mark, pair.modes))
    return found
