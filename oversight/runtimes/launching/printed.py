"""What a client prints, which goes to two files."""

import os
import re
from contextlib import suppress

from oversight.runtimes.headless import HeadlessTask
from oversight.runtimes.transcripts.lines import size_of
from oversight.store.files import reader

LARGEST_OUTPUT = 64 * 1024 * 1024

_TAIL_BYTES = 256 * 1024
# A stack's frames have numbers that look like HTTP statuses.
_NOISE = re.compile(r"\s+at |Loaded cached credentials")
_COMPLAINT = re.compile(r"error|fail|retry|invalid|please", re.IGNORECASE)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class Printed:
    def __init__(self, task: HeadlessTask) -> None:
        self.output, self.errors = task.output, task.record("errors.txt")

    def has_flooded(self) -> bool:
        return sum(size_of(path) or 0 for path in (self.output, self.errors)) > LARGEST_OUTPUT

    def trim(self) -> None:
        for path in (self.output, self.errors):
            if (size_of(path) or 0) > LARGEST_OUTPUT:
                os.truncate(path, _TAIL_BYTES)

    def text(self) -> str:
        return tail(self.output) or tail(self.errors)

    def error_lines(self) -> list[str]:
        return [line for line in tail(self.errors).splitlines() if not _NOISE.match(line)]

    def complaints(self) -> list[str]:
        return [line for line in self.error_lines() if _COMPLAINT.search(line)]


def tail(path: str) -> str:
    with suppress(OSError), reader(path) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return _COLOURS.sub("", file.read().decode(errors="replace"))
    return ""
