"""Days and weeks of the local calendar, as numbers. A day may have 23 or 25 hours."""

import time

DAY = 86_400


def day_of(at: float) -> int:
    return int((at + time.localtime(at).tm_gmtoff) // DAY)


def week_of(day: int) -> int:
    """Its Monday. Day 0 was a Thursday."""
    return day - (day + 3) % 7


def date_of(day: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(day * DAY))
