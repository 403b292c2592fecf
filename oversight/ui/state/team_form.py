"""The fields with which a team is started, and the arguments of `oversight run` that they make."""

import os
from typing import NamedTuple

from oversight.api.model import PipelineChoice, TeamChoices
from oversight.i18n.message import msg

_A_FILE = ".toml"  # in the place of a pipeline's name
_INPUTS = {"sentence": msg("a sentence"), "order": msg("a task order")}
_FROM_ROOT = msg("Its path, from the workspace's folder.")


class Field(NamedTuple):
    name: str
    label: str
    help: str
    options: tuple[tuple[str, str], ...] = ()  # each a value and its label; none for a text
    placeholder: str = ""


def _named(*names: str) -> tuple[tuple[str, str], ...]:
    return tuple((name, name) for name in names)


class TeamForm:
    def __init__(self) -> None:
        self.places: dict[str, TeamChoices] = {}  # by workspace
        self.values: dict[str, str] = {}

    def value(self, field: Field) -> str:
        """A choice that is no longer on offer gives way to the first that is."""
        return self._value(field.name, [value for value, _ in field.options])

    def _value(self, name: str, offered: list[str]) -> str:
        value = self.values.get(name, "")
        return value if value in offered or not offered else offered[0]

    @property
    def workspace(self) -> str:
        return self._value("workspace", [*self.places])

    @property
    def choices(self) -> TeamChoices:
        return self.places[self.workspace]

    @property
    def obstacle(self) -> str:
        """Why no team could start, whatever is typed."""
        if self.choices.runtimes:
            return ""
        if not self.choices.unconnected:
            return msg("No client is installed that could play a role.")
        command = f"oversight connect {self.choices.unconnected[0]}"
        return msg("No installed runtime is connected. Run `{0}` first.", command)

    def fields(self) -> list[Field]:
        known = {each.name: each for each in self.choices.pipelines}
        name = self._value("pipeline", [*known, _A_FILE])
        pipeline = known.get(name) or PipelineChoice(name)
        labels = _INPUTS | dict(self.choices.task_files)
        inputs = [*(pipeline.inputs or labels)]
        given_as = self._value("input", inputs)
        roles = msg("Apart by spaces, each as ROLE=RUNTIME or ROLE=RUNTIME:MODEL.")
        if pipeline.roles:
            roles = msg("{0} Its roles: {1}", roles, ", ".join(pipeline.roles))
        runtimes = self.choices.runtimes
        fields = [
            Field("workspace", msg("Workspace"), msg("Where the team works."), _named(*self.places))
            if len(self.places) > 1
            else None,
            Field(
                "pipeline",
                msg("Pipeline"),
                msg("The procedure that the team follows."),
                (*_named(*known), (_A_FILE, msg("a file"))),
            ),
            Field("file", msg("File"), _FROM_ROOT, (), "review.toml") if name == _A_FILE else None,
            Field(
                "input",
                msg("Task from"),
                msg("How you give the task."),
                tuple((each, labels[each]) for each in inputs),
            ),
            _task(given_as),
            Field(
                "runtime",
                msg("Runtime"),
                msg("The client that plays each role. These are installed and connected."),
                _named(*runtimes) or (("", msg("none")),),
            ),
            Field(
                "model", msg("Model"), msg("As the client names it."), (), msg("the client's own")
            ),
            Field("role", msg("By role"), roles, (), msg("all alike")),
            Field(
                "limit",
                msg("Limits"),
                msg("Apart by spaces, such as: {0}", "tokens=400k time=40m usd=5 retries=2"),
                (),
                msg("the pipeline's own"),
            ),
            Field(
                "allow",
                msg("May run"),
                msg(
                    "Commands that the client allows unasked, apart by commas: {0}", "pytest, make"
                ),
                (),
                msg("only what the task names"),
            ),
            Field(
                "id",
                msg("Run id"),
                msg("That of a run under way continues it."),
                (),
                msg("from the task"),
            ),
            Field(
                "pilot",
                msg("Pilot"),
                msg("A pilot's acceptance needs a failure drill."),
                (("", msg("no")), ("yes", msg("yes"))),
            )
            if pipeline.has_pilot
            else None,
        ]
        return [*filter(None, fields)]

    def words(self) -> tuple[str, ...]:
        """Each value is joined to its flag, so that none can be read as another flag."""
        given = {field.name: self.value(field).strip() for field in self.fields()}
        words = [_path(given["file"]) if "file" in given else given["pipeline"]]
        words += [f"--{name}={given[name]}" for name in ("runtime", "model", "id") if given[name]]
        for name in ("role", "limit"):
            words += [f"--{name}={each}" for each in given[name].split()]
        commands = map(str.strip, given["allow"].replace("，", ",").split(","))
        words += [f"--allow={each}" for each in commands if each]
        words += ["--pilot"] if given.get("pilot") else []
        if sentence := given.get("sentence"):
            words.insert(1, f" {sentence}" if sentence.startswith("-") else sentence)
        elif path := given[given["input"]]:
            words.insert(1, f"--{given['input']}={_path(path)}")
        return tuple(words)


def _task(given_as: str) -> Field:
    if given_as == "sentence":
        return Field(given_as, msg("Task"), msg("Every role is told it."), (), msg("What to do"))
    empty = msg("the built-in case") if given_as == "case" else msg("its file")
    return Field(given_as, msg("Task"), _FROM_ROOT, (), empty)


def _path(typed: str) -> str:
    """As a shell would have it. A terminal puts quotes around a file that is dropped on it."""
    path = os.path.expanduser(typed.strip("'\""))
    return f"./{path}" if path.startswith("-") else path
