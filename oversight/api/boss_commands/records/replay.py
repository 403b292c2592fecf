"""`replay`: finds the past that the dashboard is to play."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.engine.context import Context
from oversight.i18n.message import msg
from oversight.views.replay.seeker import Seeker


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
