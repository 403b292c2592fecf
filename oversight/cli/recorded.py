"""What RUN|FILE names: a run of any kind in the workspace, or an export."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.cli.context import root_of
from oversight.core.errors import OversightError
from oversight.views.lookup import Found, find_run


def path_of(args: Namespace, typed: str) -> str:
    """Relative to the folder of -C, as in git; otherwise to where the command was typed."""
    return os.path.join(root_of(args), typed) if args.folder else typed


def named_run(args: Namespace, name: str) -> Found:
    from oversight.sources import SOURCES

    return find_run(root_of(args), name, SOURCES)


@contextmanager
def recorded(args: Namespace, name: str) -> Iterator[Found]:
    """A run comes before a file of the same name, which ./NAME reaches."""
    try:
        found = named_run(args, name)
    except OversightError:
        is_like_a_path = "/" in name or name.endswith(".oversight")
        if not is_like_a_path and not os.path.isfile(path_of(args, name)):
            raise
    else:
        yield found
        return
    from oversight.views.records.opened_export import open_export

    with open_export(path_of(args, name)) as found:
        yield found
