"""The commands that hand a run's record on, or put it away."""

from oversight.cli.arguments.kit import Commands, typed
from oversight.core.units import parse_duration


def add_records(commands: Commands) -> None:
    command = commands.add("report", "report:print_report", "print a run's account in Markdown")
    command.add_argument("run", metavar="RUN|FILE", help="a run, or an export")
    command = commands.add("export", "export:export", "write a run to one portable file", "run")
    command.add_argument(
        "-o", "--output", metavar="FILE", help="without it, only say what the file would hold"
    )
    command.add_argument("--no-evidence", action="store_true", help="leave the files out")
    command.add_argument("--unsigned", action="store_true", help="do not sign it with your key")
    command = commands.add("prune", "prune:prune", "archive old, finished runs; deletes nothing")
    command.add_argument(
        "--older-than",
        type=typed(parse_duration),
        default="30d",
        metavar="TIME",
        help="since the run's last event, such as 12h or 7d (default: 30d)",
    )
    command.add_argument("--yes", action="store_true", help="do it, instead of showing it")
