"""Keeps the garbage collector's long pauses away from the boss's keys."""

import gc

# Both count young collections since the last full one, which takes tens of milliseconds.
DUE_AFTER = 15
FORCED_AFTER = 100  # so that input that never pauses cannot pile garbage up
_SHORT_PAUSES = 700, 10  # Python's own thresholds, which commands raise
QUIET = 2.0  # seconds without input


def resume() -> None:
    """After the first paint, if the command paused the collector while starting up."""
    if not gc.isenabled():
        gc.freeze()  # the modules stay, so no collection need walk them
        gc.set_threshold(*_SHORT_PAUSES, FORCED_AFTER)
        gc.enable()


def is_due(seconds_since_input: float) -> bool:
    return seconds_since_input >= QUIET and gc.get_count()[2] >= DUE_AFTER


def collect() -> None:
    if gc.get_count()[2] >= DUE_AFTER:  # several views may have asked before one paint
        gc.collect()
