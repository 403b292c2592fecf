"""What RUN|FILE names: a run of any kind, here or by an id that works anywhere, or an export."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.api.boss_commands.locating import Located, located
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.i18n.message import join, msg
from oversight.store.config.machines import list_machines
from oversight.store.user_state.known_workspaces import known_workspaces
from oversight.views.addresses import endings, split_id
from oversight.views.lookup import NATIVE, Found, find_run


def is_address(context: Context, name: str) -> bool:
    """Whether it is an id such as `status --everywhere` prints, and not a file's path."""
    machine, workspace, _ = split_id(name)
    if not (machine or workspace) or os.path.isfile(context.path(name)):
        return False
    if machine:
        return bool(list_machines())
    is_known = any(workspace in endings(root) for root in known_workspaces())
    return is_known and not name.endswith(".oversight")


@contextmanager
def looked_up(context: Context, name: str) -> Iterator[Located]:
    """As `located`, for a command that only reads, and so can make do with a stale copy."""
    if not is_address(context, name):
        yield Located(context, name)
        return
    with located(context, name) as at:
        if at.linked and not (link := at.linked.machine).is_live:
            context.warn(join(" ", (link.unreachable(), msg("This is what was last heard."))))
        yield at


def on_this_machine(context: Context, name: str) -> str:
    """For what needs a run's own files. The context's workspace becomes the id's."""
    if not is_address(context, name):
        return name
    if machine := split_id(name)[0]:
        raise OversightError(
            msg("This needs the run's files, which only {0} has. Run it there.", machine)
        )
    with located(context, name) as at:
        return at.id


def found_at(at: Located) -> Found:
    if not at.linked:
        return named_run(at.context, at.id)
    view, workspace = at.view_there(at.id, with_archived=True), at.context.workspace
    return Found(workspace, view.id, NATIVE, workspace.run(view.id), mirrored=view)


def named_run(context: Context, name: str) -> Found:
    from oversight.sources import SOURCES

    name = on_this_machine(context, name)
    return find_run(context.workspace.root, name, SOURCES)


@contextmanager
def run_or_export(context: Context, name: str) -> Iterator[Found]:
    """A run comes before a file of the same name, which ./NAME reaches."""
    if is_address(context, name):
        with looked_up(context, name) as at:
            yield found_at(at)
        return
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
