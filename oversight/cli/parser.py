"""Every command and its arguments."""

import argparse
import math
from collections.abc import Callable
from typing import NoReturn, TypeVar

from oversight import __version__
from oversight.core.errors import OversightError
from oversight.core.requests import REASONS
from oversight.core.state import BUDGETS, RECOVERY
from oversight.core.tables import suggest
from oversight.core.text import visible
from oversight.core.units import parse_amount, parse_budget, parse_duration
from oversight.runtimes import RUNTIMES

T = TypeVar("T")

_EPILOG = """\
With no command, opens the dashboard. New here? Try: oversight demo

exit status: 0 done, 1 error or failed check, 2 usage, 3 refused or denied, 4 still waiting"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(visible(message))


def _typed(parse: Callable[[str], T]) -> Callable[[str], T]:
    def convert(text: str) -> T:
        try:
            return parse(text)
        except OversightError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _limit(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    name = name.strip().lower()
    name = {"time": "seconds", "money": "usd", "cost": "usd"}.get(name, name)
    if not equals:
        raise OversightError(f"{text!r} must be NAME=VALUE, such as tokens=30k or time=40m")
    if name not in (known := (*BUDGETS, RECOVERY, "stall")):
        raise OversightError(f"there is no limit {name!r}. {suggest(name, known)}")
    return name, parse_budget("seconds" if name == "stall" else name, value)


class _Commands:
    def __init__(self, parser: argparse.ArgumentParser, *, required: bool = False) -> None:
        self._commands = parser.add_subparsers(
            title="commands", metavar="COMMAND", required=required
        )

    def group(self, name: str, summary: str) -> "_Commands":
        return _Commands(self.add(name, "", summary), required=True)

    def add(
        self, name: str, handler: str, summary: str, *positionals: str, prints: bool = True
    ) -> argparse.ArgumentParser:
        parser = self._commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        parser.set_defaults(handler=handler)
        for positional in positionals:
            parser.add_argument(positional, metavar=positional.upper())
        _add_common(parser, prints=prints)
        return parser


def _add_common(parser: argparse.ArgumentParser, *, prints: bool = True) -> None:
    # Suppressed defaults let these stand before or after the command.
    parser.add_argument(
        "-C",
        dest="folder",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the workspace (default: the nearest folder upward with .oversight/, else here)",
    )
    if prints:
        parser.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON"
        )


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="oversight",
        description="The terminal desk of one person who answers for a team of AI agents.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"oversight {__version__}")
    _add_common(parser)
    parser.add_argument("--read-only", action="store_true", help="open a desk that cannot decide")
    parser.set_defaults(handler="dashboard:open_dashboard", folder=None, json=False, dir=None)
    commands = _Commands(parser)
    _add_looking(commands)
    _add_deciding(commands)
    _add_grants(commands)
    _add_runtimes(commands)
    _add_agents(commands)
    _add_packets(commands)
    _add_recovery(commands)
    return parser


def _add_looking(commands: _Commands) -> None:
    command = commands.add("open", "dashboard:open_dashboard", "open the dashboard", prints=False)
    command.add_argument("dir", nargs="?", metavar="DIR", help="the workspace")
    command.add_argument(
        "--read-only", action="store_true", default=argparse.SUPPRESS, help="never decide"
    )
    command = commands.add(
        "demo", "dashboard:demo", "try the dashboard on a scripted team", prints=False
    )
    command.add_argument("--dir", metavar="DIR", help="keep its files in this new or empty folder")
    command = commands.add("init", "setup:init", "set up a workspace and, once, your key")
    command.add_argument("--no-passphrase", action="store_true", help="leave a new key unlocked")
    commands.add("doctor", "doctor:doctor", "say what protects this workspace, and what does not")
    command = commands.add("status", "status:status", "show every run, or one in full")
    command.add_argument("run", nargs="?", metavar="RUN")
    commands.add("log", "log:log", "list a run's events", "run")
    command = commands.add("check", "check:check", "verify journals and signatures from line one")
    command.add_argument("run", nargs="?", metavar="RUN|FILE", help="a run, or a file of one")


def _add_deciding(commands: _Commands) -> None:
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


def _add_grants(commands: _Commands) -> None:
    grants = _Commands(commands.add("grant", "grants:list_grants", "approve a class of call"))
    add = grants.add("add", "grants:add", "approve a held call and its class", "request")
    add.add_argument(
        "--for",
        dest="seconds",
        type=_typed(parse_duration),
        metavar="TIME",
        help="such as 30m (default: for as long as the run lasts)",
    )
    grants.add("list", "grants:list_grants", "list the grants in force")
    revoke = grants.add("revoke", "grants:revoke", "end a grant", "grant")
    for command in (add, revoke):
        command.add_argument("--note", default="", metavar="TEXT")


def _add_runtimes(commands: _Commands) -> None:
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
    commands.add("watch", "watch:watch", "follow and notify with no screen; holds guarded calls")
    explain = commands.add("explain", "explain:explain", "judge a shell command without running it")
    supervise = commands.add(
        "exec", "supervise:supervise", "run a command that a halt will end", "run", prints=False
    )
    for command in (explain, supervise):
        command.add_argument("command", nargs="+", metavar="-- COMMAND")


def _add_agents(commands: _Commands) -> None:
    duration = _typed(parse_duration)
    start = commands.add("start", "start:start", "(agent) begin a run", "pipeline")
    start.add_argument("--id", metavar="RUN", help="the new run's id (default: the order's)")
    start.add_argument("--order", metavar="FILE", help="a task order; prints the team's prompt")
    start.add_argument("--scope", action="append", metavar="DIR", help="where it may write")
    start.add_argument("--pilot", action="store_true", help="its acceptance needs a failure drill")
    start.add_argument("--title", default="", metavar="TEXT")
    start.add_argument(
        "--limit",
        action="append",
        default=[],
        type=_typed(_limit),
        metavar="NAME=VALUE",
        help="tokens=30k, time=40m, usd=5, retries=2, recovery=10k or stall=5m; may be repeated",
    )
    step = commands.add("step", "act:step", "(agent) complete or sign a stage", "run", "stage")
    _add_evidence(step)
    final = step.add_argument_group("the final report")
    final.add_argument("--conclusion", metavar="TEXT")
    final.add_argument("--risks", metavar="TEXT")
    final.add_argument(
        "--option", dest="options", action="append", metavar="TEXT", help="a next step; 2 or 3"
    )
    final.add_argument("--recommend", type=int, metavar="N", help="which option, from 1")
    reject = commands.add("reject", "act:reject", "(agent) send the work back", "run")
    fail = commands.add("fail", "act:fail", "(agent) report that the work has failed", "run")
    for command in (reject, fail):
        command.add_argument("--note", required=True, metavar="TEXT", help="what is wrong")
    ask = commands.add("ask", "ask:ask", "(agent) ask the boss; prints the id", "run", "text")
    ask.add_argument("--reason", required=True, type=str.lower, choices=REASONS)
    ask.add_argument(
        "--wait",
        nargs="?",
        const=math.inf,
        type=duration,
        metavar="SECONDS",
        help="wait for the answer; with no number, for as long as it takes",
    )
    wait = commands.add("wait", "ask:wait", "(agent) wait for the boss's answer", "request")
    wait.add_argument(
        "--wait",
        "--timeout",
        default=math.inf,
        type=duration,
        metavar="SECONDS",
        help="give up after this long; the request stays open",
    )
    spend = commands.add("spend", "act:spend", "(agent) report tokens used", "run")
    spend.add_argument("--tokens", required=True, type=_typed(parse_amount), metavar="N")
    note = commands.add("note", "act:note", "(agent) comment; never progress", "run", "text")
    brief = commands.add("brief", "brief:brief", "(agent) what may I do next?", "run")
    for command in (step, reject, fail, ask, note, wait, spend, brief):
        _add_actor(command, needs_role=command not in (wait, spend, brief))
    commands.add(
        "instructions", "start:instructions", "print what a pipeline's team is told", "pipeline"
    )


def _add_actor(command: argparse.ArgumentParser, *, needs_role: bool = True) -> None:
    command.add_argument("--as", dest="role", required=needs_role, metavar="ROLE")
    command.add_argument(
        "--actor", metavar="NAME", help="who acts (default: $OVERSIGHT_ACTOR, else the role)"
    )


def _add_evidence(command: argparse.ArgumentParser) -> None:
    command.add_argument("--evidence", action="append", default=[], metavar="FILE")
    command.add_argument("--note", default="", metavar="TEXT")


def _add_packets(commands: _Commands) -> None:
    packets = commands.group("packet", "(agent) dispatch work to roles")
    send = packets.add("send", "procedure:send_packet", "send a role its packet", "run", "to")
    for part in ("--goal", "--input", "--output", "--stop-loss"):
        send.add_argument(part, required=True, metavar="TEXT")
    send.add_argument("--budget", required=True, type=_typed(parse_amount), metavar="TOKENS")
    send.add_argument("--owner", metavar="NAME", help="who answers for it (default: the role)")
    ack = packets.add("ack", "procedure:acknowledge", "acknowledge your packet", "run")
    submit = commands.add("submit", "procedure:submit", "(agent) submit a record", "run", "record")
    _add_evidence(submit)
    for command in (send, ack, submit):
        _add_actor(command)


def _add_recovery(commands: _Commands) -> None:
    summary = "(agent) preview restoring a failed run's snapshot"
    rollback = commands.add("rollback", "rollback:rollback", summary, "run")
    which = rollback.add_mutually_exclusive_group()
    which.add_argument("--yes", action="store_true", help="make the changes that were previewed")
    which.add_argument("--undo", action="store_true", help="restore what the last one replaced")
    rollback.add_argument(
        "--also", action="append", default=[], metavar="PATH", help="this, too, is the run's work"
    )
    _add_actor(rollback, needs_role=False)
    cases = commands.group("case", "(agent) take a failure through its loop")
    file = cases.add("file", "procedure:case", "say what failed, and the remedy", "run")
    file.add_argument("--responsible", required=True, metavar="ROLE")
    file.add_argument("--remedy", required=True, metavar="TEXT")
    file.add_argument("--trigger", default="", metavar="TEXT", help="adds to the one on record")
    _add_evidence(file)
    rule = cases.add("rule", "procedure:case", "allow or forbid reopening", "run")
    rule.add_argument("--ruling", required=True, type=str.lower, choices=("allow", "forbid"))
    review = cases.add("review", "procedure:case", "attest that the rollback is whole", "run")
    confirm = cases.add("confirm", "procedure:case", "put the reopening to the boss", "run")
    for name, command in {"file": file, "rule": rule, "review": review, "confirm": confirm}.items():
        command.set_defaults(step=name)
        if command is not file:
            command.add_argument("--note", default="", metavar="TEXT")
        _add_actor(command)
