"""The commands that set up a workspace and look at it."""

import argparse

from oversight.cli.arguments.keys import add_first_key
from oversight.cli.arguments.kit import Commands, add_workspaces


def add_looking(commands: Commands) -> None:
    command = commands.add("open", "dashboard:open_dashboard", "open the dashboard", prints=False)
    add_workspaces(command)
    command.add_argument(
        "--read-only", action="store_true", default=argparse.SUPPRESS, help="never decide"
    )
    command = commands.add(
        "demo", "dashboard:demo", "try the dashboard on a scripted team", prints=False
    )
    command.add_argument("--dir", metavar="DIR", help="keep its files in this new or empty folder")
    command = commands.add("init", "setup:init", "set up a workspace and, once, your key")
    add_first_key(command)
    command = commands.add("doctor", "doctor:doctor", "say what protects this workspace")
    command.add_argument("--notify", action="store_true", help="send each service a test message")
    command = commands.add(
        "completion", "completion:print_script", "print a shell's completion script", prints=False
    )
    command.add_argument("shell", choices=("bash", "zsh", "fish"))
    command = commands.add("status", "status:status", "show every run, or one in full")
    command.add_argument("run", nargs="?", metavar="RUN")
    commands.add("log", "log:log", "list a run's events", "run")
    command = commands.add("check", "check:check", "verify journals and signatures from line one")
    command.add_argument(
        "run", nargs="?", metavar="RUN|FILE", help="a run, a file of one, or an export"
    )
