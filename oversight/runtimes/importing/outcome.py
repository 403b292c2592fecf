"""What an import tells its caller."""

from collections.abc import Callable
from typing import NamedTuple

from oversight.core.events import Data
from oversight.runtimes.transcripts.problems import Problem

Progress = Callable[[int, int], object]  # so much of so much is done; it may raise, to stop


class Imported(NamedTuple):
    run: str
    title: str
    is_new: bool
    calls: int
    usage: list[Data]  # what was added, for each model


class Outcome(NamedTuple):
    imported: list[Imported]
    unchanged: int
    problems: list[Problem]
