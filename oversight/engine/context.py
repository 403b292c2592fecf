"""What a command's handler is given, besides its own arguments."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from oversight.core.commands import Console, Result
from oversight.core.errors import OversightError, Refusal
from oversight.core.requests import run_of
from oversight.core.state import Attestation
from oversight.engine.run import Run
from oversight.engine.sessions.attestation import claim
from oversight.engine.workspace import Workspace
from oversight.i18n.lines import printable
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.store.signing.keys import Key


class Context:
    """`folder` is that of -C. `foreign_runs` gives, for a root, other tools' runs and sources."""

    def __init__(
        self,
        console: Console,
        find_root: Callable[[str | None], str],
        foreign_runs: Callable[[str], dict[str, str]],
        *,
        argv: Sequence[str] = (),
        folder: str | None = None,
        json: bool = False,
        read_only: bool = False,
        role: str | None = None,
        actor: str | None = None,
    ) -> None:
        self.console, self._find_root, self._foreign_runs = console, find_root, foreign_runs
        self.argv, self.folder, self.json, self.read_only = argv, folder, json, read_only
        self.role, self.actor = role, actor
        self._attestation: Attestation | None = None
        self.acted: tuple[Run, str] | None = None  # where an agent's command ran, and as whom

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self._find_root(self.folder))

    def path(self, typed: str) -> str:
        """Relative to the workspace with -C, as in git; otherwise to the current folder."""
        return os.path.join(self.workspace.root, typed) if self.folder else typed

    def run(self, run_id: str) -> Run:
        """A run that can be acted on. Another tool's is refused as such, not called unknown."""
        workspace = self.workspace
        try:
            return workspace.run(run_id)
        except OversightError:
            if source := self._foreign_runs(workspace.root).get(run_id):
                raise Refusal(
                    "watched-only",
                    msg("{0} is read from another tool's files ({1}).", run_id, source),
                    msg("Its agents do not read our decisions, so act in that tool."),
                ) from None
            raise

    def run_of_request(self, request_id: str) -> Run:
        workspace = self.workspace
        if not run_of(request_id):
            raise OversightError(
                msg(
                    "{0} is not a request's id, which looks like RUN.1a2b3c4d. `oversight status` "
                    "lists the open ones.",
                    repr(request_id),
                )
            )
        return workspace.run(run_of(request_id))

    def claim(self) -> Attestation | None:
        """The hook's record of this very command line, which then serves no other command."""
        self._attestation = self._attestation or claim(self.workspace, self.argv)
        return self._attestation

    def unlocked_key(self) -> "Key":
        from oversight.store.signing import keys

        is_locked = keys.key_state() == "locked"
        return keys.load_key(self.console.passphrase_of(keys.key_file()) if is_locked else None)

    def show(self, result: Result) -> None:
        """The face shows what a handler returns. A handler calls this only while it streams."""
        self.warn(*result.warnings)
        if not self.json:
            self.say(*result.lines)
        elif result.json is not None:
            self.console.write(f"{json.dumps(result.json)}\n")

    def say(self, *lines: str) -> None:
        """Text that cannot wait for the result. With --json there is none."""
        for line in () if self.json else lines:
            self.console.write(f"{printable(line)}\n")

    def warn(self, *lines: str) -> None:
        for line in lines:
            self.console.write_error(f"{printable(line)}\n")
