"""What a mechanism adds to a role's brief."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Quotation(NamedTuple):
    """Words that are not ours. The brief bounds them, and sets them off under `lead`."""

    lead: str
    text: str


Lines = Sequence[str | Quotation]


class Briefing(NamedTuple):
    """Each part has its place in the brief. A plain line is ours, so it holds no agent's words."""

    task: Lines = ()  # what the run is for, beyond its title
    read: Mapping[str, str] = {}  # a label by path, from the workspace's root
    packet: Lines = ()  # the role's own share of the work
    setback: Lines = ()  # a veto or a remedy that the work must answer
    good: Lines = ()  # what good work looks like now
    writes: Lines = ()  # where the role may write
    words: Mapping[str, str] = {}  # what FILE, or `--note TEXT`, stands for in the due commands
    is_errand: bool = False  # one small command is due, which needs nothing but this briefing
    is_private: bool = False  # the role is shown neither the run's order nor its evidence
