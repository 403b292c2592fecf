"""`replay`: the dashboard, opened on a run's past."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.cli.context import desk_at, root_of
from oversight.cli.dashboard import require_terminal, starting_up
from oversight.cli.output import DONE
from oversight.core.errors import OversightError
from oversight.engine.workspace import Workspace
from oversight.views.replay.seeker import Seeker


def replay(args: Namespace) -> int:
    if args.policy:
        from oversight.cli.what_if import what_if

        return what_if(args)
    if args.json:
        raise OversightError("--json goes with --policy. For a run's events, use: oversight log")
    desk = desk_at(root_of(args), read_only=args.read_only)
    with _seeker(args, desk) as seeker, starting_up():
        require_terminal("oversight report, or oversight log")
        from oversight.ui.app import run_dashboard

        run_dashboard(desk, seeker=seeker)
    return DONE


@contextmanager
def _seeker(args: Namespace, desk: WorkspaceDesk) -> Iterator[Seeker]:
    if args.run in Workspace(desk.root).all_ids():
        yield desk.seeker(args.run)  # without reading a line of it before the first paint
        return
    from oversight.cli.recorded import recorded
    from oversight.views.replay.native import NativeRecording
    from oversight.views.replay.observed import ObservedRecording

    with recorded(args, args.run) as found:
        workspace, export, stall_after = found.workspace, found.export, desk.settings.stall_after
        recording = (
            ObservedRecording(workspace.root, found.observed, found.view(), stall_after)
            if found.observed
            else NativeRecording(workspace, found.id, stall_after)
        )
        origin = f"{os.path.basename(export.path)} is {export.standing}." if export else ""
        yield Seeker(
            recording, origin, is_trusted=bool(export and export.signer and export.signer.trusted)
        )
