"""Fits a pipeline to the run that is about to start: to its task order, scope and pilot."""

from collections.abc import Sequence

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.engine.context import Context
from oversight.engine.effects import effects_for
from oversight.i18n.message import msg
from oversight.sources.task_order.adoption import Adopted, adopt


def apply_order(context: Context, file: str, pipeline: Data, limits: dict[str, float]) -> Adopted:
    order = adopt_order(context.path(file), file, pipeline, limits)
    context.warn(*order.warnings)
    return order


def adopt_order(path: str, file: str, pipeline: Data, limits: dict[str, float]) -> Adopted:
    """Fill in what the command line left open. `file` is the path as it was typed."""
    order = adopt(path, limits)
    for name in sorted(order.unread.keys() - limits.keys()):
        raise OversightError(
            msg("{0}: {1} Give it with --limit {2}=…", file, order.unread[name], name)
        )
    limits |= order.limits
    for effects in effects_for(pipeline):
        effects.apply_order(pipeline, order)
    return order


def shape_pipeline(pipeline: Data, name: str, scope: Sequence[str], *, is_pilot: bool) -> None:
    """`scope` is from the workspace's root."""
    if scope:
        pipeline["scope"] = [*scope]
    if is_pilot and not any(effects.make_pilot(pipeline) for effects in effects_for(pipeline)):
        raise OversightError(msg("--pilot needs acceptance criteria, and {0} has none", name))
