"""The command that goes back in time."""

from oversight.cli.arguments.kit import Commands


def add_replay(commands: Commands) -> None:
    command = commands.add("replay", "replay:replay", "play a run back on the dashboard")
    command.add_argument("run", metavar="RUN|FILE", help="a run, or an export of one")
    command.add_argument(
        "--policy", metavar="FILE", help="instead, list what this policy would have done otherwise"
    )
