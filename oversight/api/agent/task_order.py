"""Starts a run from a task order."""

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.engine.context import Context
from oversight.engine.effects import effects_for
from oversight.i18n.message import msg
from oversight.sources.task_order.adoption import Adopted, adopt


def apply_order(context: Context, file: str, pipeline: Data, limits: dict[str, float]) -> Adopted:
    """Fill in what the command line left open."""
    order = adopt(context.path(file))
    for name in sorted(order.unread.keys() - limits.keys()):
        raise OversightError(
            msg("{0}: {1} Give it with --limit {2}=…", file, order.unread[name], name)
        )
    context.warn(*order.warnings)
    limits |= {name: limit for name, limit in order.limits.items() if name not in limits}
    for effects in effects_for(pipeline):
        effects.apply_order(pipeline, order)
    return order
