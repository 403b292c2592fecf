"""Programs whose every effect the guard can list. A call that runs any other one is opaque."""

from oversight.guard.rules import names

SYSTEM_BINS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")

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
