"""`replay`: finds the past that the dashboard is to play."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from oversight.api.desk import Desk
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.workspaces import desk_at, merged_desk
from oversight.engine.context import Context
from oversight.i18n.message import msg
from oversight.views.replay.seeker import Seeker


@contextmanager
def to_replay(context: Context, run: str) -> Iterator[tuple[Desk, Seeker]]:
    """With the desk to which the boss goes back from the replay."""
    if "/" in run:
        from oversight.api.boss_commands.records.lookup import looked_up

        with looked_up(context, run) as at:
            run, there = at.id, at.linked and at.view_there(at.id, with_archived=True)
        if at.linked and there:
            # The whole inbox, since only that marks a machine's runs as stale.
            with closing(merged_desk([], everywhere=True, read_only=context.read_only)) as inbox:
                names = {(p.machine, p.root): p.name for p in inbox.first_view().parts}
                name = names[at.linked.machine.name, at.linked.root]
                yield inbox, inbox.seeker(there._replace(workspace=name))
            return
    desk = desk_at(context.workspace.root, read_only=context.read_only)
    with seeker_for(context, desk, run) as seeker:
        yield desk, seeker


@contextmanager
def seeker_for(context: Context, desk: WorkspaceDesk, run: str) -> Iterator[Seeker]:
    if run in context.workspace.all_ids():
        yield desk.seeker(run)  # without reading a line of it before the first paint
        return
    from oversight.api.boss_commands.records.lookup import run_or_export
    from oversight.views.replay.native import NativeRecording
    from oversight.views.replay.observed import ObservedRecording

    with run_or_export(context, run) as found:
        workspace, export, stall_after = found.workspace, found.export, desk.settings.stall_after
        recording = (
            ObservedRecording(workspace.root, found.observed, found.view(), stall_after)
            if found.observed
            else NativeRecording(workspace, found.id, stall_after)
        )
        origin = export and msg("{0} is {1}.", os.path.basename(export.path), export.standing)
        signer = export and export.signer
        yield Seeker(recording, origin or "", is_trusted=bool(signer and signer.trusted))
