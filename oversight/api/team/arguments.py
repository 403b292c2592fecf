"""The arguments of `oversight run`, and the client that they choose for each role."""

import io
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr, suppress
from typing import Any, NamedTuple

from oversight.api.commands.parser import build_parser
from oversight.core.errors import OversightError
from oversight.core.events import LONGEST_NAME
from oversight.core.excerpts import excerpt
from oversight.core.pipeline import Pipeline, find_role
from oversight.core.tables import suggest
from oversight.engine.evidence import inside
from oversight.features import TASK_FILES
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
    files: Mapping[str, str] = {}  # by flag, those of TASK_FILES that were given
    id: str | None = None
    limit: Sequence[tuple[str, float]] = ()
    pilot: bool = False
    scope: Sequence[str] = ()
    title: str = ""
    allow: Sequence[str] = ()

    def words(self) -> list[str]:
        pairs = [(flag, getattr(self, flag)) for flag in ("id", "runtime", "model", "title")]
        pairs += (("order", self.order), *self.files.items())
        pairs += (("role", each) for each in self.roles)
        pairs += (("limit", f"{name}={limit:.15g}") for name, limit in self.limit)
        pairs += ((flag, each) for flag in ("scope", "allow") for each in getattr(self, flag))
        sentence = [f" {self.sentence}"[(self.sentence or "")[:1] != "-" :]] * bool(self.sentence)
        flags = [f"--{flag}={value}" for flag, value in pairs if value]
        return [self.pipeline, *sentence, *flags, *["--pilot"] * self.pilot]


class Client(NamedTuple):
    runtime: str
    model: str  # empty for the client's own choice


def wish_of(values: Mapping[str, Any]) -> Wish:
    files = {flag: values[flag] for flag in TASK_FILES if values.get(flag)}
    return Wish(files=files, **{field: values[field] for field in Wish._fields if field in values})


def wish_in(words: Sequence[str]) -> Wish:
    argv = ["run", *words]
    with redirect_stderr(said := io.StringIO()), suppress(SystemExit):
        return wish_of(vars(build_parser(argv).parse_args(argv)))
    raise OversightError(said.getvalue().rpartition("error: ")[2].strip())


def from_root(wish: Wish, root: str, typed_in: str) -> Wish:
    def path(typed: str) -> str:
        whole = os.path.abspath(os.path.join(typed_in, typed))
        real = os.path.join(os.path.realpath(os.path.dirname(whole)), os.path.basename(whole))
        return os.path.relpath(real, root) if real.startswith(f"{root}/") else real

    is_file = wish.pipeline.lower().endswith(".toml")
    return wish._replace(
        pipeline=path(wish.pipeline) if is_file else wish.pipeline,
        order=wish.order and path(wish.order),
        files={flag: path(typed) for flag, typed in wish.files.items()},
        scope=[os.path.relpath(inside(root, os.path.join(typed_in, s)), root) for s in wish.scope],
    )


def require_command(command: str) -> None:
    """A client would read anything else as a pattern, or as a second rule."""
    with suppress(ValueError):
        if shlex.split(command) and not set(command) & set("*(),;|&\n"):
            return
    raise OversightError(
        msg("--allow takes the first words of one command, such as `npm test`, not {0}.", command)
    )


def cast_of(pipeline: Pipeline, wish: Wish) -> dict[str, Client]:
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
