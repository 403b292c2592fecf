"""The options of git's commands that bear on a verdict."""

from oversight.guard.rules import names

# Git takes any prefix of a long option that is unambiguous. The riskier of two stands first.
LONG_OPTIONS = {
    "reset": "--hard --merge",
    "switch": "--discard-changes --force",
    "checkout": "--force --pathspec-from-file --conflict --orphan --ours --theirs",
    "restore": "--worktree --pathspec-from-file --source --staged --conflict --ours --theirs",
    "checkout-index": "--force",
    "clean": "--force --exclude --dry-run",
    "branch": "--delete --force",
    "push": """--force --force-with-lease --force-if-includes --delete --mirror --prune --tags --all
        --repo --receive-pack --exec --push-option --no-dry-run --dry-run""",
    "rm": "--force --pathspec-from-file --cached --dry-run",
    "read-tree": "--reset",
    "worktree": "--force",
    "submodule": "--force",
    "gc": "--prune",
    "rebase": "--exec",
}
# Of those commands, the options whose value may be a word of its own.
VALUED = """-b -B -c -C -s -e -o -x -U --source --orphan --conflict --pathspec-from-file --unified
    --inter-hunk-context --exclude --push-option --repo --receive-pack --exec --reason"""
# These lose nothing outside their own repository.
SELF_CONTAINED = names("""
    reset clean checkout restore switch branch stash reflog gc prune update-ref read-tree
    checkout-index filter-branch filter-repo submodule
""")
# Each is also a program, such as `git-reset`.
DASHED = SELF_CONTAINED | {*LONG_OPTIONS} | names("send-email send-pack credential show config lfs")
