"""Amounts, durations and times, as they are shown."""

import time


def show_amount(amount: float) -> str:
    """`950`, `23.1k`, `1.2M`. Rounds down, so that a gauge never looks full before it is."""
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if amount >= size:
            return f"{amount * 10 // size / 10:g}{suffix}"
    return f"{amount:g}"


def show_clock(seconds: float) -> str:
    """`0:42`, `18:20`, `1:05:00`."""
    minutes, second = divmod(max(0, int(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def show_span(seconds: float) -> str:
    """`42s`, `6m`, `3h`, `12d`."""
    for size, suffix, least in ((86400, "d", 2), (3600, "h", 2), (60, "m", 1)):
        if seconds >= size * least:
            return f"{int(seconds // size)}{suffix}"
    return f"{max(0, int(seconds))}s"


def show_dollars(amount: float) -> str:
    """`$1,250.00`, `$0.047`, `$0.000081`: a small amount keeps two digits, and is never zero."""
    if not 0 < (rounded := float(f"{amount:.2g}")) < 0.1:
        return f"${amount:,.2f}"
    return f"${max(rounded, 1e-9):.9f}".rstrip("0")


def show_budget(name: str, amount: float) -> str:
    """An amount in the unit of the budget `name`."""
    if name == "usd":
        return show_dollars(amount)
    return show_clock(amount) if name == "seconds" else show_amount(amount)


def iso_time(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
