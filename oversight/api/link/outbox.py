"""Decisions on their way to a machine: on disk before they are sent, and until it has answered.

Sending one twice does no harm, so any process may send what it finds here. What stops work is
kept for as long as it takes. What lets work go on is sent only while the boss would still mean it.
"""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from oversight.api.boss import Signed
from oversight.api.link.protocol import shaped
from oversight.core.clock import Stamp, has_run_out
from oversight.core.decisions import UNSIGNED_VERBS, Document, read_document
from oversight.core.errors import OversightError
from oversight.i18n.message import msg, term
from oversight.i18n.stored import restore_messages, with_templates
from oversight.store.config.machines import Machine
from oversight.store.files import names_in, naming, read_bytes, remove_file, write_whole

STOPPING = (*UNSIGNED_VERBS, "deny")
FRESH_FOR = 600.0


class Undelivered(OversightError):
    """The machine has not confirmed a decision, which is kept for the next connection."""


class Parcel(NamedTuple):
    root: str
    signed: Signed
    made: Stamp
    failure: str = ""  # set once it will not be sent again, until the boss has seen that

    @property
    def document(self) -> Document:
        return read_document(self.signed.document)

    @property
    def name(self) -> str:
        document = self.document
        about = document["answers"] if document["verb"] != "reopen" else None
        run = msg("all runs") if document["run"] == "*" else document["run"]
        return msg("{0} ({1})", term(document["verb"]), about or run)

    @property
    def is_too_late(self) -> bool:
        now = Stamp(time.time(), time.monotonic())
        is_old = has_run_out(self.made, self.made.at + FRESH_FOR, now)
        return is_old and self.document["verb"] not in STOPPING


class Outbox:
    def __init__(self, machine: Machine) -> None:
        self._folder = os.path.join(machine.folder, "outbox")

    def _path(self, parcel: Parcel) -> str:
        return os.path.join(self._folder, parcel.document["id"])

    def put(self, parcel: Parcel) -> None:
        with naming(self._folder, msg("write to")):
            write_whole(self._path(parcel), json.dumps(with_templates({"": parcel})).encode())

    def remove(self, parcel: Parcel) -> None:
        with suppress(OSError):  # then it is sent again
            remove_file(self._path(parcel))

    def fail(self, parcel: Parcel, why: str) -> None:
        with suppress(OversightError):
            self.put(parcel._replace(failure=why))

    def parcels(self) -> list[Parcel]:
        """Halts first, and then in the order of deciding."""
        found = []
        for name in filter(str.isalnum, names_in(self._folder)):
            with suppress(OSError, ValueError, LookupError, TypeError, OversightError):
                stored = json.loads(read_bytes(os.path.join(self._folder, name), 1024 * 1024))
                parcel = shaped(restore_messages(stored)[""], Parcel)
                found.append((parcel.document["verb"] != "halt", parcel.made, parcel))
        return [parcel for *_, parcel in sorted(found)]

    def waiting(self) -> list[Parcel]:
        return [parcel for parcel in self.parcels() if not parcel.failure]

    def overruled_by(self, later: Parcel) -> list[Parcel]:
        """Another answer to the same request, and whatever a halt would let go on."""
        new = later.document

        def is_overruled(root: str, old: Document) -> bool:
            if later.root not in ("", root):
                return False
            if new["verb"] == "halt":
                return old["verb"] not in STOPPING and new["run"] in ("*", old["run"])
            is_answer = new["verb"] in ("approve", "deny", "grant")
            return is_answer and old["answers"] == new["answers"]

        return [each for each in self.waiting() if is_overruled(each.root, each.document)]
