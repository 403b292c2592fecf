"""Halt markers: a halt that needs no lock, no key and no free block on the disk.

They lie in one folder that `init` has made, named PLACE.RUN.ID. The name alone halts the run;
the content, when it could be written, is the decision that the next writer will record.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from oversight.core.clock import Stamp
from oversight.core.decisions import read_document
from oversight.core.errors import Refusal
from oversight.core.events import Data, check_shape
from oversight.core.state import ALL
from oversight.store.files import names_in, naming, read_bytes, remove_file, write_whole
from oversight.store.folders import state_folder
from oversight.store.journals.journal import LATEST_TIME, seal


class Marker(NamedTuple):
    path: str
    id: str


def markers_folder() -> str:
    return os.path.join(state_folder(), "halts")


def set_marker(place: str, run: str, halt_id: str, decision: Data, stamp: Stamp) -> None:
    path = os.path.join(markers_folder(), f"{place}.{run}.{halt_id}")
    try:
        write_whole(path, json.dumps([decision, stamp]).encode())
    except OSError:
        with naming(path, "write"):
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def list_markers(place: str) -> dict[str, list[Marker]]:
    """The markers of a workspace, by run."""
    folder = markers_folder()
    markers: dict[str, list[Marker]] = {}
    for name in sorted(names_in(folder)):
        parts = name.split(".")
        if len(parts) == 3 and parts[0] == place:
            markers.setdefault(parts[1], []).append(Marker(os.path.join(folder, name), parts[2]))
    return markers


def read_marker(marker: Marker) -> tuple[Data, Stamp] | None:
    """None unless it holds the very halt that its name says, fit to be a line of the journal."""
    with suppress(OSError, ValueError, TypeError, LookupError, RecursionError, Refusal):
        content, (at, awake) = json.loads(read_bytes(marker.path, 1024 * 1024))
        decision = {"document": content["document"], "signature": content["signature"]}
        check_shape("halt", decision, dict.fromkeys(decision, "document"))
        document, stem = read_document(decision["document"]), marker.path.split(".")[-2]
        named = marker.id, "halt", ALL if stem == "_all" else stem
        is_sound = 0 <= at < LATEST_TIME - 1 and 0 <= awake < LATEST_TIME - 1
        if is_sound and (document["id"], document["verb"], document["run"]) == named:
            seal(("decision", decision), 1, "", Stamp(at, awake))
            return decision, Stamp(at, awake)
    return None


def clear_marker(marker: Marker) -> None:
    with naming(marker.path, "remove"):
        remove_file(marker.path)
