"""One unattended session: its task, and what its transcripts say that each agent did."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from oversight.guard.call import Call
from oversight.runtimes.transcripts.lines import open_transcript, size_of, whole_lines
from oversight.runtimes.transcripts.tally import DAMAGE, Record
from oversight.store.files import naming


class HeadlessTask(NamedTuple):
    """All that the client is allowed beyond its user's own settings is named here."""

    name: str  # unique, for a client that lets us name its session
    prompt: str
    root: str  # of the workspace
    folder: str  # fresh, and inside the workspace
    output: str  # the file that gets the client's standard output
    may_write: bool = False  # in `folder`
    may_run: Sequence[str] = ()  # shell commands, by their first words
    also_writes: Sequence[str] = ()  # the folders that those commands write in


class Use(NamedTuple):
    at: float
    call: Call
    failed: bool = False


class Said(NamedTuple):
    at: float
    text: str


@dataclass
class Agent:
    """One agent's part in a session, without any history that it inherited."""

    id: str
    began: float = 0
    ended: float = 0  # its model's last output
    inherits: bool = False  # it began with its parent's conversation
    is_finished: bool = False  # its last turn ran to its end
    outputs: int = 0  # grows with each thing that its model says or calls
    answers: list[Said] = field(default_factory=list)  # what ended each of its turns
    told: list[str] = field(default_factory=list)  # its prompts, and its tools' results
    is_told_in_cipher: bool = False  # its provider encrypts prompts, so `told` lacks them
    uses: dict[str, Use] = field(default_factory=dict)
    models: set[str] = field(default_factory=set)

    @property
    def answer(self) -> str:
        return self.answers[-1].text if self.is_finished and self.answers else ""

    def heard(self, at: float, text: str) -> None:
        self.began, self.is_finished = self.began or at, False
        self.told.append(text)

    def acted(self, at: float, model: str = "") -> None:
        self.began, self.ended = self.began or at, max(self.ended, at)
        self.outputs, self.is_finished = self.outputs + 1, False
        self.models |= {model} - {""}

    def answered(self, at: float, text: str) -> None:
        self.answers.append(Said(at, text.strip()))
        self.is_finished = True

    def failed(self, use: str) -> None:
        if use in self.uses:
            self.uses[use] = self.uses[use]._replace(failed=True)


class Session(NamedTuple):
    id: str  # as its hooks give it
    transcript: str  # likewise
    main: Agent
    subtasks: list[Agent]  # in the order in which they began
    goes_on: bool = False  # it is still at work, whether or not the client has exited
    errors: Sequence[str] = ()  # the client's own

    @property
    def agents(self) -> list[Agent]:
        return [self.main, *self.subtasks]


def records_in(path: str) -> Iterator[Record]:
    """The finished lines of a JSON Lines file, which may not exist yet."""
    if size := size_of(path):
        with naming(path, "read"), open_transcript(path) as file:
            for line, _ in whole_lines(file, 0, size):
                if b"{" in line:  # a client may flood its output with plain text
                    with suppress(*DAMAGE):
                        if isinstance(record := json.loads(line), dict):
                            yield record


def follow(records: Iterator[Record], take: Callable[[Record], None]) -> None:
    for record in records:
        with suppress(*DAMAGE):
            take(record)


def first_text(path: str, key: str) -> str:
    """The first text under `key` in any line, if it is fit to be part of a file's name."""
    found = next((r[key] for r in records_in(path) if r.get(key) and isinstance(r[key], str)), "")
    return found if found.replace("-", "").isalnum() else ""


def home_folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def all_text(value: object) -> str:
    """Every string in a JSON value."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(all_text, value)))
    return value if isinstance(value, str) else ""


def by_beginning(agents: Sequence[Agent]) -> list[Agent]:
    return sorted((agent for agent in agents if agent.began), key=lambda agent: agent.began)
