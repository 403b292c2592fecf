"""The runs at rest, kept in the user's folder, so that `status` need not open each journal.

Only a cache: one that is damaged, or was made under other conditions, is not used.
"""

import io
import pickle
from contextlib import suppress
from typing import Any
from zlib import crc32

from oversight.i18n.message import Message
from oversight.store.journals.checkpoints import load_parts, save_parts
from oversight.store.journals.decision_files import DecisionFiles
from oversight.views import model
from oversight.views.live.tracked_run import FinishedRun

_RECORDS = [each for each in vars(model).values() if "_fields" in getattr(each, "__dict__", ())]
_CLASSES = {
    (each.__module__, each.__name__): each
    for each in (*_RECORDS, FinishedRun, DecisionFiles, Message)
}
_SHAPE = crc32(repr([each._fields for each in (*_RECORDS, FinishedRun)]).encode())


class _DataOnly(pickle.Unpickler):
    """The file can name no function, and no class but those that a view is made of."""

    def find_class(self, module: str, name: str) -> Any:
        return _CLASSES[module, name]


def load_runs(path: str, basis: str) -> dict[str, FinishedRun]:
    if parts := load_parts(path, f"{_SHAPE} {basis}"):
        with suppress(pickle.UnpicklingError, LookupError, EOFError, TypeError, ValueError):
            return dict(_DataOnly(io.BytesIO(parts[0])).load())
    return {}


def save_runs(path: str, basis: str, runs: dict[str, FinishedRun]) -> None:
    save_parts(path, f"{_SHAPE} {basis}", [pickle.dumps(runs)])
