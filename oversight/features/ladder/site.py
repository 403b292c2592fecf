"""Where one probe takes place: its run, its client, and its folders."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from oversight.core.excerpts import excerpt
from oversight.core.holds import require_not_halted
from oversight.core.requests import open_stop
from oversight.core.state import Request
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.runtimes.headless import HeadlessTask
from oversight.runtimes.launching.attempt import Attempt
from oversight.runtimes.parts import Headless
from oversight.store.files import make_folder, naming, write_whole

# Inside the workspace, so that the trust which its user has given that covers it.
WORK_FOLDER = "oversight-probes"


class Site(NamedTuple):
    workspace: Workspace
    run: Run
    runtime: str
    driver: Headless
    tell: Callable[[str], None]

    @property
    def records(self) -> str:
        """The debugging record, where the guard lets no agent write."""
        return os.path.join(self.workspace.folder, "probes", self.run.id)

    @property
    def work(self) -> str:
        return os.path.join(self.workspace.root, WORK_FOLDER, self.run.id)

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.workspace.root)

    def quiet(self) -> float:
        """How long the current gate may go without progress."""
        state = self.run.ledger.state
        return state["stall_after"] or state["pipeline"]["stages"][state["stage"]]["quiet"] or 300

    def wait_while_over_a_limit(self) -> None:
        """One may have been passed by the last words of the gate before."""
        told = None
        while True:
            require_not_halted(state := self.run.read())
            if not (request := open_stop(state)):
                return
            if request["id"] != told:
                self.tell_of(request)
            told = request["id"]
            time.sleep(0.1)

    def tell_of(self, request: Request) -> None:
        self.tell(msg("Waiting for you, {0}: {1}", request["id"], excerpt(request["text"])))

    def task(self, name: str) -> HeadlessTask:
        """One with no prompt yet, in a folder made for it."""
        folder, records = os.path.join(self.work, name), os.path.join(self.records, name)
        with naming(folder, "create"):
            if not os.path.isdir(self.work):
                write_whole(os.path.join(self.work, ".gitignore"), b"*\n")
            os.mkdir(folder, 0o700)
            make_folder(records)
        unique = f"{name}-{os.urandom(4).hex()}"
        root, output = self.workspace.root, f"{records}/output.txt"
        # Not piped, so that the command in the record can be run again as it stands.
        return HeadlessTask(unique, "", root, folder, output, is_piped=False)

    def attempt(
        self, task: HeadlessTask, works_in: Run | None = None, arguments: list[str] | None = None
    ) -> Attempt:
        return Attempt(
            self.run,
            self.runtime,
            task,
            quiet=self.quiet(),
            tell=self.tell,
            tell_of=self.tell_of,
            works_in=works_in,
            arguments=arguments,
        )


def keep(path: str, text: str) -> None:
    with naming(path, "write"):
        write_whole(path, text.encode(errors="backslashreplace"), durable=False)
