"""Turns the command line into the run to open or continue, and each role's client."""

import io
import os
import shlex
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from typing import NamedTuple

from oversight.api.agent.task_order import adopt_order
from oversight.api.commands.parser import build_parser
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import LONGEST_NAME, LONGEST_WORDS
from oversight.core.excerpts import excerpt
from oversight.core.hashing import sha256
from oversight.core.lifecycle import is_run_id
from oversight.core.pipeline import Pipeline, find_role
from oversight.core.pipeline_table import parse_budgets, parse_pipeline
from oversight.core.tables import Table, suggest
from oversight.engine.effects import effects_for
from oversight.engine.evidence import inside
from oversight.engine.features import MECHANISMS
from oversight.engine.opening import Allowance, Opening
from oversight.engine.pipelines import load_pipeline
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.runtimes import RUNTIMES


class Wish(NamedTuple):
    """The command's arguments."""

    pipeline: str
    sentence: str | None = None
    runtime: str | None = None
    model: str = ""
    roles: Sequence[str] = ()  # each ROLE=RUNTIME[:MODEL]
    order: str | None = None
    contract: str | None = None
    case: str | None = None
    id: str | None = None
    limit: Sequence[tuple[str, float]] = ()
    pilot: bool = False
    scope: Sequence[str] = ()
    title: str = ""
    allow: Sequence[str] = ()

    def words(self) -> list[str]:
        pairs = [(flag, getattr(self, flag)) for flag in ("id", "runtime", "model", "title")]
        pairs += ((flag, getattr(self, flag)) for flag in ("order", "contract", "case"))
        pairs += (("role", each) for each in self.roles)
        pairs += (("limit", f"{name}={limit:.15g}") for name, limit in self.limit)
        pairs += ((flag, each) for flag in ("scope", "allow") for each in getattr(self, flag))
        sentence = [f" {self.sentence}"[(self.sentence or "")[:1] != "-" :]] * bool(self.sentence)
        flags = [f"--{flag}={value}" for flag, value in pairs if value]
        return [self.pipeline, *sentence, *flags, *["--pilot"] * self.pilot]


class Client(NamedTuple):
    runtime: str
    model: str  # empty for the client's own choice


class Plan(NamedTuple):
    workspace: Workspace
    id: str
    run: Run | None  # if it has been started
    opening: Opening
    pipeline: Pipeline
    cast: dict[str, Client]
    words: list[str]  # the same wish, as typed in the workspace's root


def wish_in(words: Sequence[str]) -> Wish:
    argv = ["run", *words]
    with redirect_stderr(said := io.StringIO()), suppress(SystemExit):
        values = vars(build_parser(argv).parse_args(argv))
        return Wish(**{field: values[field] for field in Wish._fields})
    raise OversightError(said.getvalue().rpartition("error: ")[2].strip())


def make_plan(workspace: Workspace, wish: Wish, typed_in: str) -> Plan:
    """Reads only. The wish's paths start from the folder `typed_in`."""
    workspace.require_initialised()
    wish = _from_root(wish, workspace.root, typed_in)
    run = _existing(workspace, wish.id)
    if run and "team" in run.ledger.state:
        wish = _continued(wish, wish_in(run.ledger.state["team"]["words"]))
    opening = _opening(workspace, wish)
    if opening.needs_input and not (
        run or opening.sentence or wish.order or wish.contract or wish.case
    ):
        raise OversightError(
            msg("Say what the task is: in a sentence, or with --order, --contract or --case.")
        )
    run_id = opening.id or _derived_id(opening)
    if not is_run_id(run_id):
        raise OversightError(msg("{0} cannot be a run's id. Give one with --id.", repr(run_id)))
    if not run and (run := _existing(workspace, run_id)):
        return make_plan(workspace, wish._replace(id=run.id), workspace.root)
    pipeline = parse_pipeline(opening.table, MECHANISMS)
    own_limits = {name: limit for name, limit in opening.limits.items() if name != "stall"}
    parse_budgets(Table(own_limits, "limits"), *pipeline["limits"])
    if run:
        _require_same_task(run, opening, pipeline)
        run_id, pipeline = run.id, run.ledger.state["pipeline"]
    opening.id = run_id
    for role in pipeline["roles"]:
        opening.allowances.setdefault(role, Allowance()).runs += wish.allow
    cast = _cast(pipeline, wish)
    return Plan(workspace, run_id, run, opening, pipeline, cast, wish._replace(id=run_id).words())


def _from_root(wish: Wish, root: str, typed_in: str) -> Wish:
    def path(typed: str | None) -> str | None:
        if typed is None:
            return None
        whole = os.path.abspath(os.path.join(typed_in, typed))
        real = os.path.join(os.path.realpath(os.path.dirname(whole)), os.path.basename(whole))
        return os.path.relpath(real, root) if real.startswith(f"{root}/") else real

    is_file = wish.pipeline.lower().endswith(".toml")
    return wish._replace(
        pipeline=path(wish.pipeline) or "" if is_file else wish.pipeline,
        order=path(wish.order),
        contract=path(wish.contract),
        case=path(wish.case),
        scope=[os.path.relpath(inside(root, os.path.join(typed_in, s)), root) for s in wish.scope],
    )


def _existing(workspace: Workspace, run_id: str | None) -> Run | None:
    known = (each for each in workspace.all_ids() if run_id and each.lower() == run_id.lower())
    return next(filter(Run.is_present, map(workspace.open, known)), None)


def _continued(wish: Wish, before: Wish) -> Wish:
    """What is left out stays as it was. A runtime replaces the whole choice of clients."""
    given = {field: value for field, value in wish._asdict().items() if value}
    if wish.runtime:
        given |= {"model": wish.model, "roles": wish.roles, "allow": wish.allow}
    else:
        given["roles"] = [*before.roles, *wish.roles]
    for field in ("contract", "case"):
        if given.get(field) not in (None, getattr(before, field)):
            raise _other_task(wish.id or "")
    return before._replace(**given)


def _opening(workspace: Workspace, wish: Wish) -> Opening:
    root, sentence = workspace.root, (wish.sentence or "").strip()
    if len(sentence) > LONGEST_WORDS:
        most = f"{LONGEST_WORDS:,}"
        raise OversightError(msg("A sentence has at most {0} characters. Use a file.", most))
    for command in wish.allow:
        _require_command(command)
    is_file = wish.pipeline.lower().endswith(".toml")
    table = load_pipeline(os.path.join(root, wish.pipeline) if is_file else wish.pipeline)
    files = {"contract": wish.contract, "case": wish.case}
    paths = {flag: os.path.join(root, path) for flag, path in files.items() if path}
    opening = Opening(table, wish.id, wish.title, sentence, None, paths, dict(wish.limit), {}, [])
    if wish.order:
        if os.path.isabs(wish.order):
            raise OversightError(
                msg("{0} is outside the workspace, where its roles cannot read it.", wish.order)
            )
        order = adopt_order(os.path.join(root, wish.order), wish.order, table, opening.limits)
        opening.id, opening.title = wish.id or order.id, wish.title or order.title
        opening.order, opening.warnings = wish.order, [*order.warnings]
    if wish.scope:
        table["scope"] = [*wish.scope]
    if wish.pilot and not any(effects.make_pilot(table) for effects in effects_for(table)):
        raise OversightError(
            msg("--pilot needs acceptance criteria, and {0} has none", wish.pipeline)
        )
    pipeline = parse_pipeline(table, MECHANISMS)
    if not pipeline["stages"]:
        raise OversightError(msg("{0} has no stages, so no role's turn comes.", wish.pipeline))
    scope = pipeline["scope"] or [os.curdir]
    opening.allowances = {role: Allowance([*scope]) for role in pipeline["roles"]}
    opening.sessions = [role for stage in pipeline["stages"] for role in stage["by"]]
    for effects in effects_for(table):
        effects.plan_opening(workspace, opening)
    for flag in opening.files:
        raise OversightError(msg("The pipeline {0} takes no --{1}.", table["name"], flag))
    opening.title = opening.title or excerpt(sentence, 80)
    return opening


def _require_command(command: str) -> None:
    """A client would read anything else as a pattern, or as a second rule."""
    with suppress(ValueError):
        if shlex.split(command) and not set(command) & set("*(),;|&\n"):
            return
    raise OversightError(
        msg("--allow takes the first words of one command, such as `npm test`, not {0}.", command)
    )


def _derived_id(opening: Opening) -> str:
    """The same for the same task, so that the same command continues the same run."""
    task = f"{opening.order or ''} {' '.join(opening.sentence.split())}"
    name = opening.table["name"] if is_run_id(f"{opening.table['name']}-123456") else "run"
    return f"{name}-{sha256(task.encode(errors='backslashreplace')).hexdigest()[:6]}"


def _require_same_task(run: Run, opening: Opening, pipeline: Pipeline) -> None:
    state = run.ledger.state
    if (
        pipeline["name"] != state["pipeline"]["name"]
        or opening.order not in (None, state["order"])
        or opening.sentence.split() not in ([], state.get("sentence", "").split())
    ):
        raise _other_task(run.id)
    limits = state["first_limits"] | {"stall": state["stall_after"]}
    is_changed = any(limits.get(name) != limit for name, limit in opening.limits.items())
    if is_changed or pipeline != state["pipeline"]:
        kept = msg("{0} keeps the pipeline, scope and limits with which it was started.", run.id)
        opening.warnings.append(kept)


def _other_task(run_id: str) -> Refusal:
    why = msg("There is a run {0} already, with another task.", run_id)
    return Refusal("exists", why, msg("Choose another id."))


def _cast(pipeline: Pipeline, wish: Wish) -> dict[str, Client]:
    roles, own = pipeline["roles"], {}
    for choice in wish.roles:
        typed, equals, client = (part.strip() for part in choice.partition("="))
        runtime, _, model = client.partition(":")
        if not (equals and client):
            raise OversightError(
                msg("{0} must be ROLE=RUNTIME or ROLE=RUNTIME:MODEL", repr(choice))
            )
        if (runtime := runtime.lower() or wish.runtime or "") not in RUNTIMES:
            hint = suggest(runtime, RUNTIMES)
            raise OversightError(msg("There is no runtime {0}. {1}", repr(runtime), hint))
        role = find_role(pipeline, typed)
        # A model's name means nothing to another runtime.
        own[role] = Client(runtime, model or (wish.model if runtime == wish.runtime else ""))
    if not wish.runtime and own.keys() != {*roles}:
        raise OversightError(msg("Name the client with --runtime: {0}.", ", ".join(RUNTIMES)))
    cast = {role: own.get(role, Client(wish.runtime or "", wish.model)) for role in roles}
    for model in (client.model for client in cast.values()):
        if model.startswith("-") or len(model) > LONGEST_NAME:
            raise OversightError(msg("{0} cannot be a model's name.", repr(excerpt(model))))
    return cast
