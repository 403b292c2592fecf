"""The pipelines and runtimes that a team could be started with."""

import shutil
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.core.pipeline_table import parse_pipeline
from oversight.engine.effects import effects_for
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_pipeline, pipeline_paths
from oversight.engine.workspace import Workspace
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.store.user_state.connections import is_connected
from oversight.views.model import PipelineChoice, TeamChoices

# By a pipeline's table, what its task may be given as.
_INPUTS = {"contract": ("sentence", "contract"), "hearing": ("case",)}
_NOT_FOR_TEAMS = ("ladder",)  # `probe` drives it


def team_choices(root: str) -> TeamChoices:
    runtimes = map(runtime_named, RUNTIMES)
    installed = [each.name for each in runtimes if shutil.which(each.program) and each.headless]
    connected = [name for name in installed if is_connected(Workspace(root).place, name)]
    unconnected = (name for name in installed if name not in connected)
    pipelines = sorted(_pipelines(), key=lambda each: not each.has_pilot)
    return TeamChoices(tuple(pipelines), tuple(connected), tuple(unconnected))


def _pipelines() -> Iterator[PipelineChoice]:
    for name in pipeline_paths():
        try:
            table = load_pipeline(name)
        except OversightError:  # listed all the same, so that choosing it tells of the mistake
            yield PipelineChoice(name)
            continue
        pipeline = parse_pipeline(table, MECHANISMS)
        if pipeline["stages"] and not any(each in table for each in _NOT_FOR_TEAMS):
            inputs = next((_INPUTS[key] for key in _INPUTS if key in table), ("sentence", "order"))
            has_pilot = any(effects.make_pilot(table) for effects in effects_for(table))
            yield PipelineChoice(name, tuple(pipeline["roles"]), inputs, has_pilot)
