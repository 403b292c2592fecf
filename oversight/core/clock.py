"""Moments as data, and the awake time between two of them."""

import time
from typing import NamedTuple


class Stamp(NamedTuple):
    at: float  # the wall clock, in seconds since the epoch
    awake: float  # the machine's monotonic clock, which stands still while it sleeps


def awake_between(earlier: tuple[float, float], later: tuple[float, float]) -> float:
    """Seconds that the machine was awake. Sleep, a reboot or a reset clock can only undercount."""
    (then, awake_then), (now, awake) = earlier, later
    if awake >= awake_then:  # or else it has been rebooted
        awake -= awake_then
    if now - then < awake:
        awake = now - then
    return awake if awake > 0 else 0.0


def iso_time(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
