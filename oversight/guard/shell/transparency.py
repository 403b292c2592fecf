"""Whether a command provably does nothing but read, and write the paths that the guard lists."""

import re

from oversight.guard.command import Command, Options
from oversight.guard.findings import UNKNOWN
from oversight.guard.rules import names
from oversight.guard.rules.paths import SYSTEM_BINS

# Whatever their options, these only read, write files that are listed, or run a command that is
# judged in its turn.
TRANSPARENT = names("""
    [ test stat du df wc type whatis whereis help sleep wait ps pgrep free uptime lsof netstat lsblk
    lscpu cal expr bc tput clear jobs groups who w locale getconf md5sum sha1sum sha256sum sha512sum
    shasum cksum b2sum pstree shopt ls eza exa echo printf cat grep egrep fgrep zgrep head tail nl
    tac rev cut tr paste column fold fmt comm join diff cmp od hexdump strings zcat bzcat xzcat
    expand jq gojq : true false exit return break continue { } ! do then else done fi cd pushd popd
    read set shift eval printenv pwd which dirname basename realpath readlink mktemp seq uname
    whoami id nproc uuidgen arch oversight rm unlink rmdir mkdir touch tee sponge truncate chmod
    apply_patch env timeout nice command builtin stdbuf xargs uniq xxd base64 iconv tree
""")

# Transparent without the options that follow, which run a program or write somewhere else.
TRANSPARENT_WITHOUT = {
    "rg": "--hostname-bin",
    "sort": "--compress-program",
    "file": "-C --compile",
    "date": "-s --set",
    "yq": "-s --split-exp",
    "time": "-o --output",
    "cp": "-b --backup -S --suffix -s --symbolic-link -l --link --parents",
    "mv": "-b --backup -S --suffix",
    "find": "",
    "fd": "",
    "sed": "-f --file",
    "awk": "-f --file -i --include -l --load -E --exec -e --source -d -o -p",
    "git": "-c --config-env --exec-path --ext-diff --open-files-in-pager -O",
    "curl": """-X --request -d --data --data-raw --data-binary --data-urlencode --json -F --form -T
        --form-string --data-ascii --upload-file -K --config -Q --quote -J --remote-header-name
        --remote-name-all""",
}

GIT_READING = names("""
    status diff log show blame annotate grep shortlog describe whatchanged ls-files ls-tree
    ls-remote rev-parse rev-list cat-file merge-base name-rev for-each-ref show-ref show-branch
    diff-tree diff-index check-ignore check-attr count-objects range-diff cherry var version
""")
# A subcommand that changes things only looks when one of these follows it; "" stands for nothing.
GIT_LISTING = {
    "branch": ("", "-a", "-r", "-v", "-vv", "-av", "-avv", "--all", "--remotes", "--show-current"),
    "tag": ("", "-n"),
    "remote": ("", "-v"),
    "reflog": ("",),
}
GIT_LISTING_WITH_OPERANDS = {
    "branch": ("--list", "--contains", "--merged", "--no-merged"),
    "tag": ("-l", "--list", "--contains"),
    "remote": ("get-url", "show"),
    "stash": ("list", "show"),
    "worktree": ("list",),
    "submodule": ("status",),
    "reflog": ("show", "-n"),
    "config": ("--get", "--get-all", "--get-regexp", "--list", "-l", "get", "list"),
}

# Once one of these is set, a transparent program may be another, or start one.
HIJACKING_VARIABLES = names("""
    PATH CDPATH IFS ENV BASH_ENV LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES PAGER GIT_PAGER
    GIT_EXTERNAL_DIFF GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_COUNT GIT_CONFIG_GLOBAL GIT_EXEC_PATH
    GIT_CONFIG_PARAMETERS GIT_TRACE RIPGREP_CONFIG_PATH PYTHONPATH CURL_HOME
""")

# A sed script made only of commands that neither write a file nor run a program.
_ADDRESS = r"(?:[\d$~+]+|/(?:\\.|[^/\\])*/[IM]*)"
TRANSPARENT_SED = rf"""(?sx)(?: [\s;{{}}!,] | {_ADDRESS} | [pPdDnNgGhHxlqQz=]
    | [sy](?P<mark>[^\w\s\\]) (?:(?:\\.|(?!(?P=mark))[^\\])*+(?P=mark)){{2}} [gpiImM\d]*
    | [aic] (?:\\.|[^\n\\])*+ | [r\#][^\n]*+ | [:btT][^;\n]*+ )*+"""
# In an awk program: a command, a pipe to or from one, or printing into a file.
ACTING_AWK = r"""system|@[a-z]|\|\s*(?:getline|&)|printf?(?:"(?:\\.|[^"\\])*+"|[^;}\n"])*?[>|]"""

_VALUED = {"awk": "-F -v", "git": "-C -S -G -L -n", "curl": "-o -H -A -w -m -u -D -c"}


def is_transparent(command: Command) -> bool:
    """A command that this one starts, as `xargs` or `sh -c` does, answers for itself."""
    name, args = command.name, command.args
    folder = command.program.rpartition("/")[0]
    if _may_be_hijacked(command) or not (folder in SYSTEM_BINS or _is_ours(command, folder)):
        return False
    if name in TRANSPARENT or _is_ours(command, folder):
        return True
    if name in ("sh", "bash", "zsh", "dash"):
        return bool(args) and re.fullmatch(r"-[eulx]*c", args[0]) is not None
    if name not in TRANSPARENT_WITHOUT or any(arg.startswith(UNKNOWN) for arg in args):
        return False  # an unknown word may be any option
    if name == "sed":
        return _is_transparent_sed(args)
    options = Options(args, _VALUED.get(name, ""))
    if options.has(TRANSPARENT_WITHOUT[name]):
        return False
    if name == "awk":
        program = "".join(options.operands[:1])
        return UNKNOWN not in program and not re.search(ACTING_AWK, program)
    return name != "git" or only_looks(Options(args, "-C", stop=True).operands)


def _is_ours(command: Command, folder: str) -> bool:
    if command.name.rstrip("0123456789.") == "python":
        is_ours = ["-m", "oversight"] in (command.args[:2], command.args[1:3])
        return is_ours and command.args[0] in ("-m", "-I") and (not folder or folder[-3:] == "bin")
    return command.name == "oversight" and folder.endswith("bin")


def _may_be_hijacked(command: Command) -> bool:
    variables = {**command.shell.variables, **command.environment}
    return any(
        not (name.endswith("PAGER") and variables[name] in ("", "cat"))
        for name in HIJACKING_VARIABLES.intersection(variables)
    )


def _is_transparent_sed(args: list[str]) -> bool:
    from oversight.guard.programs.text import sed_parts

    options, scripts, _ = sed_parts(args)
    return not options.has(TRANSPARENT_WITHOUT["sed"]) and all(
        UNKNOWN not in script and re.fullmatch(TRANSPARENT_SED, script) for script in scripts
    )


def only_looks(words: list[str]) -> bool:
    verb, *args = words or ["version"]
    return (
        verb in GIT_READING
        or all(arg in GIT_LISTING.get(verb, ()) for arg in args or [""])
        or "".join(args[:1]) in GIT_LISTING_WITH_OPERANDS.get(verb, ())
    )
