"""The commands that sign the boss's decisions."""

from oversight.cli.arguments.kit import Commands, typed
from oversight.core.units import parse_duration


def add_deciding(commands: Commands) -> None:
    approve = commands.add("approve", "decide:approve", "sign a yes to a request", "request")
    deny = commands.add("deny", "decide:deny", "sign a no to a request", "request")
    halt = commands.add("halt", "decide:halt", "stop a run, or all of them")
    reopen = commands.add("reopen", "decide:reopen", "let a halted, locked or done run go on")
    close = commands.add("close", "decide:close", "end a run", "run")
    for command in (halt, reopen):
        which = command.add_mutually_exclusive_group(required=True)
        which.add_argument("run", nargs="?", metavar="RUN")
        which.add_argument("--all", action="store_true", help="the whole workspace")
    reopen.add_argument("--stage", help="go back to this stage; a done run needs one")
    reopen.add_argument(
        "--override", action="store_true", help="skip the failure loop, for the reason in --note"
    )
    approve.add_argument("--choose", type=int, metavar="N", help="which of its options to pick")
    deny.set_defaults(choose=None)
    for command in (approve, deny, halt, reopen, close):
        command.add_argument("--note", default="", metavar="TEXT", help="your words to the agent")


def add_grants(commands: Commands) -> None:
    grants = Commands(commands.add("grant", "grants:list_grants", "approve a class of call"))
    add = grants.add("add", "grants:add", "approve a held call and its class", "request")
    add.add_argument(
        "--for",
        dest="seconds",
        type=typed(parse_duration),
        metavar="TIME",
        help="such as 30m (default: for as long as the run lasts)",
    )
    grants.add("list", "grants:list_grants", "list the grants in force")
    revoke = grants.add("revoke", "grants:revoke", "end a grant", "grant")
    for command in (add, revoke):
        command.add_argument("--note", default="", metavar="TEXT")
