"""The pipelines and runtimes that a team could be started with."""

import shutil
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.core.pipeline_table import parse_pipeline
from oversight.engine.effects import effects_for
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_pipeline, pipeline_paths
from oversight.engine.workspace import Workspace
from oversight.features import TASK_FILES
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.store.user_state.connections import is_connected
from oversight.views.model import PipelineChoice, TeamChoices


def team_choices(root: str) -> TeamChoices:
    runtimes = map(runtime_named, RUNTIMES)
    installed = [each.name for each in runtimes if shutil.which(each.program) and each.headless]
    connected = [name for name in installed if is_connected(Workspace(root).place, name)]
    unconnected = (name for name in installed if name not in connected)
    pipelines = sorted(_pipelines(), key=lambda each: not each.has_pilot)
    return TeamChoices(
        tuple(pipelines), tuple(connected), tuple(unconnected), (*TASK_FILES.items(),)
    )


def _pipelines() -> Iterator[PipelineChoice]:
    for name in pipeline_paths():
        try:
            table = load_pipeline(name)
        except OversightError:  # listed all the same, so that choosing it tells of the mistake
            yield PipelineChoice(name)
            continue
        pipeline = parse_pipeline(table, MECHANISMS)
        own = (each.task_inputs for each in effects_for(table) if each.task_inputs is not None)
        if pipeline["stages"] and (inputs := next(own, ("sentence", "order"))):
            has_pilot = any(effects.make_pilot(table) for effects in effects_for(table))
            yield PipelineChoice(name, tuple(pipeline["roles"]), inputs, has_pilot)
