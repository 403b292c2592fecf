"""A mechanism whose sheets compare its run with the workspace's other runs that switch it on."""

from collections.abc import Callable, Sequence
from typing import Literal, Self

from oversight.core.mechanism import Mechanism
from oversight.core.panels import Sheet

# What is at a path now: a digest of its `content`, or of the `identity` of a file too large to
# read. None if nothing can be read there.
Fingerprint = Callable[[str, Literal["content", "identity"]], str | None]


class Comparing(Mechanism):
    def sheets_among(self, siblings: Sequence[Self], fingerprint: Fingerprint) -> list[Sheet]:
        """Shown in place of `sheets` wherever the whole workspace is in view.

        `siblings` are oldest first, and this run is one of them.
        """
        raise NotImplementedError
