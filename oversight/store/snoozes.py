"""Which alarms the boss has snoozed. Kept in the user's folder, so that no agent can."""

import json
import os
from contextlib import suppress

from oversight.store.files import naming, read_bytes, write_whole
from oversight.store.folders import place_folder


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "snoozes.json")


def snoozed_alarms(place: str, now: float) -> dict[str, float]:
    """The keys of the alarms that are snoozed at `now`, and until when."""
    with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
        snoozes = json.loads(read_bytes(_path(place), 16 * 1024 * 1024))
        return {key: until for key, until in snoozes.items() if until > now}
    return {}


def snooze_alarms(place: str, keys: list[str], now: float, seconds: float) -> None:
    snoozes = snoozed_alarms(place, now) | dict.fromkeys(keys, now + seconds)
    with naming(_path(place), "write"):
        write_whole(_path(place), json.dumps(snoozes).encode(), durable=False)
