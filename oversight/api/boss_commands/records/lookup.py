"""What RUN|FILE names: a run of any kind in the workspace, or an export."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.views.lookup import Found, find_run


def named_run(context: Context, name: str) -> Found:
    from oversight.sources import SOURCES

    return find_run(context.workspace.root, name, SOURCES)


@contextmanager
def run_or_export(context: Context, name: str) -> Iterator[Found]:
    """A run comes before a file of the same name, which ./NAME reaches."""
    try:
        found = named_run(context, name)
    except OversightError:
        is_like_a_path = "/" in name or name.endswith(".oversight")
        if not is_like_a_path and not os.path.isfile(context.path(name)):
            raise
    else:
        yield found
        return
    from oversight.views.records.opened_export import open_export

    with open_export(context.path(name)) as found:
        yield found
