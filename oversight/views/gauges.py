"""Recent burn, and the time until a limit is reached."""

from collections.abc import Sequence

BURN_SLICES = 12


def burn_slices(samples: Sequence[Sequence[float]], end: float, span: float) -> tuple[float, ...]:
    """The (when, amount) samples of the `span` seconds before `end`, summed in equal slices."""
    if not samples:
        return ()
    slices = [0.0] * BURN_SLICES
    for when, amount in samples:
        if end - when <= span:
            age = max(0, int((end - when) / span * BURN_SLICES))
            slices[max(0, BURN_SLICES - 1 - age)] += amount
    return tuple(slices)


def time_until_full(
    used: float | None, limit: float | None, burn: tuple[float, ...], span: float
) -> float | None:
    if used is None or limit is None or used >= limit or not any(burn):
        return None
    return round((limit - used) * span / sum(burn))
