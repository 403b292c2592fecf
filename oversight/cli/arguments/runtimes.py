"""The commands that connect agent runtimes and guard their calls."""

from oversight.cli.arguments.kit import Commands, add_workspaces
from oversight.runtimes import RUNTIMES


def add_runtimes(commands: Commands) -> None:
    connect = commands.add("connect", "connect:connect", "add our hooks to a runtime")
    disconnect = commands.add("disconnect", "connect:disconnect", "remove them again")
    imports = commands.add("import", "importing:import_transcripts", "make runs of past sessions")
    hook = commands.add(
        "hook", "hook:from_arguments", "(runtime) answer one hook payload", prints=False
    )
    for command in (connect, disconnect, imports, hook):
        command.add_argument(
            "runtime", type=str.lower, choices=RUNTIMES, metavar="RUNTIME", help=", ".join(RUNTIMES)
        )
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
