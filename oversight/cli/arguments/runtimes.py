"""The commands that connect agent runtimes and guard their calls."""

from typing import Any

from oversight.cli.arguments.keys import add_first_key
from oversight.cli.arguments.kit import Commands, add_workspaces
from oversight.runtimes import RUNTIMES

_RUNTIME: dict[str, Any] = {
    "type": str.lower,
    "choices": RUNTIMES,
    "metavar": "RUNTIME",
    "help": ", ".join(RUNTIMES),
}


def add_runtimes(commands: Commands) -> None:
    connect = commands.add("connect", "connect:connect", "add our hooks to a runtime")
    disconnect = commands.add("disconnect", "connect:disconnect", "remove them again")
    imports = commands.add("import", "importing:import_transcripts", "make runs of past sessions")
    hook = commands.add(
        "hook", "hook:from_arguments", "(runtime) answer one hook payload", prints=False
    )
    one_or_all = disconnect.add_mutually_exclusive_group(required=True)
    one_or_all.add_argument("runtime", nargs="?", **_RUNTIME)
    one_or_all.add_argument("--all", action="store_true", help="every hook of ours, everywhere")
    for command in (connect, imports, hook):
        command.add_argument("runtime", **_RUNTIME)
    for command in (connect, disconnect, hook):
        command.add_argument("--user", action="store_true", help="for every project of yours")
    hook.add_argument("--config-home", metavar="DIR", help="in place of XDG_CONFIG_HOME")
    hook.add_argument("--state-home", metavar="DIR", help="in place of XDG_STATE_HOME")
    add_first_key(connect)
    connect.add_argument(
        "--protect", action="store_true", help="also sandbox agents away from your key and folders"
    )
    imports.add_argument("transcripts", metavar="FOLDER")
    add_workspaces(
        commands.add(
            "watch", "watch:watch", "follow and notify with no screen; holds guarded calls"
        )
    )
    explain = commands.add("explain", "explain:explain", "judge a shell command without running it")
    supervise = commands.add(
        "exec", "supervise:supervise", "run a command that a halt will end", "run", prints=False
    )
    supervise.add_argument(
        "--team", action="store_true", help="the command runs the agents, and is not itself work"
    )
    for command in (explain, supervise):
        command.add_argument("command", nargs="+", metavar="-- COMMAND")
