"""How the latest try of a machine's link went, for a process that has not tried it."""

import json
import os
from contextlib import suppress

from oversight.api.link.protocol import shaped
from oversight.core.errors import OversightError
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store.config.machines import Machine, list_machines
from oversight.store.files import make_folder, read_bytes, remove_file, write_whole


class Contact:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._heard = os.path.join(machine.folder, "heard")
        self._failed = os.path.join(machine.folder, "failed")

    def heard_at(self) -> float | None:
        with suppress(OSError):
            return os.stat(self._heard).st_mtime
        return None

    def failure(self) -> str:
        """Why the latest try failed, if it did."""
        with suppress(OSError, ValueError, LookupError, TypeError, OversightError):
            return shaped(restore_messages(json.loads(read_bytes(self._failed, 65_536)))[""], str)
        return ""

    def note(self, failure: str = "") -> None:
        with suppress(OSError, OversightError):
            # A desk may outlast `machine remove` by seconds, and must not bring its folder back.
            if not os.path.isdir(self._machine.folder) and self._machine not in list_machines():
                return
            make_folder(self._machine.folder)
            if failure:
                told = json.dumps(with_templates({"": failure})).encode()
                write_whole(self._failed, told, durable=False)
                return
            remove_file(self._failed)
            with open(self._heard, "ab"):
                os.utime(self._heard)
