"""Starts a run from a task order."""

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
    order = adopt(path)
    for name in sorted(order.unread.keys() - limits.keys()):
        raise OversightError(
            msg("{0}: {1} Give it with --limit {2}=…", file, order.unread[name], name)
        )
    limits |= {name: limit for name, limit in order.limits.items() if name not in limits}
    for effects in effects_for(pipeline):
        effects.apply_order(pipeline, order)
    return order
