"""Git."""

import os
import re
from fnmatch import fnmatchcase

from oversight.guard.call import Act, Purpose
from oversight.guard.command import Command, Options, Stream
from oversight.guard.files.paths import has_wildcard, is_within, real_path, resolve
from oversight.guard.findings import OUTPUT, UNKNOWN, shown
from oversight.guard.rules import names
from oversight.guard.rules.git import DASHED, LONG_OPTIONS, SELF_CONTAINED, VALUED
from oversight.guard.rules.paths import WORKSPACE_FOLDER
from oversight.i18n.message import msg

_GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --exec-path --config-env"
_EVERYDAY = names("status log commit fetch pull merge cherry-pick revert describe shortlog tag")
_SHOWING = names("show diff blame cat-file add")
_SAVING = names("""show diff log shortlog whatchanged rev-list diff-tree diff-index range-diff stash
    reflog blame archive format-patch""")
_DISCARDING = names("reset clean checkout restore switch")
_RUN_BY_GIT = ("sshcommand", "pager", "editor", "fsmonitor", "external", "helper")
_FORCING = "-f --force --force-with-lease --force-if-includes --mirror"


def git(command: Command) -> Stream | None:
    outer = Options(command.args, _GLOBAL_VALUED, stop=True)
    if not outer.operands:
        return None
    for folder in outer.values("-C"):
        command.files = command.files.at(folder)
    for setting in outer.values("-c"):
        _configure(command, *setting.partition("=")[::2])
    if outer.has("-c --git-dir --work-tree --config-env --exec-path"):
        command.findings.may_grant = False
    verb, *args = command.args = outer.operands = _spelled_out(outer.operands)
    if verb in LONG_OPTIONS and verb != "submodule" and Options(args, VALUED).has("--help -h"):
        return None
    repository = outer.value("--git-dir", command.variable("GIT_DIR")) or "."
    tree = outer.value("--work-tree", command.variable("GIT_WORK_TREE")) or "."
    top = command.files.at(repository).cwd.removesuffix("/.git") or "/"
    command.act_in(tree if verb in _DISCARDING else top)
    if command.files.is_here:
        findings, settings = command.findings, tuple(outer.values("-c"))
        is_usual = verb == "push" or repository == tree == "."
        earlier = findings.unknown_program, bool(findings.writes)
        words = tuple(outer.operands)
        findings.acts.append(Act("git", top if is_usual else UNKNOWN, words, settings, *earlier))
    if verb in _SAVING:
        saving = "--output" + " -o --output-directory" * (verb in ("archive", "format-patch"))
        for word in Options(args, saving).values(saving):
            command.files.write(word)
    if verb == "log" and "-p" in args:
        verb = "show"
    if verb in _EVERYDAY or args[:1] in (["--help"], ["-h"]):
        return None
    is_scratch = verb in SELF_CONTAINED and command.files.paths.is_scratch(real_path(top))
    if is_scratch and tree == "." and not command.files.mounts and "foreach" not in args:
        is_in_tree = verb in _DISCARDING
        if repository == "." if is_in_tree else _has_own_history(command, real_path(top)):
            return None  # the whole folder could be deleted without asking
    if UNKNOWN in verb:
        command.findings.ask("uncertain", msg("runs a git command that is only known when it runs"))
    elif verb == "rev-parse":
        return Stream(command.setting.root if "--show-toplevel" in args else UNKNOWN)
    elif verb == "push":
        _push(command, repository, Options(args, "-o --push-option --repo --receive-pack --exec"))
    elif verb in _SHOWING:
        options = Options(args, "--output -S -G -L")
        for word in [] if options.has("--stat --name-only") else options.operands:
            command.files.read(word.rpartition(":")[2])
    elif verb in ("checkout", "restore"):
        _restore(command, verb, args)
    else:
        return _rarer(command, verb, args)
    return None


def dashed(command: Command) -> Stream | None:
    from oversight.guard.programs.other import any_program

    verb = command.name.removeprefix("git-")
    return command.run(["git", verb, *command.args]) if verb in DASHED else any_program(command)


def _spelled_out(words: list[str]) -> list[str]:
    known, spelled = LONG_OPTIONS.get(words[0], "").split(), list(words)
    for n, word in enumerate(words):
        name, equals, value = word.partition("=")
        if word == "--":
            break
        if name.startswith("--") and name not in known:
            spelled[n] = next((o for o in known if o.startswith(name)), name) + equals + value
    return spelled


def _has_own_history(command: Command, folder: str) -> bool:
    """A linked worktree shares its branches and stashes with a repository elsewhere."""
    is_scratch = command.files.paths.is_scratch
    if any(act.words[:1] == ("worktree",) for act in command.findings.acts):
        return False
    while is_scratch(folder) and not os.path.lexists(f"{folder}/.git"):
        folder = os.path.dirname(folder)
    git = real_path(f"{folder}/.git")
    return not os.path.lexists(git) or (os.path.isdir(git) and is_scratch(git))


def _configure(command: Command, key: str, value: str) -> None:
    if key.startswith("alias."):
        command.run_script(value[1:] if value.startswith("!") else f"git {value}")
    elif key.lower().endswith(_RUN_BY_GIT) and " " in value and not value.startswith("ssh "):
        command.run_script(value.lstrip("!"))


def _push(command: Command, repository: str, options: Options) -> None:
    if options.has("-n --dry-run") and not options.has("--no-dry-run"):
        return
    remote = [*options.operands, options.value("--repo")][0]
    if command.files.is_here and UNKNOWN not in (folder := command.files.path(repository)) + remote:
        command.findings.pushes.append((folder, remote))
    where, refs = shown(remote) or msg("the branch's remote"), options.operands[1:]
    what = shown(" ".join(refs)) or (msg("tags") if options.has("--tags") else msg("commits"))
    if options.has("-d --delete --prune") or any(ref.startswith(":") for ref in refs):
        what = what.lstrip(":") if refs else what
        command.ask("irreversible", msg("deletes {0} from {1}", what, where))
    elif options.has(_FORCING) or any(ref.startswith("+") for ref in refs):
        what = msg("force-pushes {0} to {1}, overwriting what is there", what, where)
        command.ask("irreversible", what)
    else:
        usual = ("-u", "--set-upstream", "-q", "--quiet", "-v", "--verbose", "--progress")
        is_usual = all(name in usual for name, _ in options.given) and UNKNOWN not in "".join(refs)
        grant = msg("git push to {0}", remote or where) if is_usual else None
        command.ask("external", msg("pushes {0} to {1}", what, where), grant)
        if is_usual and repository == ".":
            command.findings.intend(_push_purpose(command))


def _push_purpose(command: Command) -> Purpose | None:
    findings, setting, variables = command.findings, command.setting, command.shell.variables
    is_redefined = (
        command.environment
        or variables["HOME"] != setting.home
        or not setting.config_folder.startswith(f"{variables.get('XDG_CONFIG_HOME')}/")
        or any(not path or re.search(r"/\.?git(config)?(/|$)", path) for path in findings.writes)
    )
    if is_redefined or not command.files.is_here:
        return None
    act = findings.acts[-1]
    return Purpose(
        "push",
        "" if command.files.paths.is_inside(act.path) else command.scope()[1],
        folder=setting.root,
        act=act,
        protected=tuple(setting.rules.get("protected_branches", ())),
    )


def _restore(command: Command, verb: str, args: list[str]) -> None:
    options = Options(args, VALUED)
    paths = options.operands
    if verb == "restore":
        if options.has("-S --staged") and not options.has("-W --worktree"):
            return
    elif "--" in args:
        paths = args[args.index("--") + 1 :]
    elif options.has("-b -B --orphan"):
        paths = []
    else:
        paths = paths[1:] or [word for word in paths if _is_path(command, word)]
    if options.has("--pathspec-from-file"):
        paths = [UNKNOWN]
    for word in paths:
        command.files.write(word, whole=True)
    if options.has("--ours --theirs") or (
        paths and all(command.files.paths.is_disposable(command.files.path(p)) for p in paths)
    ):
        return
    if paths or options.has("-f --force"):
        where = shown(" ".join(paths)) if paths not in ([], ["."]) else msg("the working tree")
        command.ask("irreversible", msg("throws away uncommitted changes in {0}", where))


def _is_path(command: Command, word: str) -> bool:
    """Rather than a branch."""
    files, extension = command.files, os.path.splitext(word)[1][1:]
    top = word.rpartition("/")[0].partition("/")[0]
    is_named_so = extension.isalpha() and extension != "x" and os.path.isdir(files.path(top))
    is_marked = word in (".", "..") or word.startswith("./") or word.endswith(("*", "/"))
    return is_named_so or is_marked or os.path.isfile(files.path(word))


def _rarer(command: Command, verb: str, args: list[str]) -> Stream | None:
    from oversight.guard.programs.effects import judge_effects

    options = Options(args, "-x --exec" if verb == "rebase" else "")
    operands = options.operands
    if verb in ("remote", "config"):
        command.findings.may_grant = False  # "origin" may now be somewhere else
    if verb == "config" and len(operands) > 1:
        _configure(command, *operands[-2:])
    elif verb == "rebase":
        for script in options.values("-x --exec"):
            command.run_script(script)
    elif verb in ("submodule", "bisect") and operands[:1] in (["foreach"], ["run"]):
        inner = Options(args[args.index(operands[0]) + 1 :], stop=True).operands
        command.run_script(" ".join(inner))
    elif verb in ("rm", "mv") and not options.has("--cached -n --dry-run"):
        if verb == "mv" and operands:
            command.findings.moves.append((UNKNOWN, command.files.path(operands[-1])))
        for word in [UNKNOWN] if options.has("--pathspec-from-file") else operands:
            if verb == "rm" and options.has("-f --force"):
                command.files.delete(word, deep=options.has("-r"))
            else:
                command.files.write(word, whole=True)
    elif verb == "clone" and operands:
        name = operands[-1].rstrip("/").rpartition("/")[2].removesuffix(".git")
        command.files.write(name if ":" in operands[-1] else operands[-1])
    elif verb == "init" or (verb == "worktree" and operands[:1] == ["add"]):
        for word in Options(args, "-b -B --initial-branch").operands[verb != "init" :][:1]:
            command.files.write(word)
    elif verb == "worktree" and operands[:1] == ["remove"] and _are_scratch(command, operands[1:]):
        return Stream(OUTPUT)
    elif verb == "apply" and not options.has("--check --stat"):
        command.run(["patch"], command.files)
    elif verb == "clean":
        _clean(command, Options(args, "-e --exclude"))
    elif verb == "stash":
        _stash(command, args)
    judge_effects(command)
    return Stream(OUTPUT)


def _are_scratch(command: Command, words: list[str]) -> bool:
    """Git also takes a worktree's last name alone, which says nothing of where it is."""
    files = command.files
    is_scratch = (word[:1] == "/" and files.paths.is_scratch(real_path(word)) for word in words)
    return bool(words) and all(is_scratch) and not files.mounts


def _clean(command: Command, options: Options) -> None:
    if options.has("-n --dry-run"):
        return
    paths, words = command.files.paths, options.operands
    for word in words or ["."]:
        command.files.write(word, whole=True)
    is_kept = WORKSPACE_FOLDER in (name.strip("/") for name in options.values("-e --exclude"))
    takes_ignored = options.has("-X") or (options.has("-x") and not is_kept)
    if takes_ignored and (words or options.has("-d")) and _takes_in_ours(command, words or ["."]):
        command.findings.may_grant = False
        what = msg("deletes oversight's own record along with other files that git does not track")
        command.ask("irreversible", what)
    elif not (words and all(paths.is_disposable(command.files.path(word)) for word in words)):
        command.ask("irreversible", msg("deletes files that git does not track"))


def _stash(command: Command, args: list[str]) -> None:
    action = args[0] if args and not args[0].startswith("-") else ""
    options = Options(args[bool(action) :], "-m --message --pathspec-from-file")
    if action not in ("", "push", "save") or not options.has("-a --a --al --all"):
        return
    paths = [] if action == "save" else options.operands  # `save` takes a message
    if _takes_in_ours(command, paths or [":/"]):
        command.findings.deny(msg("stashes ignored files and with them oversight's own record"))


def _takes_in_ours(command: Command, pathspecs: list[str]) -> bool:
    """Whether they may match the workspace's own folder, which git ignores."""
    files, root = command.files, real_path(command.setting.root)
    if not files.is_here or UNKNOWN in files.cwd:
        return files.is_here
    top = here = real_path(files.cwd)
    while top != "/" and not os.path.lexists(os.path.join(top, ".git")):
        top = os.path.dirname(top)
    if not is_within(root, top) or (top == "/" and not is_within(here, root)):
        return False  # another repository
    record = os.path.join(root, WORKSPACE_FOLDER, "journal.jsonl")
    return any(
        spec.startswith((":", UNKNOWN))
        or is_within(record, path := resolve(spec, here))
        or (has_wildcard(spec) and fnmatchcase(record, path))
        for spec in pathspecs
    )
