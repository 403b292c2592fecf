"""Which alarms the boss has snoozed. Kept in the user's folder, so that no agent can."""

import json
import os
from contextlib import suppress

from oversight.core.clock import Stamp, has_run_out
from oversight.store.files import naming, read_bytes, write_whole
from oversight.store.folders import place_folder

Snoozes = dict[str, list[float]]  # by alarm: until when, and the stamp of its snoozing


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "snoozes.json")


def snoozed_alarms(place: str, now: Stamp) -> Snoozes:
    """Those that have run out are dropped for good, whatever the clock does later."""
    live: Snoozes = {}
    with suppress(OSError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        stored = json.loads(read_bytes(_path(place), 16 * 1024 * 1024))
        # The first release kept only the end.
        every = {key: s if isinstance(s, list) else [s, *now] for key, s in stored.items()}
        live = {key: s for key, s in every.items() if not has_run_out(s[1:], s[0], now)}
        if live != stored:
            _save(place, live)
    return live


def snooze_alarms(place: str, keys: list[str], now: Stamp, seconds: float) -> None:
    snoozes = snoozed_alarms(place, now) | {key: [now.at + seconds, *now] for key in keys}
    with naming(_path(place), "write"):
        _save(place, snoozes)


def _save(place: str, snoozes: Snoozes) -> None:
    write_whole(_path(place), json.dumps(snoozes).encode(), durable=False)
