"""What has been seen to run out, so that it stays so when the clock is set back."""

import os
from contextlib import suppress

from oversight.core.hashing import sha256
from oversight.store.files import write_whole
from oversight.store.folders import state_folder


def has_expired(name: str, *, is_over: bool) -> bool:
    """Whether it is over now, or ever was. `name` must change when its end is put off."""
    path = os.path.join(state_folder(), "lapsed", sha256(name.encode()).hexdigest()[:32])
    if os.path.lexists(path):
        return True
    if is_over:
        with suppress(OSError):
            write_whole(path, b"")
    return is_over
