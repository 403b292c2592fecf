"""What is said and checked before any session starts."""

import math
import shutil
from collections.abc import Iterator

from oversight.api.team.arguments import Client
from oversight.api.team.plan import Plan
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data
from oversight.core.state import RECOVERY
from oversight.engine.opening import Allowance
from oversight.i18n.formats import show_amount, show_budget
from oversight.i18n.lines import table
from oversight.i18n.message import fill, join, msg, plural, term
from oversight.runtimes import runtime_named
from oversight.runtimes.connecting.connector import Connector, user_connectors
from oversight.runtimes.connecting.plans import Scope

# What a session is assumed to add to its client's first request: its brief, what it reads and says.
_WORK_TOKENS = 8000
_WORK_SECONDS = 90
_RECOVERY_SESSIONS = 3  # a judge, a reviewer and a confirmer


def _roles(plan: Plan) -> list[tuple[str, Client, Allowance]]:
    """Those that may be started."""
    return [(role, plan.cast[role], each) for role, each in plan.opening.allowances.items()]


def _runtimes(plan: Plan) -> list[str]:
    return [*dict.fromkeys(client.runtime for client in plan.cast.values())]


def require_ready(plan: Plan) -> None:
    for runtime in map(runtime_named, _runtimes(plan)):
        if not runtime.headless:
            raise OversightError(msg("{0} cannot be run unattended.", runtime.title))
        if not shutil.which(runtime.program):
            why = msg("{0} is not installed: no `{1}` is on PATH.", runtime.title, runtime.program)
            raise Refusal("no-client", why, msg("Install it, or choose another runtime."))
        _require_hooks(runtime.name, plan.workspace.root)


def _require_hooks(runtime: str, root: str) -> None:
    why, flag = msg("{0} is not connected here, so nothing would guard its roles.", runtime), ""
    for connector in (Connector(runtime, Scope(root)), user_connectors(runtime)[0]):
        if connector.is_connected() or connector.has_hook():
            try:
                connector.check()
                connector.connection.check_switches(root)
                return
            except OversightError as error:
                why, flag = str(error), " --user" * connector.scope.is_user
    raise Refusal("not-connected", why, msg("First run: oversight connect {0}{1}", runtime, flag))


def forecast(plan: Plan) -> tuple[list[str], list[str]]:
    """What will be launched, and the warnings."""
    name, title = plan.pipeline["name"], plan.opening.title
    heading = msg("Continuing {0} ({1})") if plan.run else msg("Starting {0} ({1})")
    rows = [
        [
            term(role, "role", name),
            client.runtime,
            client.model or msg("its default"),
            ", ".join(allowance.writes) or "-",
            ", ".join(allowance.runs) or "-",
        ]
        for role, client, allowance in _roles(plan)
    ]
    lines = [
        join(": ", filter(None, (fill(heading, plan.id, name), title))),
        *table(["role", "runtime", "model", "may write", "may also run"], rows),
        msg(
            "Each turn is a new session, on your account with that client. It may run oversight's "
            "commands for agents; all else is up to the client's own permissions."
        ),
    ]
    warnings = [*plan.opening.warnings]
    for runtime in map(runtime_named, _runtimes(plan)):
        warnings += runtime.headless.caveats(plan.workspace.root) if runtime.headless else ()
    if plan.run and plan.run.ledger.state.get("team", {"launches": []})["launches"]:
        return lines, warnings
    sessions = plural("{0} session", "{0} sessions", len(plan.opening.sessions))
    first, whole = map(show_amount, _tokens(plan))
    lines.append(
        msg(
            "With no setback it takes about {0}. Their first requests come to {1} tokens before "
            "any caching, and all of it to perhaps {2}.",
            sessions,
            first,
            whole,
        )
    )
    if short := [*_shortfalls(plan)]:
        flags = " ".join(f"--limit {_typed(*each)}" for each in _wanted(plan).items())
        advice = msg("The run would pause there, and ask you.")
        advice = advice if plan.run else join(" ", (advice, msg("To avoid that: {0}", flags)))
        return lines, [*warnings, *short, advice]
    if tokens := _limits(plan).get("tokens"):
        lines.append(msg("The limit of {0} tokens can hold that.", show_amount(tokens)))
    else:
        flag = f"--limit {_typed('tokens', _needs(plan)['tokens'])}"
        lines.append(msg("Its tokens have no limit. To set one: {0}", flag))
    return lines, warnings


def forecast_json(plan: Plan, warnings: list[str]) -> Data:
    return {
        "run": plan.id,
        "continues": plan.run is not None,
        "roles": [
            {"role": role, "runtime": client.runtime, "model": client.model or None}
            | {"writes": allowance.writes, "runs": allowance.runs}
            for role, client, allowance in _roles(plan)
        ],
        "sessions": len(plan.opening.sessions),
        "first_requests": _tokens(plan)[0],
        "limits": _limits(plan),
        "suggested_limits": _wanted(plan),
        "warnings": warnings,
    }


def _limits(plan: Plan) -> dict[str, float]:
    if plan.run:
        return plan.run.ledger.state["limits"]
    given = {name: limit for name, limit in plan.opening.limits.items() if name != "stall"}
    return plan.pipeline["limits"] | given


def _tokens(plan: Plan) -> tuple[int, int]:
    """Of the first requests alone, and in all."""
    clients = [plan.cast[role] for role in plan.opening.sessions]
    first = sum(runtime_named(client.runtime).first_request for client in clients)
    return first, first + _WORK_TOKENS * len(clients)


def _needs(plan: Plan) -> dict[str, int]:
    largest = max(runtime_named(name).first_request for name in _runtimes(plan))
    return {
        "tokens": _rounded_up(_tokens(plan)[1], 10_000),
        RECOVERY: _rounded_up(_RECOVERY_SESSIONS * (largest + _WORK_TOKENS), 10_000),
        "seconds": _rounded_up(_WORK_SECONDS * len(plan.opening.sessions), 300),
    }


def _wanted(plan: Plan) -> dict[str, int]:
    limits = _limits(plan)
    return {name: need for name, need in _needs(plan).items() if limits.get(name, need) < need}


def _shortfalls(plan: Plan) -> Iterator[str]:
    limits = _limits(plan)
    for name in _wanted(plan):
        limit = show_budget(name, limits[name])
        if name == "tokens" and limits[name] < _tokens(plan)[0]:
            yield msg("The limit of {0} tokens cannot hold: the first requests pass it.", limit)
        elif name == RECOVERY:
            yield msg("The {0} tokens for recovering from a failure are unlikely to do.", limit)
        elif name == "tokens":
            yield msg("The limit of {0} tokens is unlikely to hold.", limit)
        else:
            yield msg("The time limit of {0} is unlikely to hold.", limit)


def _rounded_up(amount: int, step: int) -> int:
    return math.ceil(amount / step) * step


def _typed(name: str, amount: int) -> str:
    return f"time={amount // 60}m" if name == "seconds" else f"{name}={amount // 1000}k"
