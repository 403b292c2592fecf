"""Moments as data, and the awake time between two of them."""

from collections.abc import Sequence
from typing import NamedTuple

# Seconds by which the two clocks may drift apart before the wall clock counts as set back.
_SLACK = 10.0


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


def has_run_out(since: Sequence[float], until: float, now: Stamp) -> bool:
    """Whether what was given at the stamp `since` is over. So it is once the wall clock has been
    set back, since nobody can then tell how long the machine slept or was off."""
    then, awake_then = since
    # A reading from another process may be a moment behind. Any more is a reboot.
    is_rebooted = now.awake < awake_then - _SLACK
    at_least = now.awake if is_rebooted else max(0.0, now.awake - awake_then)
    return now.at >= until or then + at_least >= until or now.at - then < at_least - _SLACK
