"""Moments as data, and the awake time between two of them."""

import time
from typing import NamedTuple


class Stamp(NamedTuple):
    at: float  # the wall clock, in seconds since the epoch
    awake: float  # the machine's monotonic clock, which stands still while it sleeps


def awake_between(earlier: Stamp, later: Stamp) -> float:
    """Seconds that the machine was awake. Sleep, a reboot or a reset clock can only undercount."""
    rebooted = later.awake < earlier.awake
    awake = later.awake if rebooted else later.awake - earlier.awake
    return max(0.0, min(awake, later.at - earlier.at))


def iso_time(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
