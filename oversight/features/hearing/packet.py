"""A turn's packet: the role's instructions, the documents that it may see, and the record."""

import os
import re
from collections.abc import Iterator
from typing import TypedDict

from oversight.features.hearing.record import Speech, heading, rulings
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.case import Case, private_documents, public_documents
from oversight.features.hearing.rules.state import HearingState, Turn
from oversight.i18n.language import translated_file
from oversight.i18n.message import join, msg, term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr
from oversight.store.config.toml_file import read_text

# In bytes. A runtime cuts a long output short, and the role would never know.
_PART = 9000
_LONGEST_LINE = 2000

_ROLES = os.path.join(os.path.dirname(__file__), "hearing.roles.md")


class Shown(TypedDict):
    id: str
    title: str
    locator: str
    text: str
    private: bool


class Packet(TypedDict):
    run: str
    turn: str
    role: str
    stage: str
    issue: str | None
    answers: list[str]
    instructions: list[str]
    prompt: str
    documents: list[Shown]
    record: list[Speech]
    speak: str
    draft: str


def _sections(path: str) -> dict[str, str]:
    _, *pieces = re.split(r"(?m)^## (.+)$", read_text(path, 64 * 1024))
    return {n: " ".join(text.split()) for n, text in zip(pieces[::2], pieces[1::2], strict=True)}


def _instructions(turn: Turn) -> list[str]:
    """The sections of the roles' file that are for every role, this role, and this turn."""
    sections = _sections(_ROLES)
    role, stage = turn["role"], turn["stage"]
    side = "judge" if role == "judge" else "party"
    return [sections[name] for name in (role, "everyone", f"{side}: {stage}")]


def packet_for(hearing: HearingState, turn: Turn, case: Case, record: list[Speech]) -> Packet:
    documents = [
        Shown(
            id=each["id"],
            title=each["title"],
            locator=each["locator"],
            text=each["text"],
            private=bool(each["visible_to"]),
        )
        for each in (*public_documents(case), *private_documents(case, turn["role"]))
    ]
    return Packet(
        run=hearing.run,
        turn=turn["id"],
        role=turn["role"],
        stage=turn["stage"],
        issue=turn["issue"],
        answers=turn["answers"],
        instructions=_instructions(turn) + agenda.on_every_issue(hearing, turn),
        prompt=hearing.own["prompt"],
        documents=documents,
        record=record,
        speak=agenda.speak_command(hearing, turn),
        draft=hearing.draft(turn),
    )


def _quoted(*texts: str) -> Iterator[str]:
    """Set off, so that no document or speech can pass for an instruction."""
    for text in texts:
        lines = visible(text, multiline=True).split("\n")
        for line in [text] if lines == [text] else lines:  # a Message stays one
            for start in range(0, len(line) or 1, _LONGEST_LINE):
                yield "> " + line[start : start + _LONGEST_LINE]


def _size(lines: list[str]) -> int:
    return sum(len(line.encode(errors="backslashreplace")) + 1 for line in lines)


def _headed(title: str, *texts: str) -> Iterator[list[str]]:
    """One block, or several where no part could hold it. Each says whose words it has."""
    block, size = [title], _size([title])
    for line in _quoted(*texts):
        if size + _size([line]) > _PART and block[1:]:
            yield block
            block = [msg("{0} (continued)", title)]
            size = _size(block)
        block.append(line)
        size += _size([line])
    yield [*block, ""]


def _blocks(packet: Packet) -> Iterator[list[str]]:
    yield [*packet["instructions"], ""]
    for document in packet["documents"]:
        mark = (
            msg("PRIVATE, never to be cited or repeated") if document["private"] else term("public")
        )
        about = (document["id"], document["title"], document["locator"], mark)
        title = msg("Document {0}", join(" · ", filter(None, about)))
        yield from _headed(title, document["text"])
    for speech in packet["record"]:
        yield from _headed(msg("Speech {0}", heading(speech)), speech["text"], *rulings(speech))
    if packet["prompt"]:
        yield from _headed(msg("The clerk adds:"), packet["prompt"])


def _footer(packet: Packet) -> Iterator[str]:
    if packet["issue"]:
        yield msg("Each issue has its own turns, so speak on {0} alone.", packet["issue"])
    if packet["answers"]:
        yield agenda.how_to_answer(packet["role"], packet["answers"])
    yield msg("Now speak, once: {0}", packet["speak"])
    yield msg("Add --cite ID once for each public document that you rely on.")
    if packet["stage"] == "closing":
        yield msg("Add --strengthen TEXT once for each piece of evidence that is still lacking.")
        yield msg("It goes on the record, so name only gaps that the public material shows.")
    yield msg("Instead of --text, you may write {0} and give it with --file.", packet["draft"])


def translated_lines(part: list[str]) -> list[str]:
    """The parts are cut in English, so that the journal counts them alike in every language."""
    theirs = _sections(translated_file(_ROLES))
    told = {text: theirs[name] for name, text in _sections(_ROLES).items()}
    return [told.get(line) or tr(line) for line in part]


def parts_of(packet: Packet) -> list[list[str]]:
    """Cut between documents and speeches. The footer is short, and never a part of its own."""
    parts: list[list[str]] = []
    for block in _blocks(packet):
        if not parts or _size(parts[-1] + block) > _PART:
            parts.append([])
        parts[-1] += block
    parts[-1] += _footer(packet)
    return parts
