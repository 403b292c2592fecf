"""The commands that the agents of any pipeline use."""

import math

from oversight.cli.arguments.kit import Commands, add_actor, add_evidence, typed
from oversight.core.errors import OversightError
from oversight.core.requests import REASONS
from oversight.core.state import BUDGETS, RECOVERY
from oversight.core.tables import suggest
from oversight.core.units import parse_amount, parse_budget, parse_duration


def parse_limit(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    name = name.strip().lower()
    name = {"time": "seconds", "money": "usd", "cost": "usd"}.get(name, name)
    if not equals:
        raise OversightError(f"{text!r} must be NAME=VALUE, such as tokens=30k or time=40m")
    if name not in (known := (*BUDGETS, RECOVERY, "stall")):
        raise OversightError(f"there is no limit {name!r}. {suggest(name, known)}")
    return name, parse_budget("seconds" if name == "stall" else name, value)


def add_agents(commands: Commands) -> None:
    duration = typed(parse_duration)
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
        type=typed(parse_limit),
        metavar="NAME=VALUE",
        help="tokens=30k, time=40m, usd=5, retries=2, recovery=10k or stall=5m; may be repeated",
    )
    step = commands.add("step", "act:step", "(agent) complete or sign a stage", "run", "stage")
    add_evidence(step)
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
    spend.add_argument("--tokens", required=True, type=typed(parse_amount), metavar="N")
    note = commands.add("note", "act:note", "(agent) comment; never progress", "run", "text")
    brief = commands.add("brief", "brief:brief", "(agent) what may I do next?", "run")
    for command in (step, reject, fail, ask, note, wait, spend, brief):
        add_actor(command, needs_role=command not in (wait, spend, brief))
    commands.add(
        "instructions", "start:instructions", "print what a pipeline's team is told", "pipeline"
    )
