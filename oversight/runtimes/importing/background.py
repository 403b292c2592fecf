"""Imports in a process of its own, which leaves a dashboard's threads free and can use each core.

The process prints lines of JSON, and stops at the first that nobody reads.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.i18n.stored import restore_messages, with_templates


def import_apart(root: str, progress: Callable[[str, int, int], None]) -> tuple[int, list[str]]:
    """How many runs are new or grew, and what could not be read."""
    # -P, or a module in the current folder, which agents write to, could stand in for one of ours.
    command = [sys.executable, "-P", "-m", __name__, root]
    nothing, pipe = subprocess.DEVNULL, subprocess.PIPE
    # In a session of its own, so that it can still tidy up when the terminal closes.
    with subprocess.Popen(
        command, stdin=nothing, stdout=pipe, stderr=nothing, start_new_session=True
    ) as child:
        for line in child.stdout or ():
            match restore_messages(json.loads(line)):
                case {"runtime": runtime, "done": done, "total": total}:
                    progress(runtime, done, total)
                case {"runs": runs, "problems": problems}:
                    return runs, problems
                case {"error": error}:
                    raise OversightError(error)
    raise OversightError(msg("The import ended early. `oversight import` goes on from there."))


def _main(root: str) -> None:
    from oversight.runtimes.importing.usual_folders import import_usual, workspace_for

    def tell(**fields: object) -> None:
        print(json.dumps(with_templates(fields)), flush=True)

    def progress(runtime: str, done: int, total: int) -> None:
        try:
            tell(runtime=runtime, done=done, total=total)
        except BrokenPipeError:
            raise KeyboardInterrupt from None

    try:
        runs, _, problems = import_usual(workspace_for(root), None, progress)
        tell(runs=len(runs), problems=[msg("{0}: {1}", file, why) for file, why in problems])
    except (OversightError, OSError) as error:
        tell(error=str(error))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _main(sys.argv[1])
