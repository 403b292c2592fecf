"""The commands that hand a run's record on, or put it away."""

from oversight.cli.arguments.kit import Commands


def add_records(commands: Commands) -> None:
    command = commands.add("report", "report:print_report", "print a run's account in Markdown")
    command.add_argument("run", metavar="RUN|FILE", help="a run, or an export")
